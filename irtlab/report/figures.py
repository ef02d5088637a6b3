"""Lay out small charts for the template, which draws them as SVG.

A report has a chart for every item, and this costs a hundredth of what matplotlib would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .marks import EXACT

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 320, 40, 294, 22, 150


@dataclass
class Chart:
    """Axes from `low` to `high` across and `bottom` to `top` upwards, and what is drawn on them."""

    description: str
    across: str
    up: str
    low: float
    high: float
    top: float
    x_ticks: Mapping[float, str]
    y_ticks: Mapping[float, str]
    bars: list[tuple[float, float, float, float, str]] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)
    ends: list[tuple[float, str, str]] = field(default_factory=list)
    band: str = ""
    bottom: float = 0
    cut: float | None = None

    def x(self, values: ArrayLike) -> np.ndarray:
        """Positions across the page."""
        return np.interp(np.asarray(values), [self.low, self.high], [LEFT, RIGHT]).round(1)

    def y(self, values: ArrayLike) -> np.ndarray:
        """Positions down the page."""
        return np.interp(np.asarray(values), [self.bottom, self.top], [BOTTOM, TOP]).round(1)

    def add_line(self, x: ArrayLike, y: ArrayLike, style: str, name: str = "") -> None:
        """Draw a line, with its name at the right-hand end."""
        self.lines.append((self._points(x, y), style))
        if name:
            self.ends.append((self.y(y)[-1], name, style))

    def add_band(self, x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
        """Shade the area between two lines."""
        self.band = self._points([*x, *x[::-1]], [*lower, *upper[::-1]])

    def _points(self, x: ArrayLike, y: ArrayLike) -> str:
        return " ".join(f"{a:g},{b:g}" for a, b in zip(self.x(x), self.y(y), strict=True))

    def names(self) -> list[tuple[float, str, str]]:
        """The lines' names, moved upwards where they would overlap."""
        placed, floor = [], BOTTOM + 11.0
        for height, name, style in sorted(self.ends, reverse=True):
            floor = min(height, floor - 11)
            placed.append((round(floor, 1), name, style))
        return placed


def ticks(low: float, high: float, smallest: float = 0) -> dict[float, str]:
    """About five round numbers from `low` to `high`."""
    rough = max((high - low) / 5, smallest, 1e-6)
    step = next(s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    values = np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) * step
    return {value: f"{value + 0:,g}" for value in values}


def histogram(values: ArrayLike, across: str, step: float | None, cut: float | None) -> Chart:
    """Count values in at most 40 bars. Scores, which come in steps, never straddle the cut."""
    values = np.asarray(values)
    most = 40 if len(values) >= 100 else 20
    narrowest, step = (20, 0.01) if step is None else (1, step)
    width = step * max(np.ceil(np.ptp(values) / step / most), narrowest)
    start = values.min() if cut is None else cut - EXACT
    bins, counts = np.unique(np.floor((values - start) / width + 1e-9), return_counts=True)
    origin = (start if cut is None else np.ceil(start / step) * step) - step / 2
    starts = origin + bins * width
    low, high, top = starts[0] - width / 2, starts[-1] + 1.5 * width, counts.max() * 1.05
    description = f"Histogram of {across.lower()}, from {values.min():.3g} to {values.max():.3g}"
    x_ticks, y_ticks = ticks(low, high, step), ticks(0, top, 1)
    chart = Chart(description, across, "People", low, high, top, x_ticks, y_ticks)
    chart.cut = None if cut is None or not low < origin < high else origin
    for number, edge, count in zip(bins, starts, counts, strict=True):
        (left, right), y = chart.x([edge, edge + width]), float(chart.y(count))
        style = "below" if number < 0 else "above"
        chart.bars.append((left, y, round(right - left, 1), round(BOTTOM - y, 1), style))
    return chart


def error_curve(x: ArrayLike, errors: ArrayLike, across: str, cut: float | None) -> Chart:
    """The standard error against the score."""
    x, errors = np.asarray(x), np.asarray(errors)
    low, high, top = x.min(), max(x.max(), x.min() + 1), max(errors.max() * 1.15, 0.1)
    description = f"The standard error, which runs from {errors.min():.2g} to {errors.max():.2g}"
    x_ticks, y_ticks = ticks(low, high, 1), ticks(0, top)
    chart = Chart(description, across, "Standard error", low, high, top, x_ticks, y_ticks)
    chart.cut = cut if cut is not None and low < cut < high else None
    chart.add_line(x, errors, "c0 key")
    return chart


def option_chart(item: str, ranks: Sequence[float] | np.ndarray) -> Chart:
    """Empty axes for the shares who gave each of an item's answers."""
    description = f"The share who gave each answer to {item}, from low scorers to high scorers"
    across, x_ticks = _rank_axis(ranks)
    return Chart(description, across, "", 0, 100, 1, x_ticks, {0: "0", 0.5: "50%", 1: "100%"})


def mean_chart(item: str, ranks: np.ndarray, low: float, high: float) -> Chart:
    """Empty axes for an item's mean, from its lowest score to its highest."""
    description = f"The mean on {item}, out of {high:g}, from low scorers to high scorers"
    across, x_ticks = _rank_axis(ranks)
    inner = [v for v in ticks(low, high, float(high - low >= 2)) if v < high - (high - low) / 10]
    y_ticks = {value: f"{value + 0:.4g}" for value in (*inner, high)}
    return Chart(description, across, "", 0, 100, high, x_ticks, y_ticks, bottom=low)


def _rank_axis(ranks: Sequence[float] | np.ndarray) -> tuple[str, dict[float, str]]:
    """The title and the ticks: along centiles, or between the two halves of a class."""
    if len(ranks) == 2:
        return "On the other items", {ranks[0]: "lower half", ranks[1]: "upper half"}
    return "Rank on the other items (centile)", {rank: f"{rank:g}" for rank in range(10, 91, 20)}
