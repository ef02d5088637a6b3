"""Groups of persons with like rest scores, in which the checks of chapter 7 are made."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.base import Array, whole
from ...core.messages import listing
from ...core.responses import MISSING, Data
from ..booklets import find_design
from ..sample import prepare
from .coefficients import IMAGINED

WIDTH, FEWEST = 0.5, 50  #: a default group's width, in SDs of a normal population, and least size
NEARLY_ALL = 0.9


class Grouped(NamedTuple):
    """The persons who were given some items, and at least one other."""

    rows: Array  #: true for each of these persons
    scores: Array  #: on those items, shape (items, persons)
    rest: Array
    group: Array


class RestScores:
    """Groups persons by their total on all the items but some.

    An item that was not administered counts as its mean, plus the amount by which the person
    exceeds the means of the other items on average.

    In a routed test, an answer helps to decide which items follow, so they would give it away.
    There an item is judged only by those that nearly all its takers were given.
    """

    def __init__(self, data: Data, left_out: int, min_size: int | None) -> None:
        self.min_size = None if min_size is None else whole("min_size", min_size, 2)
        self.sample = sample = prepare(data, min_items=left_out + 1)
        sample.flag_reversed()
        self.columns = np.ascontiguousarray(sample.data.values.T)
        self.means = (sample.scores * sample.counts).sum(axis=1) / sample.counts.sum(axis=1)
        booklets, booklet = sample.data.booklets
        typical = np.einsum("bi,i->b", booklets, self.means)[booklet]
        self.excess = sample.data.sum_scores.to_numpy() - typical
        #: whether the answer to the row's item may have decided who was given the column's
        self.follows = np.zeros((len(self.means),) * 2, dtype=bool)
        if find_design(sample).routed:
            both = (booklets.T * np.bincount(booklet).astype(float)) @ booklets
            self.follows = both < NEARLY_ALL * both.diagonal()[:, None]

    def groups(self, *items: int) -> Grouped:
        """Group those who were given these items, by their score on the others."""
        own = self.columns[list(items)]
        out: Array = np.logical_or.reduce(self.follows[list(items)])
        out[list(items)] = True
        given = self.columns[out] != MISSING
        others = self.sample.data.answered - given.sum(axis=0)
        rows = (own != MISSING).all(axis=0) & (others > 0)
        excess = self.excess - (self.columns[out] * given).sum(axis=0) + self.means[out] @ given
        rest = self.means[~out].sum() + excess[rows] / others[rows] * (~out).sum()
        rest = np.rint(rest + 1e-6).astype(int)
        place = rest - (rest.min() if len(rest) else 0)
        counts = np.bincount(place)
        group = _merged(counts, self.min_size) if self.min_size else _equally_wide(counts)
        return Grouped(rows, own.compress(rows, axis=1), rest, group[place])


def rest_score_groups(data: Data, item: Any, *, min_size: int | None = None) -> pd.DataFrame:
    """One item's mean score in each group of neighbouring rest scores: its curve, in the rough.

    Returns the ``lowest``, ``highest`` and mean ``rest_score`` of each group, its ``persons``, and
    the item's ``mean`` with its ``se``. ``min_size`` is as for :func:`monotonicity`. As in
    :func:`scalability`, the error allows for two more persons who answer at random, so that it is
    not 0 in a group that happens to agree.
    """
    grouping = RestScores(data, 1, min_size)
    names = grouping.sample.data.items
    if item not in names:
        raise ValueError(f"There is no item {item} among {listing(names)}.")
    position = names.tolist().index(item)
    _, (own,), rest, group = grouping.groups(position)
    persons = pd.DataFrame({"own": own, "rest": rest, "group": group + 1})
    table = persons.groupby("group").agg(
        lowest=("rest", "min"),
        highest=("rest", "max"),
        rest_score=("rest", "mean"),
        persons=("own", "size"),
        mean=("own", "mean"),
        se=("own", "sem"),
    )
    scores = grouping.sample.scores[position]
    imagined = IMAGINED * np.mean([(table["mean"] - k) ** 2 for k in scores[scores != MISSING]], 0)
    return table.assign(se=np.sqrt(table["se"] ** 2 + imagined / table["persons"] ** 2))


def _equally_wide(counts: Array) -> Array:
    """The group of each rest score, if each group is to span the same range of ability.

    Groups of one size would be widest at the ends, where persons are few, and hide a fall there.
    """
    persons = int(counts.sum())
    normal_scores = ndtri((counts.cumsum() - counts / 2) / max(persons, 1))
    band = (normal_scores // WIDTH).astype(int)
    band -= band.min(initial=0)
    return _merged(np.bincount(band, counts), min(max(persons // 4, 2), FEWEST))[band]


def _merged(counts: Array, min_size: int) -> Array:
    """The group of each count. Groups fill from below, and the last takes what is left."""
    groups, group, held, left = [], 0, 0, int(counts.sum())
    for count in counts.tolist():
        if held >= min_size and left >= min_size:
            group, held = group + 1, 0
        groups.append(group)
        held, left = held + count, left - count
    return np.array(groups, dtype=int)
