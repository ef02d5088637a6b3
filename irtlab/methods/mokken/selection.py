"""Mokken's automated item selection: grow one scale at a time from the best pair left."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.base import Array
from ...core.responses import Data
from ..sample import prepare
from .checks import fraction, significance
from .coefficients import Pairs, ratio


def select_items(data: Data, lower_bound: float = 0.3, *, level: float = 0.95) -> pd.DataFrame:
    """Sort items into Mokken scales.

    A scale starts from the pair with the highest H. It then takes, one at a time, the item that
    keeps its H highest, among those that have no negative pair with it and whose own H with it is
    at least ``lower_bound`` and significantly above 0. The items left over may form further scales.

    Parameters
    ----------
    data : Responses, DataFrame or array
    lower_bound : float
        The least H with which an item may enter. Try several, from 0 to about 0.55.
    level : float
        The confidence level: at 0.95, a scale starts from noise, or takes in an unrelated item,
        about 5% of the time at worst. That is divided among the pairs, or items, that are left.

    Returns
    -------
    DataFrame
        For each item, its ``scale`` (1, 2, ..., or 0 for none), the ``step`` at which it entered,
        its ``h`` in the finished scale, and ``scale_h``. Later entries can take an earlier item's
        ``h`` under the bound.
    """
    lower_bound, alpha = fraction("lower_bound", lower_bound), significance(level)
    sample = prepare(data)
    sample.flag_reversed()
    pairs, names = Pairs(sample), sample.data.items.rename("item")
    scale, step = np.zeros((2, len(names)), dtype=int)
    h, scale_h = np.full((2, len(names)), np.nan)
    left = np.argsort(names.astype(str).to_numpy())  # so that names, not positions, break ties
    while chosen := _grow(pairs, left, lower_bound, alpha):
        within = np.ix_(chosen, chosen)
        observed, largest = pairs.observed[within].sum(axis=1), pairs.largest[within].sum(axis=1)
        scale[chosen], step[chosen] = scale.max() + 1, np.arange(len(chosen)).clip(1)
        h[chosen], scale_h[chosen] = observed / largest, observed.sum() / largest.sum()
        left = left[scale[left] == 0]
    return pd.DataFrame({"scale": scale, "step": step, "h": h, "scale_h": scale_h}, index=names)


def _grow(pairs: Pairs, left: Array, lower_bound: float, alpha: float) -> list[int]:
    """The positions of one scale's items, in the order of entry; none if no pair qualifies."""
    if len(left) < 2:
        return []
    within = np.ix_(left, left)
    sums = np.array([pairs.observed[within], pairs.largest[within]])
    spread = np.sqrt(pairs.squares * pairs.squares.T)[within]
    correlation = np.nan_to_num(ratio(sums[0], spread)) + np.eye(len(left))
    chance = spread / np.sqrt(np.maximum(pairs.persons[within] - 1, 1))  # an unrelated pair's SD

    def qualifies(totals: Array, sd: Array, tests: int) -> Array:
        significant = ratio(totals[0], sd) > -ndtri(alpha / max(tests, 1))
        return significant & (ratio(totals[0], totals[1]) >= lower_bound)

    starts = qualifies(sums, chance, len(left) * (len(left) - 1) // 2)
    if not starts.any():
        return []
    merit = np.where(starts, ratio(sums[0], sums[1]), -np.inf)
    chosen = list(np.unravel_index(merit.round(12).argmax(), merit.shape))
    while True:
        candidates = (sums[0][:, chosen] > -1e-9).all(axis=1)
        candidates[chosen] = False
        links, sds = sums[:, :, chosen].sum(axis=2), chance[:, chosen]
        # The scale's items are alike, so an item that agrees with one by luck agrees with the rest.
        variance = (sds @ correlation[np.ix_(chosen, chosen)] * sds).sum(axis=1)
        candidates &= qualifies(links, np.sqrt(variance), len(left) - len(chosen))
        if not candidates.any():
            return left[chosen].tolist()
        grown = links[:, chosen].sum(axis=1, keepdims=True) / 2 + links
        chosen.append(np.where(candidates, ratio(*grown), -np.inf).round(12).argmax())
