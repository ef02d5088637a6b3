"""The card of each item: its findings, its chart and its table of answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..core.base import Array
from ..theory.item_analysis import BLANK, rest_scores
from . import figures, models
from .analysis import Analysis
from .items import share_of_best
from .options import OTHER

CENTILES = np.array([2.5, 4, 7, *range(10, 91, 5), 93, 96, 97.5])
HALVES = np.array([15.0, 85.0])  # where the two halves of a small class are drawn
MOST_LINES = 3  # with more marks than this, or more than 2 in a small class, the mean is drawn


def cards(analysis: Analysis) -> Iterator[dict[str, Any]]:
    """Give what the template needs for each item."""
    marks, findings = analysis.marks, analysis.findings
    most = MOST_LINES if analysis.size >= models.FOR_CURVES else 2
    for position, (given, _, _, rest) in enumerate(rest_scores(analysis.data)):
        item, own = analysis.data.items[position], marks.table.iloc[given, position]
        facts: dict[Any, Any] = findings.items.iloc[position].to_dict()
        options = pd.DataFrame(findings.options.loc[item])
        low, high = marks.lowest.iloc[position], marks.highest.iloc[position]
        if marks.kind == "questionnaire" and low >= 0:
            low = marks.lowest.min() if marks.declared.all() else marks.table.min().min()
        rows = _rows(options, bool(facts["key"]))
        many = len(rows) > most or (len(rows) > 2 and high - low >= most * marks.unit)
        if by_mean := many and not facts["key"]:
            chart = _mean_chart(item, own.to_numpy(), rest, low, high, analysis.size)
        else:
            ranks, shares = _shares(analysis, item, options)
            chart = figures.option_chart(str(item), ranks)
            for row in rows:
                if row["option"] in shares:
                    chart.add_line(ranks, shares[row["option"]], row["style"], row["short"])
        yield facts | {
            "name": item,
            "position": position + 1,
            "agreement": findings.agreement.iloc[position],
            "declared": marks.declared.iloc[position],
            "right": options["share"][options["key"]].sum(),
            "two_marks": own.isin([0, high]).all() and high == 1,
            "by_mean": by_mean,
            "chart": chart,
            "rows": rows,
        }


def _rows(options: pd.DataFrame, keyed: bool) -> list[dict[str, Any]]:
    """The table of answers, with the style and the short name of each one's line."""
    rows, lettered = [], all(len(o) <= 3 for o in options.index if o not in {BLANK, OTHER})
    for number, (option, row) in enumerate(options.iterrows()):
        is_key = bool(row["key"]) and (keyed or len(options) <= 2)
        style = "blank" if option == BLANK else f"c{number % 8}" + " key" * is_key
        short = option if lettered and option != OTHER else "abcdefghijklmnop"[number % 16]
        short = "" if option == BLANK else short
        rows.append(dict(row, option=option, short=short, style=style, key=is_key))
    return rows


def _shares(analysis: Analysis, item: str, options: pd.DataFrame) -> tuple[Array, pd.DataFrame]:
    """The share who gave each answer (columns) at some ranks (rows)."""
    if analysis.curves is None:
        halves = options[["lower", "upper"]]
        return HALVES, (halves / halves.sum().clip(lower=1e-9)).T
    curves = pd.DataFrame(analysis.curves.option_curves(item)["estimate"])
    if BLANK in options.index:
        curves = curves.rename(columns={"blank": BLANK})
    at = ndtri(CENTILES / 100)
    return CENTILES, pd.DataFrame({o: np.interp(at, curves.index, curves[o]) for o in curves})


def _mean_chart(
    item: str, marks: Array, rest: Array, low: float, high: float, size: int
) -> figures.Chart:
    """The mean mark, and the middle half of the marks, in equal groups ranked on the rest score."""
    count = 2 if size < models.FOR_CURVES else 5 if size < models.FOR_SLOPES else 10
    better = [share_of_best(rest, len(rest) * k / count) for k in range(count, -1, -1)]
    groups = np.maximum(-np.diff(better, axis=0), 0)
    means = groups @ marks / groups.sum(axis=1)
    middle = [np.quantile(marks, [0.25, 0.75], weights=g, method="inverted_cdf") for g in groups]
    ranks = HALVES if count == 2 else (np.arange(count) + 0.5) * 100 / count
    chart = figures.mean_chart(str(item), ranks, low, high)
    chart.add_band(ranks, *np.transpose(middle))
    chart.add_line(ranks, means, "c0 key")
    return chart
