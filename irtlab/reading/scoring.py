"""Score a sheet, keeping an omitted answer apart from an item that was not administered."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from . import limits
from .cells import counted, each, listed, mark
from .columns import is_total, who_columns, words
from .exam import Exam
from .facts import by_item, declared_scales, reverse_and_weigh
from .items import choose_items, named_items, possible_items
from .keys import key_for, match_items
from .marks import read_marks, refuse_text, without_codes, without_far_codes
from .options import Answers, infer_key, read_options, right
from .persons import describe, identify
from .request import Request, Sheet, find
from .sums import ROUNDING, differs, mismatch, unrounded


@dataclass
class Marked:
    """The marks of every row before weights and reversal, with what is known about them."""

    marks: pd.DataFrame
    total: str | None  #: the column that confirms them
    maxima: dict[str, float]
    weights: dict[str, float] = field(default_factory=dict)
    options: pd.DataFrame = field(default_factory=pd.DataFrame)
    key: Answers = field(default_factory=dict)
    blank_is_wrong: list[str] = field(default_factory=list)


def score(sheet: Sheet, request: Request) -> Exam:
    """Give the responses that a sheet holds."""
    if sheet.body.empty:
        raise ValueError("The file has no rows of answers.")
    limits.check(len(sheet.body), limits.PERSONS, "persons")
    found = (_from_cells if sheet.answers is None else _from_export)(sheet, request)
    marks, key = found.marks, found.key
    limits.check(marks.shape[1], limits.ITEMS, "items")
    background = sheet.body.drop(columns=marks.columns)
    if len(background.columns):
        request.notes.append(f"Not items: {listed(background.columns, 20)}.")
    if found.total:
        request.notes.append(f"The marks agree with {found.total} in every row that has one.")
    noughts = background[(marks.fillna(0) == 0).all(axis=1)]
    away = noughts.map(lambda cell: cell.casefold().rstrip(".") in {"abs", "absent"}).any(axis=1)
    marks.loc[away.index[away.astype(bool)]] = np.nan
    if marks.isna().all(axis=None):
        raise ValueError("The file has no answers: every item's column is empty.")

    scales = declared_scales(marks, found.maxima, request)
    ratings = _are_ratings(found, scales, sheet, request)
    marks = reverse_and_weigh(marks, scales, found.weights, request)
    marks = _fill_blanks(marks, [] if ratings else found.blank_is_wrong, sheet, request)
    scales |= {
        item: (0.0, high) for item, (low, high) in scales.items() if marks[item].min() == 0 < low
    }
    ids = identify(background, marks.sum(axis=1), sheet, request)
    marks = marks if len(ids) == len(marks) else marks.loc[ids.index]
    if len(empty := marks.index[marks.isna().all(axis=1)]):
        request.notes.append(
            f"Kept {counted(len(empty), 'row')} with no answers, which get no score "
            f"(row {listed(empty)})."
        )
    background, names = describe(background, ids, request)
    options = found.options.reindex(index=ids.index, columns=marks.columns) if key else None
    summary = f"{counted(len(ids), 'person')} and {counted(marks.shape[1], 'item')}"
    return Exam(
        marks.set_axis(background.index),
        scales=scales,
        names=names,
        ratings=ratings,
        options=None if options is None else options.set_axis(background.index),
        key={item: key[item] for item in marks.columns if item in key} or None,
        background=background,
        notes=(f"Read {sheet.layout}: {summary}.", *request.notes),
    )


def _from_cells(sheet: Sheet, request: Request) -> Marked:
    """Score the columns that have a key by it, read the others as marks, and choose the items."""
    body = sheet.body
    asked, possible = named_items(sheet, request), possible_items(sheet, request)
    entries = key_for(sheet, asked, possible, request)
    options, key = read_options(body, entries, request) if entries else (pd.DataFrame(), {})
    worth = {item: sheet.weights.get(item, sheet.maxima.get(item, 1.0)) for item in key}
    who = [name for name in who_columns(body) if name not in [*key, *(asked or ())]]
    read = read_marks(body.drop(columns=[*key, *who]), request)
    read = without_far_codes(read, asked or possible, request).join(right(options, key))
    has_text = {name for name in read.columns if np.isinf(read[name]).any()}
    numeric = [
        name
        for name in body.columns
        if name in key or (name in read and np.isfinite(read[name]).any())
    ]
    values = {name: read[name].replace(np.inf, np.nan) * worth.get(name, 1) for name in numeric}
    for name in has_text - set(numeric):  # a total may be written as 34/50
        if "total" in words(name) or is_total(name) or name == sheet.total:
            earned = each(body[name], lambda cell: mark(cell.partition("/")[0].strip()), float)
            values |= {name: earned} if earned.notna().any() else {}
    choice = choose_items(sheet, pd.DataFrame(values, body.index), list(key), possible, request)
    items, total = choice.items, choice.total
    if not items:
        refuse_text(body[possible], request)
        raise ValueError(f"Found no items among {listed(body.columns)}. Name them with items=.")
    if repeats := [n for n in items if not sheet.survey and sheet.titles.get(n, n) not in {n, ""}]:
        raise ValueError(
            f"More than one column is headed {sheet.titles[repeats[0]]!r}. Give each item its own "
            "name, or set header= to the row that has the names (0 if there is none)."
        )
    refuse_text(body[[item for item in items if item in has_text]], request)
    key = {item: key[item] for item in items if item in key}
    if set(find(request.reverse, items, "reverse")) & set(key):
        raise ValueError("reverse= is for ratings, and cannot apply to an item that has a key.")

    marks, unkeyed = read[items], [item for item in items if item not in key]
    maxima = {item: sheet.maxima[item] for item in unkeyed if item in sheet.maxima}
    weights = choice.weights or ({} if total else _file_weights(marks[unkeyed], sheet, request))
    if (
        weights and not sheet.weights and min(weights.values()) > 0
    ):  # the file's points are what a tick is worth
        maxima = dict.fromkeys(maxima, 1.0)
    if sheet.rules and not total and request.total is not False and not sheet.survey:
        raise ValueError(
            f"{sheet.rules[0]} may say how the marks are counted, and no total confirms their sum. "
            "If it does, apply it in the sheet or with weights= (below 0 for a penalty). Then, or "
            "if it is no rule, set total=False to add up the marks."
        )
    if key and unkeyed:
        request.notes.append(f"Read as marks, having no key: {listed(unkeyed)}.")
    if total and not key and not weights and (unit := unrounded(marks, values[total])):
        marks, maxima = _in_units(marks, maxima, unit, request)
    elif not total:
        declared = {*maxima, *by_item(request.scale, items, "scale")}
        declared |= set(by_item(request.max_marks, items, "max_marks"))
        free = without_codes(marks[[item for item in unkeyed if item not in declared]], request)
        marks = marks.assign(**{item: free[item] for item in free.columns})
    wrong = items if total else list(key)
    return Marked(
        marks, total, maxima | dict.fromkeys(key, 1.0), weights | worth, options, key, wrong
    )


def _file_weights(marks: pd.DataFrame, sheet: Sheet, request: Request) -> dict[str, float]:
    """Refuse to guess how weights apply where no total shows it, unless marks are 0 or 1."""
    ticks = marks.fillna(0).isin([0, 1]).all(axis=None)
    given = sheet.weights or (sheet.maxima if ticks else {})
    weights = {item: given[item] for item in marks.columns if given.get(item, 1) != 1}
    if request.weights is not None or not weights:
        return {}
    if ticks and sheet.weights:
        return weights
    raise ValueError(
        f"The file gives weights or points to {listed(weights)}, and no total shows how they apply."
        f" To multiply the marks by them, set weights={[given.get(i, 1) for i in marks.columns]}; "
        "to add the marks as they are, weights=1."
    )


def _from_export(sheet: Sheet, request: Request) -> Marked:
    """Take the marks that the quiz tool gave, marking again the questions in key=."""
    assert sheet.items is not None and sheet.answers is not None
    marks, maxima = read_marks(sheet.body[sheet.items], request), sheet.maxima
    refuse_text(sheet.body[[item for item in sheet.items if np.isinf(marks[item]).any()]], request)
    name = None if request.total is False else sheet.total
    if name:
        total = each(sheet.body[name], lambda cell: mark(cell.partition("/")[0].strip()), float)
        if unit := unrounded(marks, total, maxima.get(name, 1.0)):
            marks, maxima = _in_units(marks, maxima, unit, request)
        elif differs(marks, total, ROUNDING * (marks.shape[1] + 1)).any():
            raise ValueError(
                f"{mismatch(marks, total)} Export the results again, or set total=False to use "
                "the marks on the questions as they are."
            )
        elif differs(marks, total, 1e-9).any():
            shares = marks.abs().div(marks.abs().sum(axis=1), axis=0)
            marks += shares.mul(total - marks.sum(axis=1), axis=0).fillna(0)
            request.notes.append(f"The marks are shown rounded, so totals follow {name}.")
    items = named_items(sheet, request) or sheet.items
    marks = marks[items]
    maxima = {i: maxima[i] for i in items if marks[i].max() <= maxima.get(i, -np.inf) + 1e-9}
    answers = sheet.answers[[item for item in items if item in sheet.answers]]
    options, key = infer_key(answers, marks)
    if request.key is not None:
        if answers.empty:
            raise ValueError(f"The file is {sheet.layout}, which has no options. Leave out key=.")
        entries, points = match_items(request.key, list(answers.columns))
        chosen, new = read_options(answers, entries, request)
        seen = marks.max().where(lambda top: top > 0, 1.0)
        maxima |= {item: points.get(item, maxima.get(item, seen[item])) for item in new}
        again = right(chosen, new).fillna(0) * pd.Series(maxima)[list(new)]
        marks = marks.assign(**again.where(marks.notna() | chosen.notna())[list(new)])
        options, key, name = options.assign(**chosen), key | new, None
        request.notes.append(f"Marked again with key=: {listed(new)}.")
    return Marked(marks, name, maxima, options=options, key=key)


def _in_units(
    marks: pd.DataFrame, maxima: dict[str, float], unit: float, request: Request
) -> tuple[pd.DataFrame, dict[str, float]]:
    request.notes.append(f"The marks are shown rounded. The total shows steps of {unit:.4g}.")
    exact = {item: round(most / unit) * unit for item, most in maxima.items()}
    near = {item: most for item, most in exact.items() if abs(most - maxima[item]) < ROUNDING}
    return (marks / unit).round() * unit, maxima | near


def _are_ratings(
    found: Marked, scales: dict[str, tuple[float, float]], sheet: Sheet, request: Request
) -> bool:
    """Say whether the file is a questionnaire."""
    if request.levels:
        return request.levels[-1].casefold() not in {"true", "right", "correct", "✓", "✔"}
    if found.key or sheet.export:
        return False
    if request.reverse or sheet.survey or any(low > 0 for low, _ in scales.values()):
        return True
    marks = found.marks
    if scales or found.total or marks.min().min() < 1 or marks.max().max() > 7:
        return False
    if whole := bool((marks.fillna(0) % 1 == 0).all(axis=None)):
        request.notes.append(
            "No score is 0, so the numbers are read as ratings. If they are marks, give "
            "max_marks=; if they are the options that people chose, give key=."
        )
    return whole


def _fill_blanks(
    marks: pd.DataFrame, wrong: list[str], sheet: Sheet, request: Request
) -> pd.DataFrame:
    """Score a blank 0 where a key or the file's total says so, or as blank= says."""
    blank = marks.isna()
    blank.loc[blank.all(axis=1)] = False
    if sheet.unseen is not None:
        blank &= ~sheet.unseen[marks.columns]
    if request.blank is None and wrong and (share := blank[wrong].to_numpy().mean()) > 0.3:
        message = (
            f"{share:.0%} of the answers are blank. Set blank='wrong' if people omitted them, or "
            "blank='missing' if they were given different items."
        )
        if request.key is not None or sheet.key:
            raise ValueError(message)
        request.warn(message)
    wrong = {None: wrong, "wrong": list(marks.columns), "missing": []}[request.blank]
    if count := int(blank[wrong].to_numpy().sum()):
        request.notes.append(f"Scored {counted(count, 'blank')} as 0 (see blank='missing').")
    if count := int(blank.drop(columns=wrong).to_numpy().sum()):
        request.notes.append(
            f"Left {counted(count, 'blank')} out as not administered (blank='wrong' scores them 0)."
        )
    filled = np.where(blank.to_numpy() & marks.columns.isin(wrong), 0.0, marks.to_numpy())
    return pd.DataFrame(filled, marks.index, marks.columns, copy=False)
