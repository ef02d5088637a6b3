"""Classical test theory through IRT: the sum score, its error and its reliability."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.base import Array
from ..core.items import Items
from ..core.model import Model, require_items, require_model
from ..core.responses import MISSING


class ScoreVariance(NamedTuple):
    """The variance of sum scores in a population: ``observed`` is ``true`` plus ``error``."""

    true: float
    error: float
    observed: float

    def __repr__(self) -> str:
        return f"true variance {self.true:.4g} + error {self.error:.4g} = {self.observed:.4g}"


def expected_score(items: Items, theta: ArrayLike) -> Array:
    """The true score at each ability: the mean of the sum score over repeated testing."""
    return require_items(items).expected_scores(theta).sum(axis=1)


def error_variance(items: Items, theta: ArrayLike) -> Array:
    """The variance of the sum score over repeated testing, at each ability."""
    deviations = require_items(items).scores - items.expected_scores(theta)[:, :, None]
    return (items.probabilities(theta) * deviations**2).sum(axis=(1, 2))


def information(items: Items, theta: ArrayLike) -> Array:
    """The test's Fisher information at each ability.

    It equals the error variance only in the Rasch family.
    """
    return require_items(items).information(theta).sum(axis=1)


def score_distribution(items: Items, theta: ArrayLike) -> Array:
    """P(sum score | ability), with a row for each ability and a column for each score from 0."""
    return convolve(require_items(items).probabilities(theta), items.scores)


def convolve(probabilities: Array, scores: Array) -> Array:
    """The distribution of a sum of independent items, built up one item at a time.

    This is the recursion of Lord and Wingersky (1984). ``probabilities`` has the shape (abilities,
    items, categories), and ``scores`` says what each category earns, with -1 for padding.
    """
    distribution = np.ones((1, len(probabilities)))
    for item, earned in zip(probabilities.transpose(1, 2, 0), scores, strict=True):
        longer = np.zeros((len(distribution) + earned.max(), len(probabilities)))
        for chance, score in zip(item, earned, strict=True):
            if score != MISSING:
                longer[score : score + len(distribution)] += chance * distribution
        distribution = longer
    return distribution.T


def marginal_score_distribution(model: Model) -> Array:
    """The share of the population that gets each sum score, from 0 to the maximum."""
    nodes, weights = require_model(model).quadrature()
    return weights @ score_distribution(model.items, nodes)


def score_variance(model: Model) -> ScoreVariance:
    """Split the variance of sum scores into that of true scores and that of errors.

    For a model fitted to booklets, each is the average within the booklets.

    Examples
    --------
    >>> import irtlab as irt
    >>> score_variance(irt.Model(irt.Logistic(difficulty=[0.0] * 30)))
    true variance 39.04 + error 6.199 = 45.24
    """
    true = error = 0.0
    for share, test in require_model(model).as_taken():
        nodes, weights = test.quadrature()
        true_scores = expected_score(test.items, nodes)
        true += share * float(weights @ (true_scores - weights @ true_scores) ** 2)
        error += share * float(weights @ error_variance(test.items, nodes))
    return ScoreVariance(true, error, true + error)


def reliability(model: Model) -> float:
    """The share of the sum score's variance that is true-score variance.

    For a model fitted to booklets, this is the share within the booklets, among their own takers.
    ``model.booklets`` holds each one's model. For all the items as one test, which nobody took,
    give ``Model(model.items, model.population)``.
    """
    variance = score_variance(model)
    if variance.observed == 0:
        raise ValueError("Reliability is undefined: this model gives everybody the same score.")
    return variance.true / variance.observed
