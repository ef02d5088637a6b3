"""A table of item scores, checked once and then trusted everywhere."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .base import Array, Frozen, whole
from .messages import listing

MISSING = -1
MAX_SCORE = 100
MAX_ITEMS = 3_000
MAX_PERSONS = 5_000_000
MAX_CELLS = 200_000_000


class Responses(Frozen):
    """The scores of persons (rows) on items (columns).

    Parameters
    ----------
    scores : DataFrame or array
        Whole numbers from 0 to 100. NaN means that the item was not administered.
    scale : (int, int) or mapping, optional
        The lowest and the highest possible score: one pair for all items, or pairs by item name.
        A model fitted to these data can then score a category that nobody here chose.
    options : DataFrame, optional
        The label of the option that each person chose, NaN for none.
    key : mapping, optional
        The right option, or options, of each item.
    background : DataFrame, optional
        Other facts about the same persons, in the same order.
    notes : iterable of str
        What a reader should know about how the data were read.

    Attributes
    ----------
    values : array
        The scores as small integers, with -1 where the item was not administered.
    persons : Index
        The labels of the rows.
    items : Index
        The labels of the columns.
    scale : dict
        The lowest and the highest possible score of each item for which they were declared.
    """

    def __init__(
        self,
        scores: pd.DataFrame | ArrayLike,
        *,
        scale: tuple[int, int] | Mapping[Any, tuple[int, int]] | None = None,
        options: pd.DataFrame | None = None,
        key: Mapping[Any, Any] | None = None,
        background: pd.DataFrame | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        table = _as_table(scores)
        self.persons: pd.Index = table.index
        self.items: pd.Index = table.columns
        self.values: Array = _whole_scores(table)
        self.scale = {} if scale is None else self._declared(scale)
        if options is not None and options.shape != table.shape:
            raise ValueError(f"options has shape {options.shape}, but scores has {table.shape}.")
        if background is not None and len(background) != len(table):
            raise ValueError(f"background has {len(background)} rows, but scores has {len(table)}.")
        self.options = None if options is None else options.astype("category")
        self.key = None if key is None else {item: _labels(right) for item, right in key.items()}
        self.background = pd.DataFrame(index=table.index) if background is None else background
        self.notes = tuple(notes)

    def _declared(self, scale: Any) -> dict[Any, tuple[int, int]]:
        """The scale by item, once every score is known to lie on it."""
        by_item = scale if isinstance(scale, Mapping) else dict.fromkeys(self.items, scale)
        if unknown := [item for item in by_item if item not in self.items]:
            raise ValueError(f"scale names {listing(unknown)}, but there is no such column.")
        declared = {}
        for item, ends in by_item.items():
            if np.shape(ends) != (2,):
                raise ValueError(f"scale needs a lowest and a highest score, not {ends!r}.")
            low = whole("The lowest score of scale", ends[0], 0, MAX_SCORE - 1)
            high = whole("The highest score of scale", ends[1], low + 1, MAX_SCORE)
            scores = self.values[:, self.items.get_loc(item)]
            if (off := (scores != MISSING) & ((scores < low) | (scores > high))).any():
                raise ValueError(
                    f"Item {item} has the score {scores[off][0]} in row {self.persons[off][0]}, "
                    f"but its scale is {low} to {high}. Correct the score or the scale."
                )
            declared[item] = low, high
        return declared

    @classmethod
    def from_options(
        cls,
        options: pd.DataFrame,
        key: Mapping[Any, Any],
        administered: ArrayLike | None = None,
        *,
        background: pd.DataFrame | None = None,
        notes: Iterable[str] = (),
    ) -> "Responses":
        """Score chosen options against a key, by label. A blank is wrong if it was administered."""
        if unkeyed := [item for item in options.columns if item not in key]:
            raise ValueError(f"The key has no answer for {listing(unkeyed)}. Add one for each.")
        scores = options.isin({item: list(_labels(key[item])) for item in options.columns})
        if administered is not None:
            scores = scores.astype("float32").where(np.asarray(administered, dtype=bool))
        return cls(scores, options=options, key=key, background=background, notes=notes)

    @property
    def scores(self) -> pd.DataFrame:
        """A new DataFrame of the scores, persons by items, with NaN for not administered."""
        values = np.where(self.values == MISSING, np.nan, self.values)
        return pd.DataFrame(values, index=self.persons, columns=self.items, copy=False)

    @property
    def sum_scores(self) -> pd.Series:
        """Each person's total over the items administered; NaN for an empty row."""
        totals = np.maximum(self.values, 0).sum(axis=1)
        return pd.Series(np.where(self.answered, totals, np.nan), self.persons, name="sum_score")

    @cached_property
    def answered(self) -> Array:
        """The number of items administered to each person."""
        return (self.values != MISSING).sum(axis=1, dtype=np.int16).astype(np.intp)

    @cached_property
    def booklets(self) -> tuple[Array, Array]:
        """The distinct patterns of administered items, and the number of each person's pattern."""
        if self.values.min() != MISSING:
            return np.ones((1, len(self.items)), dtype=bool), np.zeros(len(self), dtype=np.intp)
        given = self.values != MISSING
        packed = np.packbits(given, axis=1)
        rows = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, booklet = np.unique(rows, return_index=True, return_inverse=True)
        return given[first], booklet

    def select(self, rows: Any = slice(None), items: Any = slice(None)) -> "Responses":
        """Some persons, by position or mask, and some items, by name or mask."""
        rows = rows if isinstance(rows, slice) else np.asarray(rows)
        scores = self.scores.iloc[rows].loc[:, items]
        return Responses(
            scores,
            scale={item: ends for item, ends in self.scale.items() if item in scores.columns},
            options=None if self.options is None else self.options.iloc[rows].loc[:, items],
            key=self.key and {i: right for i, right in self.key.items() if i in scores.columns},
            background=self.background.iloc[rows],
        )

    def __len__(self) -> int:
        return len(self.persons)

    def __repr__(self) -> str:
        summary = f"Responses of {len(self):,} persons to {len(self.items):,} items"
        if missing := np.mean(self.values == MISSING):
            summary += f", {missing:.0%} not administered"
        return "\n".join([summary, *(f"- {note}" for note in self.notes)])


Data: TypeAlias = Responses | pd.DataFrame | ArrayLike


def as_responses(data: Data) -> Responses:
    """Accept responses in any of the forms that the package takes."""
    return data if isinstance(data, Responses) else Responses(data)


def check_size(persons: int, items: int) -> None:
    """Refuse a table past the package's limits, before any work is done on it."""
    if persons > MAX_PERSONS or items > MAX_ITEMS or persons * items > MAX_CELLS:
        raise ValueError(
            f"{persons:,} persons by {items:,} items is past the limits of {MAX_PERSONS:,} "
            f"persons, {MAX_ITEMS:,} items and {MAX_CELLS:,} scores. Check that persons are in "
            "rows and items in columns, or use a sample."
        )


def _labels(right: Any) -> tuple[Hashable, ...]:
    return tuple(right) if pd.api.types.is_list_like(right) else (right,)


def _as_table(scores: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    if not isinstance(scores, pd.DataFrame):
        array = np.asanyarray(scores)
        if array.ndim != 2:
            raise ValueError(
                "Responses must be a table with a row for each person and a column for each item. "
                "Give one person as [[1, 0, ...]], and open a file with irtlab.read_responses."
            )
        scores = pd.DataFrame(array, copy=False)
    check_size(*scores.shape)
    if scores.empty:
        raise ValueError(f"The responses hold {len(scores)} persons and {scores.shape[1]} items.")
    if not scores.columns.is_unique:
        repeated = scores.columns[scores.columns.duplicated()].unique()
        raise ValueError(f"More than one column is named for {listing(repeated)}. Rename them.")
    return scores


def _whole_scores(table: pd.DataFrame) -> Array:
    def refuse(bad: Array, remedy: str) -> NoReturn:
        row, column = divmod(int(np.argmax(bad)), bad.shape[1])
        raise ValueError(
            f"Item {table.columns[column]} has the value {table.iat[row, column]!s} in row "
            f"{table.index[row]}, but scores are whole numbers from 0 to {MAX_SCORE}. {remedy}"
        )

    numbers = table.to_numpy()
    if numbers.dtype.kind not in "biuf":
        numbers = table.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
        if (text := np.isnan(numbers) & table.notna().to_numpy()).any():
            refuse(text, "Leave out columns that are not items; score options with a key.")
    with np.errstate(invalid="ignore"):
        values = numbers.astype(np.int8, order="C")
    if not (odd := (values != numbers) | (values < 0) | (values > MAX_SCORE)).any():
        return values
    absent = np.isnan(numbers)
    if (bad := odd & ~absent).any():
        if (outside := (numbers < 0) | (numbers > MAX_SCORE)).any():
            refuse(
                outside, "Write a missing answer as NaN, and leave out columns that are not items."
            )
        refuse(bad, "Rescale the item so that its marks are whole, such as by doubling.")
    return values * ~absent + np.int8(MISSING) * absent
