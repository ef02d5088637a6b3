"""Pass or fail: how often a decision would be repeated, and how often it is right."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.base import Array, finite
from ..core.items import Items
from ..core.model import Booklet, Model, require_model
from .scores import expected_score, score_distribution


def pass_probability(items: Items, theta: ArrayLike, cut: float) -> Array:
    """P(sum score >= cut) at each ability."""
    distribution = score_distribution(items, theta)
    passing = np.arange(distribution.shape[1]) >= _one_cut(cut)
    return distribution[:, passing].sum(axis=1) / distribution.sum(axis=1)


def decision_function(items: Items, theta: ArrayLike, cut: float) -> Array:
    """The chance at each ability that two sittings give the same outcome. Pass is score >= cut."""
    passing = pass_probability(items, theta, cut)
    return passing**2 + (1 - passing) ** 2


def consistency(model: Model, cut: float) -> float:
    """The share of the population that would get the same outcome on two sittings.

    For a model fitted to booklets, everybody sits their own booklet, and the cut is on its sum.
    """
    total = 0.0
    for share, test in _tests(model, cut):
        nodes, weights = test.quadrature(fineness=2)
        total += share * float(weights @ decision_function(test.items, nodes, cut))
    return min(1.0, total)


def accuracy(model: Model, cut: float, true_cut: float | None = None) -> float:
    """The share of the population whose outcome agrees with their true score.

    A person passes with a sum score of at least ``cut``, and deserves to with a true score of at
    least ``true_cut``, which is ``cut`` unless given. Booklets count as in :func:`consistency`.
    """
    line, total = _one_cut(cut if true_cut is None else true_cut), 0.0
    for share, test in _tests(model, cut):
        nodes, weights = test.quadrature(fineness=8)
        order = np.argsort(nodes)
        nodes, weights = nodes[order], weights[order]
        passing = pass_probability(test.items, nodes, cut)
        true_scores = expected_score(test.items, nodes)
        deserving = true_scores >= line
        if test.population.continuous:  # a node stands for a cell, which the line may cut in two
            rise = np.maximum(np.abs(np.gradient(true_scores)), 1e-300)
            deserving = np.clip(0.5 + (true_scores - line) / rise, 0, 1)
        total += share * float(weights @ (deserving * passing + (1 - deserving) * (1 - passing)))
    return min(1.0, total)


def _tests(model: Model, cut: float) -> tuple[Booklet, ...]:
    tests = require_model(model).as_taken()
    if model.booklets and _one_cut(cut) > (most := min(t.model.items.max_score for t in tests)):
        raise ValueError(
            f"Persons took booklets, and one has a maximum of {most}, below the cut of {cut:g}. "
            "Give a cut on a booklet's sum score, or one booklet's model from model.booklets."
        )
    return tests


def _one_cut(cut: float) -> float:
    if np.ndim(cut):
        raise ValueError(f"cut must be one number, the lowest passing sum score, not {cut!r}.")
    return finite("cut", cut).item()
