"""Turn cells that hold marks or ratings into numbers."""

import numpy as np
import pandas as pd

from . import limits
from .cells import ABSENT, BLANKS, counted, each, label, listed, mark, refuse, text
from .request import Request

CODES = {7, 8, 9, 66, 77, 88, 96, 97, 98, 99}  # conventional for no answer, but possible as marks
FAR_CODES = {-66, -77, -88, -97, -98, -99, -999, -9999, 777, 888, 997, 998, 999, 7777, 8888, 9999}


def blank_labels(request: Request) -> set[str]:
    """Give the cells that mean no answer."""
    return set(BLANKS) | {label(text(code)) for code in request.missing or ()}


def read_marks(cells: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Read cells as numbers, with NaN for no answer and infinity for what is not a number."""
    blanks = blank_labels(request)
    lowest = request.scale[0] if isinstance(request.scale, tuple | list) else 0
    levels = {word.casefold(): lowest + at for at, word in enumerate(request.levels or ())}

    def value(cell: str) -> float:
        if cell.casefold() in levels:
            return levels[cell.casefold()]
        if label(cell) in blanks or ABSENT.fullmatch(cell):
            return np.nan
        return np.inf if np.isnan(mark(cell)) else mark(cell)

    def values(column: pd.Series) -> pd.Series:
        if levels and column.head(500).str.casefold().isin(levels).any():  # no numbers among words
            return each(column, lambda c: value(c) if c.casefold() in levels else value(c) + np.inf)
        return each(column, value, float)

    return pd.DataFrame(
        {name: values(cells[name]) for name in cells.columns}, cells.index, None, float
    )


def refuse_text(cells: pd.DataFrame, request: Request) -> None:
    """Refuse the first cell that is neither a mark nor a blank."""
    refuse(
        np.isinf(read_marks(cells, request)),
        cells,
        "is not a score. Give key= if these are chosen options (key='first-row' if the first row "
        "is the key), levels= if they are ratings or ticks (scored from 0, or with scale=(1, 5) "
        "from 1), missing= if it means no answer, or items= if the column is not an item",
    )


def missing_codes(counts: pd.Series) -> tuple[list[float], list[float]]:
    """Find the values that are surely codes for no answer, and those that may be.

    `counts` says how often each value occurs over all items. A conventional code is sure only if it
    is rare among many answers, and well clear of an unbroken scale.
    """
    sure = [value for value in counts.index if value in FAR_CODES]
    negative = [value for value in counts.index if value < 0 and value not in sure]
    values = sorted(value for value in counts.index if value >= 0 and value not in sure)
    if negative and (set(negative) <= {-7, -8, -9} or negative == [-1]):
        return sure, negative
    for at in range(2, len(values)):
        scale, above = values[:at], values[at:]
        gap = above[0] - scale[-1]
        if gap >= 2 and set(above) <= CODES:
            unbroken = scale[-1] - scale[0] <= len(scale) - 1
            rare = counts.sum() > 2000 and counts[above].sum() < 0.03 * counts.sum()
            return (sure + above, []) if gap >= 3 and unbroken and rare else (sure, above)
    return sure, []


def note_codes(codes: list[float], count: int, request: Request) -> None:
    """Say which values were taken for missing codes."""
    request.warn(
        f"Read {listed(f'{code:g}' for code in codes)} as no answer ({counted(count, 'cell')}), "
        "since such values stand apart from all the others. If they are real, set missing=[]."
    )


def without_far_codes(marks: pd.DataFrame, columns: list[str], request: Request) -> pd.DataFrame:
    """Read codes such as -99 and 999 as no answer, in columns whose marks come nowhere near."""
    found = {}
    for name in marks.columns.intersection(columns) if request.missing is None else ():
        seen = set(marks[name].dropna().unique())
        if seen & FAR_CODES and all(-50 < x <= limits.TOP_SCORE for x in seen - FAR_CODES):
            found[name] = marks[name][marks[name].isin(FAR_CODES)]
    if found:
        codes = pd.concat(found.values())
        note_codes(sorted(set(codes)), len(codes), request)
    return marks.assign(**{name: marks[name].drop(found[name].index) for name in found})


def without_codes(marks: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Deal with codes for no answer, among marks that no total or declared scale vouches for."""
    if request.missing is None and not marks.empty:
        counts = pd.concat([marks[name].value_counts() for name in marks]).groupby(level=0).sum()
        sure, doubtful = missing_codes(counts)
        near = [code for code in sure if code in CODES]
        tops = marks.mask(marks.isin(doubtful)).max()
        reach = tops[marks.isin(doubtful).any()].min()
        if doubtful and tops.median() + 2 <= reach >= max(doubtful) - 2 > 0:
            doubtful = []  # the best marks on an item that is worth more than most
        if near and (marks.isin(near).sum() > 0.2 * marks.count()).any():
            doubtful = near  # much of one column: perhaps an essay among right/wrong items
        if doubtful:
            codes = listed(f"{code:g}" for code in sorted({*sure, *doubtful}))
            why = f"List the codes, as in missing=[{codes}], or set missing=[] for none"
            refuse(marks.isin(doubtful), marks, f"could be a score or a code for no answer. {why}")
        if sure:
            note_codes(sure, int(counts[sure].sum()), request)
            marks = marks.mask(marks.isin(sure))
    refuse(
        marks > limits.TOP_SCORE,
        marks,
        "is high for a mark. Give max_marks= if it is one, missing= if it means no answer, or "
        "items= if the column is not an item",
    )
    return marks
