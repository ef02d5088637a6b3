"""Turn cells that hold chosen options into labels, and settle which labels are right."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import progress
from . import limits
from .cells import ABSENT, counted, each, label, listed, number, refuse
from .keys import Entry, right_answers
from .marks import blank_labels, missing_codes, note_codes
from .request import Request

Answers = dict[str, tuple[str, ...]]


def read_options(
    cells: pd.DataFrame, entries: dict[str, Entry], request: Request
) -> tuple[pd.DataFrame, Answers]:
    """Give the keyed items' options, with NaN for no answer, and their right answers."""
    counts = {item: cells[item].value_counts().groupby(label).sum() for item in entries}
    pooled = pd.concat(counts.values()).groupby(level=0).sum()
    pool = {str(option).casefold() for option in pooled.index}
    key = {}
    for item, entry in entries.items():
        limits.check(len(counts[item]), limits.OPTIONS, f"different answers to one item ({item})")
        key[item] = right_answers(item, entry, counts[item].drop("", errors="ignore"), pool)

    blanks = blank_labels(request)
    keyed = {answer for answers in key.values() for answer in answers}
    answered = pooled[~pooled.index.isin(blanks)]
    values = answered.groupby(number).sum()
    if request.missing is None and values.sum() == answered.sum():
        codes = missing_codes(values)[0]
        if codes and not keyed & {f"{code:g}" for code in codes}:
            note_codes(codes, int(values[codes].sum()), request)
            blanks |= {f"{code:g}" for code in codes}

    options = {}
    for item in progress(entries, "Scoring items"):
        spelling = _spellings(item, counts[item], key[item], request)
        key[item] = tuple(dict.fromkeys(spelling[answer] for answer in key[item]))
        spelling |= dict.fromkeys(blanks - set(key[item]), np.nan)
        options[item] = each(cells[item], lambda cell, known=spelling: known[label(cell)])  # type: ignore[misc]
        options[item] = options[item].astype("category")
    frame = _without_absentees(pd.DataFrame(options), key)
    _check_key(frame, key, pool, request)
    if several := [f"{item} ({' or '.join(a)})" for item, a in key.items() if len(a) > 1]:
        request.notes.append(f"More than one answer is right for {listed(several)}.")
    return frame, key


def right(options: pd.DataFrame, key: Answers) -> pd.DataFrame:
    """Give 1 for a right answer, 0 for a wrong one and NaN for none."""
    scored = {i: np.where(options[i].isna(), np.nan, options[i].isin(key[i])) for i in key}
    return pd.DataFrame(scored, index=options.index)


def _without_absentees(options: pd.DataFrame, key: Answers) -> pd.DataFrame:
    """Empty the rows that say only 'absent', and refuse those that hold only some other remark."""
    seen = {label for item in key for label in options[item].cat.categories}
    keyed = {answer for answers in key.values() for answer in answers}
    away = [label for label in seen - keyed if ABSENT.fullmatch(label) and label != "AB"]
    lettered = all(len(answer) == 1 for answer in keyed)
    remarks = [label for label in seen if lettered and len(label) > 1 and label not in away]
    if not away and not remarks:
        return options
    silent = (options.isna() | options.isin(away + remarks)).all(axis=1)
    why = "is no option, and its row has none. Give missing= if it means that the person was absent"
    refuse(options[silent].isin(remarks), options[silent], why)
    options.loc[silent] = np.nan
    return pd.DataFrame({item: options[item].cat.remove_unused_categories() for item in key})


def _spellings(
    item: str, counts: pd.Series, right: tuple[str, ...], request: Request
) -> dict[str, Any]:
    """Map each label to the commonest of those that differ from it only in case."""
    labels = [*map(str, counts.sort_values(ascending=False, kind="stable").index), *right]
    if request.match_case:
        return {option: option for option in labels}
    usual = {option.casefold(): option for option in reversed(labels)}
    for answer in right if request.match_case is None else ():
        forms = [option for option in counts.index if option.casefold() == answer.casefold()]
        is_symbol = len(answer) <= 4 and answer.casefold() not in {"yes", "no", "true"}
        if len(forms) > 1 and is_symbol:
            raise ValueError(
                f"{item} has the answers {listed(forms)}, which differ only in case. Set "
                "match_case=True if they are different options, or match_case=False if not."
            )
    return {option: usual[option.casefold()] for option in labels}


def _check_key(options: pd.DataFrame, key: Answers, pool: set[str], request: Request) -> None:
    """Refuse a key in other labels than the answers; point out a right answer that nobody gave."""
    unused = [i for i in key if options[i].notna().any() and not options[i].isin(key[i]).any()]
    foreign = [item for item in unused if not pool & {answer.casefold() for answer in key[item]}]
    if len(foreign) > len(key) / 2 or (len(foreign) >= 3 and len(options) >= 20):
        item = foreign[0]
        raise ValueError(
            f"The key does not use the file's labels: it gives {listed(key[item])} for {item}, "
            f"where people chose {listed(sorted(options[item].dropna().unique()))}. Write key= in "
            "the file's labels, or leave it out if the file holds scores."
        )
    lettered = [item for item in key if all(len(a) == 1 and a.isalpha() for a in key[item])]
    given = pd.unique(np.concatenate([[], *(options[item].dropna().unique() for item in lettered)]))
    if len(lettered) > len(key) / 2 and (odd := [option for option in given if len(option) > 1]):
        request.warn(
            f"Scored {counted(len(odd), 'kind')} of answer other than a single letter as wrong, "
            f"first in {next(item for item in lettered if options[item].isin(odd).any())}."
        )
    if unused:
        request.warn(f"Nobody chose the keyed answer to {listed(unused)}. Check the key.")


def infer_key(answers: pd.DataFrame, marks: pd.DataFrame) -> tuple[pd.DataFrame, Answers]:
    """Recover options and key for an export's multiple-choice questions.

    Those are the ones marked right or wrong, whose few answers each always earn the same mark.
    What people wrote in their own words is left out, so that it never reaches a report.
    """
    options, key = {}, {}
    for item in answers.columns:
        given = answers[item].where(answers[item] != "")
        earned = marks[item].groupby(given).agg(["min", "max", "size"])
        right = earned.index[earned["max"] > 0]
        few = len(earned) <= 10 and (earned["size"] == 1).sum() <= max(3, len(earned) // 2)
        consistent = earned["min"].equals(earned["max"]) and earned["max"][right].nunique() == 1
        if few and consistent and not (marks[item][given.isna()] > 0).any():
            options[item], key[item] = given, tuple(right)
    return pd.DataFrame(options, index=answers.index, dtype=object), key
