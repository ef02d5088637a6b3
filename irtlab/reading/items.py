"""Settle which columns are items: by the file's own total, by plain evidence, or by asking."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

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


@dataclass
class Columns:
    """The columns of numbers, sorted by what their names and values show."""

    values: pd.DataFrame  #: every column that holds numbers, with the keyed ones scored
    sample: pd.DataFrame  #: enough of its rows to look for patterns
    keyed: list[str]
    totals: list[str]  #: named as totals
    sums: dict[str, list[str]]  #: shown to add up others, with their parts
    candidates: list[str]  #: neither background, nor totals, nor sums
    doubts: list[str]  #: those that only a total or the caller can settle

    @property
    def sure(self) -> list[str]:
        """The candidates that are not in doubt."""
        return [name for name in self.candidates if name not in self.doubts]


def choose_items(
    sheet: Sheet, values: pd.DataFrame, keyed: list[str], possible: list[str], request: Request
) -> Choice:
    """Choose among the columns that hold numbers, where `values` has the keyed ones scored."""
    names, asked = list(sheet.body.columns), named_items(sheet, request)
    found = _sort_columns(sheet, values, keyed, {*possible, *(asked or ())}, request)
    choice = None if request.total is False else _by_total(sheet, found, asked, request)
    if asked:
        if choice and set(asked) <= set(choice.items):
            return replace(choice, items=asked)
        return Choice(asked)
    if choice:
        _check_left_out(choice, found, names, request)
        return choice
    in_words = [name for name in possible if name not in values and not sheet.items]
    in_words = doubtful_words(sheet, in_words, numbered(possible))
    if found.candidates and (doubts := found.doubts + in_words):
        otherwise = f"if not, {to_paste(found.sure, names)}" if found.sure else "or name fewer"
        also = " Answers in letters or words also need key= or levels= (see scale=)."
        also = also if in_words else " To subtract a penalty, set weights={'its name': -1}."
        raise ValueError(
            f"Cannot tell whether to count {listed(doubts)}, and no total settles it. If so, "
            f"set {to_paste(found.sure + doubts, names)}; {otherwise}.{also}"
        )
    return Choice(found.candidates)


def _sort_columns(
    sheet: Sheet, values: pd.DataFrame, keyed: list[str], possible: set[str], request: Request
) -> Columns:
    names, sample = list(values.columns), values.iloc[:: len(values) // 300 + 1]
    totals = [name for name in _totals(sheet, request) if name in values and name not in keyed]
    given = [*request.reverse, *(request.weights if isinstance(request.weights, Mapping) else ())]
    meant = set()  # an argument that names a column says that it is an item
    for entry in (entry for entry in given if not str(entry).replace(":", "").isdigit()):
        with suppress(ValueError):
            meant |= set(find([entry], names, "items"))
    wanted = {*keyed, *possible, *meant} - set(totals)
    columns = [name for name in names if name in wanted]
    pools = [
        columns,
        keyed or numbered(columns),
        [name for name in columns if name in keyed or not is_suspect(name)],
        [name for name in names if name in wanted or sample[name].any()],  # an item called Age
    ]
    named = [name for name in names if name in totals or "total" in name.casefold()]
    sums, maybe = find_sums(sample, pools, named)
    weighted = set(sheet.weights or names)  # a sum of weighted subtotals does not show the items
    sums = {n: parts for n, parts in sums.items() if n not in keyed and weighted >= set(parts)}
    columns = [name for name in columns if name not in sums]
    doubts = [] if sheet.items else doubtful_numbers(sheet, sample, columns, keyed)
    doubts += [name for name in columns if name in maybe - {*doubts, *keyed} and not sheet.items]
    return Columns(
        values, sample, keyed, totals, sums, columns, [n for n in doubts if n not in meant]
    )


def _by_total(
    sheet: Sheet, found: Columns, asked: list[str] | None, request: Request
) -> Choice | None:
    """Give the items that the file's total confirms, or None if it has none, or refuse."""
    if twice := [n for n, parts in found.sums.items() if {n, *parts} <= set(asked or ())]:
        raise ValueError(
            f"items= counts {listed(twice)} beside the columns that it adds up. Leave it out, or "
            "set total=False if it is an item."
        )
    if choice := _by_sum(sheet, found, request):
        return choice
    declared, sure = {*found.keyed, *sheet.maxima, *sheet.weights}, found.sure
    lists = [
        [name for name in asked or () if name in found.values],
        found.candidates,
        [name for name in found.candidates if name in declared],
        [name for name in found.candidates if name in sure or not is_suspect(name)],
        sure,
    ]
    tries = sorted(map(list, dict.fromkeys(tuple(items) for items in lists if items)), key=len)
    unmet = [name for name in found.totals if name not in found.sums]
    trial = unmet or found.doubts, tries, found.keyed, bool(unmet), request
    choice = _by_trial(sheet, found.sample, *trial) and _by_trial(sheet, found.values, *trial)
    if not choice and unmet and tries:
        total = found.values[unmet[-1]]
        nearest = min(tries[::-1], key=lambda items: differs(found.values[items], total).sum())
        refuse_text(sheet.body[[name for name in nearest if name not in found.keyed]], request)
        _disagree(found.values[nearest], total, request)
    return choice


def _by_sum(sheet: Sheet, found: Columns, request: Request) -> Choice | None:
    """Take the parts of the widest sum as the items, if it is the total of the whole test."""
    values, sums, totals = found.values, found.sums, found.totals
    own = [name for name in totals if name in sums]
    among = own if isinstance(request.total, str) else list(sums)
    if not among:
        return None
    total = max(among, key=lambda name: (len(sums[name]), name in totals))
    parts, whole = set(sums[total]), set(sums[total]) >= set(found.candidates)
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
            for weights, marks in _weighings(sheet, values[items], values[total], keyed, request):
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
    sheet: Sheet, marks: pd.DataFrame, total: pd.Series, keyed: list[str], request: Request
) -> Iterator[tuple[dict[str, float], pd.DataFrame]]:
    """Give the marks under each way in which the file's total may have been made from them."""
    yield {}, marks
    excess = (marks.sum(axis=1) - total).dropna()
    is_penalty = marks.loc[excess.index].fillna(0).mul(2).sub(excess, axis=0).abs().max() < ROUNDING
    for name in marks.columns[is_penalty].difference(keyed):
        yield {name: -1.0}, marks.assign(**{name: -marks[name]})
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


def _check_left_out(choice: Choice, found: Columns, names: list[str], request: Request) -> None:
    """Refuse a total that skips one of a series of items, and point out any other that it skips."""
    stems, sums = {stem(n) for n in choice.items} - {None}, found.values[choice.items].sum(axis=1)
    left = [name for name in found.candidates if name not in {*choice.items, choice.total}]
    left = [name for name in left if not factor(found.values[name], sums)]
    for two in combinations(left[-6:], 2):
        pair = found.values[list(two)]
        if (pair.abs().sum() > 0).all() and not differs(pair, sums).any() and not request.total:
            net = pair.sum().idxmax()
            raise ValueError(
                f"{net} is {choice.total} less another column. Say which is the result, with "
                f"total={net!r} or total={choice.total!r}."
            )
    series = set(found.keyed or numbered(found.candidates))
    kin = [name for name in left if name in series or stem(name) in stems]
    if kin := [name for name in kin if name in found.keyed or not is_suspect(name)]:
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
            "weights= (below 0 for a penalty), reverse= or missing=. To ignore "
            "that column, set total=False."
        )
