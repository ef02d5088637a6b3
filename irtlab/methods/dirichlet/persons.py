"""The population, and each group's posterior of ability, averaged over the draws."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...core.base import Array
from ...core.populations import Discrete, Population
from ...theory.scoring import moments
from .groups import Groups
from .process import NormalMixture
from .state import State

DETAIL = 0.25  # the SD of the narrowest hump in a population that the grid must resolve
FINENESS = 2.5  # nodes to one step of a grid that is just fine enough for integrals


def mean_population(draws: State, persons: int) -> Population:
    """Return the average of the drawn populations, as atoms or as normals on one grid."""
    if not draws.is_mixture:
        grid, weights = on_one_grid(draws, persons, fine_spacing(draws))
        return Discrete(grid, weights.mean(axis=0))
    # Any normal is a blend of narrower ones, which all the draws' components can share.
    narrowest = draws.sds[draws.weights * persons > 0.1].min()
    sd = max(narrowest / 1.25, draws.moments()[1].mean() / 20)
    centres = replace(draws, sds=np.sqrt(np.maximum(draws.sds**2 - sd**2, 0) + 1e-300))
    grid, weights = on_one_grid(centres, persons, sd)
    return NormalMixture(weights.mean(axis=0), grid, sd)


def fine_spacing(draws: State) -> float:
    """Return a spacing that resolves each posterior, and even a population of almost no spread."""
    return min(draws.grid_spacing(DETAIL) / FINENESS, max(draws.moments()[1].mean() / 4, 0.02))


def on_one_grid(draws: State, persons: int, spacing: float) -> tuple[Array, Array]:
    """Return an even grid, and each draw's population as weights on it."""
    real = draws.weights * persons > 0.1
    low = (draws.means - 4 * draws.sds)[real].min() - 5 * spacing
    high = (draws.means + 4 * draws.sds)[real].max() + 5 * spacing
    grid = spacing * np.arange(np.floor(low / spacing), np.ceil(high / spacing) + 1)
    if draws.is_mixture:  # no component may slip between the nodes
        weights = replace(draws, sds=np.maximum(draws.sds, spacing / 2)).pdf(grid)
    else:  # split each atom between the two nodes beside it, which keeps its mean
        position = np.clip((draws.means - grid[0]) / spacing, 0, len(grid) - 2)
        left, weights = position.astype(int), np.zeros((len(real), len(grid)))
        draw = np.arange(len(real))[:, None]
        np.add.at(weights, (draw, left), draws.weights * (left + 1 - position))
        np.add.at(weights, (draw, left + 1), draws.weights * (position - left))
    return grid, weights / weights.sum(axis=1, keepdims=True)


def summarise_persons(draws: State, groups: Groups, level: float) -> dict[str, Array]:
    """Return each person's posterior mean, mode and SD, and the limits of a central interval."""
    grid, weights = on_one_grid(draws, groups.persons, fine_spacing(draws))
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
