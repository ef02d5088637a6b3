"""What the text of one cell means, and how to speak of cells in a message."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

# Case matters here: "Na" is sodium.
BLANKS = frozenset(
    ["", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "_", "NA", "na", "N/A", "n/a", "#N/A"]
    + ["NaN", "nan", "NULL", "null", "<NA>", "#NULL!"]
)
ABSENT = re.compile(
    r"(?i)(abs?|absente?|away|sick|ill|excused|exempt|exc?|dns|did not (sit|attend)|no show|missing"
    r"|withdrawn|krank|fehlt|abwesend|ausente|afwezig)\.?"
)
NUMBER = r"[-+]?(?:\d{1,15}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]\d\d?)?"
INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f")) | {0x2212: "-"}


def text(value: object) -> str:
    """Give a cell as text, without stray spaces or the '.0' that spreadsheets add."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).translate(INVISIBLE).split())
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else np.format_float_positional(value, 10, trim="-")
    return str(value)


def number(cell: str) -> float:
    """Read a number with a decimal point or comma, or such as '2½'; anything else is NaN."""
    if parts := re.fullmatch(r"(-?)(\d{0,3}) ?([¼½¾⅓⅔])", cell):
        return (int(parts[2] or 0) + unicodedata.numeric(parts[3])) * (-1 if parts[1] else 1)
    return float(cell.replace(",", ".")) if re.fullmatch(NUMBER, cell) else math.nan


def mark(cell: str) -> float:
    """Read a number that may be a percentage, or quoted as Moodle quotes '-0.25."""
    return number(cell.removeprefix("'").removesuffix("%").strip())


def label(cell: str) -> str:
    """Give the form in which options are compared: '2.0' is '2' and 'b)' is 'B'."""
    if re.fullmatch(r"-?\d+[.,]0{1,2}", cell):
        return re.split("[.,]", cell)[0]
    letter = re.fullmatch(r"\(?([^\W\d_])[.)]?", cell)
    return letter[1].upper() if letter else cell


def each(column: pd.Series, function: Callable[[Any], Any], dtype: type = object) -> pd.Series:
    """Apply a function to a column, calling it once for each distinct value."""
    codes, values = pd.factorize(column.to_numpy(), use_na_sentinel=False)
    results: np.ndarray = np.array([function(value) for value in values], dtype=dtype)
    return pd.Series(results[codes], index=column.index, name=column.name, dtype=dtype)


def numbers(column: pd.Series) -> pd.Series:
    """Read a column as numbers, with NaN for anything else."""
    return each(column, number, float)


def listed(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting long names and long lists short."""
    words = [word if len(word) <= 40 else word[:37] + "..." for word in map(str, names)]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" * (len(words) > most))


def counted(count: int, noun: str) -> str:
    """Give '1 row' or '2 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def refuse(bad: pd.DataFrame | np.ndarray, cells: pd.DataFrame, why: str) -> None:
    """Refuse the first bad cell, by its row and column."""
    where = np.asarray(bad)
    if where.any():
        row, column = divmod(int(where.argmax()), where.shape[1])
        raise ValueError(
            f"Row {cells.index[row]}, column {listed([cells.columns[column]])}: "
            f"{text(cells.iat[row, column])[:40]!r} {why}."
        )
