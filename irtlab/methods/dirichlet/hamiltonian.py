"""A step of Hamiltonian Monte Carlo (HMC; Neal, 2011) for the population, which speeds mixing.

Once persons are seated, a component with 10,000 members can move by about a hundredth of their
spread, although the data would let it go much further if its neighbours made room. Summing the
seating out restores that freedom, and L leapfrog steps travel as far as L squared sweeps wander.

Positions ``x`` are arrays by coordinate (log-weight, mean and, for normals, log-SD), chain and
component. Only the Rasch family uses this move, because it has few groups.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...core.base import Array
from .groups import Block
from .metropolis import accepted
from .state import PRECISION_SHAPE, SMALLEST_SD, Prior, State, largest_first, score_variances

SMALL = 10  # components of fewer persons than this are mostly left to the Gibbs updates
ANCHOR_SD = np.array([0.8, 1.2, 0.4])  # how far each coordinate may go in one move, roughly
STEP_SIZE = 0.8  # in SDs of a Gibbs update; about four trajectories in five are then accepted

# Takes weights, means and SDs. Returns each group's probability, up to a constant, and a function
# from each group's size over its probability to the gradient of the log-likelihood.
Likelihood = Callable[[Array, Array, Array], tuple[Array, Callable[[Array], list[Array]]]]


def atom_likelihood(state: State, block: Block) -> Likelihood:
    """The likelihood of a population of atoms, with the items held fixed."""
    s = block.weighted_scores(state)[..., None]

    def total(by_item: Array) -> Array:
        """Add up, for each group, over the items of its booklet."""
        return (block.booklets @ by_item).take(block.booklet, axis=1)

    log_table = s * state.means[:, None] - total(state.curves(state.means)[0])
    largest = log_table.max(axis=2, keepdims=True)

    def likelihood(weights: Array, means: Array, _: Array) -> tuple[Array, Callable]:
        normaliser, reaching = state.curves(means)
        table = np.exp(s * means[:, None] - total(normaliser) - largest)

        def gradient(ratios: Array) -> list[Array]:
            by_mean = table * (s - total(reaching.sum(axis=0)))
            return [weights * (ratios[:, None] @ part)[:, 0] for part in (table, by_mean)]

        return (table @ weights[..., None])[..., 0], gradient

    return likelihood


def normal_likelihood(state: State, block: Block, grid: Array) -> Likelihood:
    """The likelihood of a mixture of normals, with the items held fixed."""
    nodes = np.tile(grid, (len(state.means), 1))
    normaliser, _ = state.curves(nodes)
    table = block.posterior(block.weighted_scores(state), nodes, np.ones(nodes.shape), normaliser)

    def likelihood(weights: Array, means: Array, sds: Array) -> tuple[Array, Callable]:
        z = (grid - means[..., None]) / sds[..., None]
        squares = np.minimum(z * z, 400)
        densities = np.exp(-0.5 * squares) * (weights / sds)[..., None]

        def gradient(ratios: Array) -> list[Array]:
            members = (ratios[:, None] @ table) * densities
            sizes = members.sum(axis=2)
            return [sizes, np.vecdot(members, z) / sds, np.vecdot(members, squares) - sizes]

        return (table @ densities.sum(axis=1)[..., None])[..., 0], gradient

    return likelihood


def masses(state: State, block: Block, weights: Array, means: Array, sds: Array) -> Array:
    """Roughly, the information about each coordinate if every person's component were known."""
    takers = block.sizes @ block.booklets[block.booklet]
    information = takers @ score_variances(state.curves(means)[1]) / block.sizes.sum()
    location = information / (1 + information * sds**2)
    each = [np.ones(means.shape), location, 2 * (location * sds**2) ** 2]
    return block.sizes.sum() * weights * np.array(each)


@np.errstate(all="ignore")  # a trajectory that diverges ends in NaN, and is rejected
def hmc_step(state: State, block: Block, grid: Array, prior: Prior, rng: Generator) -> None:
    """Move the larger components together, keeping their total weight."""
    mixture, small = state.is_mixture, SMALL / block.sizes.sum()
    likelihood = normal_likelihood(state, block, grid) if mixture else atom_likelihood(state, block)

    # A Dirichlet process spreads its weights evenly on the log scale. So the prior of a chosen
    # log-weight is just its chance of being chosen, whatever the concentration.
    chosen = rng.random(state.weights.shape) < state.weights / (state.weights + small)
    if not chosen.any():
        return
    keep = largest_first(chosen)
    moving, total = chosen[keep], (state.weights * chosen).sum(axis=1, keepdims=True)
    others, _ = likelihood(state.weights * ~chosen, state.means, state.sds)
    x = np.array([np.log(state.weights + 1e-300), state.means, np.log(state.sds)])[:, *keep]
    x = x[: 2 + mixture]  # atoms have no SD

    # Step sizes may not depend on the position, so they depend on a random anchor near it.
    anchor_sd = ANCHOR_SD[: len(x), None, None]
    anchor = x + anchor_sd * rng.standard_normal(x.shape)

    def unpack(x: Array) -> tuple[Array, Array, Array]:
        weights = np.exp(x[0]) * moving
        weights *= total / weights.sum(axis=1, keepdims=True)
        return weights, x[1], np.exp(x[2]) if mixture else state.sds[:, :1]

    def evaluate(x: Array) -> tuple[Array, Array]:
        """Each group's probability, and the gradient of the log-posterior."""
        weights, means, sds = unpack(x)
        probabilities, differentiate = likelihood(weights, means, sds)
        probabilities += others
        gradient = np.array(differentiate(block.sizes / probabilities))
        gradient[0] += moving * small / (weights + small)
        gradient[0] -= weights / total * gradient[0].sum(axis=1, keepdims=True)
        gradient[1] -= means / prior.base_sd**2
        if mixture:
            gradient[2] += 2 / sds**2 - 2 * PRECISION_SHAPE
        return probabilities, gradient - (x - anchor) / anchor_sd**2

    def hamiltonian(x: Array, probabilities: Array, velocity: Array) -> Array:
        """Kinetic energy minus the log-posterior."""
        weights, means, sds = unpack(x)
        terms = (mass * velocity**2 + ((x - anchor) / anchor_sd) ** 2).sum(axis=0) / 2
        terms += np.log1p(small / weights) + (means / prior.base_sd) ** 2 / 2
        terms[np.abs(means) > prior.base_limit] = np.inf
        if mixture:
            terms += np.where(sds < SMALLEST_SD, np.inf, 2 * PRECISION_SHAPE * x[2] + sds**-2)
        return terms.sum(axis=1, where=moving) - np.log(probabilities) @ block.sizes

    mass = masses(state, block, *unpack(anchor))[: len(x)] + 2 / anchor_sd**2
    size = STEP_SIZE * rng.uniform(0.5, 1.2, total.shape) * moving
    half_step = size / (2 * mass)
    velocity = rng.standard_normal(x.shape) / np.sqrt(mass)
    probabilities, gradient = evaluate(x)
    before = hamiltonian(x, probabilities, velocity)
    for _ in range(5 + int(np.sqrt(block.sizes.sum()) / 24)):  # the leapfrog steps
        velocity += half_step * gradient
        x = x + size * velocity
        probabilities, gradient = evaluate(x)
        velocity += half_step * gradient
    moved = moving & accepted(before - hamiltonian(x, probabilities, velocity), rng)[:, None]
    for old, new in zip((state.weights, state.means, state.sds), unpack(x), strict=True):
        old[keep] = np.where(moved, new, old[keep])
