"""Checks that item curves rise and do not cross, made in groups with like rest scores."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.base import Array, finite
from ...core.messages import progress
from ...core.responses import MISSING, Data
from .coefficients import ratio
from .groups import RestScores


def monotonicity(
    data: Data, *, min_size: int | None = None, tolerance: float = 0.03, level: float = 0.95
) -> pd.DataFrame:
    """Check that the chance of reaching each score on an item rises with the rest score.

    Every rest-score group is compared with every higher one, at each step of the item.

    Parameters
    ----------
    data : Responses, DataFrame or array
    min_size : int, optional
        Make each group as small as it can be with this many persons. By default each spans half an
        SD of a normal population instead, so that the groups at the ends are the smallest. None
        then has under 50 persons, or under a quarter of a class of less than 200.
    tolerance : float
        A fall of this much or less is not counted as a violation.
    level : float
        The confidence level: at 0.95, a sound item is flagged about 5% of the time at worst. That
        is divided among those of the item's comparisons that show any fall.

    Returns
    -------
    DataFrame
        For each item, the number of ``comparisons`` and of ``violations``, the ``largest``
        violation, the highest ``z`` of any, and how many are ``significant``.
    """
    tolerance, alpha = fraction("tolerance", tolerance), significance(level)
    grouping, found = RestScores(data, 1, min_size), []
    for i in progress(range(len(grouping.means)), "Monotonicity"):
        _, (own,), _, group = grouping.groups(i)
        sizes, steps = np.bincount(group), grouping.sample.scores[i, 1:]
        passed = np.array([np.bincount(group, own >= step) for step in steps[steps != MISSING]])
        passed = passed.reshape((steps != MISSING).sum(), len(sizes))
        low, high = np.triu_indices(len(sizes), 1)
        falls = passed[:, low] / sizes[low] - passed[:, high] / sizes[high]
        pooled = (passed[:, low] + passed[:, high]) / (sizes[low] + sizes[high])
        errors = np.sqrt(pooled * (1 - pooled) * (1 / sizes[low] + 1 / sizes[high]))
        found.append([np.array([falls.ravel(), ratio(falls, errors).ravel()])])
    return _summary(grouping, found, tolerance, alpha)


def invariant_ordering(
    data: Data, *, min_size: int | None = None, tolerance: float = 0.03, level: float = 0.95
) -> pd.DataFrame:
    """Check that the items keep one order of difficulty at every level of ability.

    For each pair, the item with the higher mean should also have it in every group formed on the
    score without those two (manifest invariant item ordering; Ligtvoet and others, 2010). The items
    should share one rating scale. The arguments and the result are those of :func:`monotonicity`,
    with reversals measured as a share of the items' range of scores. In a routed test, only items
    of the same stage are compared.
    """
    tolerance, alpha = fraction("tolerance", tolerance), significance(level)
    grouping = RestScores(data, 2, min_size)
    found: list[list[Array]] = [[] for _ in grouping.means]
    scores, varying = grouping.sample.scores, np.flatnonzero(grouping.sample.varying).tolist()
    for i, j in progress(list(combinations(varying, 2)), "Pairs of items"):
        _, (first, second), _, group = grouping.groups(i, j)
        if group.any() and not grouping.follows[[i, j], [j, i]].any():
            gaps = first - second.astype(float)
            totals = np.bincount(group, gaps)
            # Equally hard items have no order to keep, so a gap either way counts against them.
            reversals = -np.sign(totals.sum()) * totals if totals.sum() else np.abs(totals)
            span = scores[[i, j]].max() - scores[[i, j], 0].min()
            z = ratio(reversals, np.sqrt(np.bincount(group, gaps**2)))
            for item in (i, j):
                found[item].append(np.array([reversals / np.bincount(group) / span, z]))
    return _summary(grouping, found, tolerance, alpha)


def fraction(name: str, value: float) -> float:
    """Return ``value`` if it lies from 0 to under 1."""
    if not 0 <= finite(name, value).item() < 1:
        raise ValueError(f"{name} must be from 0 to under 1, not {value}.")
    return float(value)


def significance(level: float) -> float:
    """The chance of a false alarm that a test at this confidence level allows."""
    if not 0.5 < finite("level", level).item() < 1:
        raise ValueError(
            f"level is a confidence level, above 0.5 and under 1, not {level}. "
            "For a test at 5%, give level=0.95."
        )
    return 1 - float(level)


def _summary(
    grouping: RestScores, found: list[list[Array]], tolerance: float, alpha: float
) -> pd.DataFrame:
    """A row for each item, from the size and the z of each of its comparisons.

    Only comparisons that go the wrong way share out ``alpha``. Given that one does, its p-value is
    twice as large. This is the conditional Bonferroni test of Ellis, Pecanka and Goeman (2020).
    """
    rows = []
    for parts in found:
        sizes, z = np.hstack([np.empty((2, 0)), *parts])
        violated = sizes > tolerance + 1e-12
        critical = -ndtri(alpha / 2 / max((sizes > 0).sum(), 1))
        rows.append(
            {
                "comparisons": len(sizes),
                "violations": violated.sum(),
                "largest": sizes[violated].max(initial=0),
                "z": z[violated].max(initial=0),
                "significant": (z[violated] > critical).sum(),
            }
        )
    table = pd.DataFrame(rows, index=grouping.sample.data.items.rename("item"))
    if not table["comparisons"].any():
        raise ValueError(
            f"These {grouping.sample.size} persons do not fill two rest-score groups, so there is "
            "nothing to compare. Give a smaller min_size, or add persons."
        )
    return table
