"""What a fit holds constant: the data, the models, and the role of each parameter."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from ...core.groups import Groups
from ..item_models import ItemModel
from ..priors import Prior
from . import populations
from .families import Family
from .parameters import Table

STEEPEST = 10.0  #: a slope that reaches this, in SDs of ability, has run away and is held there


class Sheets(NamedTuple):
    """One group's answer sheets. Persons who cannot be told apart may share a row."""

    categories: Array  #: shape (rows, items), with -1 for not administered
    copies: Array  #: how many persons each row stands for
    booklet: Array  #: each row's pattern among the data's ``booklets``


@dataclass(frozen=True)
class Problem:
    """The data, the item model, the family of populations, and the role of each parameter."""

    model: ItemModel
    family: Family
    groups: Groups
    sheets: list[Sheets]  #: one for each group
    fixed: Array  #: which items a bank holds
    steadied: bool  #: whether the model's own priors are used
    priors: Mapping[str, Prior | None]  #: the user's, by the name of the row; they always are
    n_shape: int = 0  #: the number of parameters in each population's shape
    steepest: float = STEEPEST

    def nodes(self, population: Array, spacing: float) -> Array:
        """Evenly spaced nodes that reach as far as any group does."""
        reach = self.family.reach * np.exp(population[1])
        low, high = (population[0] - reach).min(), (population[0] + reach).max()
        stretch = (high - low) / (2 * self.family.reach)
        return (low + high) / 2 + stretch * self.family.nodes(spacing / stretch)

    @cached_property
    def proportions(self) -> Array:
        """Each group's share of the persons."""
        sizes = np.array([sheets.copies.sum() for sheets in self.sheets])
        return sizes / sizes.sum()

    @cached_property
    def item_table(self) -> Table:
        """The role of each item parameter, from the model's rows and the bank."""
        rows, exists = self.model.rows, self.model.exists
        free, tied = exists & ~self.fixed, np.array([[row.tied] for row in rows])
        layers = [
            exists * (np.arange(len(rows)) == m)[:, None]
            for m, row in enumerate(rows)
            if row.tied and not self.fixed.any()  # one fixed item fixes all that are tied to it
        ]
        low, high = np.array([[row.low, row.high] for row in rows]).T[:, :, None]
        low[0], high[0] = -self.steepest, self.steepest
        priors, positive = [], free & [[row.positive] for row in rows]
        for m, row in enumerate(rows):
            # A bank's slopes tell what a new item's is likely to be, so they stay under the prior.
            columns = free[m] if m else exists[m]
            prior = self.priors.get(row.name, row.prior if self.steadied else None)
            if prior and columns.any():
                priors.append((prior, m, columns))
                positive[m] |= columns & (row.name in self.priors)
        return Table(
            free & ~tied,
            np.array(layers, dtype=float).reshape(-1, *exists.shape),
            np.where(free, low, -np.inf),
            np.where(free, high, np.inf),
            positive,
            self._longest_step,
            priors,
        )

    @cached_property
    def population_table(self) -> Table:
        """The role of each population parameter."""
        shape = 2 + self.n_shape, len(self.sheets)
        return populations.population_table(self.family, shape, anchored=bool(self.fixed.any()))

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest value of each entry of an iterate's ``x``."""
        items, groups = self.item_table, self.population_table
        return np.append(items.low, groups.low), np.append(items.high, groups.high)

    @property
    def has_prior(self) -> bool:
        """Whether any parameter has a prior."""
        return bool(self.item_table.priors or self.family.precision)

    @property
    def n_parameters(self) -> int:
        """The number of parameters estimated. The overall size of a shape changes nothing."""
        each = max(self.n_shape - 1, 0) + 2 * self.family.slides
        return self.item_table.size + each * len(self.sheets) - 2 * (not self.fixed.any())

    def _longest_step(self, values: Array) -> Array:
        longest = np.empty(values.shape)
        for m, row in enumerate(self.model.rows):
            longest[m] = row.longest_step(values[m])
        return longest
