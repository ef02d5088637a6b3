"""The items' penalised marginal likelihoods, summed, with their gradient and their EM step.

An item with K categories has K - 1 splines, one for each contrast between its categories. The first
contrast is the item's score, and the others tell apart what the score does not. So an item whose
only non-constant part is the first spline's line is a 2PL or generalised partial credit item, and
one whose splines are all lines follows the nominal model.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import null_space
from scipy.special import log_softmax

from ...core.base import Array
from ...core.groups import Groups
from ...core.items import LOG_ZERO
from ...core.logistic import PartialCredit
from ...core.populations import Mixture, Normal
from ..marginal.parameters import Newton
from ..marginal.populations import normalised
from ..sample import Sample
from .anchor import Anchor
from .basis import BASIS, BENDS, BentNormalFamily

#: The weight on the population's roughness, for each person and at the least. It is not chosen from
#: the data, which can hardly tell a bent population from a bend that every item shares.
POPULATION_PENALTY, LEAST_PENALTY = 0.025, 25.0


class SplineObjective:
    """What stays fixed during a fit: the nodes, each item's contrasts and the 2PL anchor."""

    def __init__(
        self, sample: Sample, line: PartialCredit, groups: Groups, populations: list[Normal]
    ) -> None:
        """``line`` holds the 2PL items, on the scale that standardises ``populations`` pooled."""
        self.sample, self.family = sample, BentNormalFamily(Mixture(populations, groups.sizes))
        self.z = self.family.nodes(min(0.15, line.resolution))
        self.basis = BASIS(self.z)
        self.real = sample.counts > 0
        n_items, n_categories = self.real.shape
        self.ranks = np.zeros(self.real.shape, dtype=int)  # of each category's score in its item
        self.contrasts = np.zeros((n_items, n_categories, n_categories - 1))
        for i in np.flatnonzero(sample.varying):
            rank = np.unique(sample.scores[i, self.real[i]], return_inverse=True)[1]
            others = null_space(np.vander(rank, 2).T) / np.sqrt(2)
            self.ranks[i, self.real[i]] = rank
            self.contrasts[i, self.real[i], : len(rank) - 1] = np.c_[rank - rank.mean(), others]
        self.population_penalty = max(POPULATION_PENALTY * sample.size, LEAST_PENALTY)
        coefficients, shape = self._coefficients_of(line), np.zeros_like(self.basis[0, BENDS])
        self.start = np.append(coefficients, shape)
        weights = np.array([each.pdf(self.z) for each in populations])
        weights /= weights.sum(axis=1, keepdims=True)
        self.unbent = self.weights(shape)[0]
        log_curves = self.log_curves(coefficients, self.basis)
        self.anchor = Anchor(sample.categories, log_curves, weights, groups.member)

    def weights(self, shape: Array) -> tuple[Array, Array]:
        """The pooled population's weights, bent by ``shape``, and the derivatives of their logs."""
        return normalised(*self.family.density(shape, self.z))

    def _coefficients_of(self, line: PartialCredit) -> Array:
        """The 2PL items as splines, with each score shared out among its options."""
        counts = np.maximum(self.sample.counts, 1)
        alike = (self.ranks[:, :, None] == self.ranks[:, None]) & self.real[:, None]
        shares = counts / np.maximum(np.einsum("ikl,il->ik", alike, counts), 1)
        intercepts = np.take_along_axis(np.pad(line.intercepts, [(0, 0), (1, 0)]), self.ranks, 1)
        logits = np.zeros((*self.real.shape, self.basis.shape[1]))
        logits[:, :, 0] = intercepts + np.log(shares)
        logits[:, :, 1] = self.ranks * line.slope[:, None]
        return np.linalg.pinv(self.contrasts) @ logits

    def log_curves(self, coefficients: Array, basis: Array) -> Array:
        """The log-probabilities, of shape (categories, items, abilities)."""
        logits = self.contrasts @ coefficients @ basis.T
        return log_softmax(np.where(self.real[:, :, None], logits, LOG_ZERO).swapaxes(0, 1), axis=0)


class SplinePoint:
    """The E-step at one place, in the form that ``em`` takes.

    ``x`` holds the coefficients, of shape (items, contrasts, basis), and then the population's
    shape. The penalty is half the sum of ``precision`` times the coefficients' squared distances
    from ``centre``.
    """

    def __init__(
        self, objective: SplineObjective, precision: Array, centre: Array, x: Array
    ) -> None:
        self.objective, self.precision, self.x = objective, precision, x
        self.coefficients = x[: precision.size].reshape(precision.shape)
        self.shape = x[precision.size :]
        self.curves = np.exp(objective.log_curves(self.coefficients, objective.basis))
        of_items, counts = objective.anchor.with_curves(self.curves)
        self.administered = counts.sum(axis=0)
        residuals = (counts - self.administered * self.curves).swapaxes(0, 1)
        #: the gradient by the items' coefficients, before the penalty
        self.likelihood_gradient = objective.contrasts.swapaxes(1, 2) @ residuals @ objective.basis
        weights, jacobian = objective.weights(self.shape)
        ratios = weights / objective.unbent
        gain, gradient, self.outer_gradients = objective.anchor.with_weights(ratios, jacobian)
        away = self.coefficients - centre
        of_penalty = np.append(precision * away, objective.population_penalty * self.shape)
        self.log_posterior = of_items + gain - of_penalty @ np.append(away, self.shape) / 2
        self.gradient = np.append(self.likelihood_gradient, gradient) - of_penalty

    @property
    def at(self) -> "SplinePoint":
        """A point is its own iterate: it makes its E-step as it is built."""
        return self

    def moved(self, step: Array) -> Array:
        """The parameters this step away."""
        return self.x + step

    def with_finer_nodes(self) -> None:
        """The nodes suit the anchor, which does not change."""

    def m_step(self) -> Newton:
        """One Newton step for each item on its expected counts, and one for the population."""
        inverse = penalised_inverse(self.information, self.precision)

        def solve(gradient: Array) -> Array:
            items, population = np.split(gradient, [self.precision.size])
            return np.append(
                inverse @ items.reshape(len(self.precision), -1, 1),
                np.linalg.solve(self.population_information, population),
            )

        return Newton(self.gradient, solve)

    @cached_property
    def information(self) -> Array:
        """A matrix for each item: the information in its expected counts about its coefficients."""
        contrasts, basis = self.objective.contrasts, self.objective.basis
        curves = self.curves.transpose(1, 2, 0)
        centred = contrasts[:, None] - (curves @ contrasts)[:, :, None]
        expected = self.administered[:, :, None] * curves
        covariance = centred.swapaxes(2, 3) @ (expected[..., None] * centred)
        blocks = np.tensordot(covariance, basis[:, :, None] * basis[:, None], axes=(1, 0))
        size = self.precision[0].size
        return blocks.swapaxes(2, 3).reshape(-1, size, size)

    @property
    def population_information(self) -> Array:
        """The information about the population's shape, with its penalty."""
        return self.outer_gradients + self.objective.population_penalty * np.eye(len(self.shape))


def penalised_inverse(information: Array, precision: Array) -> Array:
    """Each item's covariance matrix, from its information and its penalty."""
    diagonal = precision.reshape(len(precision), -1, 1) * np.eye(information.shape[1])
    return np.linalg.inv(information + diagonal)
