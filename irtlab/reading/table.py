"""Find the table in a grid of cells: its header, and the rows and columns that hold something."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import progress
from .cells import ABSENT, BLANKS, each, listed, number, numbers, text
from .columns import bare, is_person, is_total, who_columns
from .files import Rows
from .request import Request


@dataclass
class Table:
    """Cells as text, indexed by row number in the file, with columns named by the header."""

    body: pd.DataFrame  # a repeated name gets " (2)", and a missing one is "column 3"
    header: dict[str, str]  # each column's header as written
    above: pd.DataFrame  # the rows before the header
    short: pd.Series  # how many cells a row has, for the rows that stop before the header does


def grid(rows: Rows) -> pd.DataFrame:
    """Give rows as a rectangle of text, without blank lines and empty columns."""
    lengths = np.fromiter(map(len, rows), int, len(rows))
    cells = np.full((len(rows), lengths.max(initial=0)), "", dtype=object, order="F")
    for position, row in enumerate(rows):
        cells[position, : len(row)] = row
    for column in progress(cells.T, "Reading columns"):
        column[:] = each(pd.Series(column, dtype=object), text)
    frame = pd.DataFrame(cells, index=pd.RangeIndex(1, len(rows) + 1), dtype=object, copy=False)
    filled = cells != ""
    if not filled.any():
        raise ValueError("The file is empty.")
    return frame.loc[filled.any(axis=1) | (lengths > 1), filled.any(axis=0)]


def find_table(rows: Rows, cells: pd.DataFrame, request: Request) -> Table:
    """Split a grid at its header."""
    at = _header_row(cells) if request.header is None else request.header
    if at and at not in cells.index:
        raise ValueError(f"header={at} is not a row with column names. Rows count from 1.")
    above, body = cells.loc[: at - 1], cells.loc[at + 1 :]
    written: Any = cells.loc[at] if at else pd.Series("", index=cells.columns)
    if not at:
        request.notes.append("Found no header, so columns are named by position (see header=).")
    else:
        repeats = body.index[body.iloc[:, -1] == written.iloc[-1]]
        repeats = repeats[(body.loc[repeats] == written).all(axis=1)]
        request.set_aside(repeats, "the header again")
        body = body.drop(repeats)
    used = [int(c) for c in cells.columns if written[c] or (body[c] != "").any()]
    if not any((body[c] != "").any() for c in used):
        raise ValueError("The file has a header but no rows of answers.")
    names = distinct([written[c] or f"column {c + 1}" for c in used])

    width = max((c + 1 for c in used if written[c]), default=used[-1] + 1)
    lengths = pd.Series(np.fromiter(map(len, rows), int)[body.index - 1], index=body.index)
    is_text = rows[body.index[0] - 1][-1] is not None
    long = lengths[lengths > (len(rows[at - 1]) if at else lengths.mode()[0])]
    long = long[(body.loc[long.index, [c for c in used if c >= width or not at]] != "").any(axis=1)]
    if is_text and len(long):
        raise ValueError(
            f"Row {long.index[0]} has {long.iloc[0]} cells, more than the header. Put quotation "
            "marks round cells that hold the separator, name every column, or set header= or "
            "delimiter=."
        )
    return Table(
        body[used].set_axis(names, axis=1),
        dict(zip(names, written[used], strict=True)),
        above[used].set_axis(names, axis=1),
        lengths[(lengths < width) & is_text],
    )


def join_headers(table: Table, request: Request) -> Table:
    """Name the columns from two rows, where a header has parts or texts under it or above it."""
    body, header = table.body, pd.Series(table.header)
    top = filled_rows(body.head(200))
    if len(top) < 3 or not header.any():
        return table
    first, rest = top.iloc[0], top.iloc[1:]
    unnamed = (header == "").any() or header.duplicated().any()
    who = who_columns(body)
    items = [name for name in body.columns if name not in who and first[name] not in BLANKS]
    texts = [
        name
        for name in items
        if np.isnan(number(first[name])) and bare(first[name]) and not ABSENT.fullmatch(first[name])
        if not (rest[name] == first[name]).any()
        if numbers(rest[name]).notna().mean() > 0.5
        or (len(first[name]) > 3 and rest[name].nunique() < len(rest) / 2)
    ]
    parts = unnamed and who and not first[who].any() and all(first[header == ""])
    if (len(set(first[texts])) > 1 and len(texts) > 0.6 * len(items)) or (parts and items):
        request.set_aside(top.index[:1], "a second header")
        upper, lower, table = header, first, replace(table, body=body.drop(top.index[0]))
    elif unnamed and len(above := filled_rows(table.above)):
        upper, lower = above.iloc[-1], header
    else:
        return table
    spread = upper.where(upper != "").ffill().fillna("")
    clash = (header == "") | header.duplicated(keep=False)
    clash |= (lower != "") & clash.shift(-1, fill_value=False) & (upper is header)
    joined = (spread + " " + lower).str.strip().where(lower != "", upper)
    joined = joined.where(~lower.map(lambda cell: is_person(cell) or is_total(cell)), lower)
    written = header.where(~clash | ((upper != "").sum() < 2), joined)
    names = distinct([new or old for old, new in zip(header.index, written, strict=True)])
    body, above = table.body.set_axis(names, axis=1), table.above.set_axis(names, axis=1)
    return Table(body, dict(zip(names, written, strict=True)), above, table.short)


def filled_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Give the rows that hold anything."""
    return cells[(cells != "").any(axis=1)]


def check_complete(table: Table, rows: pd.Index) -> None:
    """Refuse rows that lack cells: a cell lost from the middle would shift every later answer."""
    cells = table.body.loc[table.short.index.intersection(rows)]
    said = cells.drop(columns=[name for name in cells.columns if is_person(name)])
    short = said[said.map(lambda cell: bool(cell) and not ABSENT.fullmatch(cell)).any(axis=1)]
    if len(short):
        raise ValueError(
            f"Row {listed(short.index)} has fewer cells than the header, so its answers cannot be "
            "matched to items. Leave an empty cell for each omitted answer, or delete the row."
        )


def distinct(names: list[str]) -> list[str]:
    """Make names unique by numbering the repeats."""
    seen: Counter[str] = Counter()
    taken, result = set(names), []
    for name in names:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
        result.append(name)
    return result


def _header_row(cells: pd.DataFrame) -> int:
    """Give the number of the header row, or 0 if there is none.

    A header is the first row whose cells mostly differ from each other and from the rest of their
    columns. A title fills too few columns, a row of answers repeats what others answered, and a row
    of numbers is a header only if they count up or stand beside a word such as 'Name'.
    """
    top = filled_rows(cells.head(400)).head(200)
    values = top.to_numpy()
    counts: list[Counter[str]] = [Counter(column) for column in values.T]
    shapes = Counter(re.sub(r"\d", "0", cell) for cell in values[:, 0] if re.search(r"\d", cell))
    novelty, named = [], []
    for row in values[:40]:
        filled = [cell for cell in row if cell]
        new = {cell for cell, count in zip(row, counts, strict=True) if cell and count[cell] == 1}
        figures = [figure for figure in map(number, filled) if not math.isnan(figure)]
        counts_up = len(figures) > 2 and figures[0] < 2
        counts_up &= all(0 < step < 10 for step in np.diff(figures))
        counts_up &= shapes[re.sub(r"\d", "0", row[0])] < 3 or np.isfinite(number(row[0]))
        named.append(len(filled) > 1 and any(map(is_person, set(filled))))
        all_differ = len(set(filled)) == len(filled) and (len(filled) > 6 or counts_up)
        is_data = len(figures) >= len(filled) / 2 and not (counts_up or named[-1])
        found = len(filled) if all_differ else min(len(new) + 2 * named[-1], len(filled))
        novelty.append(0 if is_data else found)
    best = max(novelty, default=0)
    if best < 0.4 * (values != "").sum(axis=1).max(initial=1):
        return 0
    rows = [at for at, found in enumerate(novelty) if found >= 0.7 * best]
    is_qualtrics = values[rows[0], 0].upper() == "V1"  # whose second row names its first columns
    with_names = [at for at in rows if named[at] and not is_qualtrics]
    return int(top.index[(with_names or rows)[0]])
