"""A study's rows as lines of CSV, and the file that keeps them through an interruption."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

Key: TypeAlias = tuple[str, str, int]
KEYS = ["condition", "method", "replication"]
BEFORE, AFTER = [*KEYS, "seed", "status", "constant_items", "parameters"], ["error"]


class Layout:
    """The columns of a study's results: what made each row, its measures, and any error."""

    def __init__(self, measures: Sequence[str]) -> None:
        self.measures, self.columns = list(measures), [*BEFORE, *measures, *AFTER]
        self.header = pd.DataFrame(columns=self.columns).to_csv(index=False, lineterminator="\n")

    def lines(self, rows: Any) -> str:
        table = pd.DataFrame(rows, columns=self.columns).astype({"parameters": "Int64"})
        return table.to_csv(header=False, index=False, lineterminator="\n")

    def table(self, lines: Iterable[str]) -> pd.DataFrame:
        kinds: dict = dict.fromkeys(["condition", "method", "status", "error"], str)
        kinds |= dict.fromkeys(["parameters", *self.measures], float)
        text = io.StringIO(self.header + "".join(lines))
        return pd.read_csv(text, dtype=kinds, keep_default_na=False, na_values=[""])

    def read(self, path: Path) -> pd.DataFrame:
        """The rows in the file, less a last one that an interruption cut short."""
        if path.suffix.lower() != ".csv":
            raise ValueError(f"Results are written as CSV, so the name {path} must end in .csv.")
        content, header = path.read_bytes() if path.exists() else b"", self.header.encode()
        if not header.startswith(content[: len(header)]):
            raise ValueError(
                f"{path} does not hold a study's results with these measures. Choose another file."
            )
        return self.table([content[len(header) : content.rfind(b"\n") + 1].decode()])

    def write(self, path: Path, rows: pd.DataFrame) -> None:
        """Write beside the file and then swap, so that an interruption leaves one or the other."""
        draft = path.with_name(f"{path.name}.part")
        draft.write_text(self.header + self.lines(rows), encoding="utf-8", newline="")
        draft.replace(path)


def keys_of(table: pd.DataFrame) -> list[Key]:
    return list(table[KEYS].itertuples(index=False, name=None))


def in_order(table: pd.DataFrame, keys: list[Key]) -> pd.DataFrame:
    position = {key: row for row, key in enumerate(keys_of(table))}
    return table.iloc[[position[key] for key in keys]].reset_index(drop=True)
