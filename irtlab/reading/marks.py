"""Turn cells that hold marks or ratings into whole-number scores."""

import numpy as np
import pandas as pd

from . import limits
from .cells import BLANKS, counted, each, label, listed, number, refuse, text
from .request import Request

HIGH_CODES = {7, 8, 9, 66, 77, 88, 96, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999}
LOW_CODES = {-7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999}


def blank_labels(request: Request) -> set[str]:
    """Give the cells that mean no answer."""
    return set(BLANKS) | {label(text(code)) for code in request.missing or ()}


def missing_codes(counts: pd.Series) -> tuple[list[float], list[float]]:
    """Find the values that are surely missing codes, and those that may be.

    `counts` says how often each value occurs over all items. A code is a conventional number that
    stands apart from the scale. It is sure if it is rare and well clear of an unbroken scale.
    """
    sure = [value for value in counts.index if value in LOW_CODES]
    values = sorted(value for value in counts.index if value >= 0)
    for at in range(2, len(values)):
        scale, above = values[:at], values[at:]
        gap = above[0] - scale[-1]
        if gap >= 2 and set(above) <= HIGH_CODES:
            unbroken = scale[-1] - scale[0] <= len(scale) - 1
            rare = counts[above].sum() < 0.15 * counts.sum()
            if above[0] > limits.TOP_SCORE or (gap >= 3 and unbroken and rare):
                return sure + above, []
            return sure, above
    return sure, []


def note_codes(codes: list[float], count: int, request: Request) -> None:
    """Say which values were taken for missing codes."""
    request.warn(
        f"Read {listed(f'{code:g}' for code in codes)} as no answer ({counted(count, 'cell')}), "
        "since such values stand apart from all the others. If they are real, set missing=[]."
    )


def read_marks(cells: pd.DataFrame, request: Request, export: bool) -> pd.DataFrame:
    """Read cells as numbers, with NaN for blanks and missing codes."""
    blanks = blank_labels(request)
    levels = {text(level).casefold(): rank for rank, level in enumerate(request.levels or ())}

    def value(cell: str) -> float:
        if cell.casefold() in levels:
            return levels[cell.casefold()]
        if label(cell) in blanks:
            return np.nan
        return np.inf if levels or np.isnan(number(cell)) else number(cell)

    marks = pd.DataFrame({name: each(cells[name], value, float) for name in cells.columns})
    refuse(
        np.isinf(marks),
        cells,
        "is not a score. Give key= if these are chosen options (key='first-row' if the first row "
        "is the key), levels= if they are ratings, missing= if it means no answer, or items= if "
        "the column is not an item",
    )
    if not export and request.missing is None:
        counts = pd.concat([marks[name].value_counts() for name in marks]).groupby(level=0).sum()
        sure, doubtful = missing_codes(counts)
        high = [code for code in sure if code > 0]
        if high and (marks.isin(high).sum() > 0.5 * marks.count()).any():
            doubtful = high  # most of one column: perhaps an essay among right/wrong items
        refuse(
            marks.isin(doubtful),
            cells,
            "could be a score or a code for no answer. List the codes, as in "
            f"missing=[{listed(f'{code:g}' for code in doubtful)}], or set missing=[] for none",
        )
        if sure:
            note_codes(sure, int(counts[sure].sum()), request)
            marks = marks.mask(marks.isin(sure))
    refuse(
        ((marks < 0) | (marks > limits.TOP_SCORE)) & (not export and request.scale is None),
        cells,
        f"is not a score from 0 to {limits.TOP_SCORE}. Give missing= if it means no answer, "
        "levels= to list a rating scale in order, or items= if the column is not an item",
    )
    return marks
