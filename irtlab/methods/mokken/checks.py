"""Checks that item curves rise and do not cross, made in groups with like rest scores."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.base import Array, finite, whole
from ...core.messages import listing, progress
from ...core.responses import MISSING, Data
from ..sample import prepare
from .coefficients import ratio


class RestScores:
    """Groups persons by their total on all the items but some.

    An item that was not administered counts as its mean, plus the amount by which the person
    exceeds the means of the other items on average. That suits booklets handed out at random.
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

    def groups(self, *items: int) -> tuple[Array, Array, Array]:
        """The scores on these items, the rest score and the group of those who were given them."""
        own, others = self.columns[list(items)], self.sample.data.answered - len(items)
        known = (own != MISSING).all(axis=0) & (others > 0)
        means = self.means[list(items)].sum()
        excess = (self.excess - own.sum(axis=0) + means)[known] / others[known]
        rest = self.means.sum() - means + excess * (len(self.means) - len(items))
        rest = np.rint(rest + 1e-6).astype(int)
        place = rest - (rest.min() if len(rest) else 0)
        group = _merged(np.bincount(place), self.min_size or _default_size(len(rest)))
        return own.compress(known, axis=1), rest, group[place]


def rest_score_groups(data: Data, item: Any, *, min_size: int | None = None) -> pd.DataFrame:
    """One item's mean score in each group of neighbouring rest scores: its curve, in the rough.

    Returns the ``lowest``, ``highest`` and mean ``rest_score`` of each group, its ``persons``, and
    the item's ``mean`` with its ``se``. ``min_size`` is as for :func:`monotonicity`.
    """
    grouping = RestScores(data, 1, min_size)
    names = grouping.sample.data.items
    if item not in names:
        raise ValueError(f"There is no item {item} among {listing(names)}.")
    (own,), rest, group = grouping.groups(names.tolist().index(item))
    persons = pd.DataFrame({"own": own, "rest": rest, "group": group + 1})
    return persons.groupby("group").agg(
        lowest=("rest", "min"),
        highest=("rest", "max"),
        rest_score=("rest", "mean"),
        persons=("own", "size"),
        mean=("own", "mean"),
        se=("own", "sem"),
    )


def monotonicity(
    data: Data, *, min_size: int | None = None, tolerance: float = 0.03, level: float = 0.05
) -> pd.DataFrame:
    """Check that the chance of reaching each score on an item rises with the rest score.

    Every rest-score group is compared with every higher one, at each step of the item.

    Parameters
    ----------
    data : Responses, DataFrame or array
    min_size : int, optional
        The fewest persons in a group. By default a tenth of them from 500 persons, a fifth from
        250, and otherwise a third, but at least 50.
    tolerance : float
        A fall of this much or less is not counted as a violation.
    level : float
        The one-sided significance level, which is divided by the item's number of comparisons.

    Returns
    -------
    DataFrame
        For each item, the number of ``comparisons`` and of ``violations``, the ``largest``
        violation, the highest ``z`` of any, and how many are ``significant``.
    """
    tolerance, level = fraction("tolerance", tolerance), fraction("level", level)
    grouping, found = RestScores(data, 1, min_size), []
    for i in progress(range(len(grouping.means)), "Monotonicity"):
        (own,), _, group = grouping.groups(i)
        sizes, steps = np.bincount(group), grouping.sample.scores[i, 1:]
        passed = np.array([np.bincount(group, own >= step) for step in steps[steps != MISSING]])
        passed = passed.reshape((steps != MISSING).sum(), len(sizes))
        low, high = np.triu_indices(len(sizes), 1)
        falls = passed[:, low] / sizes[low] - passed[:, high] / sizes[high]
        pooled = (passed[:, low] + passed[:, high]) / (sizes[low] + sizes[high])
        errors = np.sqrt(pooled * (1 - pooled) * (1 / sizes[low] + 1 / sizes[high]))
        found.append([np.array([falls.ravel(), ratio(falls, errors).ravel()])])
    return _summary(grouping, found, tolerance, level)


def invariant_ordering(
    data: Data, *, min_size: int | None = None, tolerance: float = 0.03, level: float = 0.05
) -> pd.DataFrame:
    """Check that the items keep one order of difficulty at every level of ability.

    For each pair, the item with the higher mean should also have it in every group formed on the
    score without those two (manifest invariant item ordering; Ligtvoet and others, 2010). The items
    should share one rating scale. The arguments and the result are those of :func:`monotonicity`,
    with reversals measured as a share of the items' range of scores.
    """
    tolerance, level = fraction("tolerance", tolerance), fraction("level", level)
    grouping = RestScores(data, 2, min_size)
    found: list[list[Array]] = [[] for _ in grouping.means]
    scores, varying = grouping.sample.scores, np.flatnonzero(grouping.sample.varying).tolist()
    for i, j in progress(list(combinations(varying, 2)), "Pairs of items"):
        (first, second), _, group = grouping.groups(i, j)
        if group.any():
            gaps = first - second.astype(float)
            totals = np.bincount(group, gaps)
            # Equally hard items have no order to keep, so a gap either way counts against them.
            reversals = -np.sign(totals.sum()) * totals if totals.sum() else np.abs(totals)
            span = scores[[i, j]].max() - scores[[i, j], 0].min()
            z = ratio(reversals, np.sqrt(np.bincount(group, gaps**2)))
            for item in (i, j):
                found[item].append(np.array([reversals / np.bincount(group) / span, z]))
    return _summary(grouping, found, tolerance, level)


def fraction(name: str, value: float) -> float:
    """Return ``value`` if it lies from 0 to under 1."""
    if not 0 <= finite(name, value).item() < 1:
        raise ValueError(f"{name} must be from 0 to under 1, not {value}.")
    return float(value)


def _summary(
    grouping: RestScores, found: list[list[Array]], tolerance: float, level: float
) -> pd.DataFrame:
    """A row for each item, from the size and the z of each of its comparisons."""
    rows = []
    for parts in found:
        sizes, z = np.hstack([np.empty((2, 0)), *parts])
        violated = sizes > tolerance + 1e-12
        rows.append(
            {
                "comparisons": len(sizes),
                "violations": violated.sum(),
                "largest": sizes[violated].max(initial=0),
                "z": z[violated].max(initial=0),
                "significant": (z[violated] > -ndtri(level / max(len(sizes), 1))).sum(),
            }
        )
    table = pd.DataFrame(rows, index=grouping.sample.data.items.rename("item"))
    if not table["comparisons"].any():
        raise ValueError(
            f"These {grouping.sample.size} persons do not fill two rest-score groups, so there is "
            "nothing to compare. Give a smaller min_size, or add persons."
        )
    return table


def _default_size(persons: int) -> int:
    return max(persons // (10 if persons >= 500 else 5 if persons >= 250 else 3), 50)


def _merged(counts: Array, min_size: int) -> Array:
    """The group of each rest score. Groups fill from below, and the last takes what is left."""
    groups, group, held, left = [], 0, 0, int(counts.sum())
    for count in counts.tolist():
        if held >= min_size and left >= min_size:
            group, held = group + 1, 0
        groups.append(group)
        held, left = held + count, left - count
    return np.array(groups, dtype=int)
