"""Each group's posterior of ability, averaged over the draws of items and population."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...core.base import Array
from ...theory.scoring import moments
from .groups import Groups
from .state import State

FINENESS = 2.5  # nodes to one step of the sampler's grid


def on_one_grid(draws: State, persons: int) -> tuple[Array, Array]:
    """Return an even grid, and each draw's population as weights on it."""
    spacing = draws.grid_spacing() / FINENESS
    real = draws.weights * persons > 0.1
    low = (draws.means - 4 * draws.sds)[real].min() - 5 * spacing
    high = (draws.means + 4 * draws.sds)[real].max() + 5 * spacing
    grid = spacing * np.arange(np.floor(low / spacing), np.ceil(high / spacing) + 1)
    if draws.is_mixture:
        rows = range(len(real))
        weights = np.vstack([draws[d : d + 1].component_densities(grid).sum(axis=2) for d in rows])
    else:  # split each atom between the two nodes beside it, which keeps its mean
        position = np.clip((draws.means - grid[0]) / spacing, 0, len(grid) - 2)
        left, weights = position.astype(int), np.zeros((len(real), len(grid)))
        draw = np.arange(len(real))[:, None]
        np.add.at(weights, (draw, left), draws.weights * (left + 1 - position))
        np.add.at(weights, (draw, left + 1), draws.weights * (position - left))
    return grid, weights / weights.sum(axis=1, keepdims=True)


def summarise_persons(draws: State, groups: Groups, level: float) -> dict[str, Array]:
    """Return each person's posterior mean, mode and SD, and the limits of a central interval."""
    grid, weights = on_one_grid(draws, groups.persons)
    parts = []
    for block in groups.blocks:
        posterior = np.zeros((len(block.sizes), len(grid)))
        batch = max(1, 2**17 // (len(grid) * max(block.answers.shape)))
        for first in range(0, len(weights), batch):
            some, their_weights = draws[first : first + batch], weights[first : first + batch]
            nodes = np.broadcast_to(grid, their_weights.shape)
            s, (normaliser, _) = block.weighted_scores(some), some.curves(nodes)
            posterior += block.posterior(s, nodes, their_weights, normaliser).sum(axis=0)
        posterior /= len(weights)
        # A finite sample of atoms is spiky, so its mode is read after a light smoothing.
        smooth = posterior if draws.is_mixture else gaussian_filter1d(posterior, FINENESS, axis=1)
        limits = [quantiles(posterior, grid, (1 + sign * level) / 2) for sign in (-1, 1)]
        parts.append([*moments(posterior, grid), modes(smooth, grid), *limits])
    values = np.hstack(parts).round(9)[:, groups.group]  # rounding ties equal answers exactly
    return dict(zip(["eap", "se", "map", "lower", "upper"], values, strict=True))


def modes(posterior: Array, grid: Array) -> Array:
    """Find each row's peak, by a parabola through the logs of its three highest neighbours."""
    peak = np.clip(posterior.argmax(axis=1), 1, len(grid) - 2)
    left, top, right = np.log(posterior[np.arange(len(peak)), peak + np.c_[[-1, 0, 1]]])
    return grid[peak] + (grid[1] - grid[0]) * (left - right) / (2 * (left - 2 * top + right))


def quantiles(posterior: Array, grid: Array, level: float) -> Array:
    """Find each row's quantile at this level. A node stands for its whole cell."""
    cells_below = np.clip((level - posterior.cumsum(axis=1)) / posterior + 1, 0, 1).sum(axis=1)
    return grid[0] + (grid[1] - grid[0]) * (cells_below - 0.5)
