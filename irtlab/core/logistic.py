"""Parametric items: partial credit, and its two-category case, the logistic item."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Array, finite
from .items import category_scores
from .parametric import Parametric, for_each, step_table


class PartialCredit(Parametric):
    """Items of the (generalised) partial credit model.

    The log-odds of category k against category k - 1 are ``slope * (ability - steps[k - 1])``.

    Parameters
    ----------
    steps : list of lists
        Each item's step difficulties. One step makes a right/wrong item, so the kinds can be mixed.
    slope : float or array
        One slope for all items, or one for each.
    guessing : float or array
        The chance of a right answer at the lowest ability, for right/wrong items.
    names : list, optional
        The items' names.
    scores : list of lists, optional
        What each item's categories earn, if not 0, 1, 2, ...

    Examples
    --------
    >>> PartialCredit([[-1.0, 0.5], [0.0]]).max_score
    3
    """

    def __init__(
        self,
        steps: Iterable[ArrayLike],
        slope: ArrayLike = 1.0,
        guessing: ArrayLike = 0.0,
        *,
        names: Iterable[Any] | None = None,
        scores: Iterable[ArrayLike] | None = None,
    ) -> None:
        table, counts = step_table("steps", steps)
        slope = for_each("slope", slope, len(table))
        guessing = for_each("guessing", guessing, len(table))
        if ((guessing < 0) | (guessing >= 1) | ((guessing > 0) & (counts != 2))).any():
            raise ValueError("guessing must be from 0 to under 1, and 0 for partial credit items.")
        intercepts = -slope[:, None] * table.cumsum(axis=1)
        self._keep(slope, intercepts, category_scores(counts, scores), names)
        self.guessing = guessing

    @classmethod
    def from_intercepts(
        cls, slope: Array, intercepts: Array, guessing: Array, scores: Array, names: Iterable[Any]
    ) -> Self:
        """Items whose log-odds of category k against category 0 are ``k * slope * ability`` plus
        ``intercepts[:, k - 1]``. Fitting works in this form, which stays finite at a slope of 0.
        """
        items = cls.__new__(cls)
        items._keep(slope, intercepts, scores, names)
        items.guessing = guessing
        return items

    @property
    def step_intercepts(self) -> Array:
        return np.diff(self.intercepts, axis=1, prepend=0)

    @property
    def n_parameters(self) -> Array:
        return super().n_parameters + self.guessing.any() * (self.n_categories == 2)

    def log_curves(self, theta: Array) -> Array:
        return with_guessing(log_partial_credit(self.slope, self.intercepts, theta), self.guessing)

    def log_slopes(self, theta: Array) -> Array:
        log_known = log_partial_credit(self.slope, self.intercepts, theta)
        return self.slope[:, None] * logit_slopes(log_known, self.guessing)

    def log_gradients(self, theta: Array) -> Array:
        log_known = log_partial_credit(self.slope, self.intercepts, theta)
        by_logit = logit_slopes(log_known, self.guessing)
        by_intercepts = np.eye(len(log_known))[1:, :, None, None] - np.exp(log_known[1:, None])
        if not self.guessing.any():
            return np.array([by_logit * theta, *by_intercepts])
        by_intercepts[0, 1] *= unguessed(log_known, self.guessing)
        by_guessing = np.zeros_like(log_known)
        by_guessing[0] = -1 / (1 - self.guessing[:, None])
        by_guessing[1] = np.exp(np.minimum(log_known[0] - self.log_curves(theta)[1], 100))
        by_guessing[:, self.n_categories != 2] = 0
        return np.array([by_logit * theta, *by_intercepts, by_guessing])

    def take(self, positions: Array) -> Self:
        parts = (self.slope, self.intercepts, self.guessing, self.scores)
        slope, intercepts, guessing, scores = (part[positions] for part in parts)
        return self.from_intercepts(slope, intercepts, guessing, scores, self.names[positions])

    def rescaled(self, shift: float, scale: float) -> Self:
        """The same items on the scale ``shift + scale * ability``."""
        slope = self.slope / scale
        intercepts = self.intercepts - np.outer(slope * shift, np.arange(1, self.scores.shape[1]))
        moved = self.from_intercepts(slope, intercepts, self.guessing, self.scores, self.names)
        return moved.with_scale(self.scale)


class Logistic(PartialCredit):
    """Right/wrong items of the Rasch, 2PL or 3PL model.

    P(right) is ``guessing + (1 - guessing) * expit(slope * (ability - difficulty))``.

    Parameters
    ----------
    difficulty : array
        Each item's difficulty.
    slope, guessing : float or array
        One value for all items, or one for each.
    names : list, optional
        The items' names.

    Examples
    --------
    >>> Logistic(difficulty=[0.0], guessing=0.2).expected_scores(0.0)
    array([[0.6]])
    """

    def __init__(
        self,
        difficulty: ArrayLike,
        slope: ArrayLike = 1.0,
        guessing: ArrayLike = 0.0,
        *,
        names: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(finite("difficulty", difficulty)[:, None], slope, guessing, names=names)


def log_partial_credit(slope: Array, intercepts: Array, theta: Array) -> Array:
    """The partial credit model's log-probabilities, shape (categories, items, abilities).

    Several models, such as a sampler's chains, can be stacked on axes before those of the items.
    """
    logits = np.multiply.outer(
        np.arange(intercepts.shape[-1] + 1.0), slope[..., None] * theta[..., None, :]
    )
    logits[1:] += np.moveaxis(intercepts, -1, 0)[..., None]
    logits -= logits.max(axis=0)
    logits -= np.log(np.exp(logits).sum(axis=0))
    return logits


def reaching_steps(log_curves: Array) -> Array:
    """The probability of category k or above, for k from 1."""
    reaching = np.exp(log_curves[1:])
    for k in reversed(range(len(reaching) - 1)):
        reaching[k] += reaching[k + 1]
    return reaching


def with_guessing(log_known: Array, guessing: Array) -> Array:
    """The log-probabilities when a person who does not know the answer may guess it."""
    if not guessing.any():
        return log_known
    with np.errstate(divide="ignore"):
        log_lucky = np.log(guessing)[:, None] + log_known[0]
    log_curves = log_known.copy()
    log_curves[0] += np.log1p(-guessing)[:, None]
    log_curves[1] = np.logaddexp(log_known[1], log_lucky)
    return log_curves


def logit_slopes(log_known: Array, guessing: Array) -> Array:
    """The derivative of each log-probability with respect to ``slope * ability``."""
    k = np.arange(len(log_known), dtype=float)[:, None, None]
    slopes = k - (k * np.exp(log_known)).sum(axis=0)
    if guessing.any():
        slopes[1] *= unguessed(log_known, guessing)
    return slopes


def unguessed(log_known: Array, guessing: Array) -> Array:
    """The share of P(right) that rises with ability, as against the floor set by guessing."""
    rising = (1 - guessing[:, None]) * np.exp(np.maximum(log_known[1], -600))
    return rising / (rising + guessing[:, None])
