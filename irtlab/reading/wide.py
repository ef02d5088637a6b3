"""The plain layout: a row for each person and a column for each item."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from .cells import BLANKS, listed, mark
from .columns import (
    ITEM_LABEL,
    QUESTIONS,
    id_rank,
    is_background,
    is_person,
    is_total,
    stem,
    who_columns,
    words,
    worth,
)
from .doubts import possible_rules
from .keys import FIRST_ROW
from .request import Request, Sheet
from .rows import sort_rows
from .table import Table, check_complete, filled_rows, join_headers

FULL_NAME = re.compile(r"[A-Z][^\W\d]+,? [A-Z][^\W\d]*\.?")


def read_wide(table: Table, request: Request) -> Sheet:
    """Read a table that no tool wrote, whose header may take two rows."""
    table = join_headers(table, request)
    _check_direction(table, request)
    return wide_sheet(table, request, "a table of persons by items")


def wide_sheet(table: Table, request: Request, layout: str) -> Sheet:
    """Read a wide table, with the key, maximum marks and weights that it declares."""
    body, facts = sort_rows(table, request)
    if isinstance(request.key, str) and request.key == FIRST_ROW:
        request.key = None
        if facts["key"].empty:
            facts["key"] = filled_rows(body).head(1)
            body = body.drop(facts["key"].index)

    if body.empty:
        raise ValueError("The file has no rows of answers.")
    names = list(body.columns)
    said = [
        n for n in names if n == names[0] or is_person(n) or not (is_background(n) or is_total(n))
    ]
    nobody = pd.Series(np.logical_and.reduce([body[name].isin(BLANKS) for name in said]))
    if request.frame is None and not nobody.all():
        if any(map(is_background, names)) or who_columns(body):
            stray = filled_rows(body[nobody.to_numpy()]).index
            request.set_aside(stray, "no person and no answers")
            body = body[~nobody.to_numpy()] if nobody.any() else body
        else:  # only its position says who a row is, so an empty row keeps its place
            body = body.iloc[: nobody.index[~nobody].max() + 1]
    check_complete(table, body.index)
    weights = worth(table.header, percent=True) | _numbers(facts["weight"])
    return Sheet(
        layout,
        body,
        titles=dict(table.header),
        maxima=worth(table.header) | _numbers(facts["maximum"]),
        weights=weights if len(weights) > 1 else {},
        key=_key(facts["key"], request),
        rules=possible_rules(facts["text"], body, table.header),
    )


def _numbers(rows: pd.DataFrame) -> dict[str, float]:
    """Give each column's highest number in these rows, from cells such as '5' or '/5'."""
    if rows.empty:
        return {}
    found = rows.map(lambda cell: mark(re.sub(r"^\D*(?=\d)|[^\d%]*$", "", cell))).max()
    return {str(name): float(value) for name, value in found.items() if value > 0}


def _key(rows: pd.DataFrame, request: Request) -> dict[str, str]:
    """Read the key's row. Two such rows give two right answers."""
    if rows.empty:
        return {}
    differ = (rows.nunique() > 1).mean() > 0.5 > (rows == "").any().mean()
    if len(rows) > 2 or differ:
        raise ValueError(f"Rows {listed(rows.index)} are different keys. Save each version apart.")
    request.set_aside(
        rows.index, "the key" if request.key is None else "a key, which key= replaces"
    )
    key = {str(name): "|".join(cells[cells != ""].unique()) for name, cells in rows.items()}
    return {name: answer for name, answer in key.items() if answer}


def _check_direction(table: Table, request: Request) -> None:
    """Refuse a table that may have a column for each person."""
    corner, *others = table.header.values()
    labels = list(table.body.iloc[:200, 0])

    def share(cells: list[str], test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)

    def is_question(cell: str) -> bool:
        return stem(cell) in QUESTIONS - {""}

    if request.person or share(others, is_question) > 0.5:
        return
    in_rows = bool(ITEM_LABEL.fullmatch(words(corner))) or share(labels, is_question) > 0.5
    headings = [name for name in others if not mark(name) >= 1000]  # larger ones may be ids
    if any(others) and not any(stem(name) in QUESTIONS for name in headings):
        in_words = np.isnan(list(map(mark, labels))).all()
        counted = labels == [str(number) for number in range(1, len(labels) + 1)]
        if (
            len(set(labels)) == len(labels)
            and (in_words or counted)
            and len(others) >= len(labels)
            and not is_person(corner)
        ):
            in_rows = True
        if len(others) > 4 and id_rank(corner) not in {0, 1}:
            across, down = (share(cells, FULL_NAME.fullmatch) for cells in (others, labels))
            in_rows |= across > 0.7 and down < 0.3
        if 2 * len(others) > len(labels) and not any(map(is_total, others)):
            in_rows |= any(words(label) in {"total", "total marks"} for label in labels)
    if in_rows:
        raise ValueError(
            "The items seem to be in rows, and the persons in columns. Transpose the table. If "
            f"each row is a person after all, set person={next(iter(table.header))!r}."
        )
