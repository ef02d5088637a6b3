"""Find promising shapes cheaply: hold the items fixed, and try many random starts at once.

A candidate is a row of Hermite coefficients followed by a centre and a log-stretch, which place its
own scale z against the standardised ability: z = centre + stretch * ability.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from ...core.base import Array
from ...core.items import Items
from ...core.likelihood import blocks, log_likelihood_table, posterior
from ...core.populations import normal_grid
from ...theory.scoring import moments
from ..marginal.iterate import Iterate
from ..marginal.problem import Problem, Sheets
from .density import hermite_functions

#: In each round, take this many steps and then keep this many candidates.
ROUNDS = ((3, 90), (4, 45), (5, 20), (8, 8))
FINALISTS = 4
ALIKE = 0.99  #: coefficients whose cosine is above this are on the same peak


def finalists(
    below: Iterate, problem: Problem, starts: int, rng: np.random.Generator
) -> Iterator[Iterate]:
    """Starts for EM one degree above ``below``: each group's best shape, then its next best, ..."""
    means, sds = moments(below.weights, below.nodes)
    ranked = []
    for sheets, shape, mean, sd in zip(
        problem.sheets, below.population[2:].T, means, sds, strict=True
    ):
        items = problem.model.items(problem.model.rescaled(below.values, mean, sd))
        ranked.append(Screen(items, sheets).search(starting_shapes(shape, starts, rng)))
    for rank in range(min(FINALISTS, max(map(len, ranked)))):
        *shapes, centre, log_stretch = np.array(
            [best[min(rank, len(best) - 1)] for best in ranked]
        ).T
        spread = sds / np.exp(log_stretch)
        values, location = below.values, means - centre * spread
        if not problem.fixed.any():  # the first group's own scale z is the scale of the fit
            values = problem.model.rescaled(values, location[0], spread[0])
            location, spread = (location - location[0]) / spread[0], spread / spread[0]
        signs = np.where(shapes[0] < 0, -1, 1)  # P and -P give the same density
        yield Iterate.start(
            problem, values, np.array([location, np.log(spread), *(signs * shapes)])
        )


class Screen:
    """The likelihood of one group's shape, for fixed items on its standardised scale.

    Persons with nearly the same posterior are pooled, which leaves about a hundred rows.
    """

    def __init__(self, items: Items, persons: Sheets) -> None:
        self.nodes, weights = normal_grid(np.clip(1.25 * items.resolution, 0.08, 0.18), reach=6)
        log_curves, pools = items.log_curves(self.nodes), 150 * 20
        sums, counts = np.zeros((pools, len(self.nodes))), np.zeros(pools)
        # Large blocks, since each must add to every pool; smaller if the answers take much room.
        for rows in blocks(len(persons.copies), max(8, items.scores.size // 64)):
            table = log_likelihood_table(persons.categories[rows], log_curves)
            mean, sd = moments(posterior(table.copy(), weights)[0], self.nodes)
            pool = ((mean + 6) * 12).astype(int) * 20 + np.minimum(sd * 12, 19).astype(int)
            members = csr_array(
                (persons.copies[rows], (pool, np.arange(len(pool)))), (pools, len(pool))
            )
            sums += members @ table
            counts += members.sum(axis=1)
        self.counts = counts[counts > 0]
        pooled = sums[counts > 0] / self.counts[:, None]
        self.likelihood = posterior(pooled, np.ones(len(weights)))[0].T

    def search(self, candidates: Array) -> Array:
        """Go uphill from every candidate, dropping the laggards. Returns the rest, best first."""
        log_likelihood, gradient, information = self._evaluate(candidates)
        damping = np.full(len(candidates), 0.03)
        for steps, keep in ROUNDS:
            for _ in range(steps):  # Levenberg-Marquardt: shorten a step that fails, else lengthen
                ridge = (damping * self.counts.sum())[:, None, None] * np.eye(candidates.shape[1])
                step = np.linalg.solve(information + ridge, gradient[:, :, None])[:, :, 0]
                trial = candidates + np.clip(step, -0.5, 0.5)
                trial[:, :-2] /= np.linalg.norm(trial[:, :-2], axis=1, keepdims=True)
                found = self._evaluate(trial)
                better = found[0] > log_likelihood
                for old, new in zip(
                    (candidates, log_likelihood, gradient, information),
                    (trial, *found),
                    strict=True,
                ):
                    old[better] = new[better]
                damping *= np.where(better, 0.3, 8)
            best = np.argsort(-log_likelihood)
            best = best[distinct(candidates[best])][:keep]
            candidates, log_likelihood, gradient, information, damping = (
                part[best] for part in (candidates, log_likelihood, gradient, information, damping)
            )
        return candidates

    def _evaluate(self, candidates: Array) -> tuple[Array, Array, Array]:
        """Each candidate's log-likelihood, its gradient, and the outer product of its scores."""
        shapes, stretched = candidates[:, :-2], np.exp(candidates[:, -1:]) * self.nodes
        z, size = candidates[:, -2:-1] + stretched, shapes.shape[1]
        basis = hermite_functions(z, size - 1)
        root = np.einsum("sk,ksq->sq", shapes, basis)
        slope = np.einsum("sk,ksq->sq", shapes[:, 1:] * np.sqrt(np.arange(1, size)), basis[:-1])
        slope -= z * root / 2
        terms = np.concatenate([basis, [slope, slope * stretched, root / 2]]) * (2 * root)
        totals = terms.sum(axis=2, keepdims=True)
        sums = (terms.reshape(-1, len(self.nodes)) @ self.likelihood).reshape(size + 3, len(z), -1)
        marginal = sums[-1] + 1e-200  # the last term is the density; the others, its derivatives
        scores = (sums[:-1] / marginal - totals[:-1] / totals[-1]).swapaxes(0, 1)
        weighted = scores * self.counts
        log_likelihood = np.log(marginal / totals[-1]) @ self.counts
        return log_likelihood, weighted.sum(axis=2), weighted @ scores.swapaxes(1, 2)


def starting_shapes(below: Array, number: int, rng: np.random.Generator) -> Array:
    """Candidates one degree above the shape ``below``: most of them near it, the rest anywhere.

    Up to degree 2 there are few enough shapes to try everywhere.
    """
    near = np.append(below / np.linalg.norm(below), 0)
    noise = np.resize([0.2, 0.3, 0.4, 0.3, 9, 0.4, 0.3, 9] if len(below) > 2 else 9, (number, 1))
    return standardised(near + noise * rng.normal(size=(number, len(near))))


def standardised(shapes: Array) -> Array:
    """Candidates with these coefficients, each placed so that ability has mean 0 and SD 1."""
    shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    z, _ = normal_grid(0.25, reach=9)
    mean, sd = moments((shapes @ hermite_functions(z, shapes.shape[1] - 1)) ** 2 * 0.25, z)
    return np.column_stack([shapes, mean, np.log(sd)])


def distinct(candidates: Array) -> Array:
    """Which candidates have coefficients unlike those of every earlier one, sign apart."""
    shapes = candidates[:, :-2]
    return ~np.tril(np.abs(shapes @ shapes.T) > ALIKE, k=-1).any(axis=1)
