"""What the caller asked for, and what a layout hands on to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..core.messages import listing
from .cells import listed, text


@dataclass
class Request:
    """The arguments of `read_responses`, and the notes that gather as the file is read.

    Notes go into reports, so they name rows and columns but never a person.
    """

    key: Any
    items: Sequence[object] | None
    person: str | None
    missing: Sequence[object] | None
    blank: str | None
    reverse: Sequence[object]
    levels: Sequence[str] | None
    attempt: str | None
    match_case: bool | None
    header: int | None
    scale: Any
    max_marks: Any
    weights: Any
    total: str | bool | None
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
    """Persons by items, still as text and indexed by row number in the file."""

    layout: str
    cells: pd.DataFrame  # marks, or chosen options that the key will score
    background: pd.DataFrame
    answers: pd.DataFrame | None = None  # the options behind the marks, where an export has both
    key: pd.Series | None = None  # a key found in the file itself
    absent: pd.DataFrame | None = None  # True where the item was not administered
    order: pd.Series | None = None  # what sorts one person's attempts
    export: bool = False  # written by a quiz tool: no missing codes, and repeats are attempts


def find(wanted: Sequence[object], names: Sequence[str], argument: str) -> list[str]:
    """Match an argument to columns: by name in any case, by position from 1, or as 'first:last'."""
    known = {name.casefold(): at for at, name in enumerate(names)}
    if not any(name.isdigit() for name in names):  # where numbers are names, they are not positions
        known |= {str(at + 1): at for at in range(len(names))}
    known |= {name: at for at, name in enumerate(names)}
    found: list[str] = []
    for entry in map(text, wanted):
        is_run = entry.count(":") == 1 and entry.casefold() not in known
        ends = [end.strip() for end in entry.split(":")] if is_run else [entry]
        if any(end not in known and end.casefold() not in known for end in ends):
            raise ValueError(
                f"{argument}= names {listed([entry])}, which is not among {listed(names)}."
            )
        at = [known[end] if end in known else known[end.casefold()] for end in ends]
        found += names[min(at) : max(at) + 1]
    return found
