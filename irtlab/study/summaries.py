"""Means over replications, each with its Monte Carlo error, and paired comparisons of methods."""

from collections.abc import Sequence

import pandas as pd

from .results import KEYS

CELL = ["condition", "method"]
HEADLINE = ("spearman", "mae", "ise")


def summarise(results: pd.DataFrame, measures: str | Sequence[str] = HEADLINE) -> pd.DataFrame:
    """Each measure's mean and Monte Carlo error (``_se``), by condition and method.

    The last columns count the ``replications``, and those that ``failed`` or were ``unconverged``.
    Unconverged fits are in the means. Failed ones have nothing to average.
    """
    measures = _known(results, measures)
    flags = {status: results["status"] == status for status in ("unconverged", "failed")}
    counts = results[CELL].assign(replications=1, **flags).groupby(CELL, sort=False).sum()
    return _means(results, measures).join(counts)


def differences(
    results: pd.DataFrame,
    baseline: str,
    measures: str | Sequence[str] = HEADLINE,
    *,
    percent: bool = False,
) -> pd.DataFrame:
    """How far each method lies above ``baseline`` on the same data sets, with Monte Carlo errors.

    Pairing removes the luck of the draw, which all methods share. With ``percent=True`` the mean
    difference is a percentage of the baseline's mean. ``pairs`` counts the data sets on which both
    methods have the first measure.
    """
    measures = _known(results, measures)
    if baseline not in set(results["method"]):
        raise ValueError(f"baseline must be one of {', '.join(results['method'].unique())}.")
    if results.duplicated(KEYS).any():
        raise ValueError("Some rows share a condition, method and replication: give one run.")
    own = results.set_index(KEYS)[measures]
    theirs = results[results["method"] == baseline].drop(columns="method")
    base = results[KEYS].merge(theirs, how="left").set_index(KEYS)[measures].where(own.notna())
    gaps = own - base
    if percent:  # the delta method for a ratio of two means
        level = base.groupby(CELL).transform("mean")
        ratio = gaps.groupby(CELL).transform("mean") / level
        gaps = 100 * (ratio + (gaps - ratio * base) / level)
    pairs = gaps[measures[0]].groupby(CELL, sort=False).count()
    return _means(gaps.reset_index(), measures).assign(pairs=pairs)


def with_errors(summary: pd.DataFrame, measure: str, digits: int = 3) -> pd.DataFrame:
    """One measure of a summary as text, "mean ± error", with a row for each method."""
    means, errors = summary[measure].dropna(), summary[f"{measure}_se"]
    text = means.map(f"{{:z.{digits}f}}".format) + errors.map(f" ± {{:.{digits}f}}".format)
    conditions, methods = (means.index.unique(level) for level in CELL)
    table = text.unstack("condition").reindex(index=methods, columns=conditions)
    return table.fillna("").rename_axis(index=None, columns=None)


def _known(results: pd.DataFrame, measures: str | Sequence[str]) -> list[str]:
    measures = [measures] if isinstance(measures, str) else list(measures)
    if unknown := [name for name in (*KEYS, *measures) if name not in results]:
        raise ValueError(f"The results have no {unknown[0]!r}, only {', '.join(results.columns)}.")
    return measures


def _means(rows: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    table = rows.groupby(CELL, sort=False)[measures].agg(["mean", "sem"])
    return table.set_axis([name + end for name in measures for end in ("", "_se")], axis=1)
