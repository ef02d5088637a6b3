"""Read a key in any of its forms, and match it to the items and their options."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .cells import BLANKS, label, listed, number, numbers, text
from .columns import ITEM_LABEL, bare, is_background, numbered, stem, words
from .files import Rows, flat_frame, frame_rows, read_rows
from .request import Request, Sheet
from .table import grid

FIRST_ROW = "first-row"
KEY_LABEL = re.compile(
    r"((answer|ans|scoring|master|alt|alternative|second) ?)?key( \d)?|master|solutions?"
    r"|((correct|right) ?)?answers?( \d)?|correct( option| response)?"
    r"|(muster)?lösung(en)?|corrigé|clave|gabarito|facit"
)
WORTH = "marks|points?|pts|punkte|punktzahl"
WEIGHT = "weights?|weighting|weightage|multiplier|coeff?|coefficients?|gewicht|gewichtung"
EITHER = re.compile(r"\s*(?:[,;/]|\bor\b|\bOR\b)\s*|\s+")

Entry = str | tuple[str, ...]  # text that may name two answers, or labels to take as they are


@dataclass
class Key:
    """The right answers, by item name or in the items' order, and any points by item name."""

    answers: dict[str, Entry] | list[Entry]
    points: dict[str, float] = field(default_factory=dict)


def load_key(key: Any) -> Key | str | None:
    """Turn a file, a string, a mapping or a sequence into a key."""
    if key is None or (isinstance(key, str) and key == FIRST_ROW):
        return key
    if isinstance(key, pd.DataFrame):
        return key_from_rows(frame_rows(flat_frame(key)))
    if isinstance(key, pd.Series) and isinstance(key.index, pd.RangeIndex):
        key = key.tolist()
    if isinstance(key, Mapping | pd.Series):
        return Key({text(item): _entry(answer) for item, answer in key.items()})
    if isinstance(key, os.PathLike) or (isinstance(key, str) and names_a_file(key)):
        try:
            rows, key_sheet = read_rows(Path(key).expanduser())
            return key_from_rows(key_sheet or rows)
        except ValueError as error:
            raise ValueError(f"In the key, {Path(key).name}: {error}") from error
    if isinstance(key, str):
        return Key(_from_string(key))
    if not hasattr(key, "__iter__"):
        raise ValueError("key= must be a file, a string of answers, a list or a mapping.")
    return Key([_entry(answer) for answer in key])


def names_a_file(key: str) -> bool:
    """Tell a file's name from a string of answers."""
    return bool(re.search(r"\.[A-Za-z]{3,4}$", key)) or (len(key) < 250 and Path(key).is_file())


def _entry(answer: object) -> Entry:
    return tuple(map(text, answer)) if isinstance(answer, list | tuple | set) else text(answer)


def _from_string(key: str) -> list[Entry]:
    """Split 'ABDC', 'ABDCA BBCAD', 'A B D C' or 'A,B|C,D'."""
    key = re.sub(r"(?i)^key\b:?", "", text(key)).strip()
    if re.search("[,;]", key):
        return [part.strip() for part in re.split("[,;]", key.rstrip(",;"))]
    parts = key.split()
    if len(parts) > 1 and min(map(len, parts)) == 1 and max(map(len, parts)) < 5:
        return list(parts)
    return re.findall(r"\S(?:[|/]\S)*", key)


def key_from_rows(rows: Rows) -> Key:
    """Read item, key and points columns, the same as rows, or answers alone."""
    lines = [list(row) for row in grid(rows).to_numpy() if any(row)]
    across = [list(column) for column in zip(*lines, strict=True)]
    for table in lines, across:
        for at, line in enumerate(table[:20]):
            items = [i for i, cell in enumerate(line) if ITEM_LABEL.fullmatch(words(cell))]
            keys = [i for i, cell in enumerate(line) if KEY_LABEL.fullmatch(words(cell))]
            if keys and (items or (keys[0] == 1 and len(table) > 2 < len(line))):
                return _from_table(line, table[at + 1 :], (items or [0])[0], keys)
    if len(lines[0]) == 1:
        cells = [line[0] for line in lines if not KEY_LABEL.fullmatch(words(line[0]))]
        entries = [re.fullmatch(r"(\d+)[.):]? (\w)", cell) for cell in cells]  # "1. A"
        if all(entries):
            return _by_name([(entry[1], entry[2]) for entry in entries if entry])
        return Key(_from_string(cells[0]) if len(cells) == 1 else list(cells))
    lines = [line for line in lines if sum(map(bool, line)) > 1]
    if len(lines) == 1:
        return Key([cell for cell in lines[0] if not KEY_LABEL.fullmatch(words(cell))])
    if len(lines) == 2 and len(lines[0]) > 2:
        pairs = zip(*lines, strict=True)
        return _by_name([p for p in pairs if not KEY_LABEL.fullmatch(words(p[1]))])
    if lines and len(lines[0]) == 2:
        has_number = [bool(re.search(r"\d", item)) for item, _ in lines]
        headed = not has_number[0] and all(has_number[1:])
        return _by_name([(item, answer) for item, answer in lines[headed:]])
    raise ValueError("Found no key. Head one column 'item', another 'key' and any third 'points'.")


def _from_table(header: list[str], rows: list[list[str]], item: int, keys: list[int]) -> Key:
    rows = [row for row in rows if row[item] and not words(row[item]).startswith("total")]
    key = _by_name([(row[item], row[at]) for row in rows for at in keys])
    named = f"{WORTH}|{WEIGHT}|mark|score|value|worth|max(imum)?|out of"
    others = [at for at in range(len(header)) if at not in {item, *keys}]
    columns = [at for at in others if re.search(rf"\b({named})\b", words(header[at]))]
    if len(columns) > 1:
        raise ValueError(f"Both {listed(header[at] for at in columns)} may be points. Keep one.")
    for at in columns:
        key.points = {row[item]: number(row[at]) for row in rows if row[at] or row[keys[0]]}
        if bad := [name for name, points in key.points.items() if not points > 0]:
            raise ValueError(
                f"{header[at]} needs a number above 0 for {listed(bad)}. To drop an item, take it "
                "out of the key and name the others with items=."
            )
    return key


def _by_name(pairs: list[tuple[str, str]]) -> Key:
    """Gather each item's answers: an item that is listed twice accepts both."""
    answers: dict[str, list[str]] = {}
    for item, answer in pairs:
        if item and answer:
            answers.setdefault(item, []).append(answer)
    if not answers:
        raise ValueError("The key has no answers.")
    return Key({item: "|".join(found) for item, found in answers.items()})


def match_items(key: Key, names: Sequence[str]) -> tuple[dict[str, Entry], dict[str, float]]:
    """Give the answers and points by column: in order, by name, or by number as '3' for 'Q3'."""
    if isinstance(key.answers, list):
        if len(key.answers) != len(names):
            raise ValueError(
                f"key= has {len(key.answers)} answers, but there are {len(names)} items "
                f"({listed(names)}). Correct the key, give it by item name, or name the items "
                "with items=."
            )
        return {name: entry for name, entry in zip(names, key.answers, strict=True) if entry}, {}

    def by_number(name: str) -> str:
        found = re.search(r"\d{1,9}", bare(name))
        return str(int(found[0])) if found and not is_background(name) else name

    items, unmatched = list({**key.answers, **key.points}), []
    forms: list[Callable[[str], str]] = [str, str.casefold, lambda name: words(bare(name))]
    for form in [*forms, by_number] if all(number(item) > 0 for item in items) else forms:
        columns = pd.Series(names, index=[form(name) for name in names], dtype=object)
        known = columns[~columns.index.duplicated(keep=False)].to_dict()
        unmatched = [item for item in items if form(item) not in known]
        if not unmatched and len(set(map(form, items))) == len(items):
            answers = {known[form(item)]: entry for item, entry in key.answers.items() if entry}
            points = {known[form(item)]: value for item, value in key.points.items()}
            return {name: answers[name] for name in names if name in answers}, points
    raise ValueError(
        f"key= has items that match no single column: {listed(unmatched or items)}. "
        f"The columns are {listed(names)}. Use the same names in both, or set header=."
    )


def key_for(
    sheet: Sheet, asked: list[str] | None, possible: list[str], request: Request
) -> dict[str, Entry]:
    """Give the key of each column that has one, and enter the key's points on the sheet."""
    if request.key is None and not sheet.key:
        return {}
    columns, top = asked or possible, sheet.body.head(500)
    in_words = [n for n in columns if numbers(top[n][~top[n].isin(BLANKS)]).isna().mean() > 0.5]
    if request.key is None:
        entries = {name: sheet.key[name] for name in {*possible, *columns} if sheet.key.get(name)}
        entries = {name: entries[name] for name in top.columns if name in entries}
        entries = {n: e for n, e in entries.items() if not KEY_LABEL.fullmatch(words(str(e)))}
        full = [n for n in entries if number(str(entries[n])) >= numbers(top[n]).max()]
        if len(in_words) > len(entries) / 2:  # beside letters, these are essays' full marks
            entries = {n: entry for n, entry in entries.items() if n in in_words or n not in full}
        elif len(full) > 0.7 * len(entries) and any(number(str(entries[n])) > 1 for n in full):
            raise ValueError(
                f"The key's row may hold maximum marks ({listed(entries.values(), 4)}). If so, "
                "label it 'Maximum'; if they are the right answers, give them with key=."
            )
    elif isinstance(request.key.answers, list):
        size = len(request.key.answers)
        letters = [name for name in in_words if (top[name].str.len() <= 1).mean() > 0.8]
        lists = (
            numbered(columns),
            letters,
            in_words,
            numbered(in_words),
            columns,
            numbered(possible),
        )
        fitting = [names for names in [*lists, numbered(list(top.columns))] if len(names) == size]
        entries, _ = match_items(request.key, (fitting or [numbered(columns) or columns])[0])
        places = [int(n[0]) for name in entries if (n := re.search(r"\d{1,9}", bare(name)))]
        if not asked and places != sorted(places) and sorted(places) == list(range(1, size + 1)):
            raise ValueError(
                f"The columns are not in the order of their numbers ({listed(entries)}). Give key= "
                "by item name, or name the columns with items= if the key follows the file's order."
            )
    else:
        entries, points = match_items(request.key, list(top.columns))
        sheet.maxima |= points
    stems = {stem(name) for name in entries} - {None}
    unkeyed = [name for name in columns if name not in entries and stem(name) in stems]
    if not asked and (unkeyed := [n for n in unkeyed if n in in_words or sheet.items]):
        raise ValueError(
            f"The key has no answer for {listed(unkeyed)}. Add it, or name the items with items=; "
            "one that is named but not keyed is read as marks."
        )
    versions = [name for name in top.columns if words(name) in {"version", "key version", "form"}]
    if versions and len(set(top[versions[0]]) - BLANKS) > 1:
        request.warn(f"One key scored every {versions[0]}. If their keys differ, read each apart.")
    return entries


def right_answers(item: str, entry: Entry, chosen: pd.Series, pool: set[str]) -> tuple[str, ...]:
    """Give the labels that an entry accepts, from the item's counts and all items' labels."""
    if isinstance(entry, tuple):
        return tuple(map(label, entry))
    counts = chosen.groupby(lambda option: option.casefold()).sum()
    given = counts.get(label(entry).casefold(), 0)
    if "|" in entry and not given:
        return tuple(dict.fromkeys(label(part.strip()) for part in entry.split("|")))
    parts = EITHER.split(entry)
    if len(parts) == 1 and entry.isalpha():
        parts = list(entry)  # "AC"
    parts = [label(part) for part in parts]
    known = pool if all(len(part) == 1 and part.isalpha() for part in parts) else set(counts.index)
    if len(parts) == 1 or given >= 0.1 * max(counts.sum(), 1):
        return (label(entry),)
    if not all(part.casefold() in known for part in parts):
        return (label(entry),)
    if given:
        raise ValueError(
            f"The key of {item} is {entry!r}, which a few people also gave as their answer. Write "
            f"{'|'.join(parts)} to accept either, or key={{{item!r}: [{entry!r}], ...}} for both."
        )
    return tuple(dict.fromkeys(parts))
