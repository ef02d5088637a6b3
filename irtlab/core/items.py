"""Items: the probability of each response category as a function of ability.

Curves are arrays of shape (categories, items, abilities). An item with fewer categories than the
others is padded with categories of probability zero.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .base import Array, Frozen, finite
from .matching import categories_of, columns_of
from .messages import listing
from .responses import MISSING, Responses

LOG_ZERO = -1e30  # exp() of this is 0, yet it can be multiplied by 0, which -inf cannot


class Items(Frozen, ABC):
    """What every kind of item offers. A new kind supplies the four abstract methods.

    Attributes
    ----------
    names : Index
        The items' names, 0, 1, 2, ... unless others were given.
    scores : array of shape (items, categories)
        The score that each category earns, with -1 for padding. Usually 0, 1, 2, ...
    scale : mapping
        The lowest and the highest possible score of each item whose data declared them.
    """

    scale: Mapping[Any, tuple[int, int]] = MappingProxyType({})

    def __init__(self, scores: ArrayLike, names: Iterable[Any] | None) -> None:
        self.scores: Array = np.array(scores, dtype=np.intp)
        self.names: pd.Index = pd.RangeIndex(len(self.scores)) if names is None else pd.Index(names)
        if len(self.names) != len(self.scores) or not self.names.is_unique:
            raise ValueError(f"names must hold {len(self.scores)} different names, one an item.")

    @abstractmethod
    def log_curves(self, theta: Array) -> Array:
        """The log-probability of each category, item and ability."""

    @abstractmethod
    def log_slopes(self, theta: Array) -> Array:
        """The derivative of ``log_curves`` with respect to ability."""

    @abstractmethod
    def landmarks(self) -> Array:
        """Rising abilities that span the region where the curves change, and trace its detail."""

    @abstractmethod
    def take(self, positions: Array) -> Self:
        """The items at these positions."""

    def probabilities(self, theta: ArrayLike) -> Array:
        """The probability of each category, in an array of shape (abilities, items, categories)."""
        return np.exp(self.log_curves(finite("theta", theta))).T

    def expected_scores(self, theta: ArrayLike) -> Array:
        """Each item's mean score, shape (abilities, items): for right/wrong items, P(right)."""
        return np.einsum("qik,ik->qi", self.probabilities(theta), self.scores)

    def information(self, theta: ArrayLike) -> Array:
        """Each item's Fisher information, in an array of shape (abilities, items)."""
        theta = finite("theta", theta)
        return (np.exp(self.log_curves(theta)) * self.log_slopes(theta) ** 2).sum(axis=0).T

    def select(self, names: Iterable[Any]) -> Self:
        """The items with these names, in this order."""
        names = list(names)
        if unknown := [name for name in names if name not in self.names]:
            raise ValueError(f"There is no {listing(unknown)} among {listing(self.names)}.")
        return self.take(self.names.get_indexer(pd.Index(names))).with_scale(self.scale)

    def with_scale(self, scale: Mapping[Any, tuple[int, int]]) -> Self:
        """Declare, once, the scale of these items. A score on it that has no category of its own
        is then scored as the nearest one that has.
        """
        if scale:
            self.scale = {name: scale[name] for name in self.names if name in scale}
        return self

    def observe(self, data: Responses) -> tuple["Items", Array]:
        """The curves by which to score ``data``, and each response as one of their categories."""
        scale = [self.scale.get(name) for name in self.names] if self.scale else []
        return self, categories_of(data, columns_of(data, self.names), self.scores, scale)

    @cached_property
    def resolution(self) -> float:
        """A spacing of nodes that is fine enough for the narrowest likelihood these items give."""
        return node_spacing(self.information(self.landmarks()).sum(axis=1).max(), self.steepest)

    @property
    def steepest(self) -> float:
        """The largest slope, for items that have slopes."""
        return 0.0

    @property
    def n_categories(self) -> Array:
        """The number of categories of each item."""
        return np.count_nonzero(self.scores != MISSING, axis=1)

    @property
    def lowest_scores(self) -> Array:
        """The lowest score of each item."""
        return np.where(self.scores == MISSING, np.inf, self.scores).min(axis=1)

    @property
    def max_score(self) -> int:
        """The highest possible sum score."""
        return int(self.scores.max(axis=1).sum())

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} items, maximum score {self.max_score})"


def node_spacing(information: float, steepest: float) -> float:
    """The spacing that integrates a posterior to about eight digits.

    An even grid sums a bell curve almost exactly once its spacing is the curve's SD or less. The
    bend of the ``steepest`` item's curve must be traced too, however little information it adds.
    """
    return min(0.3, 1 / float(np.sqrt(1 + max(information, 0.6 * steepest**2))))


def category_scores(counts: Array, scores: Iterable[ArrayLike] | None = None) -> Array:
    """A padded table of scores for items with these numbers of categories: 0, 1, ... by default."""
    real = np.arange(counts.max()) < counts[:, None]
    table = np.where(real, np.arange(counts.max()), MISSING)
    if scores is not None:
        rows = [row[row != MISSING] for row in map(np.atleast_1d, scores)]
        given = finite("scores", np.concatenate(rows))
        if [len(row) for row in rows] != list(counts) or (given < 0).any() or (given % 1).any():
            raise ValueError("scores must list a whole number from 0 for each item's categories.")
        table[real] = given
    return table
