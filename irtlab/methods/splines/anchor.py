"""The E-step for one item at a time, with the rest of the test held at an anchor model.

If all curves are freed together, they gain likelihood by winding the ability scale through whatever
second dimension the test has, until able persons lie at both of its ends. So each item's curves are
fitted against what the *other* answers say of ability under a fixed model. That posterior is the
whole one divided by the item's own anchor curve, so one table of posteriors serves every item.
"""

import numpy as np

from ...core.base import Array
from ...core.likelihood import posteriors

LOG_FLOOR = -30.0  # no anchor curve is too small to divide by


class Anchor:
    """Each person's posterior under these curves and weights."""

    def __init__(self, categories: Array, log_curves: Array, weights: Array, member: Array) -> None:
        """``weights`` has a row for each group, and ``member`` gives each person's."""
        log_curves = np.maximum(log_curves, LOG_FLOOR)
        self.curves, self.blocks = np.exp(log_curves), []
        for group, own in enumerate(weights):
            answers = categories[member == group]
            self.blocks += [
                (answers[rows], r) for rows, r, _ in posteriors(answers, log_curves, own)
            ]

    def with_curves(self, curves: Array) -> tuple[float, Array]:
        """Give each item in turn these curves in place of the anchor's.

        Returns the sum of the gains in log-likelihood, and the expected number of persons in each
        category, item and node.
        """
        ratios, gain, counts = curves / self.curves, 0.0, np.zeros(curves.shape)
        for categories, r in self.blocks:
            chosen = categories == np.arange(len(curves))[:, None, None]
            factors = np.einsum("kpi,kpi->pi", chosen, r @ ratios.swapaxes(1, 2))
            factors = np.maximum(factors, 1e-200) + (categories < 0)
            gain += np.log(factors).sum()
            counts += (chosen / factors).swapaxes(1, 2) @ r
        return gain, counts * ratios

    def with_weights(self, ratios: Array, jacobian: Array) -> tuple[float, Array, Array]:
        """Multiply the weights by ``ratios``, whose logarithms have the derivatives ``jacobian``.

        Returns the gain in log-likelihood, its gradient and its information.
        """
        gain, size = 0.0, len(jacobian)
        gradient, information = np.zeros(size), np.zeros((size, size))
        for _, r in self.blocks:
            factors = r @ ratios
            means = r @ (jacobian * ratios).T / factors[:, None]
            gain += np.log(factors).sum()
            gradient += means.sum(axis=0)
            information += means.T @ means
        return gain, gradient, information
