"""A step of Hamiltonian Monte Carlo (HMC; Neal, 2011) for the population, which speeds mixing.

Once persons are seated, a component with 10,000 members can move by about a hundredth of their
spread, although the data would let it go much further if its neighbours made room. Summing the
seating out restores that freedom, and L leapfrog steps travel as far as L squared sweeps wander.

Positions ``x`` are arrays by coordinate (log-weight, mean and, for normals, log-SD), chain and
component.
"""

import numpy as np
from numpy.random import Generator

from ...core.base import Array
from .evidence import Evidence
from .groups import Groups
from .metropolis import accepted
from .state import (
    PRECISION_RATE,
    PRECISION_SHAPE,
    SMALLEST_SD,
    Prior,
    State,
    largest_first,
    score_variances,
)

SMALL = 10  # components of fewer persons than this are mostly left to the Gibbs updates
ANCHOR_SD = np.array([0.8, 1.2, 0.4])  # how far each coordinate may go in one move, roughly
STEP_SIZE = 0.8  # in SDs of a Gibbs update; about four trajectories in five are then accepted


def masses(state: State, groups: Groups, weights: Array, means: Array, sds: Array) -> Array:
    """Roughly, the information about each coordinate if every person's component were known."""
    by_item = score_variances(state.curves(means)[1]) * state.slopes[..., None] ** 2
    information = groups.takers @ by_item / groups.persons
    location = information / (1 + information * sds**2)
    each = [np.ones(means.shape), location, 2 * (location * sds**2) ** 2]
    return groups.persons * weights * np.array(each)


@np.errstate(all="ignore")  # a trajectory that diverges ends in NaN, and is rejected
def hmc_step(
    state: State, groups: Groups, evidence: Evidence, prior: Prior, rng: Generator
) -> None:
    """Move the larger components together, keeping their total weight."""
    likelihood, sizes = evidence
    mixture, small = state.is_mixture, SMALL / groups.persons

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
        gradient = np.array(differentiate(sizes / probabilities))
        gradient[0] += moving * small / (weights + small)
        gradient[0] -= weights / total * gradient[0].sum(axis=1, keepdims=True)
        gradient[1] -= means / prior.base_sd**2
        if mixture:
            gradient[2] += 2 * PRECISION_RATE / sds**2 - 2 * PRECISION_SHAPE
        return probabilities, gradient - (x - anchor) / anchor_sd**2

    def hamiltonian(x: Array, probabilities: Array, velocity: Array) -> Array:
        """Kinetic energy minus the log-posterior."""
        weights, means, sds = unpack(x)
        terms = (mass * velocity**2 + ((x - anchor) / anchor_sd) ** 2).sum(axis=0) / 2
        terms += np.log1p(small / weights) + (means / prior.base_sd) ** 2 / 2
        terms[np.abs(means) > prior.base_limit] = np.inf
        if mixture:
            terms += 2 * PRECISION_SHAPE * x[2] + PRECISION_RATE / sds**2
            terms[sds < SMALLEST_SD] = np.inf
        return terms.sum(axis=1, where=moving) - np.vecdot(np.log(probabilities), sizes)

    mass = masses(state, groups, *unpack(anchor))[: len(x)] + 2 / anchor_sd**2
    size = STEP_SIZE * rng.uniform(0.5, 1.2, total.shape) * moving
    half_step = size / (2 * mass)
    velocity = rng.standard_normal(x.shape) / np.sqrt(mass)
    probabilities, gradient = evaluate(x)
    before = hamiltonian(x, probabilities, velocity)
    # Components overlap, so they have further to go than atoms, and their steps cost less.
    for _ in range(5 + int(np.sqrt(groups.persons) / (4 if mixture else 24))):  # leapfrog steps
        velocity += half_step * gradient
        x = x + size * velocity
        probabilities, gradient = evaluate(x)
        velocity += half_step * gradient
    moved = moving & accepted(before - hamiltonian(x, probabilities, velocity), rng)[:, None]
    for old, new in zip((state.weights, state.means, state.sds), unpack(x), strict=True):
        old[keep] = np.where(moved, new, old[keep])
