"""Scalability: a covariance, as a share of the largest that the items' score counts allow."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.base import Array
from ...core.likelihood import blocks
from ...core.messages import progress
from ...core.responses import MISSING, Data
from ..sample import Sample, prepare

MAX_COLUMNS = 4_000  #: items times categories; the table of all pairs grows with its square
IMAGINED = 2  #: persons who answer at random, and count towards each standard error


class Pairs:
    """The cross table of every pair of items, over the persons who were given both.

    Four-way arrays are indexed by item i, its category k, item j and its category l. ``observed``
    and ``largest`` hold each pair's sum of cross-products about the means, as it is and as it would
    be without Guttman errors. Their ``_by_cell`` arrays say what one more person in a cell adds.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, shape = sample, sample.scores.shape
        if sample.scores.size > MAX_COLUMNS:
            raise ValueError(
                f"{shape[0]:,} items of up to {shape[1]} categories are past the limit of "
                f"{MAX_COLUMNS:,} for items times categories. Analyse the test in parts."
            )
        self.table = np.reshape(sum(chosen.T @ chosen for chosen in self.indicators()), shape * 2)
        real = sample.scores != MISSING
        self.chances = real / real.sum(axis=1, keepdims=True)  #: of each category, at random
        self.table[range(shape[0]), :, range(shape[0])] = 0
        scores = np.maximum.accumulate(sample.scores - sample.scores[:, :1], axis=1).clip(0)
        margins = self.table.sum(axis=3)
        self.persons = margins.sum(axis=1)
        means = np.einsum("ikj,ik->ij", margins, scores) / np.maximum(self.persons, 1)
        centred = scores[:, :, None] - means[:, None]
        self.squares = (margins * centred**2).sum(axis=1)
        self.observed_by_cell = centred[..., None] * centred.transpose(2, 0, 1)[:, None]

        # Without errors, whoever passes the rarer of two steps passes the commoner one too.
        passed = margins[:, ::-1].cumsum(axis=1)[:, ::-1]
        rarer = (1 + np.sign(passed.transpose(2, 0, 1)[:, None] - passed[..., None])) / 2
        increments = np.diff(scores, axis=1, prepend=0)
        both = np.einsum("ik,ikjl,jl->ikj", increments, rarer, increments).cumsum(axis=1)
        half = both - (scores[:, :, None] - means[:, None] / 2) * means.T[:, None]
        self.largest_by_cell = half[..., None] + half.transpose(2, 0, 1)[:, None]

        varies = (self.squares > 0) & (self.squares.T > 0)
        for cells in (self.observed_by_cell, self.largest_by_cell):
            cells *= varies[:, None, :, None]
        self.observed = self.total(self.observed_by_cell)
        self.largest = self.total(self.largest_by_cell)

    def indicators(self) -> Iterator[Array]:
        """Blocks of persons, with a 0/1 column for each category of each item."""
        categories, scores = self.sample.categories, self.sample.scores
        for rows in progress(list(blocks(len(categories), scores.size)), "Pairs of items"):
            chosen = categories[rows, :, None] == np.arange(scores.shape[1])
            yield chosen.reshape(-1, scores.size).astype(float)

    def at_random(self, cells: Array) -> tuple[Array, Array]:
        """For a person who picks categories at random, and for each item, the mean and variance of
        the sum of their cells in the item's pairs.
        """
        chance = self.chances
        given_own = np.einsum("ikjl,jl->ikj", cells, chance)
        spread = np.einsum("ikjl,ikjl,jl->ikj", cells, cells, chance) - given_own**2
        mean = (chance * given_own.sum(axis=2)).sum(axis=1)
        square = (chance * (given_own.sum(axis=2) ** 2 + spread.sum(axis=2))).sum(axis=1)
        return mean, square - mean**2

    def total(self, cells: Array) -> Array:
        """For each pair, the sum over persons of the value of their cell."""
        return np.einsum("ikjl,ikjl->ij", self.table, cells)


@dataclass(frozen=True, repr=False, eq=False)
class Scalability:
    """Scalability coefficients, with their standard errors.

    Attributes
    ----------
    h, se : float
        The whole scale's coefficient and its error.
    items : DataFrame
        ``h`` and ``se`` for each item, and the number of its ``negative_pairs``.
    pairs, pairs_se : DataFrame
        Items by items. NaN where a pair has no persons in common, or one of the two does not vary.
    """

    h: float
    se: float
    items: pd.DataFrame
    pairs: pd.DataFrame
    pairs_se: pd.DataFrame

    def _heading(self) -> str:
        return f"Scalability of {len(self.items)} items: H = {self.h:.3f} (se {self.se:.3f})"

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.items.round(3)}"

    def _repr_html_(self) -> str:
        return f"<p>{self._heading()}</p>{self.items.round(3).to_html(max_rows=30)}"


def scalability(data: Data) -> Scalability:
    """Loevinger's coefficients H for each pair of items, each item and the whole scale.

    H is 1 if nobody passes a harder step while failing an easier one, and 0 for unrelated items.
    Mokken (1971) calls a scale weak from 0.3, medium from 0.4 and strong from 0.5.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores. Each pair uses the persons who were given both items, and weighs accordingly.

    Notes
    -----
    The errors are those of the delta method for a random sample of persons (Kuijpers, van der Ark
    and Croon, 2013). Those are too small where Guttman errors are few, and 0 where there are none.
    So they allow here for two more persons who answer at random, which matters in small samples.

    H belongs to a population. With booklets, that of a pair is the persons who are given both
    items. In a routed test they are alike in ability, so H is lower than it would be for all.

    Examples
    --------
    >>> import irtlab as irt
    >>> round(scalability(irt.datasets.lsat7()).h, 2)
    0.2
    """
    sample = prepare(data)
    sample.flag_reversed()
    pairs = Pairs(sample)
    observed, largest = pairs.observed, pairs.largest
    h_pairs = ratio(observed, largest)
    h_items = ratio(observed.sum(axis=1), largest.sum(axis=1))
    h = ratio(observed.sum(), largest.sum())

    # A person moves H by (their part in observed - H * their part in largest) / largest, and the
    # variance of H is the sum of those moves squared.
    def moves(coefficient: Array) -> Array:
        return pairs.observed_by_cell - coefficient * pairs.largest_by_cell

    weights = pairs.table + IMAGINED * np.multiply.outer(pairs.chances, pairs.chances)
    by_pair = (weights * moves(h_pairs[:, None, :, None]) ** 2).sum(axis=(1, 3))
    mean, variance = pairs.at_random(moves(h_items[:, None, None, None]))
    by_item = IMAGINED * (mean**2 + variance)
    mean, variance = pairs.at_random(moves(h))
    overall = IMAGINED * (mean.sum() ** 2 + 2 * variance.sum())  # roughly: a pair has two items
    for chosen in pairs.indicators():
        top, bottom = (
            (chosen @ cells.reshape(chosen.shape[1], -1) * chosen)
            .reshape(-1, *sample.scores.shape)
            .sum(axis=2)
            for cells in (pairs.observed_by_cell, pairs.largest_by_cell)
        )
        by_item += ((top - h_items * bottom) ** 2).sum(axis=0)
        overall += ((top - h * bottom).sum(axis=1) ** 2).sum()

    names = sample.data.items.rename("item")
    columns = {
        "h": h_items,
        "se": ratio(np.sqrt(by_item), largest.sum(axis=1)),
        "negative_pairs": (h_pairs < -1e-12).sum(axis=1),
    }
    return Scalability(
        float(h),
        float(ratio(np.sqrt(overall), largest.sum())),
        pd.DataFrame(columns, index=names),
        pd.DataFrame(h_pairs, index=names, columns=names),
        pd.DataFrame(ratio(np.sqrt(by_pair), largest), index=names, columns=names),
    )


def ratio(top: Array, bottom: Array) -> Array:
    """``top / bottom``, with NaN where the bottom is 0."""
    return top / np.where(bottom > 0, bottom, np.nan)
