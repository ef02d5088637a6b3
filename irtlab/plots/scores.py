"""Plots of the sum score and of decisions based on it, named after the functions that they draw.

``theta`` gives the abilities to draw at, by default -4 to 4. Extra keywords, such as ``label=`` and
``color=``, go to matplotlib, and a label adds a legend.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..core.base import Array, finite
from ..core.items import Items
from ..core.matching import columns_of
from ..core.model import Model, require_model
from ..core.responses import MISSING, Data, as_responses
from ..theory import decisions, scores
from .style import COLOURS, ability_axis, axes, finish, with_defaults

__all__ = [
    "accuracy",
    "consistency",
    "decision_function",
    "error_variance",
    "expected_score",
    "information",
    "marginal_score_distribution",
    "score_distribution",
]


def expected_score(
    items: Items, *, theta: ArrayLike | None = None, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw the true score against ability."""
    return _by_ability(scores.expected_score, "True score", items, theta, ax, style)


def error_variance(
    items: Items, *, theta: ArrayLike | None = None, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw the variance of the sum score over repeated testing, against ability."""
    return _by_ability(scores.error_variance, "Error variance", items, theta, ax, style)


def information(
    items: Items, *, theta: ArrayLike | None = None, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw the test's information against ability."""
    return _by_ability(scores.information, "Information", items, theta, ax, style)


def decision_function(
    items: Items,
    cut: float,
    *,
    theta: ArrayLike | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw the chance that two sittings give the same outcome, against ability."""
    function = partial(decisions.decision_function, cut=cut)
    ax = _by_ability(function, "Chance of the same outcome", items, theta, ax, style)
    ax.set_ylim(0.48, 1.02)
    return ax


def score_distribution(
    items: Items, theta: ArrayLike, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw the chance of each sum score, as a set of bars for each ability in ``theta``."""
    theta = finite("theta", theta)
    chances, ax = scores.score_distribution(items, theta), axes(ax)
    edges = np.arange(chances.shape[1] + 1) - 0.5
    for ability, row in zip(theta, chances, strict=True):
        ax.stairs(
            row, edges, **with_defaults(style, fill=True, alpha=0.6, label=f"Ability {ability:g}")
        )
    return finish(ax, "Sum score", "Chance of the score")


def marginal_score_distribution(
    model: Model, data: Data | None = None, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw the distribution of sum scores that a model implies, over that of ``data`` if given.

    Sum scores are comparable only if every person was given all of the model's items, so other
    data are refused.
    """
    expected, ax = scores.marginal_score_distribution(model), axes(ax)
    if data is not None:
        data = as_responses(data)
        columns = columns_of(data, model.items.names)
        values = data.values[:, columns]
        if (columns < 0).any() or (values == MISSING).any():
            raise ValueError(
                "Some persons were not given every item, so their sum scores are not comparable. "
                "Select the persons and the items of one booklet."
            )
        observed = np.bincount(values.sum(axis=1), minlength=len(expected)) / len(data)
        edges = np.arange(len(observed) + 1) - 0.5
        ax.stairs(observed, edges, fill=True, color=COLOURS["data"], label="Observed")
        style = with_defaults(style, label="Model")
    ax.plot(np.arange(len(expected)), expected, **style)
    return finish(ax, "Sum score", "Share of persons")


def consistency(
    model: Model, cuts: ArrayLike | None = None, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw classification consistency against the cut. By default, up to 50 cuts span the scale."""
    return _by_cut(decisions.consistency, "Consistency", model, cuts, ax, style)


def accuracy(
    model: Model, cuts: ArrayLike | None = None, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw classification accuracy against the cut. By default, up to 50 cuts span the scale."""
    return _by_cut(decisions.accuracy, "Accuracy", model, cuts, ax, style)


def _by_ability(
    function: Callable[[Items, Array], Array],
    ylabel: str,
    items: Items,
    theta: ArrayLike | None,
    ax: Axes | None,
    style: dict[str, Any],
) -> Axes:
    theta = ability_axis(theta)
    values, ax = function(items, theta), axes(ax)
    ax.plot(theta, values, **style)
    return finish(ax, "Ability", ylabel)


def _by_cut(
    function: Callable[[Model, float], float],
    ylabel: str,
    model: Model,
    cuts: ArrayLike | None,
    ax: Axes | None,
    style: dict[str, Any],
) -> Axes:
    top = min(test.items.max_score for _, test in require_model(model).as_taken())
    cuts = np.unique(np.linspace(1, top, 50).round()) if cuts is None else finite("cuts", cuts)
    ax = axes(ax)
    ax.plot(cuts, [function(model, cut) for cut in cuts], **style)
    return finish(ax, "Cut (lowest passing score)", ylabel)
