"""The file's own total is a checksum: find the columns that add up others, and check them."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from .cells import listed

ROUNDING = 0.00501  # files show two decimals
EVIDENCE = 5  # the rows that must show a sum at work, before chance is ruled out


def find_sums(
    values: pd.DataFrame, pools: Sequence[Collection[str]], named: Collection[str]
) -> tuple[dict[str, list[str]], set[str]]:
    """Give the columns that add up a run of the columns in some pool, each with its parts.

    Those that do so in too few rows to rule out chance are given apart.
    Each column is reduced to one number by the same random weights, so that a run adds up to a
    column only if those numbers do. Subtotals are found first, and are not parts of a total.
    """
    names, filled = values.columns, values.notna().to_numpy()
    cells = (values.fillna(0).clip(-1e9, 1e9).to_numpy() * 1e4).round().astype(np.int64)
    probe = np.random.default_rng(0).integers(1, 2**31, len(cells))
    masks = np.unique([names.isin(pool) for pool in pools], axis=0)
    sizes, is_named, whole = np.abs(cells).sum(axis=0), names.isin(named), probe @ cells
    smallest = 0 if (cells < 0).any() or not filled.all() else np.sort(sizes)[:2].sum()
    is_part, maybe = np.ones(len(names), dtype=bool), set()
    sums: dict[str, list[str]] = {}
    for at in sizes.argsort(kind="stable"):
        could_be = sizes[at] >= smallest and len(np.unique(cells[:, at])) > 2
        if not sizes[at] or not (could_be or is_named[at]):
            continue
        reduced = whole - probe[~filled[:, at]] @ cells[~filled[:, at]]
        is_part[at] = False
        for pool in (np.flatnonzero(mask & is_part) for mask in masks[masks.sum(axis=1).argsort()]):
            running = np.r_[0, reduced[pool].cumsum()]
            for start in np.flatnonzero(np.isin(running + reduced[at], running))[:1]:
                parts = pool[start : np.flatnonzero(running == running[start] + reduced[at])[-1]]
                shown = (np.count_nonzero(cells[filled[:, at]][:, parts], axis=1) > 1).sum()
                is_longest = len(parts) > len(sums.get(names[at], ()))
                if is_longest and (is_named[at] or shown >= EVIDENCE):
                    sums[names[at]] = list(names[parts])
                elif shown > 2:
                    maybe.add(names[at])
        is_part[at] = names[at] not in sums
    return sums, maybe


def differs(marks: pd.DataFrame, total: pd.Series, within: float = ROUNDING) -> pd.Series:
    """Say which rows do not add up. A blank mark adds nothing, and a blank total is not checked."""
    return (marks.sum(axis=1) - total).abs() > within


def factor(column: pd.Series, sums: pd.Series) -> float | None:
    """Give the number that turns the sums into a column such as a percentage, if one does."""
    column, sums = column.dropna(), sums[column.notna()]
    step = next((s for s in (1, 0.5, 0.1) if np.allclose(column / s, (column / s).round())), 0.01)
    if sums.nunique() < 4 or column.max() - column.min() < 5 * step:
        return None
    ratio = float(column @ sums / (sums @ sums))
    return ratio if (column - ratio * sums).abs().max() < 0.8 * step else None


def unrounded(marks: pd.DataFrame, total: pd.Series, out_of: float = 1.0) -> float | None:
    """Find the unit of marks that were rounded for show: a third, where 0.33s add up to 10."""
    if not differs(marks, total, 1e-9).any():
        return None
    seen = pd.unique(marks.to_numpy().ravel())
    seen, shown = seen[~np.isnan(seen)], total.dropna().unique()
    if (seen == seen.round()).all() or differs(marks, total, ROUNDING * (marks.shape[1] + 1)).any():
        return None
    for unit in out_of / np.arange(1, min(50 * out_of, 5000)):
        near = all(np.abs(x - unit * np.round(x / unit)).max() < ROUNDING for x in (seen, shown))
        if near and not differs((marks / unit).round() * unit, total).any():
            return float(unit)
    return None


def mismatch(marks: pd.DataFrame, total: pd.Series) -> str:
    """Show the first row that does not add up."""
    wrong = differs(marks, total)
    row = int(wrong.index[wrong][0])
    return (
        f"Row {row} has {total[row]:g} for {total.name}, but its marks on {listed(marks.columns)} "
        f"add up to {marks.sum(axis=1)[row]:g} (rows that differ: {wrong.sum()} of {len(wrong)})."
    )
