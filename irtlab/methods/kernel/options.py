"""The options of multiple-choice items as categories, and a kernel curve for each."""

import numpy as np

from ...core.base import Array
from ...core.responses import MISSING
from ...core.tabulated import OptionCurves, Tabulated
from ..sample import MAX_CATEGORIES, Sample
from .smoothing import Smoother


def chosen_options(sample: Sample, i: int, blank_last: bool) -> tuple[list, Array, Array | None]:
    """The labels chosen on item i, each person's place among them, and the score that each earns.

    A blank is an option too, labelled None. The scores are None if the options do not decide them.
    """
    assert sample.data.options is not None
    column, scores = sample.data.options.iloc[:, i].cat, sample.data.values[:, i]
    labels = [*column.categories, None] if blank_last else [None, *column.categories]
    codes = (column.codes.to_numpy(np.intp) + (not blank_last)) % len(labels)  # a blank's is -1
    used = np.bincount(codes[scores != MISSING], minlength=len(labels)) > 0
    place = (used.cumsum() - 1).astype(np.min_scalar_type(-len(labels)))  # small, to save memory
    chosen = np.where(scores != MISSING, place[codes], MISSING)
    earned = np.full(used.sum() + 1, MISSING)  # the last place is for not administered
    earned[chosen] = scores
    decided = (earned[chosen] == scores).all()
    return [labels[k] for k in np.flatnonzero(used)], chosen, earned[:-1] if decided else None


def smooth_options(sample: Sample, smoother: Smoother, items: Array) -> tuple[tuple, Array, tuple]:
    """For each of these items: its options' labels, their curves, and the scores that they earn."""
    labels, chosen, scores = zip(*(chosen_options(sample, i, True) for i in items), strict=True)
    if (widths := np.array([len(names) for names in labels])).max() > MAX_CATEGORIES:
        raise ValueError(
            f"Item {sample.data.items[items[widths.argmax()]]} has over {MAX_CATEGORIES} different "
            "answers, too many for a curve each. Merge the rare ones."
        )
    tables = [crossed(sample, i, each, widths.max()) for i, each in zip(items, chosen, strict=True)]
    earns = tables / np.maximum(np.sum(tables, axis=2, keepdims=True), 1)
    return labels, smoother.smooth(items, np.array(chosen), widths.max(), earns)[0], scores


def crossed(sample: Sample, i: int, chosen: Array, width: int) -> Array:
    """Count item i's answers, in a row for each option and a column for each category."""
    given, size = chosen != MISSING, sample.scores.shape[1]
    cells = chosen[given].astype(np.intp) * size + sample.categories[given, i]
    return np.bincount(cells, minlength=width * size).reshape(width, size)


def option_items(sample: Sample, smoother: Smoother) -> OptionCurves:
    """Items whose scores use which option was chosen."""
    names = sample.data.items
    labels, curves, scores = smooth_options(sample, smoother, np.arange(len(names)))
    if undecided := [name for name, earned in zip(names, scores, strict=True) if earned is None]:
        raise ValueError(
            f"One option of item {undecided[0]} earns different scores for different persons. "
            "Score it by one key, or leave out options=True."
        )
    table = Tabulated(smoother.grid, curves.swapaxes(0, 1), names=names, scores=scores)
    return OptionCurves(table, labels)
