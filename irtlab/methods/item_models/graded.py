"""Samejima's (1969) graded response model: its items, and how to fit them.

Each step up the scale is a 2PL curve of its own, all with the item's slope:

    P(category k or above) = expit(slope * (ability - thresholds[k - 1])),

and the chance of category k itself is the difference between two neighbouring curves.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from ...core.base import Array
from ...core.items import LOG_ZERO, category_scores
from ...core.parametric import Parametric, for_each, step_table
from ..priors import normal
from ..sample import Sample
from .base import INTERCEPT, ItemModel, Row


class Graded(Parametric):
    """Items of the graded response model.

    P(category k or above) is ``expit(slope * (ability - thresholds[k - 1]))``.

    Parameters
    ----------
    thresholds : list of lists
        Each item's thresholds, in rising order (falling, under a negative slope).
    slope : float or array
        One slope for all items, or one for each.
    names : list, optional
        The items' names.
    scores : list of lists, optional
        What each item's categories earn, if not 0, 1, 2, ...

    Examples
    --------
    >>> Graded([[-1.0, 1.0]]).probabilities(0.0).round(2)
    array([[[0.27, 0.46, 0.27]]])
    """

    step_name = "threshold"

    def __init__(
        self,
        thresholds: Iterable[ArrayLike],
        slope: ArrayLike = 1.0,
        *,
        names: Iterable[Any] | None = None,
        scores: Iterable[ArrayLike] | None = None,
    ) -> None:
        table, counts = step_table("thresholds", thresholds)
        slope = for_each("slope", slope, len(table))
        self._keep(slope, -slope[:, None] * table, category_scores(counts, scores), names)
        if len(disordered := np.flatnonzero((_gaps(self.intercepts.T) <= 0).any(axis=0))):
            raise ValueError(
                f"The thresholds of item {self.names[disordered][0]} must rise, or fall if its "
                "slope is negative."
            )

    @classmethod
    def from_intercepts(
        cls, slope: Array, intercepts: Array, scores: Array, names: Iterable[Any]
    ) -> Self:
        """Items whose log-odds of k or above are ``slope * ability + intercepts[:, k - 1]``."""
        items = cls.__new__(cls)
        items._keep(slope, intercepts, scores, names)
        return items

    @property
    def thresholds(self) -> Array:
        """The thresholds, shape (items, thresholds), with NaN where an item has fewer."""
        return self.steps

    @property
    def step_intercepts(self) -> Array:
        return self.intercepts

    def log_curves(self, theta: Array) -> Array:
        return log_graded(self.slope, self.intercepts.T, theta)[0]

    def log_slopes(self, theta: Array) -> Array:
        above = log_graded(self.slope, self.intercepts.T, theta)[1]
        return self.slope[:, None] * (1 - above[:-1] - above[1:])

    def log_gradients(self, theta: Array) -> Array:
        above = log_graded(self.slope, self.intercepts.T, theta)[1]
        by_lower, by_upper = _by_intercepts(self.intercepts.T, above)
        is_category = np.eye(len(by_lower))[:, :, None, None]
        by_intercepts = is_category[1:] * by_lower + is_category[:-1] * by_upper
        return np.array([(by_lower + by_upper) * theta, *by_intercepts])

    def take(self, positions: Array) -> Self:
        parts = self.slope, self.intercepts, self.scores
        slope, intercepts, scores = (part[positions] for part in parts)
        return self.from_intercepts(slope, intercepts, scores, self.names[positions])

    def rescaled(self, shift: float, scale: float) -> Self:
        """The same items on the scale ``shift + scale * ability``."""
        slope = self.slope / scale
        intercepts = self.intercepts - shift * slope[:, None]
        moved = self.from_intercepts(slope, intercepts, self.scores, self.names)
        return moved.with_scale(self.scale)


def log_graded(slope: Array, intercepts: Array, theta: Array) -> tuple[Array, Array]:
    """The log-curves, and P(k or above) for k from 0 to one past the top category.

    A difference of two curves would round to 0 in the tails, so it is written as a product:
    P(k) = P(k or above) * P(k or below) * (1 - exp(-gap between the two intercepts)).
    """
    logits = np.outer(slope, theta) + intercepts[:, :, None]
    softplus = np.log1p(np.exp(-np.abs(logits)))
    log_curves = np.zeros((len(logits) + 1, *logits.shape[1:]))
    log_curves[1:] = np.minimum(logits, 0) - softplus
    above = np.concatenate([np.exp(log_curves), np.zeros_like(logits[:1])])
    log_curves[:-1] -= np.maximum(logits, 0) + softplus
    log_curves[1:-1] += np.log(-np.expm1(-_gaps(intercepts)))[:, :, None]
    return log_curves, above


def _by_intercepts(intercepts: Array, above: Array) -> tuple[Array, Array]:
    """The derivatives of each category's log-curve by the intercepts below it and above it."""
    narrow = np.zeros((len(intercepts) + 1, intercepts.shape[1], 1))
    narrow[1:-1, :, 0] = 1 / np.expm1(_gaps(intercepts))
    return 1 - above[:-1] + narrow, -above[1:] - narrow


def _gaps(intercepts: Array) -> Array:
    """How far each intercept lies above the next, which is very far if there is no next."""
    return np.where(intercepts[1:] == LOG_ZERO, 700, intercepts[:-1] - intercepts[1:])


class GradedModel(ItemModel):
    """The rows are the slope, the mean intercept, and the logarithm of each gap between two
    intercepts. No step of the estimator can then put the thresholds out of order.
    """

    name = "Graded response"

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample)
        gap = Row("log gap", normal(np.log(4 / len(self.has_step)), 1), -20, 5, lambda log_gap: 1.0)
        self.rows = [self.slope_row, INTERCEPT, *[gap] * (len(self.has_step) - 1)]
        self.exists = np.vstack([sample.varying, self.has_step])
        # A wider gap lowers the intercepts after it and raises those before, around their mean.
        after = np.triu(np.ones((len(self.has_step),) * 2))[1:, :, None] * self.has_step
        centre = after.sum(axis=1, keepdims=True) / np.maximum(self.has_step.sum(axis=0), 1)
        self.by_gap = (centre - after) * self.has_step  # shape (gaps, intercepts, items)

    def start(self) -> Array:
        """The normal ogive that has each item's loading and its share above each threshold."""
        loading = self.loadings()[0]
        counts = self.sample.counts.T + 0.25 * (self.sample.scores.T >= 0)
        above = (1 - counts.cumsum(axis=0)[:-1] / counts.sum(axis=0)).clip(1e-9, 1 - 1e-9)
        residual = np.sqrt(1 - loading**2)
        return self._values(1.9 * loading / residual, logit(above) / residual, self.has_step)

    def curves(self, values: Array, nodes: Array) -> tuple[Array, Array]:
        intercepts = self._intercepts(values)
        log_curves, above = log_graded(values[0], intercepts, nodes)
        by_lower, by_upper = _by_intercepts(intercepts, above)
        by_log_gap = (self.by_gap * np.exp(values[2:, None]))[..., None]
        jacobian = np.zeros((len(values), *log_curves.shape))
        jacobian[1] = by_lower + by_upper
        jacobian[0] = jacobian[1] * nodes
        jacobian[2:, 1:] += by_log_gap * by_lower[1:]
        jacobian[2:, :-1] += by_log_gap * by_upper[:-1]
        return log_curves, jacobian

    def items(self, values: Array) -> Graded:
        parts = values[0], self._intercepts(values).T
        return Graded.from_intercepts(*parts, self.sample.scores, self.sample.data.items)

    def values(self, items: Parametric) -> Array | None:
        two_parameter = items.n_categories.max() <= 2 and not np.any(getattr(items, "guessing", 0))
        if not (isinstance(items, Graded) or two_parameter):
            return None
        has_step = np.arange(1, len(self.has_step) + 1)[:, None] < items.n_categories
        return self._values(items.slope, self.steps_of(items), has_step)

    def _intercepts(self, values: Array) -> Array:
        intercepts = values[1] + np.einsum("gki,gi->ki", self.by_gap, np.exp(values[2:]))
        return np.where(self.has_step, intercepts, LOG_ZERO)

    @staticmethod
    def _values(slope: Array, intercepts: Array, has_step: Array) -> Array:
        mean = (intercepts * has_step).sum(axis=0) / np.maximum(has_step.sum(axis=0), 1)
        gaps = np.where(has_step[1:], -np.diff(intercepts, axis=0), 1)
        return np.vstack([slope, mean, np.log(gaps)])
