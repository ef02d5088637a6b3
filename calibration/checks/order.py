"""Mokken scale analysis and spline curves (chapter 7)."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

import irtlab as irt
from irtlab import mokken
from irtlab.core.base import Array
from irtlab.methods.mokken.groups import RestScores

from ..check import Check, Result, fitted, within_errors
from .marginal import of_model

Generator = np.random.Generator
SHUFFLES = 3  #: of each data set, since one gives only a yes or a no


def _takers(data: irt.Responses, truth: irt.Model, nodes: Array, booklet: int) -> Array:
    """The share of the population at each node that takes this booklet, given each item's score."""
    items, member = truth.items, data.background["booklet"].to_numpy()
    chance = np.full((len(nodes), *items.scores.shape), np.mean(member == booklet))
    common = data.scores.iloc[:, : len(items) // 3]
    first_stage = common.sum(axis=1)
    if first_stage[member == 2].min() > (cut := first_stage[member == 1].max()):  # routed
        for i, k in np.ndindex(items.scores.shape):
            others = items.select(common.columns.drop(items.names[i], errors="ignore"))
            sums = irt.score_distribution(others, nodes)
            second = np.arange(sums.shape[1]) + k * (i < common.shape[1]) > cut
            chance[:, i, k] = sums @ (second == (booklet == 2))
    population = truth.population
    if member.max() == 2 and isinstance(population, irt.Mixture):
        population = population.components[booklet - 1]
    weights = population.pdf(nodes)
    return chance * (weights / weights.sum())[:, None, None]


@lru_cache(1)
def _true_covariances(data: irt.Responses, truth: irt.Model) -> tuple[Array, Array]:
    """Each pair's covariance and its largest value, among all who would be given both items."""
    nodes, member = np.linspace(-7, 7, 141), data.background["booklet"]
    curves, tables = truth.items.probabilities(nodes), np.zeros(truth.items.scores.shape * 2)
    later = np.triu(np.ones((curves.shape[1],) * 2), 1)
    for booklet in member.unique():
        given = data.scores[member == booklet].notna().any()
        first = curves * _takers(data, truth, nodes, booklet)
        pairs = (later * np.outer(given, given))[:, None, :, None]
        tables += np.tensordot(first, curves, (0, 0)) * pairs
    tables += tables.transpose(2, 3, 0, 1)
    both = tables[:, ::-1, :, ::-1].cumsum(axis=1).cumsum(axis=3)  # at or above two scores
    share, rows, columns = both[:, -1, :, -1], both[:, :, :, -1:], both[:, -1:]
    chance = (rows * columns).sum(axis=(1, 3)) / np.maximum(share, 1e-300)
    return both.sum(axis=(1, 3)) - chance, np.minimum(rows, columns).sum(axis=(1, 3)) - chance


def scale_h(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether H, give or take 1.96 errors, holds the population's. With booklets, a pair of items
    counts in the population that is given both.
    """
    found, (observed, largest) = fitted(mokken.scalability, data), _true_covariances(data, truth)
    return within_errors(found.h, found.se, observed.sum() / largest.sum())


def item_h(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether each item's H, give or take 1.96 errors, holds the population's."""
    found, (observed, largest) = fitted(mokken.scalability, data), _true_covariances(data, truth)
    return within_errors(found.items.h, found.items.se, observed.sum(axis=1) / largest.sum(axis=1))


def pair_h(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether each pair's H, give or take 1.96 errors, holds the population's."""
    found, (observed, largest) = fitted(mokken.scalability, data), _true_covariances(data, truth)
    met = largest > 1e-12
    h, se = found.pairs.to_numpy()[met], found.pairs_se.to_numpy()[met]
    return within_errors(h, se, observed[met] / largest[met])


def group_means(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
    """Whether one item's mean in each rest-score group, give or take 1.96 errors, holds the mean
    that those persons' true abilities imply.
    """
    item = int(rng.integers(len(data.items)))
    found, groups = mokken.rest_score_groups(data, item), RestScores(data, 1, None).groups(item)
    true = truth.items.expected_scores(data.background["ability"][groups.rows])[:, item]
    return within_errors(found["mean"], found["se"], pd.Series(true).groupby(groups.group).mean())


def _flags(check: Callable[[Any], pd.DataFrame], data: irt.Responses, spoilt: pd.Series) -> Result:
    """The share of sound items that are flagged, and whether the first is once it is spoilt."""
    sound, scores = check(data), data.scores.copy()
    tested = sound["comparisons"] > 0
    scores[0] = spoilt.where(scores[0].notna())
    return {
        "false_alarms": (sound["significant"][tested] > 0).mean(),
        "withheld": 1 - tested.mean(),
        "power": float(check(scores)["significant"][0] > 0),
    }


def falls(data: irt.Responses, rng: Generator) -> Result:
    """The share of rising curves that are said to fall. The fault is an item on which 60% of the
    ablest quarter are lured into the lowest score.
    """
    ability = data.background["ability"]
    lured = (ability > ability.quantile(0.75)) & (rng.random(len(data)) < 0.6)
    return _flags(mokken.monotonicity, data, data.scores[0].mask(lured, 0))


def crossings(data: irt.Responses, rng: Generator) -> Result:
    """The share of parallel curves that are said to cross another. The fault is an item whose
    answers are dealt out at random for 70% of the persons, which flattens its curve.
    """
    own = data.scores[0]
    dealt = own.mask(rng.random(len(data)) < 0.7, rng.choice(own.dropna(), len(data)))
    return _flags(mokken.invariant_ordering, data, dealt)


def _selected(data: irt.Responses, shuffled: int, rng: Generator) -> Array:
    """Which items join a scale, once the answers to the first few are dealt out anew."""
    columns = data.scores.to_numpy(float).T.copy()
    for column in columns[:shuffled]:
        column[~np.isnan(column)] = rng.permutation(column[~np.isnan(column)])
    return mokken.select_items(columns.T, 0)["scale"].to_numpy() > 0


def scale_in_noise(data: irt.Responses, rng: Generator) -> Result:
    """How often a scale is found once every item's answers are shuffled, with a lower bound of 0,
    so that the test alone decides. Power is how often one is found before shuffling.
    """
    found = [_selected(data, len(data.items), rng).any() for _ in range(SHUFFLES)]
    return {"false_alarms": float(np.mean(found)), "power": float(_selected(data, 0, rng).any())}


def noise_in_scale(data: irt.Responses, rng: Generator) -> Result:
    """How often an item with shuffled answers joins a scale, with a lower bound of 0. Power is the
    share of the sound items that join one.
    """
    joined = np.mean([_selected(data, 1, rng) for _ in range(SHUFFLES)], axis=0)
    return {"false_alarms": joined[0], "power": joined[1:].mean()}


anywhere = partial(Check, applies=lambda world: True)
CHECKS = [
    anywhere("mokken.scalability: scale", scale_h),
    anywhere("mokken.scalability: items", item_h),
    anywhere("mokken.scalability: pairs", pair_h),
    anywhere("mokken.rest_score_groups: means", group_means),
    anywhere("mokken.monotonicity: rising curves", falls, cost=4),
    anywhere("mokken.invariant_ordering: parallel curves", crossings, "rasch", cost=20),
    anywhere("mokken.select_items: pure noise", scale_in_noise, cost=4),
    anywhere("mokken.select_items: one noise item", noise_in_scale, cost=4),
    *of_model(irt.fit_splines, "2pl", lambda world: True, cost=16),
]
