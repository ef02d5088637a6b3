"""The reader's arguments as they are typed in a terminal: from flags to values, and back."""

import ast
import csv
import io
import re
import shlex
from collections.abc import Callable
from typing import Any, Literal


def _list(text: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes, as in a CSV file."""
    return next(csv.reader(io.StringIO(text), skipinitialspace=True), [])


def _codes(text: str) -> list[str]:
    return [] if text == "none" else _list(text)


def _column(text: str) -> str | Literal[False]:
    return False if text == "none" else text


def _delimiter(text: str) -> str:
    return "\t" if text in {"tab", "\\t"} else text


def _numbers(text: str) -> float | list[float] | dict[str, float]:
    """One number for all items, one for each, or item=number for some."""
    if "=" in text:
        return {item: float(value) for item, value in _pairs(text)}
    numbers = [float(part) for part in _list(text)]
    return numbers[0] if len(numbers) == 1 else numbers


def _scale(text: str) -> Any:
    """The ends of all items' scale, or item=low:high for some."""
    if "=" in text:
        return {item: _scale(ends) for item, ends in _pairs(text)}
    low, high = re.split(r"[,:]|(?<=\d)-", text)
    return float(low), float(high)


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(item, value) for item, _, value in (part.rpartition("=") for part in _list(text))]


#: For each argument: how its text is read, and what it means.
READING: dict[str, tuple[Callable[[str], Any], str]] = {
    "items": (_list, "the columns that are items, by name or position: q1,q2 or q1:q20 or 2:21"),
    "person": (str, "the column of ids"),
    "total": (_column, "the column that the marks must add up to, or none"),
    "scale": (_scale, "the lowest and highest rating: 1,5 or q1=1:5,q2=0:10 or --scale=-2,2"),
    "max_marks": (_numbers, "what the items are marked out of: 5 or 5,5,10 or q1=5,essay=20"),
    "weights": (_numbers, "what the items' marks are multiplied by: 2 or 1,1,2 or q3=2"),
    "missing": (_codes, "codes for no answer: 7,9 or none or --missing=-9"),
    "blank": (str, "wrong or missing: what no answer counts as"),
    "reverse": (_list, "ratings to mirror on --scale, by name or position: q2,q5 or 2,5"),
    "levels": (_list, "a rating scale's words from lowest to highest: never,sometimes,often"),
    "attempt": (str, "first, last, best or all: which of a person's attempts to keep"),
    "header": (int, "the row of column names, from 1; 0 if there is none"),
    "sheet": (str, "the sheet of a workbook"),
    "delimiter": (_delimiter, "the separator of a text file"),
    "encoding": (str, "the encoding of a text file"),
}

STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
VALUE = (
    rf"""{STRING}|[\[({{](?:{STRING}|\([^()]*\)|[^\])}}'"])*[\])}}]|-?\d+(?:\.\d+)?|True|False"""
)
ARGUMENT = re.compile(rf"\b({'|'.join(READING)}|key|cut|kind|match_case)=({VALUE})?")


def flag(name: str) -> str:
    """The flag for an argument."""
    return f"--{name.replace('_', '-')}"


def from_flag(name: str, text: str) -> Any:
    """Give the value of one of the reader's arguments."""
    read, meaning = READING[name]
    try:
        return read(text)
    except ValueError as error:
        raise ValueError(f"{flag(name)} cannot be {text!r}. It is {meaning}.") from error


def as_flags(message: str) -> str:
    """Respell the arguments in a message so that they can be pasted: missing=[9] is --missing 9."""
    return ARGUMENT.sub(_respell, message)


def _respell(match: re.Match[str]) -> str:
    name = match[1]
    try:
        value = ast.literal_eval(match[2] or "")
    except (ValueError, SyntaxError):
        return f"{flag(name)} {match[2] or ''}".strip()
    if name == "match_case":
        return flag(name if value else f"no_{name}")
    if isinstance(value, dict):
        if name == "key":  # a mapping has no spelling here
            return match[0]
        value = [
            f"{item}={re.sub(r'[( )]', '', str(v)).replace(',', ':')}" for item, v in value.items()
        ]
    if isinstance(value, list | tuple):
        csv.writer(line := io.StringIO()).writerow(value)
        value = line.getvalue().removesuffix("\r\n") or False
    text = "none" if value is False else str(value)
    return f"{flag(name)}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"
