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
from ..marginal.result import MarginalFit
from ..parametric import fit_rasch
from ..sample import Sample


@dataclass(frozen=True, eq=False)
class Ranking:
    """Groups of tied persons in rising order, and the places on the scale that each occupies."""

    group: Array  #: each person's group
    scores: Array  #: each group's mean on the statistic that ranked it
    centres: Array  #: each group's middle ability
    places: Array  #: the abilities that the groups are spread over, in rising order
    fractions: Array  #: the fraction of its group that stands at each place
    starts: Array  #: each group's first place

    def average_over_ties(self, K: Array) -> Array:
        """Turn a column for each place into one for each group: the mean over its places."""
        tied = len(self.places) > len(self.centres)
        return np.add.reduceat(K * self.fractions, self.starts, axis=1) if tied else K

    def nearest(self, scores: Array) -> Array:
        """The groups that persons with these scores would join."""
        return np.searchsorted((self.scores[1:] + self.scores[:-1]) / 2, scores)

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
        scores = np.bincount(group, statistic[self.present]) / sizes
        return Ranking(everybody, scores, centres, *self._pooled(first, sizes))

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


def is_complete(sample: Sample) -> bool:
    """Whether everybody who answered at all was given every item."""
    return bool(np.isin(sample.data.answered, [0, len(sample.scores)]).all())


def ranking_statistics(
    sample: Sample, rest: bool, groups: Any, pilot: MarginalFit | None
) -> Iterator[Array]:
    """What to rank persons by: one score for all items or, if ``rest``, one without each item."""
    categories = sample.categories
    if is_complete(sample):
        total = categories.sum(axis=1, dtype=np.intp)
        yield from (total - item for item in categories.T) if rest else [total]
    else:
        with quietly():  # the kernel fit raises the same flags itself
            fit = pilot or fit_rasch(sample.data, groups=groups, prior=None)
        yield from _eaps(sample, fit, rest).T


def _eaps(sample: Sample, fit: MarginalFit, rest: bool) -> Array:
    """Scores from different booklets, made comparable as EAPs.

    Under the Rasch model the EAP rises with the sum score, so a booklet's ranking stays as it was.
    """
    eaps = np.zeros((len(sample.data), len(sample.scores) if rest else 1))
    for persons, posterior, nodes, log_curves in group_posteriors(sample, fit):
        if rest:
            answers = sample.categories[persons]
            eaps[persons] = given_the_rest(nodes[None, None], posterior, answers, log_curves)[:, 0]
        else:
            eaps[persons, 0] = posterior @ nodes
    eaps /= fit.model.population.sd**2  # keeps EAPs apart even when the population has no spread
    return eaps.round(7, out=eaps)


def group_posteriors(sample: Sample, fit: MarginalFit) -> Iterator[tuple[Array, ...]]:
    """Blocks of persons with their posteriors, the nodes, and the log-curves there.

    Where groups differ, each person's prior is their own group's, or the ranks would hide that.
    """
    for group, model in enumerate(fit.models.values()):
        members = np.flatnonzero((fit.groups.member == group) & (sample.data.answered > 0))
        nodes, weights = model.quadrature()
        log_curves = model.items.log_curves(nodes)
        for rows, posterior, _ in posteriors(sample.categories[members], log_curves, weights):
            yield members[rows], posterior, nodes, log_curves


def given_the_rest(values: Array, posterior: Array, answers: Array, log_curves: Array) -> Array:
    """Posterior means that leave out each item's answer in turn, by person, function and item.

    ``values`` holds the functions of ability, by function, item and node.
    """
    undo = np.exp(-np.maximum(log_curves, -50))  # dividing by its curve takes an answer out
    means = np.zeros((len(answers), len(values), answers.shape[1]))
    for k in range(answers.min(), answers.max() + 1):
        factors = np.ones_like(undo[0]) if k == MISSING else undo[k]
        sums = (posterior @ np.concatenate(factors * values).T).reshape(means.shape)
        sums *= ((answers == k) / (posterior @ factors.T))[:, None]
        means += sums
    return means
