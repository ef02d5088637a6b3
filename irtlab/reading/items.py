"""Settle which columns are items: by the file's own total, by plain evidence, or by asking."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .cells import listed
from .columns import holds_ids, is_background, is_person, is_total, numbered, stem, who_columns
from .doubts import doubtful_numbers, doubtful_words, is_suspect
from .facts import declared_scales, reverse_and_weigh
from .marks import refuse_text
from .request import Request, Sheet, find, to_paste
from .sums import ROUNDING, differs, factor, find_sums, mismatch, unrounded


@dataclass
class Choice:
    """The items, the total that confirms them, and the weights under which it does."""

    items: list[str]
    total: str | None = None
    weights: dict[str, float] = field(default_factory=dict)


def possible_items(sheet: Sheet, request: Request) -> list[str]:
    """Give the columns that are not plainly ids, background, a total or empty."""
    if sheet.items is not None:
        return sheet.items
    body = sheet.body
    person = find([request.person] if request.person else [], list(body.columns), "person")
    aside = {*person, *who_columns(body), *_totals(sheet, request)}
    return [
        name
        for name in body.columns
        if name not in aside and not is_background(sheet.titles.get(name, name))
        if not holds_ids(body, name)
        if name in sheet.key or any(body[name].to_numpy())
    ]


def _totals(sheet: Sheet, request: Request) -> list[str]:
    names = list(sheet.body.columns)
    if isinstance(request.total, str):
        return find([request.total], names, "total")
    return [sheet.total] if sheet.total else [n for n in names if is_total(sheet.titles.get(n, n))]


def named_items(sheet: Sheet, request: Request) -> list[str] | None:
    """Give the columns in items=, in the file's order."""
    if request.items is None:
        return None
    names = sheet.items or list(sheet.body.columns)
    chosen = set(find(request.items, names, "items"))
    if ids := [name for name in chosen if is_person(name) and name not in request.items]:
        raise ValueError(f"items= takes in {listed(ids)}. Positions count every column, from 1.")
    return [name for name in names if name in chosen]


def choose_items(
    sheet: Sheet, values: pd.DataFrame, keyed: list[str], possible: list[str], request: Request
) -> Choice:
    """Choose among the columns that hold numbers, where `values` has the keyed ones scored."""
    names, asked = list(sheet.body.columns), named_items(sheet, request)
    totals = [name for name in _totals(sheet, request) if name in values and name not in keyed]
    wanted = {*keyed, *possible, *(asked or ())} - set(totals)
    columns = [name for name in values.columns if name in wanted]
    series = keyed or numbered(columns)
    plain = [name for name in columns if name in keyed or not is_suspect(name)]
    sample = values.iloc[:: len(values) // 300 + 1]
    anything = [name for name in values.columns if name in wanted or sample[name].any()]
    named = [name for name in values.columns if name in totals or "total" in name.casefold()]
    sums, maybe = find_sums(sample, [columns, plain, series, anything], named)
    weighted = set(sheet.weights or values.columns)
    sums = {
        name: parts for name, parts in sums.items() if name not in keyed and weighted >= {*parts}
    }
    columns = [name for name in columns if name not in sums]
    twice = [name for name in sums if {name, *sums[name]} <= set(asked or ())]
    if twice and request.total is not False:
        raise ValueError(
            f"items= counts {listed(twice)} beside the columns that it adds up. Leave it out, or "
            "set total=False if it is an item."
        )

    doubts = [] if sheet.items else doubtful_numbers(sheet, sample, columns, keyed)
    doubts += [name for name in columns if name in maybe - {*doubts, *keyed} and not sheet.items]
    sure = [name for name in columns if name not in doubts]
    if request.total is not False:
        declared = [name for name in columns if name in {*keyed, *sheet.maxima, *sheet.weights}]
        lists = asked, columns, declared, [n for n in columns if n in plain or n in sure], sure
        tries = [
            list(t) for t in dict.fromkeys(tuple(n for n in x if n in values) for x in lists if x)
        ]
        tries.sort(key=len)
        unmet = [name for name in totals if name not in sums]
        choice = _by_sum(sheet, values, sums, columns, totals, request)
        trial = unmet or doubts, tries, keyed, bool(unmet), request
        if not choice and _by_trial(sheet, sample, *trial):  # a quick look, and then every row
            choice = _by_trial(sheet, values, *trial)
        if choice and asked:
            return (
                replace(choice, items=asked) if set(asked) <= set(choice.items) else Choice(asked)
            )
        if choice:
            left = [name for name in columns if name not in [*choice.items, choice.total]]
            _check_left_out(
                choice, left, values, keyed + [n for n in series if n in plain], names, request
            )
            return choice
        if unmet and tries:
            items = min(
                tries[::-1], key=lambda items: differs(values[items], values[unmet[-1]]).sum()
            )
            refuse_text(sheet.body[[name for name in items if name not in keyed]], request)
            _disagree(values[items], values[unmet[-1]], request)
    if asked is None and columns and not sheet.items:
        in_words = [name for name in possible if name not in values]
        if doubts := doubts + doubtful_words(sheet, in_words, numbered(possible)):
            otherwise = f"if not, {to_paste(sure, names)}" if sure else "or name fewer"
            raise ValueError(
                f"Cannot tell whether to count {listed(doubts)}, and no total settles it. If so, "
                f"set {to_paste(sure + doubts, names)}; {otherwise}."
                + " Answers in letters or words also need key= or levels=."
                * bool({*doubts} & {*in_words})
            )
    return Choice(asked or columns)


def _by_sum(
    sheet: Sheet,
    values: pd.DataFrame,
    sums: dict[str, list[str]],
    columns: list[str],
    totals: list[str],
    request: Request,
) -> Choice | None:
    """Take the parts of the widest sum as the items, if it is the total of the whole test."""
    own = [name for name in totals if name in sums]
    among = own if isinstance(request.total, str) else list(sums)
    if not among:
        return None
    total = max(among, key=lambda name: (len(sums[name]), name in totals))
    parts, whole = set(sums[total]), set(sums[total]) >= set(columns)
    rivals = [
        n for n in totals if n not in [*sums, *parts] and not factor(values[n], values[total])
    ]
    if len(parts) < 2 or not (own or whole) or any(not parts >= set(sums[name]) for name in among):
        return None
    if rivals and (not own or not whole or sheet.weights):
        return None
    if differs(values[sums[total]], values[total]).any():  # in a row outside the sample
        _disagree(values[sums[total]], values[total], request)
    return Choice(sums[total], total)


def _by_trial(
    sheet: Sheet,
    values: pd.DataFrame,
    totals: list[str],
    tries: list[list[str]],
    keyed: list[str],
    exactly: bool,
    request: Request,
) -> Choice | None:
    """Find a total that is made from rounded or weighted marks, or in proportion to them."""
    for total in totals:
        column = values[total].dropna()
        in_tenths = np.allclose(column, column.round(1)) and (column % 1 > 0).any()
        for items in ([name for name in items if name != total] for items in tries):
            if len(items) < 2 or (not exactly and column.nunique() < 5):
                continue
            for weights, marks in _weighings(sheet, values[items], keyed, request):
                within = 10 * ROUNDING if in_tenths else ROUNDING
                if not differs(marks, values[total], within).any() or unrounded(
                    marks, values[total]
                ):
                    return Choice(items, total, weights)
            sums = values[items].sum(axis=1)
            ratio = not exactly and not sheet.weights and factor(values[total], sums)
            if ratio and (values[total] - ratio * sums).abs().max() < 0.6 * ratio:  # to half a mark
                others = [name for name in items if name in totals]
                if not any(factor(values[name], sums - values[name]) for name in others):
                    return Choice(items, total)
    return None


def _weighings(
    sheet: Sheet, marks: pd.DataFrame, keyed: list[str], request: Request
) -> Iterator[tuple[dict[str, float], pd.DataFrame]]:
    """Give the marks under each way in which the file's total may have been made from them."""
    yield {}, marks
    given = pd.Series(sheet.weights or sheet.maxima, dtype=float).reindex(marks.columns)
    out_of = pd.Series(sheet.maxima, dtype=float).reindex(marks.columns)
    shares = [given / 100, given / given.sum(), given / out_of, 100 * given / out_of]
    for weights in [given, *shares] if sheet.weights else [given]:
        if weights.notna().all() and not keyed:
            yield dict(zip(marks.columns, weights, strict=True)), marks * weights
    if request.weights is not None or request.reverse:
        trial = replace(request, notes=[])
        with suppress(ValueError):  # the arguments may fit another list of items
            yield {}, reverse_and_weigh(marks, declared_scales(marks, {}, trial), {}, trial)


def _check_left_out(
    choice: Choice,
    left: list[str],
    values: pd.DataFrame,
    series: list[str],
    names: list[str],
    request: Request,
) -> None:
    """Refuse a total that skips one of a series of items, and point out any other that it skips."""
    stems = {stem(name) for name in choice.items} - {None}
    left = [name for name in left if not factor(values[name], values[choice.items].sum(axis=1))]
    if kin := [n for n in left if n in series or (stem(n) in stems and not is_suspect(n))]:
        raise ValueError(
            f"{choice.total} does not count {listed(kin)}. To follow it, set "
            f"{to_paste(choice.items, names)}; to count every item, "
            f"{to_paste(choice.items + kin, names)}."
        )
    within = names[names.index(choice.items[0]) : names.index(str(choice.total))]
    if skipped := [name for name in left if name in within or not is_suspect(name)]:
        request.warn(f"Left out {listed(skipped)}, which {choice.total} does not count.")


def _disagree(marks: pd.DataFrame, total: pd.Series, request: Request) -> None:
    """Refuse marks that miss the total, unless they come from a key of the caller's own."""
    if request.key is not None:
        request.warn(f"The key does not give the file's own totals. {mismatch(marks, total)}")
    elif ratio := factor(total, marks.sum(axis=1)):
        raise ValueError(
            f"{mismatch(marks, total)} It is about {ratio:.3g} times the sum. Set total=False to "
            "count the marks as they are, or give weights= to count in its unit."
        )
    else:
        raise ValueError(
            f"{mismatch(marks, total)} Correct the file, or say how its total is made with items=, "
            "weights=, reverse= or missing=. To ignore that column, set total=False."
        )
