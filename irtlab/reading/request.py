"""What the caller asked for, and what a layout hands on to be scored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd

from ..core.messages import listing
from .cells import listed, text
from .columns import bare


@dataclass
class Request:
    """The arguments of `read_responses`, and the notes that gather as the file is read.

    Notes go into reports, so they name rows and columns but never a person.
    """

    key: Any
    items: Sequence[object] | None
    person: str | None
    total: str | bool | None
    scale: Any
    max_marks: Any
    weights: Any
    missing: Sequence[object] | None
    blank: str | None
    reverse: Sequence[object]
    levels: Sequence[str] | None
    attempt: str | None
    match_case: bool | None
    header: int | None
    frame: pd.DataFrame | None = None  # the DataFrame that stands in for a file
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, note: str) -> None:
        """Record a decision that the caller should check."""
        self.notes.append(note)
        self.warnings.append(note)

    def set_aside(self, rows: Sequence[int] | pd.Index, why: str) -> None:
        """Record rows that are not read as persons."""
        if len(rows):
            self.notes.append(f"Set aside {listing(rows, 'row')}: {why}.")


@dataclass
class Sheet:
    """A row for each person, still as text and indexed by row number in the file."""

    layout: str
    body: pd.DataFrame
    items: list[str] | None = None  # where the layout says which columns are items
    total: str | None = None  # where it says which is the total
    titles: dict[str, str] = field(default_factory=dict)  # what the file calls each column
    maxima: dict[str, float] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    key: dict[str, Any] = field(default_factory=dict)  # a key found in the file itself
    answers: pd.DataFrame | None = None  # the options behind the marks, where an export has both
    unseen: pd.DataFrame | None = None  # True where the item was not administered
    order: pd.Series | None = None  # what sorts one person's attempts
    rules: list[str] = field(default_factory=list)  # text that may say how the marks are counted
    export: bool = False  # written by a quiz tool: no missing codes, and repeats are attempts
    survey: bool = False


def find(wanted: Sequence[object], names: Sequence[str], argument: str) -> list[str]:
    """Match an argument to columns: by name in any case, by position from 1, or as 'first:last'."""
    known = {form(n).casefold(): at for form in (bare, str) for at, n in enumerate(names)}
    if not any(map(str.isdigit, known)):  # where numbers are names, they are not positions
        known |= {str(at + 1): at for at in range(len(names))}
    found: list[str] = []
    for entry in map(text, wanted):
        is_run = entry.count(":") == 1 and entry.casefold() not in known
        ends = [end.strip() for end in entry.split(":")] if is_run else [entry]
        if any(end.casefold() not in known for end in ends):
            raise ValueError(
                f"{argument}= names {listed([entry])}, which is not among {listed(names)}."
            )
        at = [names.index(end) if end in names else known[end.casefold()] for end in ends]
        found += names[min(at) : max(at) + 1]
    return found


def to_paste(items: Sequence[str], names: Sequence[str]) -> str:
    """Give the items= that chooses these columns, by position where a name is awkward to type."""
    chosen, entries = set(items), []
    by_name = any(bare(name).isdigit() for name in names)
    typed = [n if by_name or re.fullmatch(r"[\w.]+", n) else str(i) for i, n in enumerate(names, 1)]
    for wanted, run in groupby(zip(names, typed, strict=True), lambda pair: pair[0] in chosen):
        ends = [end for _, end in run] if wanted else []
        entries += [f"{ends[0]}:{ends[-1]}"] if len(ends) > 2 and ":" not in "".join(ends) else ends
    return f"items={entries}"
