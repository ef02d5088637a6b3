"""A shorter E-step, for item models whose weighted score is sufficient.

There a person's posterior depends on their answers only through the sum of slope times category.
Whatever we need of the posterior is a smooth function of that score, so we work it out at a few
hundred evenly spaced scores in each booklet, and interpolate.
"""

import numpy as np

from ...core.base import Array
from ...core.likelihood import blocks, posterior, weighted_score_table
from ..sample import MAX_CATEGORIES
from .em import Expectation, count_persons, nothing_counted
from .iterate import Iterate

MOST_ERROR = 1e-4  #: the most that interpolation may move a group's log-likelihood
NEIGHBOURS = np.arange(-2, 4)  #: a weighted score is interpolated from these six grid points
LAGRANGE = np.linalg.inv(np.vander(NEIGHBOURS, increasing=True))  # six values -> a polynomial


class WeightedScoreStep:
    """Gives the log-likelihood and the M-step of ``em.e_step``, without visiting every person."""

    def __init__(self, start: Iterate) -> None:
        sample, self.groups = start.problem.model.sample, []
        for sheets in start.problem.sheets:
            used, booklet = np.unique(sheets.booklet, return_inverse=True)
            answers = sheets.categories.clip(0, MAX_CATEGORIES).astype(float)
            self.groups.append((answers, sheets.copies, sample.data.booklets[0][used], booklet))
        span = np.abs(start.values[0]) @ (sample.scores[:, 1:] >= 0).sum(axis=1)
        self.gap = min(max(span / 60, 0.01), 0.3 / start.pooled[1])

    def __call__(self, at: Iterate) -> Expectation:
        found, nodes, slope = nothing_counted(at), at.nodes, at.values[0]
        takers = np.zeros((len(slope), len(nodes)))  # N_iq
        products = np.zeros(len(slope))  # the sum over persons of category times EAP
        for group, (answers, copies, booklets, booklet) in enumerate(self.groups):
            weighted, counts = answers @ slope, copies
            grid = ScoreGrid(weighted, booklet, len(booklets), self.gap)
            if shorter := grid.size < len(weighted):
                (weighted, booklet), counts = grid.rows(), grid.share_out(copies)
            (log_marginal, eap), single = np.empty((2, len(counts))), len(booklets) == 1
            for rows in blocks(len(counts), len(nodes)):
                given = (booklets if single else booklets[booklet[rows]]).astype(float)
                log_l = weighted_score_table(weighted[rows], given, at.log_curves, nodes)
                r, log_marginal[rows] = posterior(log_l, at.weights[group])
                eap[rows] = r @ nodes
                persons = count_persons(found, group, r, log_marginal[rows], counts[rows])
                takers += given.T * persons.sum(axis=0) if single else (persons.T @ given).T
            if shorter:
                if (error := grid.error(log_marginal, counts)) > MOST_ERROR:
                    self.gap *= 0.7 * (MOST_ERROR / error) ** (1 / 6)  # it goes as the sixth power
                    return self(at)
                eap = grid.slopes(log_marginal)  # the log marginal likelihood's slope is the EAP
            products += (copies * eap) @ answers

        counts = at.problem.model.sample.counts.T
        k, middle = np.arange(len(counts))[:, None], len(nodes) // 2
        logits = at.log_curves[:, :, middle] - at.log_curves[0, :, middle]
        found.log_likelihood += (counts * (logits - k * slope * nodes[middle])).sum()
        found.answers = _counts_with(counts, takers, products, nodes)
        return found


def _counts_with(counts: Array, takers: Array, products: Array, nodes: Array) -> Array:
    """A table like n_kiq, whose sums are the given sufficient statistics. The M-step sees no more.

    Each category is spread over the nodes as the item's takers are. Then category 1 is tilted
    against category 0, until the sum of category times node is right.
    """
    spread = takers / takers.sum(axis=1, keepdims=True)
    answers, mean = counts[:, :, None] * spread, spread @ nodes
    tilt = spread * (nodes - mean[:, None])
    tilt *= ((products - np.arange(len(counts)) @ counts * mean) / (tilt @ nodes + 1e-300))[:, None]
    answers[0] -= tilt
    answers[1] += tilt
    return answers


class ScoreGrid:
    """Points ``gap`` apart that span these weighted scores, laid once for each booklet."""

    def __init__(self, weighted: Array, booklet: Array, n_booklets: int, gap: float) -> None:
        below = np.floor(weighted / gap)
        self.gap, self.first = gap, below.min() - 3  # with a spare point at each end, for ``error``
        self.each = int(below.max() + 5 - self.first)
        self.size = self.each * n_booklets
        self.cell = booklet * self.each + (below - self.first).astype(np.intp)
        self.fraction = weighted / gap - below

    def rows(self) -> tuple[Array, Array]:
        """Each point's weighted score and booklet."""
        booklet, place = np.divmod(np.arange(self.size), self.each)
        return (self.first + place) * self.gap, booklet

    def share_out(self, counts: Array) -> Array:
        """Counts at the points that give the same sum as the persons, for any smooth function."""
        sums = np.empty((self.size, len(NEIGHBOURS)))
        for power in range(len(NEIGHBOURS)):
            sums[:, power] = np.bincount(self.cell, counts, self.size)
            counts = counts * self.fraction
        return np.bincount(self._around().ravel(), (sums @ LAGRANGE).ravel(), self.size)

    def slopes(self, values: Array) -> Array:
        """At each person's score, the slope of a function that has these values at the points."""
        powers = np.arange(1, len(NEIGHBOURS))[:, None]
        coefficients = (LAGRANGE @ values[self._around().T])[1:] * powers / self.gap
        total = coefficients[-1][self.cell]
        for coefficient in coefficients[-2::-1]:
            total = total * self.fraction + coefficient[self.cell]
        return total

    def error(self, values: Array, counts: Array) -> float:
        """About the most that interpolation can have added to the sum ``counts @ values``."""
        sixth_differences = np.diff(values.reshape(-1, self.each), 6)
        return 0.005 * np.abs(sixth_differences * counts.reshape(-1, self.each)[:, 3:-3]).sum()

    def _around(self) -> Array:
        return (np.arange(self.size)[:, None] + NEIGHBOURS) % self.size
