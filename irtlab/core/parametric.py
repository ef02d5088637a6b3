"""What all items with a formula share: a slope, and a place on the scale for each step."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .base import Array, finite
from .items import LOG_ZERO, Items
from .responses import MISSING


class Parametric(Items):
    """Items with a ``slope``, and ``intercepts`` for the categories above the lowest."""

    step_name = "step"  #: what the literature of this model calls its steps

    def _keep(self, slope: Array, intercepts: Array, scores: Array, names: Any) -> None:
        Items.__init__(self, scores, names)
        self.slope = slope
        self.intercepts = np.where(scores[:, 1:] == MISSING, LOG_ZERO, intercepts)

    @property
    @abstractmethod
    def step_intercepts(self) -> Array:
        """The log-odds of each step up at ability 0, shape (items, steps)."""

    @abstractmethod
    def log_gradients(self, theta: Array) -> Array:
        """The derivatives of ``log_curves`` by the slope, each intercept and any other parameter,
        in an array of shape (parameters, categories, items, abilities).
        """

    @property
    def common_slope(self) -> bool:
        """Whether all items share one slope, as in the Rasch family."""
        return np.unique(self.slope[self.n_categories > 1]).size <= 1

    @property
    def steps(self) -> Array:
        """Where each step up has even odds, shape (items, steps); NaN if there is no such step."""
        real = (self.scores[:, 1:] != MISSING) & (self.slope[:, None] != 0)
        nowhere = np.full(real.shape, np.nan)
        return np.divide(-self.step_intercepts, self.slope[:, None], out=nowhere, where=real)

    @property
    def difficulty(self) -> Array:
        """Each item's difficulty, which is the mean of its steps."""
        return np.ma.masked_invalid(self.steps).mean(axis=1).filled(np.nan)

    @property
    def n_parameters(self) -> Array:
        """How many parameters each item has to itself."""
        return self.n_categories - 1 + (not self.common_slope)

    @property
    def steepest(self) -> float:
        return float(np.abs(self.slope).max())

    def landmarks(self) -> Array:
        slopes = np.broadcast_to(np.abs(self.slope)[:, None], self.intercepts.shape)
        steps = self.steps
        real = np.isfinite(steps) & (slopes > slopes.max() / 1000)  # flat items are nowhere
        if not real.any():
            return np.linspace(-10, 10, 21)
        steps, slopes = steps[real], slopes[real]
        inner = np.quantile(steps, np.linspace(0, 1, 41))
        ends = (steps - 12 / slopes).min(), (steps + 12 / slopes).max()
        return np.unique([*inner, *ends, *steps[np.argsort(slopes)[-5:]]])


def step_table(name: str, steps: Any) -> tuple[Array, Array]:
    """Each item's list of steps as one table, padded with zeros; and its number of categories."""
    rows = [np.array(row, dtype=float, ndmin=1) for row in steps]
    if not rows:
        raise ValueError(f"{name} must hold the {name} of at least one item.")
    counts = np.array([len(row) + 1 for row in rows])
    table = np.zeros((len(rows), counts.max() - 1))
    table[np.arange(1, counts.max()) < counts[:, None]] = finite(name, np.concatenate(rows))
    return table, counts


def for_each(name: str, values: ArrayLike, n_items: int) -> Array:
    """One value for all items, or one for each, as one for each."""
    array = finite(name, values)
    if len(array) not in (1, n_items):
        raise ValueError(f"{name} has {len(array)} values: give one, or one for each of {n_items}.")
    return np.resize(array, n_items)
