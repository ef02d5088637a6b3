"""What the reader returns: the exact marks, and the whole points that stand for them in a model."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import listing, warn
from ..core.responses import MAX_SCORE, Responses

CATEGORIES = 30  # the most that fitting takes for one item
DIGITS = 8  # beyond these decimals, a sum holds only floating-point noise

Scales = Mapping[str, tuple[float, float]]


@dataclass
class Points:
    """How marks are counted in whole points: ``mark = floor + unit * points``."""

    unit: float
    floor: pd.Series  #: by item: 0, or its lowest mark if that is negative
    top: pd.Series  #: by item: its highest mark
    step: pd.Series  #: by item: 1, or more where neighbouring points are pooled
    rounded: list[str]  #: the items whose points only come near their marks

    @classmethod
    def fitting(cls, marks: pd.DataFrame, scales: Scales) -> "Points":
        """Take the largest unit that counts every mark, or else the finest that a model allows."""
        seen = {
            i: np.unique([*marks[i].dropna().unique(), *scales.get(i, [0])]) for i in marks.columns
        }
        floor = pd.Series({item: min(values[0], 0.0) for item, values in seen.items()})
        above = np.unique(np.concatenate([seen[item] - floor[item] for item in seen]))
        span = max(above[-1], 10.0**-DIGITS)
        units = [1.0, *(span / n for n in range(1, MAX_SCORE + 1))]
        exact = [u for u in units if span / u < MAX_SCORE + 0.5 and _whole(above / u)]
        coarse = np.outer(10.0 ** np.arange(-DIGITS, 16), [1, 2, 2.5, 5]).ravel()
        unit = float(exact[0] if exact else coarse[span / coarse <= MAX_SCORE][0])
        step, rounded = pd.Series(1, floor.index), []
        for item, values in seen.items():
            points = (values - floor[item]) / unit
            while len(np.unique(np.round(points / step[item]))) > CATEGORIES:
                step[item] += 1
            if not _whole(points / step[item]):
                rounded.append(item)
        return cls(unit, floor, pd.Series({i: v[-1] for i, v in seen.items()}), step, rounded)

    def count(self, marks: Any, item: str) -> Any:
        """Give the points for marks on one item."""
        floor, step = self.floor[item], self.step[item]
        points = np.round((np.asarray(marks) - floor) / self.unit / step) * step
        return np.minimum(points, np.round((self.top[item] - floor) / self.unit))


def _whole(values: np.ndarray) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-6)


class Exam(Responses):
    """Responses that were read from a file, with the marks exactly as they were given.

    Use `marks` and `totals` for results. Models fit whole points, which `values`, `scores`,
    `sum_scores` and `scale` hold. They differ from the marks only where those have fractions, are
    negative, or take more values than a model can fit.

    Attributes
    ----------
    totals : Series
        Each person's exact total in marks, and NaN for one who was absent.
    max_marks : Series
        Each item's declared maximum, or its highest mark where none was declared.
    names : Series or None
        The persons' names, if the file had them.
    ratings : bool
        Whether the file is a questionnaire, as far as the reader can know.
    unit, offset : float
        A total over all the items is ``offset + unit * sum of points``.
    pooled : list of str
        The items whose points are rounded, which makes that equation approximate.
    """

    def __init__(
        self,
        marks: pd.DataFrame,
        *,
        scales: Scales,
        names: pd.Series | None = None,
        ratings: bool = False,
        notes: Iterable[str] = (),
        points: Points | None = None,
        **details: Any,
    ) -> None:
        points = points or Points.fitting(marks, scales)
        items = list(marks.columns)
        self._marks, self._scales, self._points = marks, scales, points
        self.totals = marks.sum(axis=1, min_count=1).round(DIGITS).rename("total") + 0.0
        self.max_marks = points.top[items].rename("max_marks")
        self.names, self.ratings = names, ratings
        self.unit, self.offset = points.unit, round(float(points.floor[items].sum()), DIGITS)
        self.pooled = [item for item in points.rounded if item in marks]
        ends = {item: points.count(scales[item], item) for item in items if item in scales}
        scores = {item: points.count(marks[item], item).astype(np.float32) for item in items}
        super().__init__(
            pd.DataFrame(scores, marks.index),
            scale={item: (int(low), int(high)) for item, (low, high) in ends.items() if low < high},
            notes=[*notes, *self._counting()],
            **details,
        )

    def _counting(self) -> list[str]:
        """Say how points differ from marks, if they do."""
        if self.unit == 1 and not self.offset and not self.pooled:
            return []
        worth = f"{self.unit:.3g} mark{'s' * (self.unit != 1)}"
        start = f", from a total of {self.offset:g}" * bool(self.offset)
        pooled = f", and pool neighbouring marks on {listing(self.pooled)}" * bool(self.pooled)
        return [f"Totals use the exact marks. Models count points of {worth}{start}{pooled}."]

    @property
    def marks(self) -> pd.DataFrame:
        """A new DataFrame of the marks after key, weights and reversal; NaN if not administered."""
        return self._marks.copy()

    @property
    def sum_scores(self) -> pd.Series:
        """Each person's sum of points. It warns where that is not the total in marks."""
        frame = inspect.currentframe()
        caller = frame.f_back.f_globals.get("__name__", "") if frame and frame.f_back else ""
        if self._counting() and not caller.startswith("irtlab."):
            warn("sum_scores counts a model's points, which here are not marks. Use .totals.")
        return super().sum_scores

    def select(self, rows: Any = slice(None), items: Any = slice(None)) -> "Exam":
        """Some persons and some items, whose points keep their worth in marks."""
        part = super().select(rows, items)
        rows = rows if isinstance(rows, slice) else np.asarray(rows)
        return Exam(
            self._marks.iloc[rows].loc[:, part.items],
            scales=self._scales,
            names=None if self.names is None else self.names.iloc[rows],
            ratings=self.ratings,
            points=self._points,
            options=part.options,
            key=part.key,
            background=part.background,
        )
