"""The 2PL, Rasch and 3PL models, whose ratings are partial credit items (chapter 2).

The log-odds of category k against category k - 1 are ``slope * ability + intercept[k]``.
"""

import numpy as np

from ...core.base import Array
from ...core.items import LOG_ZERO
from ...core.logistic import (
    Logistic,
    PartialCredit,
    log_partial_credit,
    reaching_steps,
    unguessed,
    with_guessing,
)
from ...core.parametric import Parametric
from ..priors import guessing_alike, slopes_alike
from ..sample import Sample
from .base import INTERCEPT, ItemModel, Row


class TwoParameterModel(ItemModel):
    """A slope for each item (Birnbaum, 1968; Muraki, 1992)."""

    sufficient = True

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample)
        self.ratings = len(self.has_step) > 1
        self.name = "Generalised partial credit" if self.ratings else "2PL"
        self.rows = [self.slope_row, *[INTERCEPT] * len(self.has_step)]
        self.exists = np.vstack([sample.varying, self.has_step])
        self.steps = slice(1, len(self.rows))
        self.past = np.triu(np.ones((len(self.rows),) * 2))[1:, :, None, None]

    def start(self) -> Array:
        """If ability were normal within each category, with means on a line, Bayes' rule would
        give exactly a partial credit item. The loadings say how steep that line is.
        """
        loading, sd = self.loadings()
        slope = (loading / sd / (1 - loading**2)).clip(-3, 3)
        if self.rows[0].tied:
            slope = np.median(np.abs(slope[self.sample.varying])) * self.sample.varying
        within = 2 / (1 + np.sqrt(1 + 4 * (slope * sd) ** 2))  # ability's variance in a category
        centres = within * (slope * self.sample.deviations.T) ** 2 / 2
        logits = np.log(np.maximum(self.sample.counts.T, 0.5)) - centres
        return np.vstack([slope, np.diff(logits, axis=0) * self.has_step])

    def curves(self, values: Array, nodes: Array) -> tuple[Array, Array]:
        log_curves = log_partial_credit(values[0], self._against_zero(values), nodes)
        # By the intercept of a step: whether category k is past it, less the chance of passing it.
        jacobian = np.empty((len(values), *log_curves.shape))
        jacobian[self.steps] = self.past - reaching_steps(log_curves)[:, None]
        jacobian[0] = jacobian[self.steps].sum(axis=0) * nodes
        return log_curves, jacobian

    def items(self, values: Array) -> PartialCredit:
        kind = PartialCredit if self.ratings else Logistic
        parts = values[0], self._against_zero(values), self.guessing(values)
        return kind.from_intercepts(*parts, self.sample.scores, self.sample.data.items)

    def values(self, items: Parametric) -> Array | None:
        if np.any(getattr(items, "guessing", 0)):
            return None
        return self._slope_and_steps(items)

    def guessing(self, values: Array) -> Array:
        """Each item's chance of a right answer at the lowest ability."""
        return np.zeros(values.shape[1])

    def _slope_and_steps(self, items: Parametric) -> Array | None:
        if not isinstance(items, PartialCredit) and items.n_categories.max() > 2:
            return None
        return np.vstack([items.slope, self.steps_of(items)])

    def _against_zero(self, values: Array) -> Array:
        """The intercept of each category against category 0, shape (items, steps)."""
        return np.where(self.has_step, values[self.steps].cumsum(axis=0), LOG_ZERO).T


class RaschModel(TwoParameterModel):
    """One slope for all items (Rasch, 1960; Masters, 1982), which is reported as 1."""

    min_items = 2

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample)
        self.name = "Partial credit" if self.ratings else "Rasch"
        # At a slope of 0 the likelihood is level even in a valley, so never step onto it.
        prior = slopes_alike(1, sample.rest.agreement(np.ones(len(sample.scores))))
        self.rows[0] = self.slope_row._replace(prior=prior, tied=True, positive=True)

    def unit(self, values: Array, sd: float) -> float:
        return 1 / values[0].max()

    def items(self, values: Array) -> PartialCredit:
        slope = np.full(values.shape[1], values[0, self.sample.varying][0].round(12))
        return super().items(np.vstack([slope, values[1:]]))

    def values(self, items: Parametric) -> Array | None:
        return super().values(items) if items.slope.max() == items.slope.min() > 0 else None


class ThreeParameterModel(TwoParameterModel):
    """The 2PL with a floor for guessing under each right/wrong item (Birnbaum, 1968)."""

    min_items, sufficient = 4, False

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample)
        self.guessable = self.has_step.sum(axis=0) == 1
        if self.guessable.any():
            self.name = "3PL and generalised partial credit" if self.ratings else "3PL"
        self.rows.append(Row("guessing", guessing_alike, 0, 1 - 1e-6, lambda guessing: 0.15))
        self.exists = np.vstack([self.exists, self.guessable])

    def start(self) -> Array:
        """The 2PL's start, with its curves lifted off the floor."""
        values, right = super().start(), self.sample.counts[:, 1] / self.sample.counts.sum(axis=1)
        guessing = np.clip(right / 2, 0.01, 0.15) * self.guessable
        values[0] *= 1 + 1.5 * guessing
        values[1] -= 3 * guessing
        return np.vstack([values, guessing])

    def curves(self, values: Array, nodes: Array) -> tuple[Array, Array]:
        (log_known, jacobian), guessing = super().curves(values, nodes), values[-1]
        log_curves = with_guessing(log_known, guessing)
        jacobian[:-1, 1] *= unguessed(log_known, guessing)
        jacobian[-1, 0] = -1 / (1 - guessing[:, None])
        jacobian[-1, 1] = np.exp(np.minimum(log_known[0] - log_curves[1], 70))
        jacobian[-1, 2:] = 0
        return log_curves, jacobian

    def values(self, items: Parametric) -> Array | None:
        values = self._slope_and_steps(items)
        guessing = getattr(items, "guessing", np.zeros(len(items)))
        return None if values is None else np.vstack([values, guessing])

    def guessing(self, values: Array) -> Array:
        return values[-1]

    def columns(self, values: Array) -> dict[str, Array]:
        return super().columns(values) | {"guessing": np.where(self.guessable, values[-1], np.nan)}
