"""Turn a text file, a workbook or an SPSS file into rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from . import limits
from .cells import listed, text
from .columns import ITEM_LABEL, is_person, words
from .request import find

Rows = list[Sequence[Any]]
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "gb18030", "cp932"]
KEY_SHEET = re.compile(r"(answer|answers|scoring)?[ _-]?keys?|solutions?", re.IGNORECASE)


def read_rows(
    path: Path,
    sheet: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> tuple[Rows, Rows | None]:
    """Read a file's rows and, from a workbook with a sheet named 'key', that sheet's rows."""
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in {".xlsx", ".xlsm", ".xls"}:
        return _workbook(path, sheet)
    if sheet is not None:
        raise ValueError(f"sheet= is for workbooks, and {path.name} is not one.")
    if suffix in {".sav", ".zsav"}:
        return _spss(path), None
    return _collect(_delimited(path, delimiter, encoding)), None


def flat_frame(frame: pd.DataFrame, keyed: bool = True) -> pd.DataFrame:
    """Give a DataFrame one row of names, an id column for its labels, and 1 and 0 for booleans."""
    names = [" ".join(map(text, n)).strip() if isinstance(n, tuple) else n for n in frame.columns]
    flat = frame.set_axis(range(len(names)), axis=1)
    for at in [] if keyed else flat.columns:
        if pd.api.types.infer_dtype(flat[at]) == "boolean":
            flat[at] = flat[at].astype("Int8")
    flat = flat.set_axis(names, axis=1)
    index, name = frame.index, frame.index.name
    if name is not None or not pd.api.types.is_integer_dtype(index):
        labels = [" ".join(map(text, p)) for p in index] if index.nlevels > 1 else index
        is_known = name and (is_person(text(name)) or ITEM_LABEL.fullmatch(words(text(name))))
        flat.insert(0, name if is_known else "id", labels, allow_duplicates=True)
    return flat


def frame_rows(frame: pd.DataFrame) -> Rows:
    """Give the rows of a DataFrame, under its header."""
    return _collect([list(frame.columns), *frame.to_numpy(object).tolist()])


def _collect(rows: Iterable[Sequence[Any]]) -> Rows:
    """Gather rows, stopping as soon as the rectangle that holds them passes a limit."""
    kept: Rows = []
    width = 0
    for count, row in enumerate(rows, 1):
        width = max(width, len(row))
        if width > limits.COLUMNS or count > limits.ROWS or count * width > limits.CELLS:
            limits.check(width, limits.COLUMNS, "columns")
            limits.check(count, limits.ROWS, "rows")
            limits.check(count * width, limits.CELLS, "cells")
        kept.append(tuple(row))
    return kept


def _delimited(path: Path, delimiter: str | None, encoding: str | None) -> Iterator[list[str]]:
    import charset_normalizer
    import clevercsv

    with path.open("rb") as file:
        raw = file.read(limits.FILE_BYTES + 1)  # a pipe has no size to check beforehand
    limits.check(len(raw), limits.FILE_BYTES, "bytes")
    limits.check(raw.count(b"\n"), limits.ROWS, "rows")
    try:
        if encoding:
            content = raw.decode(encoding)
        else:
            found = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=9)
            content = str(min(found, key=lambda match: "utf" not in match.encoding))  # UTF first
    except (LookupError, ValueError) as error:
        raise ValueError(
            f"{path.name} is not text in {encoding or 'a common encoding'}. Save it as "
            "CSV UTF-8 or .xlsx, or name its encoding with encoding=."
        ) from error
    content = content.replace("\0", "").removeprefix("\ufeff")
    if delimiter is None:
        sample = "\n".join(content[:20_000].splitlines()[:-1][:24]) or content[:20_000]
        dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
        delimiter = (dialect and dialect.delimiter) or None
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"delimiter= must be one character such as ';', not {delimiter!r}.")
    limits.check(content.count(delimiter) if delimiter else 0, limits.CELLS, "cells")
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(content.encode(errors="replace")), "utf-8"),
        delimiter=delimiter or "\x1f",
        skipinitialspace=delimiter is not None,  # in an answer string a space is an omission
    )
    try:
        line = 0
        for row in reader:
            breaks, line = reader.line_num - line - 1, reader.line_num
            if breaks and delimiter and len(row) > 2:
                held = max((cell.count(delimiter) for cell in row if "\n" in cell), default=0)
                if held == breaks * (len(row) - 1):
                    raise csv.Error("one cell holds whole rows")
            yield row
    except csv.Error as error:
        raise ValueError(
            f"{path.name} cannot be read at line {reader.line_num} ({error}). "
            "Look for a quotation mark that is never closed."
        ) from error


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into one message."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts
            yield
    except (limits.TooLarge, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(
            f"{path.name} cannot be opened as a {path.suffix} file ({error}). It may be damaged, "
            "locked with a password or of another type. Save it again as .xlsx or CSV."
        ) from error


def _workbook(path: Path, sheet: str | None) -> tuple[Rows, Rows | None]:
    with _damage(path):
        sheets = _old_sheets(path) if path.suffix.lower() == ".xls" else _sheets(path)
        tops = {name: list(islice(rows(), 40)) for name, rows in sheets.items()}
    keys = [name for name in sheets if KEY_SHEET.fullmatch(name)]
    if sheet is not None:
        names = find([sheet], list(sheets), "sheet")
    else:
        filled = {name: [sum(map(bool, map(text, row))) for row in tops[name]] for name in sheets}
        names = [name for name in sheets if any(filled[name])]
        names = [name for name in names if name not in keys] or names
        names = [name for name in names if sum(n > 2 for n in filled[name]) > 2] or names
    if len(names) > 1:
        raise ValueError(f"{path.name} has tables on {listed(names)}. Choose one with sheet=.")
    keys = [name for name in keys if name not in names]
    with _damage(path):
        rows = _collect(sheets[names[0]]()) if names else []
        return rows, _collect(sheets[keys[0]]()) if keys else None


def _sheets(path: Path) -> dict[str, Callable[[], Iterable[Sequence[Any]]]]:
    """Open an .xlsx workbook as a stream, so that a limit stops it early."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:  # zipfile never unpacks more than an entry declares
        unpacked = sum(entry.file_size for entry in archive.infolist())
    most = min(limits.WORKBOOK_BYTES, 10**7 + limits.WORKBOOK_RATIO * path.stat().st_size)
    limits.check(unpacked, most, "bytes once unpacked from a workbook of this size")
    book = openpyxl.load_workbook(
        io.BytesIO(path.read_bytes()), read_only=True, data_only=True, keep_links=False
    )

    def shown(cell: Any) -> Any:
        if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
            return str(cell.value).zfill(len(cell.number_format))  # an id shown with its zeros
        return cell.value

    def rows(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong
        for count, row in enumerate(sheet.iter_rows(), 1):
            limits.check(count, limits.WORKBOOK_ROWS, "rows of a workbook")
            cells = [shown(cell) for cell in row]
            yield [*cells, None]  # None marks a row that is not short, only empty from here on

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {text(sheet.title): partial(rows, sheet) for sheet in visible}


def _old_sheets(path: Path) -> dict[str, Callable[[], Iterable[Sequence[Any]]]]:
    """Open an Excel 97 workbook, whose format holds at most 65,536 by 256 cells."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(str(path))
    return {
        text(name): partial(book.get_sheet_by_name(name).to_python, skip_empty_area=False)
        for name in book.sheet_names
    }


def _spss(path: Path) -> Rows:
    try:
        import pyreadstat
    except ImportError as error:
        raise ValueError("SPSS files need pyreadstat: install irtlab[spss].") from error
    with _damage(path):
        _, about = pyreadstat.read_sav(str(path), metadataonly=True)
        most = limits.CELLS // max(about.number_columns or 1, 1)
        limits.check(about.number_rows or 0, most, "rows of this width")
        frame, _ = pyreadstat.read_sav(str(path), row_limit=most + 1)  # missing codes become NaN
        return frame_rows(frame)
