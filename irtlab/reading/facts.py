"""The facts of a test, which are declared and never inferred: scales, maxima and weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core.base import finite
from .cells import listed, refuse
from .request import Request, find


def by_item(given: Any, items: list[str], argument: str) -> dict[str, Any]:
    """Spread one value, a value for each item in order, or a mapping over the items."""
    if given is None:
        return {}
    if isinstance(given, Mapping | pd.Series):
        return {i: value for name, value in given.items() for i in find([name], items, argument)}
    if argument == "scale" or np.ndim(given) == 0:
        return dict.fromkeys(items, given)
    if len(given) != len(items):
        raise ValueError(
            f"{argument}= has {len(given)} values, but there are {len(items)} items "
            f"({listed(items)}). Give one for each, or give them by item name."
        )
    return dict(zip(items, given, strict=True))


def amounts(given: Any, items: list[str], argument: str) -> dict[str, float]:
    """Give each item's number from weights= or max_marks=. Only a weight may be negative."""
    values = {i: finite(f"{argument}=", v) for i, v in by_item(given, items, argument).items()}
    signed = argument == "weights"
    if bad := [i for i, v in values.items() if v.size > 1 or not (v[0] if signed else v[0] > 0)]:
        raise ValueError(
            f"{argument}= needs one number above 0{', or below 0 to subtract,' * signed} for "
            f"{listed(bad)}. To leave an item out, name the others with items=."
        )
    return {item: value.item() for item, value in values.items()}


def declared_scales(
    marks: pd.DataFrame, maxima: Mapping[str, float], request: Request
) -> dict[str, tuple[float, float]]:
    """Give each item's lowest and highest mark, where the file or an argument declares them."""
    items = list(marks.columns)
    maxima = dict.fromkeys(items, len(request.levels) - 1) if request.levels else maxima
    tops = {**maxima, **amounts(request.max_marks, items, "max_marks")}
    scales = {i: (float(np.fmin(marks[i].min(), 0)), tops[i]) for i in items if i in tops}
    for item, ends in by_item(request.scale, items, "scale").items():
        if len(pair := finite("scale=", ends)) != 2 or pair[0] >= pair[1]:
            raise ValueError(f"scale= needs a lowest and a highest mark, as (1, 5), not {ends!r}.")
        scales[item] = float(pair[0]), float(pair[1])
    for item, (low, high) in scales.items():
        if low <= marks[item].min() and marks[item].max() <= high:
            continue
        refuse(
            (marks[[item]] < low - 1e-9) | (marks[[item]] > high + 1e-9),
            marks[[item]],
            f"is outside the item's marks of {low:g} to {high:g}. Correct the cell, give missing= "
            "if it means no answer, or declare the right range with max_marks= or scale=",
        )
    return scales


def reverse_and_weigh(
    marks: pd.DataFrame,
    scales: dict[str, tuple[float, float]],
    weights: Mapping[str, float],
    request: Request,
) -> pd.DataFrame:
    """Mirror the items in reverse= on their scales, and then weigh both marks and scales."""
    items = list(marks.columns)
    mirrored = find(request.reverse, items, "reverse")
    known = items if request.levels else by_item(request.scale, items, "scale")
    if unknown := [item for item in mirrored if item not in known]:
        raise ValueError(
            f"To reverse {listed(unknown)}, give the lowest and highest rating that people could "
            "choose, as in scale=(1, 5). The answers alone do not show it."
        )
    changed = {item: sum(scales[item]) - marks[item] for item in mirrored}
    if changed:
        how = [f"{item[:30]} (x became {sum(scales[item]):g} - x)" for item in changed]
        request.notes.append(f"Reversed {', '.join(how)}.")
    weights = {**weights, **amounts(request.weights, items, "weights")}
    if weights := {item: weights[item] for item in items if weights.get(item, 1) != 1}:
        request.notes.append(f"Weighted {listed(f'{i} by {w:.4g}' for i, w in weights.items())}.")
    for item, weight in weights.items():
        changed[item] = changed.get(item, marks[item]) * weight + 0.0
        if item in scales:
            low, high = sorted(end * weight + 0.0 for end in scales[item])
            scales[item] = low, high
    return marks.assign(**changed) if changed else marks
