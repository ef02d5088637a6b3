"""How much each item may bend, chosen from the data.

A penalty on squared coefficients is a normal prior, and its weight is that prior's precision. The
precision under which the data are likeliest is the effective number of coefficients over their sum
of squares (Wood and Fasiolo, 2017). One item says little about its own weight, so each is drawn
towards a weight that the test's items share.
"""

import numpy as np

from ...core.base import Array
from ..priors import SLOPE_SPREAD
from .basis import BENDS, KNOTS
from .objective import SplinePoint, penalised_inverse

START, LIMITS = 10.0, (1e-3, 1e4)
SHARED = 1.0  #: the shared weight counts for as much as this many coefficients of the item's own
INTERCEPT, SLOPE = 1e-4, 0.1  #: slight fixed precisions, which keep every curve finite
UPDATES = 6


class Penalty:
    """Three weights for each item: on the bends of its score's spline, on the bends of its other
    splines, and on their slopes. A given ``smoothness`` fixes the first two.
    """

    def __init__(self, n_items: int, n_contrasts: int, smoothness: float | None) -> None:
        self.groups = np.zeros((3, n_contrasts, len(KNOTS)))
        self.groups[0, 0, BENDS] = self.groups[1, 1:, BENDS] = self.groups[2, 1:, 1] = 1
        self.fixed = np.zeros(self.groups.shape[1:])
        self.fixed[:, 0], self.fixed[0, 1] = INTERCEPT, SLOPE
        self.chosen = np.array([smoothness is None, smoothness is None, True])
        self.weights = np.tile(np.where(self.chosen, START, smoothness or START), (n_items, 1))
        self.centre = np.zeros((n_items, *self.fixed.shape))  #: where the penalty is least

    def keep_prior(self, start: SplinePoint) -> None:
        """Go on steadying the slopes, where a prior steadied those of the 2PL ``start``.

        This penalty is as wide as that prior, and pulls as hard at the start: just enough to
        balance the likelihood. So curves that do not bend stay the 2PL's.
        """
        slopes = start.coefficients[:, 0, 1]
        self.fixed[0, 1] = 1 / ((SLOPE_SPREAD * np.abs(slopes).mean()) ** 2 + 1e-8)
        self.centre[:, 0, 1] = slopes - start.likelihood_gradient[:, 0, 1] / self.fixed[0, 1]

    @property
    def precision(self) -> Array:
        """The penalty on each coefficient."""
        return self.fixed + np.tensordot(self.weights, self.groups, axes=1)

    def effective(self, point: SplinePoint) -> Array:
        """Each coefficient's share of a parameter: 1 if it is free, 0 if the penalty holds it."""
        return self._solve(point)[1]

    def update(self, point: SplinePoint) -> None:
        """Choose the weights anew for the expected counts at this point."""
        varies = point.objective.contrasts.any(axis=1)
        present = varies @ self.groups.sum(axis=2).T > 0
        for _ in range(UPDATES):
            coefficients, effective = self._solve(point)
            squares, number = np.einsum(
                "sijm,gjm->sig", np.array([coefficients**2, effective]), self.groups
            )
            typical = np.exp(
                (np.log(self.weights) * present).sum(0) / np.maximum(present.sum(0), 1)
            )
            ratio = number.sum(axis=0) / ((self.weights * squares).sum(axis=0) + 1e-12)
            shared = np.clip(typical * ratio, *LIMITS)
            weights = (number + SHARED) / (squares + SHARED / shared)
            self.weights = np.where(self.chosen & present, weights, self.weights)

    def _solve(self, point: SplinePoint) -> tuple[Array, Array]:
        """The coefficients that one Newton step would give under this penalty, and their shares."""
        precision = self.precision
        covariance = penalised_inverse(point.information, precision)
        gradient = point.likelihood_gradient - precision * (point.coefficients - self.centre)
        step = covariance @ gradient.reshape(len(gradient), -1, 1)
        variances = np.einsum("imm->im", covariance).reshape(precision.shape)
        return point.coefficients + step.reshape(precision.shape), 1 - precision * variances
