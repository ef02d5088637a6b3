"""Three moves that speed up the sampler: of the whole scale, which the answers cannot notice."""

from collections.abc import Callable

import numpy as np

from ...core.base import Array
from .metropolis import accepted
from .state import PRECISION_RATE, PRECISION_SHAPE, SLOPE_SD, SMALLEST_SD, Prior, State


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
    """Stretch a mixture and shrink its scale together, which again only the priors notice."""

    def log_prior(factor: Array) -> Array:
        """Each term is a log-density, plus the log of the transformation's Jacobian."""
        means, sds = factor[:, None] * state.means, factor[:, None] * state.sds
        terms = np.log(factor)[:, None] - (means / prior.base_sd) ** 2 / 2
        terms -= 2 * PRECISION_SHAPE * np.log(sds) + PRECISION_RATE / sds**2
        terms[(np.abs(means) > prior.base_limit) | (sds < SMALLEST_SD)] = -np.inf
        return terms.sum(axis=1, where=occupied) - np.log(factor) - state.scale / factor

    factor = draw_factor(log_prior, 0.6 / np.sqrt(state.clusters), rng)
    state.rescale(np.zeros(len(factor)), factor)


def match_scale(state: State, rng: np.random.Generator) -> None:
    """Move the scale alone, among the free slopes whose prior is centred on it."""
    chains, items = state.slopes.shape

    def log_prior(factor: Array) -> Array:
        tau = factor * state.scale
        squares = ((state.slopes / tau[:, None] - 1) / SLOPE_SD) ** 2
        return np.log(factor) - tau - items * np.log(tau) - squares.sum(axis=1) / 2

    spread = np.full(chains, 2 * SLOPE_SD / np.sqrt(items))
    state.scale = state.scale * draw_factor(log_prior, spread, rng)


def draw_factor(
    log_prior: Callable[[Array], Array], spread: Array, rng: np.random.Generator
) -> Array:
    """Propose a log-normal factor for each chain. Return it if Metropolis accepts, and else 1."""
    factor = rng.lognormal(0, spread)
    return np.where(accepted(log_prior(factor) - log_prior(np.ones(len(factor))), rng), factor, 1)
