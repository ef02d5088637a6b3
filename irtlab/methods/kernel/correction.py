"""Take out of the curves what ranking and smoothing put in, as in chapter 6.

An item that helps to rank persons comes out too steep, and noise in the ranks flattens every curve.
Both would happen to any curve, so they can be measured on a known one. A logistic pilot model says
what answers to expect, and those are ranked and smoothed just like the real ones. The distortion is
then in both and, as far as the pilot is right, cancels in their ratio::

    P_k(theta) is proportional to pilot_k(theta) * (observed_k + 2) / (expected_k + 2)

``observed_k`` and ``expected_k`` count the answers in category k, each times its kernel height.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ...core.base import Array
from ...core.messages import quietly
from ...core.responses import MISSING, Responses
from ..marginal.result import MarginalFit
from ..parametric import fit_2pl, fit_rasch
from ..sample import Sample
from .ranking import Ranking, given_the_rest, group_posteriors, is_complete

IMAGINED = 2  # answers added to both counts, so that a few odd ones cannot bend a curve far
NORMAL = 40  # persons added from the pilot's own population, so that a small class cannot warp it
TINY = 1e-15


@dataclass(frozen=True)
class Correction:
    """The pilot's curves, and the answers that it expects of each group of tied persons."""

    normal_scores: Array  #: of the abilities at which the curves are wanted
    pilot: Array  #: by item, ability and category
    expected: list[Array]  #: for each item, by group and category
    size: int  #: the number of persons ranked
    unknown: float  #: the share of the variance of ability that a person's answers leave unknown

    def curves(self, item: int, K: Array, X: Array) -> Array:
        """An item's corrected curves, from its kernel matrix and its counts of answers."""
        P = self.pilot[item] * (K @ X + IMAGINED) / (K @ self.expected[item] + IMAGINED)
        return P / P.sum(axis=1, keepdims=True)

    def option_curves(self, item: int, K: Array, X: Array, earns: Array) -> Array:
        """The corrected curve of each score, shared among its options as the answers nearby are.

        ``earns`` is the share of each option's choosers (rows) in each category of the item.
        """
        chosen = X.sum(axis=0)[:, None] * earns
        near = (K @ X)[:, :, None] * earns + IMAGINED * chosen / np.maximum(chosen.sum(axis=0), 1)
        shares = near / np.maximum(near.sum(axis=1, keepdims=True), TINY)
        return (shares * self.curves(item, K, X @ earns)[:, None]).sum(axis=2)


def fit_pilot(sample: Sample, groups: Any) -> MarginalFit:
    """The 2PL or, if its slopes need a prior and barely differ, the Rasch model.

    That prior would find some spread of ability even in coin flips.
    """
    # Without a declared scale, the pilot's categories are the sample's.
    data = Responses(sample.data.scores, background=sample.data.background)
    groups = None if is_complete(sample) else groups
    with quietly():  # the kernel fit raises the same flags itself
        fits = [fit_2pl(data, groups=groups)] if sample.varying.sum() > 2 else []
        if fits and not fits[0].has_prior:
            return fits[0]
        fits.append(fit_rasch(data, groups=groups, prior=None))
        return max(fits, key=lambda fit: fit.log_likelihood - fit.n_parameters)  # the lower AIC


def measure_distortion(
    sample: Sample, pilot: MarginalFit, rankings: list[Ranking], rest: bool, normal_scores: Array
) -> Correction:
    """What the pilot expects of these persons, and its curves at these normal scores.

    Each answer is replaced by its chances, given the person's other answers. Each chance counts in
    the group where the person would stand, had they answered so.
    """
    (n_items, width), size = sample.scores.shape, max(len(each.centres) for each in rankings)
    cells = size * np.arange(width * n_items).reshape(width, n_items)
    population, complete = pilot.model.population, is_complete(sample)
    theta = population.mean + population.sd * np.linspace(-8, 8, 321)
    expected, below, error = np.zeros(cells.size * size), NORMAL * population.cdf(theta), 0.0

    for persons, posterior, nodes, log_curves in group_posteriors(sample, pilot):
        answers, curves = sample.categories[persons], np.exp(log_curves)
        chances = given_the_rest(curves, posterior, answers, log_curves)
        if rest:
            groups = np.transpose([each.group[persons] for each in rankings])[:, None]
        elif complete:
            totals = (answers.sum(axis=1)[:, None] - answers)[:, None] + np.arange(width)[:, None]
            groups = rankings[0].nearest(np.arange(cells.size))[totals]
        else:
            eaps = given_the_rest(curves * nodes, posterior, answers, log_curves) / (chances + TINY)
            groups = rankings[0].nearest(eaps / population.sd**2)
        chances *= (answers != MISSING)[:, None]
        expected += np.bincount((cells + groups).ravel(), chances.ravel(), len(expected))
        below += len(persons) * _share_below(theta, nodes, posterior.mean(axis=0))
        error += (posterior @ nodes**2 - (posterior @ nodes) ** 2).sum()

    # The pilot's abilities need not be normal, so the two scales are matched by their quantiles.
    places = np.interp(normal_scores, _normal_scores(below / (sample.size + NORMAL)), theta)
    counts = expected.reshape(width, n_items, size).transpose(1, 2, 0)
    return Correction(
        normal_scores,
        pilot.model.items.probabilities(places).swapaxes(0, 1),
        [X[: len(each.centres)] for X, each in zip(counts, rankings, strict=True)],
        sample.size,
        min(error / sample.size / population.sd**2, 1),
    )


def _share_below(theta: Array, nodes: Array, weights: Array) -> Array:
    """A smooth distribution function, in which each node stands for the cell around it."""
    edges = (nodes[1:] + nodes[:-1]) / 2
    return ndtr(np.interp(theta, edges, _normal_scores(weights.cumsum()[:-1])))


def _normal_scores(shares: Array) -> Array:
    return ndtri(np.clip(shares, TINY, 1 - TINY))
