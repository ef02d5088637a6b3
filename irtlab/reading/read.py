"""The reader's one public function."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ..core.messages import warn
from . import exports, reshape
from .cells import text
from .exam import Exam
from .files import Rows, flat_frame, frame_rows, read_rows
from .keys import key_from_rows, load_key
from .request import Request, Sheet
from .scoring import score
from .table import find_table, grid
from .wide import read_wide

ATTEMPTS = ("first", "last", "best", "all")
BLANK_RULES = ("wrong", "missing")


def read_responses(
    path: str | os.PathLike[str] | pd.DataFrame,
    key: Any = None,
    *,
    items: str | Sequence[str | int] | None = None,
    person: str | None = None,
    total: str | Literal[False] | None = None,
    scale: tuple[float, float] | Mapping[Any, tuple[float, float]] | None = None,
    max_marks: float | Sequence[float] | Mapping[Any, float] | None = None,
    weights: float | Sequence[float] | Mapping[Any, float] | None = None,
    missing: Sequence[object] | None = None,
    blank: Literal["wrong", "missing"] | None = None,
    reverse: str | Sequence[str | int] = (),
    levels: Sequence[str] | None = None,
    attempt: Literal["first", "last", "best", "all"] | None = None,
    match_case: bool | None = None,
    header: int | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> Exam:
    """Read and score an exam or a questionnaire.

    The layout is recognised from the file: a table of persons by items, a long table, lines of
    answer strings, or the export of a quiz or survey tool. Most files need only `path` and `key`.
    If the file has its own total, the marks must add up to it. Where a file is ambiguous, the error
    names the argument that settles it.

    Parameters
    ----------
    path : path or DataFrame
        A text file (CSV, TSV), an Excel workbook or an SPSS file.
    key : path, str, list or mapping, optional
        The right answers, in the file's own labels: a file with item and key columns, a string
        such as ``"ABDC"``, or ``{"q1": "A", "q2": "B|C"}``, where ``|`` allows either answer. A row
        or sheet labelled "key" is found by itself; ``"first-row"`` takes an unlabelled one.
    items : list, optional
        The columns that are items, by name or by position among the file's columns, from 1.
        ``"q1:q20"`` or ``"2:21"`` stands for a run. Where columns are headed by numbers, a number
        is a name.
    person : str, optional
        The column of ids.
    total : str or False, optional
        The column that the marks must add up to. By default it is found by its name or its values;
        False reads the marks without that check.
    scale : (low, high) or mapping, optional
        The lowest and highest possible rating or mark: one pair for all items, or pairs by item.
    max_marks : number, list or mapping, optional
        What the items are marked out of: one number for all, one for each in order, or by item.
    weights : number, list or mapping, optional
        What each item's marks are multiplied by, given as `max_marks` is. An item with a key is
        worth its weight. They replace the weights or points in the file or the key.
    missing : list, optional
        The codes that mean no answer; ``[]`` says that there are none. By default, a code such as
        -99 is recognised, and one that could be a mark is refused.
    blank : {"wrong", "missing"}, optional
        Whether no answer scores 0 or counts as not administered. By default it scores 0 on an
        item with a key or where the file's total counts it so, and is missing elsewhere.
    reverse : list, optional
        Ratings to mirror, so that 1 to 5 becomes 5 to 1: by name, or by position among the items,
        from 1. It needs `scale` or `levels`.
    levels : list of str, optional
        The words of a rating scale from lowest to highest, scored from 0 or as `scale` says.
    attempt : {"first", "last", "best", "all"}, optional
        Which of a person's rows to keep. An export from a quiz tool keeps the first by default.
    match_case : bool, optional
        Whether answers such as "Aa" and "AA" differ. Single letters never do.
    header : int, optional
        The row of column names, counted from 1, or 0 if there is none.
    sheet, delimiter, encoding : str, optional
        The sheet of a workbook; the separator and encoding of a text file.

    Returns
    -------
    Exam
        `Responses` with the exact `marks` and `totals`, and `max_marks`, `names` and `ratings`.
        Its `notes` say what was read, what was set aside and why.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["007", "008"], "q1": ["A", "c"], "q2": ["B", "B"]})
    >>> read_responses(table, key="AB").totals.to_dict()
    {'007': 2.0, '008': 1.0}
    """
    for name, value, allowed in ("blank", blank, BLANK_RULES), ("attempt", attempt, ATTEMPTS):
        if value is not None and value not in allowed:
            raise ValueError(f"{name}= must be one of {', '.join(allowed)}, not {value!r}.")
    request = Request(
        key=load_key(key),
        items=None if items is None else _several(items),
        person=person,
        missing=None if missing is None else _several(missing),
        blank=blank,
        reverse=_several(reverse),
        levels=None if levels is None else list(map(text, levels)),
        attempt=attempt,
        match_case=match_case,
        header=header,
        scale=scale,
        max_marks=max_marks,
        weights=weights,
        total=total,
    )
    responses = score(_read_sheet(path, request, sheet, delimiter, encoding), request)
    for message in request.warnings:
        warn(message)
    return responses


def _several(given: Any) -> list[Any]:
    return list(given) if pd.api.types.is_list_like(given) else [given]


def _read_sheet(
    path: str | os.PathLike[str] | pd.DataFrame, request: Request, *how: str | None
) -> Sheet:
    key_sheet: Rows | None = None
    if isinstance(path, pd.DataFrame):
        request.frame, request.header = flat_frame(path, keyed=request.key is not None), 1
        rows = frame_rows(request.frame)
    else:
        rows, key_sheet = read_rows(Path(path).expanduser(), *how)
    if key_sheet and request.key is None:
        request.key = key_from_rows(key_sheet)
        request.notes.append("Took the key from its sheet in the workbook.")
    cells = grid(rows)
    if strings := reshape.answer_strings(rows, cells, request):
        return strings
    table = find_table(rows, cells, request)
    del rows, cells  # a large file need not be held three times
    for layout in *exports.LAYOUTS, reshape.long_table:
        if found := layout(table, request):
            return found
    return read_wide(table, request)
