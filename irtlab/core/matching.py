"""Match new responses to a model's items, by name and by score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .base import Array
from .messages import listing, warn
from .responses import MAX_SCORE, MISSING, Responses


def columns_of(data: Responses, names: pd.Index) -> Array:
    """The column of ``data`` that holds each named item, or -1 where there is none.

    Columns are matched by name. If either side has only the default names 0, 1, 2, ..., they are
    matched by position.
    """
    if data.items.equals(names):
        return np.arange(len(names))
    strangers = data.items[~data.items.isin(names)]
    if _unnamed(data.items) or (len(strangers) and _unnamed(names)):
        if len(data.items) != len(names):
            raise ValueError(
                f"The model has {len(names)} items, but the data have {len(data.items)} columns. "
                "Give a column for every item, with NaN where it was not administered."
            )
        return np.arange(len(names))
    if len(strangers):
        raise ValueError(
            f"The model does not know {listing(strangers)}; it has {listing(names)}. "
            "Rename those columns or leave them out."
        )
    columns = data.items.get_indexer(names)
    if (columns < 0).any():
        warn(f"The data lack {listing(names[columns < 0])}, taken as not administered.")
    return columns


def categories_of(
    data: Responses, columns: Array, scores: Array, scale: Sequence[tuple[int, int] | None] = ()
) -> Array:
    """Each score's category, counted from 0 within its item, with -1 for not administered.

    ``scale`` holds each item's lowest and highest possible score, where they were declared.
    """
    values = data.values
    if not np.array_equal(columns, np.arange(values.shape[1])):
        values = np.where(columns < 0, MISSING, values[:, columns])
    real = scores != MISSING
    plain = (scores == np.arange(scores.shape[1]))[real].all()
    if plain and (values.max(axis=0) < real.sum(axis=1)).all():
        return values

    unknown = -2
    lookup = np.full((len(scores), MAX_SCORE + 2), unknown, dtype=np.int8)
    lookup[real.sum(axis=1) == 1] = 0  # a constant item says nothing, whatever the answer
    item, category = np.nonzero(real)
    lookup[item, scores[real]] = category
    lookup[:, MISSING] = MISSING
    categories = lookup[np.arange(len(scores)), values]
    strange = np.flatnonzero(categories.min(axis=0) == unknown)
    for i in strange.tolist():
        rows, known = np.flatnonzero(categories[:, i] == unknown), scores[i, real[i]]
        low, high = (scale and scale[i]) or (0, -1)
        if len(off := rows[(values[rows, i] < low) | (values[rows, i] > high)]):
            raise ValueError(
                f"Item {data.items[columns[i]]} has the score {values[off[0], i]} in row "
                f"{data.persons[off[0]]}, but the model knows only {known.tolist()}. Correct it, "
                "set it to NaN, or fit the model to data that declare their scale, as in "
                "irtlab.Responses(scores, scale=(0, 10))."
            )
        categories[rows, i] = np.abs(values[rows, i, None] - known).argmin(axis=1)
    if len(strange):
        warn(
            f"Some scores on {listing(data.items[columns[strange]])} did not occur when the model "
            "was fitted. Each counts as the nearest score that did."
        )
    return categories


def _unnamed(names: pd.Index) -> bool:
    return names.equals(pd.RangeIndex(len(names)))
