"""The exact marks behind any responses, and whether they are an exam's or a questionnaire's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.base import Array, one_of
from ..core.responses import Responses
from ..reading import Exam

Kind = Literal["exam", "questionnaire"]
KINDS = ("exam", "questionnaire")
EXACT = 1e-7  # marks that differ by less differ only in floating-point noise


@dataclass(frozen=True)
class Marks:
    """What people scored, in the file's own units. Models count whole points instead."""

    table: pd.DataFrame  #: persons by items, with NaN for no mark
    totals: pd.Series  #: NaN for a person with no marks
    lowest: pd.Series  #: by item
    highest: pd.Series  #: by item
    declared: pd.Series  #: by item: whether `highest` is its maximum, or only the highest seen
    kind: str  #: "exam", "questionnaire", or "" if nothing tells
    names: pd.Series | None
    unit: float
    offset: float

    def points(self, totals: ArrayLike) -> Array:
        """Where totals lie among a model's sum scores: between two, if marks were pooled."""
        return (np.asarray(totals, dtype=float) - self.offset) / self.unit


def marks_of(data: Responses, kind: Kind | None = None) -> Marks:
    """Take the marks that the reader kept or, for plain responses, the scores themselves."""
    scales = pd.DataFrame(list(data.scale.values()), list(data.scale), ["low", "high"], float)
    scales = scales.reindex(data.items)
    if isinstance(data, Exam):
        table, totals, highest = data.marks, data.totals, data.max_marks
        names, unit, offset, ratings = data.names, data.unit, data.offset, data.ratings
    else:
        table, totals = data.scores, data.sum_scores
        highest = scales["high"].fillna(table.max())
        names, unit, offset, ratings = None, 1.0, 0.0, bool((scales["low"] > 0).all())
    keyed = data.items.isin(list(data.key or {}))
    highest = highest.where(highest != 0, 1.0)  # an item that nobody got right is worth a mark
    lowest = table.min().clip(upper=(scales["low"] * unit).fillna(0))
    if kind is not None:
        found = one_of("kind", kind, KINDS)
    elif ratings:
        found = "questionnaire"
    else:
        out_of = scales["high"].notna().all() and (highest.nunique() > 1 or highest.max() == 1)
        found = "exam" if keyed.any() or out_of or (table % 1 > 0).any(axis=None) else ""
    declared = scales["high"].notna() | keyed | (highest.max() == 1)
    return Marks(table, totals, lowest, highest, declared, found, names, unit, offset)
