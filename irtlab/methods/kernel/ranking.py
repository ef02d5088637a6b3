"""Ramsay's (1991) provisional abilities, as in chapter 6: the ranks, turned into quantiles.

Persons with tied scores form a group, and each of them is spread evenly over all the ranks that the
group occupies. That is the average over every way of breaking the ties, so row order cannot matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...core.base import Array
from ...core.likelihood import posteriors
from ...core.messages import quietly
from ...core.responses import MISSING
from ..parametric import fit_rasch
from ..sample import Sample


@dataclass(frozen=True, eq=False)
class Ranking:
    """Groups of tied persons in rising order, and the places on the scale that each occupies."""

    group: Array  #: each person's group
    centres: Array  #: each group's middle ability
    places: Array  #: the abilities that the groups are spread over, in rising order
    fractions: Array  #: the fraction of its group that stands at each place
    starts: Array  #: each group's first place

    def average_over_ties(self, K: Array) -> Array:
        """Turn a column for each place into one for each group: the mean over its places."""
        tied = len(self.places) > len(self.centres)
        return np.add.reduceat(K * self.fractions, self.starts, axis=1) if tied else K

    def counts(self, categories: Array, width: int) -> Array:
        """Count one item's answers, in a row for each group and a column for each category."""
        # Column 0 collects the missing answers, and is dropped.
        cells = self.group.astype(np.intp) * (width + 1) + categories - MISSING
        counts = np.bincount(cells, minlength=len(self.centres) * (width + 1))
        return counts.reshape(-1, width + 1)[:, 1:].astype(float)


class Places:
    """The abilities of the ranks 1 to N, which the persons marked ``present`` are to fill.

    For speed alone, with more than ``most`` persons, neighbours under 0.01 apart in normal scores
    share a ``cell`` and are pooled at their mean. Otherwise each rank is a cell of its own.
    A first reading can skip the cells: each group of tied persons fills a run of places.
    """

    def __init__(self, abilities: Array, present: Array, most: int) -> None:
        self.abilities, self.present, size = abilities, present, len(abilities)
        self.most, self.cell = most, np.arange(size, dtype=float)
        if size > most:  # a cell is narrow in ranks, and spans at most a 500th of the abilities
            by_rank = ndtri((self.cell + 1) / (size + 1)) / 0.01
            self.cell = np.floor(by_rank) + np.floor(abilities / np.ptp(abilities) * 500)

    def rank(self, statistic: Array) -> Ranking:
        """Rank the persons by a statistic, such as the sum score."""
        group, sizes = _ties(statistic[self.present])
        if len(sizes) > self.most:  # pool the groups that begin in one cell
            pooled = _ties(self.cell[sizes.cumsum() - sizes])[0]
            group, sizes = _ties(pooled[group])
        first = sizes.cumsum() - sizes  # where each group's ranks begin
        centres = self.abilities[[first + (sizes - 1) // 2, first + sizes // 2]].mean(axis=0)
        everybody = np.zeros(len(statistic), dtype=np.int16)
        everybody[self.present] = group
        return Ranking(everybody, centres, *self._pooled(first, sizes))

    def _pooled(self, first: Array, sizes: Array) -> tuple[Array, Array, Array]:
        """A ranking's places, fractions and starts, with a place for each group in each cell."""
        begins = np.diff(self.cell, prepend=-np.inf) > 0
        begins[first] = True
        edges = np.flatnonzero(begins)
        widths, starts = np.diff(edges, append=len(begins)), np.searchsorted(edges, first)
        fractions = widths / np.repeat(sizes, np.diff(starts, append=len(edges)))
        return np.add.reduceat(self.abilities, edges) / widths, fractions, starts


def _ties(values: Array) -> tuple[Array, Array]:
    """Each value's place among the distinct values, and how often each of those occurs."""
    if values.dtype.kind == "f":
        return np.unique(values, return_inverse=True, return_counts=True)[1:]
    sizes = np.bincount(values)  # whole numbers need no sorting
    return (sizes > 0).cumsum()[values] - 1, sizes[sizes > 0]


def ranking_statistics(sample: Sample, rest: bool, groups: Any) -> Iterator[Array]:
    """What to rank persons by: one score for all items or, if ``rest``, one without each item."""
    categories = sample.categories
    if np.isin(sample.data.answered, [0, categories.shape[1]]).all():
        total = categories.sum(axis=1, dtype=np.intp)
        yield from (total - item for item in categories.T) if rest else [total]
    else:
        yield from _rasch_eaps(sample, rest, groups).T


def _rasch_eaps(sample: Sample, rest: bool, groups: Any) -> Array:
    """Sum scores from different booklets, made comparable as EAPs under the Rasch model.

    Within a booklet the EAP rises with the sum score, so there the ranking stays as it was. Where
    groups differ, each person's prior is their own group's, or the ranks would hide the difference.
    """
    with quietly():  # the kernel fit raises the same flags itself
        fit = fit_rasch(sample.data, groups=groups, prior=None)
    eaps = np.empty((len(sample.data), len(sample.scores) if rest else 1))
    for group, model in enumerate(fit.models.values()):
        members = np.flatnonzero(fit.groups.member == group)
        categories, (nodes, weights) = sample.categories[members], model.quadrature()
        log_curves = model.items.log_curves(nodes)
        undo = np.exp(-np.maximum(log_curves, -50))  # dividing by its curve takes an answer out
        for rows, posterior, _ in posteriors(categories, log_curves, weights):
            found = np.repeat((posterior @ nodes)[:, None], eaps.shape[1], axis=1)
            for k, factors in enumerate(undo if rest else []):
                without = (posterior @ (factors * nodes).T) / (posterior @ factors.T)
                np.copyto(found, without, where=categories[rows] == k)
            eaps[members[rows]] = found
    eaps /= fit.model.population.sd**2  # keeps EAPs apart even when the population has no spread
    return eaps.round(7, out=eaps)
