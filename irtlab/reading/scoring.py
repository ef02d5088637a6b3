"""Score a sheet, keeping an omitted answer apart from an item that was not administered."""

import numpy as np
import pandas as pd

from . import limits
from .cells import counted, listed
from .columns import NAME, words
from .exam import Exam
from .facts import declared_scales, reverse_and_weigh
from .keys import no_answer
from .marks import read_marks
from .options import Answers, by_item, infer_key, read_options
from .persons import identify
from .request import Request, Sheet, find


def score(sheet: Sheet, request: Request) -> Exam:
    """Give the responses that a sheet holds."""
    if sheet.cells.empty:
        raise ValueError("The file has no rows of answers.")
    limits.check(len(sheet.cells), limits.PERSONS, "persons")
    limits.check(sheet.cells.shape[1], limits.ITEMS, "items")
    ids = identify(sheet, request)
    cells = sheet.cells if len(ids) == len(sheet.cells) else sheet.cells.loc[ids.index]
    marks, options, key = (_export if sheet.export else _plain)(cells, sheet, request)

    empty = marks.isna().all(axis=1)
    if empty.all():
        raise ValueError("The file has no answers: every item's column is empty.")
    if empty.any():
        request.notes.append(
            f"Kept {counted(int(empty.sum()), 'row')} with no answers, which get no score "
            f"(row {listed(marks.index[empty])})."
        )
    blank = marks.isna()
    blank.loc[empty] = False
    if sheet.absent is not None:
        blank &= ~sheet.absent.loc[ids.index]
    maxima = dict.fromkeys([] if sheet.export else key, 1.0)
    if request.levels:
        maxima = dict.fromkeys(marks.columns, len(request.levels) - 1.0)
    scales = declared_scales(marks, maxima, request)
    ratings = bool(request.levels or request.reverse or any(low > 0 for low, _ in scales.values()))
    marks = reverse_and_weigh(marks, scales, {}, request)
    scores = _fill_blanks(marks, blank, [] if sheet.export else list(key), request)
    if not key and not scales and scores.min().min() >= 1 and not sheet.export:
        ratings = bool((scores.fillna(0) % 1 == 0).all(axis=None))
        request.notes.append(
            f"No score is below {marks.min().min():g}, so the numbers are read as ratings. "
            "If they are the options that people chose, give key=."
        )

    summary = f"{counted(len(ids), 'person')} and {counted(scores.shape[1], 'item')}"
    index = pd.Index(ids.tolist(), name="person")
    about = sheet.background.loc[ids.index].set_axis(index)
    named = sorted(name for name in about.columns if NAME.fullmatch(words(name)))
    return Exam(
        scores.set_axis(index),
        options=options.reindex(columns=scores.columns).set_axis(index) if key else None,
        key=key or None,
        background=about,
        notes=(f"Read {sheet.layout}: {summary}.", *request.notes),
        scales=scales,
        names=about[named].agg(" ".join, axis=1).rename("name") if named else None,
        ratings=ratings,
    )


def _plain(
    cells: pd.DataFrame, sheet: Sheet, request: Request
) -> tuple[pd.DataFrame, pd.DataFrame, Answers]:
    """Score the items that have a key by it, and read the others as marks."""
    items = list(cells.columns)
    given = request.key if request.key is not None or sheet.key is None else sheet.key.tolist()
    if given is None:
        return read_marks(cells, request, export=False), pd.DataFrame(), {}
    if isinstance(given, dict) and request.items is not None:
        given = {i: a for i, a in by_item(given, [*items, *sheet.background]).items() if i in items}
    entries = by_item(given, items)
    unkeyed = [item for item in items if item not in entries]
    if not entries or (unkeyed and request.items is None):
        raise no_answer(unkeyed)
    if set(find(request.reverse, items, "reverse")) & set(entries):
        raise ValueError("reverse= is for ratings, and cannot apply to an item that has a key.")
    options, key = read_options(cells, entries, request)
    marks = _right(options, key)
    if unkeyed:
        request.notes.append(f"Read as marks, having no key: {listed(unkeyed)}.")
        marks = marks.join(read_marks(cells[unkeyed], request, export=False))[items]
    return marks, options, key


def _export(
    cells: pd.DataFrame, sheet: Sheet, request: Request
) -> tuple[pd.DataFrame, pd.DataFrame, Answers]:
    """Take the marks that the quiz tool gave, marking again the questions in key=."""
    marks = read_marks(cells, request, export=True)
    if sheet.answers is None:
        if request.key is not None:
            raise ValueError(f"The file is {sheet.layout}, which has no options. Leave out key=.")
        return marks, pd.DataFrame(), {}
    answers = sheet.answers.loc[cells.index]
    options, key = infer_key(answers, marks)
    if request.key is not None:
        chosen, new = read_options(answers, by_item(request.key, list(cells.columns)), request)
        worth = marks[list(new)].max().where(lambda top: top > 0, 1.0)
        again = (_right(chosen, new).fillna(0) * worth).where(marks.notna() | chosen.notna())
        marks, options = marks.assign(**again[list(new)]), options.assign(**chosen)
        key = {item: (key | new)[item] for item in cells.columns if item in key or item in new}
        request.notes.append(f"Marked again with key=: {listed(new)}.")
    return marks, options, key


def _right(options: pd.DataFrame, key: Answers) -> pd.DataFrame:
    """Give 1 for a right answer, 0 for a wrong one and NaN for none."""
    return pd.DataFrame(
        {i: np.where(options[i].isna(), np.nan, options[i].isin(key[i])) for i in key},
        index=options.index,
    )


def _fill_blanks(
    marks: pd.DataFrame, blank: pd.DataFrame, keyed: list[str], request: Request
) -> pd.DataFrame:
    """Score blanks as wrong on keyed items and leave them missing elsewhere, unless told."""
    if request.blank is None and keyed and (share := blank[keyed].to_numpy().mean()) > 0.3:
        raise ValueError(
            f"{share:.0%} of the answers are blank. Set blank='wrong' if people omitted them, or "
            "blank='missing' if they were given different items."
        )
    wrong = {None: keyed, "wrong": list(marks.columns), "missing": []}[request.blank]
    if count := int(blank[wrong].to_numpy().sum()):
        request.notes.append(
            f"Scored {counted(count, 'omitted answer')} as wrong (see blank='missing')."
        )
    if count := int(blank.drop(columns=wrong).to_numpy().sum()):
        request.notes.append(
            f"Left {counted(count, 'blank')} out as not administered (blank='wrong' scores them 0)."
        )
    return marks.assign(**{item: marks[item].mask(blank[item], 0.0) for item in wrong})
