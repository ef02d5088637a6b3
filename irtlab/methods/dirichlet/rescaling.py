"""Two moves that speed up the sampler: of the whole scale, which the answers cannot notice."""

import numpy as np

from ...core.base import Array
from .metropolis import accepted
from .state import PRECISION_SHAPE, SLOPE_SD, Prior, State


def shift(state: State, occupied: Array, prior: Prior, rng: np.random.Generator) -> None:
    """Slide abilities and difficulties together. Only the priors, which are normal, notice."""
    has_step = np.isfinite(state.intercepts)
    slopes = state.slopes[..., None] * has_step
    means = state.means * occupied
    precision = (slopes**2).sum(axis=(1, 2)) / prior.difficulty_sd**2
    precision += occupied.sum(axis=1) / prior.base_sd**2
    gradient = -(slopes * np.where(has_step, state.intercepts, 0)).sum(axis=(1, 2))
    gradient = gradient / prior.difficulty_sd**2 - means.sum(axis=1) / prior.base_sd**2
    amount = rng.normal(gradient / precision, precision**-0.5)
    inside = (np.abs(means + amount[:, None]) * occupied).max(axis=1) <= prior.base_limit
    state.rescale(amount * inside, np.ones(len(amount)))


def stretch(state: State, occupied: Array, prior: Prior, rng: np.random.Generator) -> None:
    """Stretch abilities and shrink slopes together, which again only the priors notice."""
    chains, items = state.slopes.shape

    def log_prior(factor: Array) -> Array:
        """Each term is a log-density, plus the log of the transformation's Jacobian."""
        means = factor * state.means
        terms = np.log(factor) - (means / prior.base_sd) ** 2 / 2
        terms[np.abs(means) > prior.base_limit] = -np.inf
        if state.is_mixture:
            precisions = (factor * state.sds) ** -2.0
            terms += PRECISION_SHAPE * np.log(precisions) - precisions
        slopes = -np.log(factor) - ((state.slopes / factor - 1) / SLOPE_SD) ** 2 / 2
        return terms.sum(axis=1, where=occupied) + slopes.sum(axis=1)

    factor = np.exp(rng.normal(0, 2 * SLOPE_SD / np.sqrt(items), (chains, 1)))
    accept = accepted(log_prior(factor) - log_prior(np.ones((chains, 1))), rng)
    state.rescale(np.zeros(chains), np.where(accept, factor[:, 0], 1))
