"""What the estimator needs to know of an item model.

A model's parameters are a table of ``values``, with a column for each item. Each row is of one
kind: the slope, an intercept (a log-odds at ability 0), or something of the model's own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from ...core.parametric import Parametric
from ...core.responses import MISSING
from ..fit import item_columns
from ..priors import Prior, normal, slopes_alike
from ..sample import Sample


class Row(NamedTuple):
    """One kind of parameter."""

    name: str
    prior: Prior  #: what steadies it when the data cannot
    low: float = -np.inf
    high: float = np.inf
    longest_step: Callable[[Array], Array | float] = lambda values: np.inf  #: in one cycle
    tied: bool = False  #: whether all items share one value
    positive: bool = False  #: whether it may approach 0, but never land on it


INTERCEPT = Row("intercept", normal(0, 3))


class ItemModel(ABC):
    """An item model on one sample. A new one sets ``rows`` and ``exists`` and has four methods."""

    name: str
    min_items = 3  #: fewer items give fewer facts than parameters
    sufficient = False  #: whether a posterior depends only on the sum of slope times category
    rows: list[Row]  #: the slope comes first
    exists: Array  #: which entries of the table are parameters; the others stay 0

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.has_step = sample.scores.T[1:] != MISSING  # shape (steps, items)
        self.slope_row = Row(
            "slope",
            slopes_alike(
                sample.directions[sample.varying], sample.rest.agreement(sample.directions)
            ),
            longest_step=lambda slope: 0.25 + 0.5 * np.abs(slope),
        )

    @abstractmethod
    def start(self) -> Array:
        """A first guess at the values, for a standard normal population."""

    @abstractmethod
    def curves(self, values: Array, nodes: Array) -> tuple[Array, Array]:
        """The log-curves (categories, items, nodes), and their derivatives by each row."""

    @abstractmethod
    def items(self, values: Array) -> Parametric:
        """The items that have these values."""

    @abstractmethod
    def values(self, items: Parametric) -> Array | None:
        """The values of these items, or None if this model cannot express them."""

    def columns(self, values: Array) -> dict[str, Array]:
        """The estimates that the item table shows."""
        return item_columns(self.items(values))

    def unit(self, values: Array, sd: float) -> float:
        """The length that is reported as 1: by convention, the population's SD."""
        return sd

    def rescaling(self, origin: float, unit: float) -> Array:
        """The matrix that moves the values to the scale ``(ability - origin) / unit``."""
        matrix = np.eye(len(self.rows))
        matrix[:, 0] = [origin * (row.name == "intercept") for row in self.rows]
        matrix[0, 0] = unit
        return matrix

    def rescaled(self, values: Array, origin: float, unit: float) -> Array:
        """The same curves on the scale ``(ability - origin) / unit``."""
        return self.rescaling(origin, unit) @ values * self.exists

    def shift_and_stretch(self, values: Array) -> Array:
        """The derivatives of ``rescaled`` by the origin and by the unit."""
        return self._generators * values[0]

    @cached_property
    def _generators(self) -> Array:
        changes = np.array([self.rescaling(1, 1), self.rescaling(0, 2)]) - self.rescaling(0, 1)
        return changes[:, :, :1] * self.exists

    def loadings(self) -> tuple[Array, Array]:
        """For a start: each item's correlation with ability, and its SD in categories."""
        sample, (booklets, booklet) = self.sample, self.sample.data.booklets
        own, products, _ = sample.rest.sums(sample.directions)
        sd = np.sqrt(np.maximum(own / sample.counts.sum(axis=1), 1e-9))
        covariance = products / np.maximum(
            np.bincount(booklet, sample.data.answered - 1) @ booklets, 1
        )
        with_ability = covariance / np.sqrt(np.abs(covariance[sample.varying]).mean() + 1e-9)
        size = (sample.directions * with_ability / sd).clip(0.1, 0.85)
        return sample.directions * size * sample.varying, sd

    def steps_of(self, items: Parametric) -> Array:
        """The items' step intercepts in the shape (steps, items), with 0 where there is no step."""
        table = np.zeros((len(self.has_step), len(items)))
        steps = np.where(items.scores[:, 1:] == MISSING, 0, items.step_intercepts).T[: len(table)]
        table[: len(steps)] = steps
        return table
