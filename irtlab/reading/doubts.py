"""Reasons to ask whether a column is an item. None of them is a reason to drop it."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from .cells import BLANKS, mark
from .columns import bare, is_background, is_person, numbered, stem, words
from .request import Sheet

SUMMED = re.compile(r"%|total|\b(percent|percentage|part|section|score|bonus|grade)\b")
SUSPECT = re.compile(
    rf"{SUMMED.pattern}|\b(sum|marks?|points|pct|mean|average|avg|level|band|rank|position|overall"
    r"|final|scaled|weighted|raw|correct|wrong|max|maximum|possible|out|extra|penalty|late|days"
    r"|penalties|deductions?|minus"
    r"|attendance|absences?|absent|target|predicted|previous|prior|last|baseline|hw|homework|effort"
    r"|id|no|nr|number|code|index|row|group|class|set|form|team|table|house|school|year|term|age"
    r"|gender|sex|consent|language|weight|version|time|rt|duration|minutes|mins|seconds|date"
    r"|missed|stream|attempts?|marker|notes?|nota|unnamed)\b"
)
COULD_BE_RATED = {"teacher", "tutor", "room", "class", "school", "notes", "comments", "education"}
REMARK = r"(comments?|feedback|notes?)$"
YES_OR_NO = {"Y", "N", "y", "n", "Yes", "No", "yes", "no"}
NEARLY_A_MARK = re.compile(r"[\d.,]* ?(/ ?\d+|[*✓✔✗✘])|[\d.,]+( \D{1,8}|\D{2,8})|[^\w\s] ?[\d.,]+")

TIMES = r"(?<![^ (])([x\N{MULTIPLICATION SIGN}] ?\d|\d[x\N{MULTIPLICATION SIGN}](?![^ )]))"
RULE = re.compile(
    rf"(?i){TIMES}|\d ?%|(?<![^ (])[-+]\d|\b(drop(s|ped)?|lowest|worst|best|doubled?|twice|counts?"
    r"|weight\w+|penal\w+|deduct\w*|minus|loses?|late|bonus|capped|ignored?|excluded?|optional"
    r"|(top|any|only) (\d|two|three|four|five)"
    r"|marks? (off|each|per|for)|besten?|doppelt|abzug|meilleure?s?|coef\w*|mejor(es)?|doble)\b"
)


def possible_rules(aside: pd.DataFrame, body: pd.DataFrame, header: dict[str, str]) -> list[str]:
    """Point to text that may be a scoring rule: by its terms, or as a sentence in any language."""
    series, found = set(numbered(list(header))), []
    for name, title in header.items():
        if re.search(rf"(?i)\w \(?{TIMES}[\d.,)]*$|\(.*\b(double|twice|coef)", title[:80]):
            found.append(f"The heading {title[:80]!r}")
        elif re.search(REMARK, words(title)):
            said = [c for c in body[name].unique() if re.search(r"(^|[ (])[-+]\d", c)]
            found += [f"The remark {cell[:80]!r}" for cell in said[:1]]
        elif name not in series and (body[name].to_numpy() != "").sum() < (1 if title else 3):
            said = [cell[:80] for cell in (title, *body[name].unique()) if RULE.search(cell)]
            found += [f"The remark {cell!r}" for cell in said if len(cell.split()) > 2]
    for row, line in zip(aside.index, aside.to_numpy(), strict=True):
        cells = [cell[:300] for cell in line if cell]
        text = " ".join(cells)
        terms = re.findall(r"[\u3040-\u9fff]{2}|\b[^\W\d]+\b", text)
        is_title = row == 1 and not re.search(r"\((\S+ ){3}", text)  # which may be longer
        is_prose = len(terms) > (6 if is_title else 3) and not all(t[0].isupper() for t in terms)
        names_item = row != 1 and any(not word.isdigit() for word in series & set(text.split()))
        is_numbers = sum(mark(cell) > 0 for cell in cells) > max(2, len(line) / 2)
        if is_numbers or (len(cells) < 4 and (RULE.search(text) or is_prose or names_item)):
            found.append(f"Row {row} ({text[:80]!r})")
    return found


def is_suspect(name: str) -> bool:
    """Say whether a short name has a word that is often not an item's. A sentence may have any."""
    said = words(bare(name))
    return len(said.split()) < 4 and bool(SUSPECT.search(said))


def doubtful_numbers(
    sheet: Sheet, values: pd.DataFrame, columns: list[str], keyed: list[str]
) -> list[str]:
    """Give those of the columns that may not be marks, and any background that may be."""
    declared = {n for n in columns if n in sheet.maxima and not SUMMED.search(words(bare(n)))}
    if keyed or not columns:
        return [name for name in columns if name not in keyed and name not in declared]
    names, series, sums = (
        list(sheet.body.columns),
        set(numbered(columns)),
        values[columns].sum(axis=1),
    )
    ranges = {name: (values[name].min(), values[name].max()) for name in values.columns}
    usual, sharing = Counter(ranges[name] for name in columns).most_common(1)[0]
    alike = {n for n in ranges if sharing > max(2, len(columns) / 2) and ranges[n] == usual}
    top, stems = values[columns].max().median(), {stem(name) for name in series}
    tops = Counter(ranges[name][1] for name in columns)
    after = max((at for at, name in enumerate(names) if is_person(name)), default=0)
    after *= any(name in columns for name in names[after:])
    parts = {name: re.split(r"(?<=\d) ", words(bare(name)), maxsplit=1) for name in series}
    numbers = Counter(part[0] for part in parts.values())

    def odd_in_series(name: str, title: str) -> bool:
        ending = "".join(parts[name][1:])  # 'time' in 'Q3_time'
        return (
            is_background(ending)
            or "total" in ending
            or (numbers[parts[name][0]] > 1 and is_suspect(ending))
            or (len(stems) > 1 and is_suspect(str(stem(name))))
            or (sheet.survey and name not in alike and bool(SUSPECT.search(words(title))))
            or (not title and any(sheet.titles.values()))
        )

    def with_rest(column: pd.Series) -> float:
        with np.errstate(all="ignore"):
            return column.corr(sums - column) if len(columns) > 2 and column.count() > 7 else 0.5

    item_rest = pd.Series(
        {n: with_rest(values[n]) for n in columns if n not in series}, dtype=float
    )
    whole = [name for name in item_rest.index if not (values[name] % 1 > 0).any()]

    def odd_by_itself(name: str, title: str) -> bool:
        column, (low, high), r = values[name], ranges[name], item_rest[name]
        if abs(r) > 0.96 or name in declared:  # a grade or a percentage follows the sum closely
            return abs(r) > 0.96
        is_code = high <= 1 or (low == 1 and high <= 3)  # as of a flag or a group
        return (
            bool(series or not title or len(declared) > len(columns) / 2)
            or (is_suspect(title) and name not in alike)
            or (abs(high - top) > 1 and tops[high] < 2 and not r > 0.3)
            or (3 * high <= top and (column.fillna(0) == 0).mean() > 0.4 and not r > 0.5)
            or (name not in alike and r < 0.15 and item_rest.median() > 0.4)
            or (whole == [name] and len(columns) > 2 and len(column) > 7)  # a count among marks
            or (is_code and top >= 4 and len(column) > 7)
            or names.index(name) < after
            or low > top
            or high > 100
        )

    def is_doubtful(name: str) -> bool:
        title = sheet.titles.get(name, name)
        if name not in columns:
            is_rated = (
                words(title) in COULD_BE_RATED and abs(ranges[name][1] - top) <= 1 and not series
            )
            return is_rated or (name in sheet.maxima and words(title) in COULD_BE_RATED)
        adds_up = ((2 * values[name] == sums) & (sums > 2 * top)).mean() > 0.5
        return adds_up or (odd_in_series if name in series else odd_by_itself)(name, title)

    return [name for name in values.columns if is_doubtful(name)]


def doubtful_words(sheet: Sheet, columns: list[str], series: list[str]) -> list[str]:
    """Give the columns of text that may hold answers: numbered, or alike, or nearly numbers."""
    seen = {name: set(sheet.body[name].head(500)) - BLANKS for name in columns}
    if set(series) - set(columns):  # beside numbered marks, these are remarks and flags
        seen = {n: cells for n, cells in seen.items() if not re.search(REMARK, words(n))}
        seen = {n: cells for n, cells in seen.items() if n in series or not cells <= YES_OR_NO}
    shared = Counter(cell for cells in seen.values() for cell in cells)
    return [
        name
        for name, cells in seen.items()
        if (name in series and sheet.titles.get(name))
        or sum(shared[cell] > 1 for cell in cells) > max(1, len(cells) / 2)
        or any(map(NEARLY_A_MARK.fullmatch, cells))
    ]
