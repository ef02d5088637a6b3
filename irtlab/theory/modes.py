"""Abilities at the peak of the likelihood, by itself (ML) or weighted (MAP and WLE).

All three tabulate their objective on one grid, take each person's highest point, and refine it with
a local polynomial. Searching the whole grid finds the highest of several peaks, which Newton's
method can miss when there is guessing or a curve dips.
"""

import numpy as np

from ..core.base import Array
from ..core.items import Items
from ..core.likelihood import blocks, log_likelihood_table, posteriors
from ..core.messages import progress
from ..core.model import Model
from ..core.responses import MISSING
from ..core.tabulated import Tabulated

NEIGHBOURS = np.arange(-2, 3)
QUARTIC = np.linalg.inv(np.vander(NEIGHBOURS, increasing=True)).T  # five values -> coefficients
TINY = 1e-300


def modal_abilities(model: Model, categories: Array, method: str) -> tuple[Array, Array]:
    """Each person's ``"map"``, ``"ml"`` or ``"wle"`` estimate, and its standard error."""
    if method == "map" and not model.population.continuous:
        return _likeliest_nodes(model, categories)
    items = model.items
    grid = _search_grid(model, method)
    log_curves, slopes = items.log_curves(grid), items.log_slopes(grid)
    curves = np.exp(log_curves)
    item_information = (curves * slopes**2).sum(axis=0)
    if method == "map":
        log_prior = np.log(np.clip(model.population.pdf(grid), TINY, 1 / TINY))
    if method == "wle":  # this term of Warm's weight is zero unless there is guessing or a table
        skew = (curves * slopes * np.gradient(slopes, grid, axis=2)).sum(axis=0) * np.gradient(grid)

    estimates, errors = np.empty((2, len(categories)))
    for rows in progress(list(blocks(len(categories), len(grid))), "Scoring"):
        given = (categories[rows] != MISSING).astype(float)
        given = given[:1] if given.all() else given
        information = np.maximum(given @ item_information, TINY)
        table = log_likelihood_table(categories[rows], log_curves)
        if method == "map":
            table += log_prior
        if method == "wle":
            drift = (given @ skew) / np.maximum(information, 1e-8)
            table += (np.log(information) - drift.cumsum(axis=1) + drift / 2) / 2
        allowed = _within_reach(information, given, item_information) if method == "wle" else True
        best = np.where(allowed, table, -np.inf).argmax(axis=1)
        window, offset, curvature = _refined(table, best)
        theta = _polynomial(grid[window] @ QUARTIC, offset)
        if method == "map":
            stretch = _polynomial(_derivative(grid[window] @ QUARTIC), offset)
            precision = np.where(curvature > 0, curvature / stretch**2, model.population.sd**-2)
        else:
            nearby = np.log(np.take_along_axis(information, window, axis=1))
            log_precision = _polynomial(nearby @ QUARTIC, offset)
            precision = np.exp(np.clip(log_precision, nearby.min(axis=1), nearby.max(axis=1)))
        if method == "ml":
            direction = _unbounded(items, categories[rows], table)
            theta = np.where(direction == 0, theta, np.copysign(np.inf, direction))
        estimates[rows], errors[rows] = theta, np.where(np.isinf(theta), np.inf, precision**-0.5)
    return estimates, errors


def _search_grid(model: Model, method: str) -> Array:
    """Abilities that lie close together where the items are, and spread out smoothly beyond."""
    landmarks, spacing = model.items.landmarks(), model.items.resolution
    low, high = landmarks[[0, -1]]
    first, centre, last = np.quantile(landmarks, [0.1, 0.5, 0.9], method="nearest")
    if method == "map":
        nodes = model.quadrature()[0]
        low, high = np.clip([nodes.min(), nodes.max()], 50 * low - 49 * high, 50 * high - 49 * low)
        spacing = min(spacing, np.diff(np.sort(nodes)).max(), (high - low) / 100)
        centre = np.clip(centre, low, high)
    width = np.clip((last - first) / 2, 10 * spacing, 100 * spacing)
    start, stop = np.arcsinh((np.array([low, high]) - centre) / width)
    size = max(int((stop - start) * width / (0.6 * spacing)), 50)
    return centre + width * np.sinh(np.linspace(start, stop, size))


def _within_reach(information: Array, given: Array, item_information: Array) -> Array:
    """The stretch of abilities in which each person's items measure anything.

    Far beyond the others, a nearly flat item is all that Warm's weight has left, and its one answer
    can put the peak dozens of SDs away. So the search ends where the whole test tells less than a
    tenth of what its average item does at best. An ordinary perfect score lies well inside that.
    """
    typical = given @ item_information.max(axis=1) / np.maximum(given.sum(axis=1), 1)
    enough = information >= typical[:, None] / 10
    return (enough.cumsum(axis=1) > 0) & (enough[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)


def _refined(table: Array, best: Array) -> tuple[Array, Array, Array]:
    """The five columns around each row's peak, the peak's offset among them, and its curvature."""
    window = np.clip(best, 2, table.shape[1] - 3)[:, None] + NEIGHBOURS
    slope = _derivative(np.take_along_axis(table, window, axis=1) @ QUARTIC)
    start = offset = (best - window[:, 2]).astype(float)
    for _ in range(4):  # Newton's method, kept within one column of the best
        curvature = -_polynomial(_derivative(slope), offset)
        step = np.where(
            curvature > 1e-12, _polynomial(slope, offset) / np.maximum(curvature, 1e-12), 0
        )
        offset = np.clip(offset + step, np.maximum(start - 1, -2), np.minimum(start + 1, 2))
    return window, offset, curvature


def _unbounded(items: Items, categories: Array, table: Array) -> Array:
    """+1 or -1 where the likelihood never stops rising in that direction, and otherwise 0."""
    if isinstance(items, Tabulated):  # tables end, so only a perfect or zero score is unbounded
        earned = items.scores[np.arange(len(items)), categories]
        bottom, top = (
            ((earned == extreme) | (categories == MISSING)).all(axis=1)
            for extreme in (items.lowest_scores, items.scores.max(axis=1))
        )
    else:
        bottom, top = (table[:, [0, -1]] > table.max(axis=1, keepdims=True) - 1e-9).T
    return top.astype(int) - bottom


def _likeliest_nodes(model: Model, categories: Array) -> tuple[Array, Array]:
    """A discrete population's MAP is a node; its error is the posterior's spread about it."""
    nodes, weights = model.quadrature()
    estimates, errors = np.empty((2, len(categories)))
    for rows, posterior, _ in posteriors(categories, model.items.log_curves(nodes), weights):
        estimates[rows] = nodes[posterior.argmax(axis=1)]
        errors[rows] = np.sqrt((posterior * (nodes - estimates[rows, None]) ** 2).sum(axis=1))
    return estimates, errors


def _polynomial(coefficients: Array, x: Array) -> Array:
    return np.polynomial.polynomial.polyval(x, coefficients.T, tensor=False)


def _derivative(coefficients: Array) -> Array:
    return coefficients[:, 1:] * np.arange(1, coefficients.shape[1])
