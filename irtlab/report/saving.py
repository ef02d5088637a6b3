"""Write a report's files whole or not at all, and never over the input."""

import io
import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

PAGES = (".html", ".htm")
TABLES = (".csv", ".xlsx", ".tsv", ".txt")
SHEET_ROWS = 1_048_576
ESTIMATES = ("ability", "se", "sum_score_error")  # these are rounded, and marks are not


def check_outputs(page: Path, scores: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse outputs that would replace an input or each other, or that cannot be written."""
    taken = dict.fromkeys(inputs, "an input")
    for path, suffixes in [(page, PAGES), *([(scores, TABLES)] if scores else [])]:
        for other, role in taken.items():
            both_exist = path.exists() and other.exists()
            if path.resolve() == other.resolve() or (both_exist and path.samefile(other)):
                raise ValueError(f"{path} is also {role}, and would be lost. Choose another name.")
        if not path.parent.is_dir():
            raise ValueError(f"There is no folder {path.parent} for {path.name}. Make it first.")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a plain file. Give the name of a file to write.")
        if path.suffix and path.suffix.lower() not in suffixes:
            raise ValueError(
                f"{path.name} cannot be written as {path.suffix}. "
                f"End its name in {', '.join(suffixes[:-1])} or {suffixes[-1]}."
            )
        taken[path] = "the other output"


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target, and move them into place once all are complete."""
    drafts = {
        path: path.resolve().with_name(f".irtlab-{secrets.token_hex(8)}") for path in contents
    }
    try:
        for path, draft in drafts.items():
            draft.touch(path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def scores_file(scores: pd.DataFrame, suffix: str) -> bytes:
    """Give the scores as a file in which no spreadsheet takes an id or a name for a formula."""
    table = scores.round(dict.fromkeys(ESTIMATES, 4)).reset_index(drop=True)
    table.insert(0, "id", scores.index.to_flat_index().map(str))
    if "name" in table:
        table["name"] = table["name"].fillna("").map(str)
    if suffix.lower() == ".xlsx":
        return _workbook(table)
    for column in table.columns.intersection(["id", "name"]):
        table[column] = table[column].str.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
    separator = "\t" if suffix.lower() == ".tsv" else ","
    text = table.to_csv(index=False, sep=separator, float_format="%.15g", lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table) >= SHEET_ROWS:
        raise ValueError(f"A workbook cannot hold {len(table):,} persons. Write a .csv file.")
    book, file = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Scores")
    sheet.freeze_panes = "B2"
    for letter, column in zip("ABCDEFGHI", table.columns, strict=False):
        sheet.column_dimensions[letter].width = 26 if column == "name" else 16

    def text(value: str) -> object:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        cell.data_type, cell.quotePrefix = "s", True  # even if it starts with =, or is edited
        return cell

    sheet.append(list(table.columns))
    for row in table.astype(object).where(table.notna(), None).to_numpy().tolist():
        sheet.append([text(value) if isinstance(value, str) else value for value in row])
    book.save(file)
    return file.getvalue()
