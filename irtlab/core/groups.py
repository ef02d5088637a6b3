"""Groups of persons who share the items but have a population each."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from .base import Array
from .items import Items
from .messages import listing, warn
from .model import Model
from .populations import Mixture, Population
from .responses import Data, Responses, as_responses

MAX_GROUPS = 100


@dataclass(frozen=True)
class Groups:
    """Who belongs to which group."""

    data: Responses
    labels: list[Any]  #: sorted; the first group is the reference
    member: Array  #: each person's group, as a position in ``labels``
    column: Any = None  #: the background column that the labels came from

    @property
    def sizes(self) -> Array:
        """The number of persons with answers in each group."""
        return np.bincount(self.member, self.data.answered > 0, len(self.labels)).astype(int)


def one_group(data: Responses) -> Groups:
    """Everybody in a single group."""
    return Groups(data, ["all"], np.zeros(len(data), dtype=np.intp))


def read_groups(data: Data, groups: Any) -> Groups:
    """The groups that a column's name, or a label for each person, stands for."""
    column = None if pd.api.types.is_list_like(groups) else groups
    if isinstance(data, pd.DataFrame) and column is not None and column in data.columns:
        data = Responses(data.drop(columns=[column]), background=data[[column]])
    data = as_responses(data)
    if column is not None:
        if column not in data.background.columns:
            known = data.background.columns
            raise ValueError(
                f"groups={column!r} is no background column"
                + (f"; there is {listing(known, 'column')}" if len(known) else "")
                + ". Name one, or give a label for each person."
            )
        groups = data.background[column].array
    elif np.shape(groups) != (len(data),):
        raise ValueError(f"groups must hold one label for each of the {len(data):,} persons.")
    elif isinstance(groups, pd.Series):
        _check_order(groups.index, data.persons)

    member, labels = pd.factorize(pd.Series(groups), sort=True)
    spelling = labels.astype(str).str.strip().str.casefold()
    if (blank := np.append(spelling == "", True)[member]).any():
        raise ValueError(
            f"groups has no label for {listing(data.persons[blank], 'row')}. Give those persons "
            'one, such as "unknown".'
        )
    if len(labels) > MAX_GROUPS:
        raise ValueError(f"groups has {len(labels):,} labels, but the limit is {MAX_GROUPS}.")
    if (alike := spelling.duplicated(keep=False)).any():
        raise ValueError(
            f"groups has the {listing([repr(label) for label in labels[alike]], 'label')}, which "
            "differ only in case or spaces. Spell each group one way."
        )
    return Groups(data, labels.tolist(), member, column)


def _check_order(index: pd.Index, persons: pd.Index) -> None:
    if not index.equals(persons) and index.isin(persons).all():
        raise ValueError(
            "groups lists the same persons as the data, but in another order. Reindex it, or give "
            "groups.to_numpy() if its rows already match theirs."
        )


class Pooled(Mixture):
    """The groups' populations together. They overlap, so one even grid serves them all."""

    def quadrature(self, spacing: float = 0.1) -> tuple[Array, Array]:
        if not self.continuous:
            return super().quadrature(spacing)
        grids = [part.quadrature(min(spacing, part.sd / 3))[0] for part in self.components]
        step = min(np.abs(np.diff(grid)).max() for grid in grids)
        nodes = np.arange(min(map(np.min, grids)), max(map(np.max, grids)) + step / 2, step)
        weights = self.pdf(nodes)
        return nodes, weights / weights.sum()


class GroupModel(Model):
    """A model whose population pools several groups, and which remembers each group's own."""

    def __init__(self, items: Items, populations: Mapping[Any, Population], groups: Groups) -> None:
        super().__init__(items, Pooled(populations.values(), groups.sizes))
        self.populations, self._column, self._member = (
            dict(populations),
            groups.column,
            groups.member,
        )
        self._digest = _digest(groups.data)  # a model may be shared, so it keeps no answers or ids

    def groups_in(self, data: Data) -> Groups | None:
        """The groups of these persons, if they are the ones fitted or have the same column."""
        background = data.background if isinstance(data, Responses) else data
        if self._column in getattr(background, "columns", ()):
            return read_groups(data, self._column)
        data = as_responses(data)
        if len(data) != len(self._member) or _digest(data) != self._digest:
            return None
        return Groups(data, list(self.populations), self._member, self._column)


def populations_of(
    model: Model, data: Data, groups: Any = "auto"
) -> tuple[Responses, list[Population], Array]:
    """The responses, the populations that they come from, and each person's among them."""
    auto, found = isinstance(groups, str) and groups == "auto", None
    if isinstance(model, GroupModel) and groups is not None:
        found = model.groups_in(data) if auto else read_groups(data, groups)
        if found is None:
            warn("These persons' groups are unknown, so the groups are pooled. Give groups=.")
        elif unknown := [label for label in found.labels if label not in model.populations]:
            raise ValueError(
                f"The model has {listing(model.populations, 'group')}, but not "
                f"{listing(unknown, 'group')}. Relabel those persons, or give groups=None."
            )
        else:
            return found.data, [model.populations[label] for label in found.labels], found.member
    elif not auto and groups is not None:
        raise ValueError("groups= needs a model that was fitted with groups=.")
    data = as_responses(data)
    return data, [model.population], np.zeros(len(data), dtype=np.intp)


def _digest(data: Responses) -> bytes:
    return sha256(data.values.tobytes()).digest()
