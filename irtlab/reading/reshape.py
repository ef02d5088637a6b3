"""Layouts that must be reshaped: long tables, and lines of answer strings."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from . import limits
from .cells import listed, numbers, text
from .columns import ITEM_LABEL, NAME, id_rank, is_total, words
from .files import Rows
from .keys import FIRST_ROW, KEY_LABEL
from .request import Request, Sheet, find
from .table import Table, check_complete, filled_rows

ANSWER = re.compile(r"resp|responses?|answer|choice|option|value|rating")
MARK = re.compile(r"score|points|marks?|correct")
MOST = re.compile(r"max(imum)?( (marks?|points|score))?|points possible|out of")
OMITTED = " .-_*?"
STRING = re.compile(r"[A-JT.*?_ -]{3,}|[a-jt.*?_ -]{3,}|[0-9.*?_ -]{3,}")


def long_table(table: Table, request: Request) -> Sheet | None:
    """Read a row for each answer. A pair of person and item with no row was not administered."""
    names = list(table.header)
    items = [name for name in names if ITEM_LABEL.fullmatch(words(name))]
    kinds = (ANSWER, MARK) if request.key is not None else (MARK, ANSWER)
    values = [name for kind in kinds for name in names if kind.fullmatch(words(name))]
    values.sort(key=lambda name: words(name) != "resp")
    who = [name for name in names if id_rank(name) is not None and name not in values]
    who = sorted(who, key=lambda name: id_rank(name) or 0)
    who += [name for name in names if NAME.fullmatch(words(name))]
    who = find([request.person], names, "person") if request.person else who
    if not (items and values) or (not who and table.body[items[0]].is_unique):
        return None
    if not who:
        raise ValueError("The file has a row for each answer. Name its id column with person=.")
    person, item, value = who[0], items[0], values[0]
    body = filled_rows(table.body)
    check_complete(table, body.index)
    if len(unnamed := body.index[(body[person] == "") | (body[item] == "")]):
        raise ValueError(f"Row {listed(unnamed)} has no {person} or no {item}. Fill or delete it.")
    spellings = {name.casefold(): name for name in body[item].unique()[::-1]}
    body = body.assign(**{item: body[item].str.casefold().map(spellings)})
    repeats = body.duplicated([person, item], keep="last" if request.attempt == "last" else "first")
    if repeats.any() and request.attempt not in {"first", "last"}:
        raise ValueError(
            f"Row {listed(body.index[repeats])} repeats a person's answer to an item. "
            "Keep one with attempt='first' or 'last'."
        )
    request.set_aside(body.index[repeats], "another answer by the same person to the same item")
    body = body[~repeats]

    rows, persons = pd.factorize(body[person])
    columns, labels = pd.factorize(body[item])
    limits.check(len(labels), limits.ITEMS, "items")
    limits.check(len(persons) * len(labels), limits.CELLS, "cells")
    cells = np.full((len(persons), len(labels)), "", dtype=object)
    absent = np.ones(cells.shape, dtype=bool)
    cells[rows, columns], absent[rows, columns] = body[value], False
    firsts = body.drop_duplicates(person)
    most = [name for name in names if MOST.fullmatch(words(name))]
    maxima = numbers(body[most[0]]).groupby(body[item]).max().dropna() if most else pd.Series()
    if others := [name for name in names if name not in {person, item, value, *most[:1]}]:
        request.notes.append(f"Read the answers from {value}, and did not use {listed(others)}.")
    request.person, request.frame = person, None
    return Sheet(
        "a long table",
        pd.DataFrame(cells, firsts.index, labels, dtype=object).assign(**{person: firsts[person]}),
        [name for name in labels if not is_total(name)],
        maxima={str(name): top for name, top in maxima.items()},
        unseen=pd.DataFrame(absent, firsts.index, labels),
    )


def answer_strings(rows: Rows, cells: pd.DataFrame, request: Request) -> Sheet | None:
    """Read lines that end in one character for each item, such as '0042 ABDC-A'."""
    if cells.shape[1] > 4 or request.items is not None:
        return None
    column = int(cells.columns[0]) if cells.shape[1] == 1 else _string_column(cells)
    if column is None:
        return None
    lines = {}
    for row in filled_rows(cells).index:
        raw = rows[row - 1][column] if column < len(rows[row - 1]) else ""
        lines[row] = raw.replace("\xa0", " ") if isinstance(raw, str) else text(raw)
    tails = {row: _tail(line) for row, line in lines.items()}
    sizes = Counter(len(tail) for tail in tails.values() if len(tail) > 1)
    if not sizes:
        raise ValueError(
            "The file has one column, and it does not hold answer strings. If its cells are "
            "separated by something unusual, such as spaces, name that with delimiter=."
        )
    size = max(sizes, key=lambda n: (sizes[n] > max(sizes.values()) / 4, n * (sizes[n] > 1), n))
    limits.check(size, limits.ITEMS, "items")
    limits.check(size * len(lines), limits.CELLS, "cells")
    whole = {row for row, tail in tails.items() if len(tail) == size}
    starts = Counter(len(lines[row].rstrip()) - size for row in whole)
    start = starts.most_common(1)[0][0]

    ids, answers = {}, {}
    for row, line in lines.items():
        if row in whole:
            before, answers[row] = line.rstrip()[:-size], tails[row]
        elif len(line.rstrip()) <= start + size <= len(line) and STRING.fullmatch(line[start:]):
            before, answers[row] = line[:start], line[start : start + size]  # spaces are omissions
        elif not answers and not STRING.fullmatch((line.split() or [""])[-1]):
            request.set_aside([row], "text above the answers")
            continue
        else:
            raise ValueError(
                f"Line {row} does not end in {size} answers, as the other lines do. "
                "Mark each omitted answer with '-'."
            )
        ids[row] = (
            text(" ".join([*cells.loc[row].drop(column), before]))
            if (cells.shape[1] > 1)
            else text(before)
        )

    if all(re.search(r"(^| )([A-J]{4,}|[01]{5,})$", label) for label in ids.values()):
        raise ValueError("The answers seem to come in blocks. Remove the spaces between them.")
    keys = [row for row, label in ids.items() if KEY_LABEL.fullmatch(words(label))]
    first, *others = ids
    if isinstance(request.key, str) and request.key == FIRST_ROW:
        keys, request.key = [first], None
    elif not keys and not ids[first] and others and all(ids[row] for row in others):
        keys = [first]
    if len({answers[row].upper() for row in keys}) > 1:
        raise ValueError(f"Lines {listed(keys)} are different keys. Save each version by itself.")
    request.set_aside(keys, "the key" if request.key is None else "a key, which key= replaces")
    frame = pd.DataFrame(
        [["" if c in OMITTED else c for c in string] for string in answers.values()],
        index=list(answers),
        columns=[f"q{i + 1}" for i in range(size)],
        dtype=object,
    )
    body = frame.assign(id=pd.Series(ids, dtype=object)).drop(keys)
    return Sheet(
        "lines of answer strings",
        body if (body["id"] != "").any() else body.drop(columns="id"),
        list(frame.columns),
        key={item: frame.at[row, item] for row in keys[:1] for item in frame.columns},
    )


def _tail(line: str) -> str:
    """Give the run of answers that ends a line. An id in digits may touch answers in letters."""
    backwards = line.rstrip()[::-1]
    runs = (re.match(run, backwards) for run in (r"[A-Za-z.*?_-]+", r"[0-9.*?_-]+"))
    return max((run[0][::-1] for run in runs if run), key=len, default="")


def _string_column(cells: pd.DataFrame) -> int | None:
    """Find a column of answer strings beside nothing but ids and names."""
    top = cells[(cells != "").sum(axis=1) > 1].iloc[1:100]
    if len(top) < 2:
        return None
    strings = [
        column
        for column in top.columns
        if top[column].map(lambda cell: bool(STRING.fullmatch(cell))).mean() > 0.8
        and top[column].str.len().median() >= 4
    ]
    # Ids are strings of digits too, but they use more of the ten than answers do.
    strings.sort(key=lambda c: (top[c].str.contains("[A-Za-z]").mean(), top[c].str.len().median()))
    others = top.drop(columns=strings[-1:])
    if strings and (others.nunique() > 0.7 * len(top)).all() and others.map(len).median().min() > 0:
        headed = any(ANSWER.match(words(cell)) for cell in cells[strings[-1]].head(3))
        lengths = top[strings[-1]].str.len()
        in_letters = top[strings[-1]].str.contains("[A-Za-z]").mean() > 0.8
        return int(strings[-1]) if in_letters or headed or lengths.median() > 10 else None
    return None
