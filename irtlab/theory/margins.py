"""The margins of single items and of pairs: what the answers show, and what a model implies."""

from functools import partial

import numpy as np
from scipy.linalg import cholesky, orth, solve_triangular

from ..core.base import Array
from ..core.likelihood import blocks
from ..core.parametric import Parametric
from .evidence import Evidence


def mean_products(evidence: Evidence, categories: Array) -> tuple[Array, Array]:
    """In complete answers, the mean of each item's score, and of each two items' product."""
    sums, products = np.zeros(1), np.zeros(1)
    for rows in blocks(*categories.shape):
        scores = evidence.scores(categories[rows])
        sums, products = sums + scores.sum(axis=0), products + scores.T @ scores
    return sums / len(categories), products / len(categories)


def implied_products(evidence: Evidence) -> tuple[Array, Array]:
    """The ``mean_products`` that the model implies."""
    expected, weights = evidence.expected, evidence.pooled
    products = expected * weights @ expected.T + np.diag(evidence.variances @ weights)
    return expected @ weights, products


def correlations(means: Array, products: Array) -> Array:
    """The items' correlations. An item that does not vary has zeros, even on the diagonal."""
    covariances = products - np.outer(means, means)
    sd = np.sqrt(np.where(covariances.diagonal() > 1e-10, covariances.diagonal(), np.inf))
    return covariances / np.outer(sd, sd)


class Margins:
    """Each item's shares of its categories above the lowest, and then each pair's mean product."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.item, step = np.nonzero(evidence.items.scores[:, 1:] >= 0)
        self.category = step + 1
        self.i, self.j = np.triu_indices(len(evidence.items), 1)

    def __len__(self) -> int:
        return len(self.item) + len(self.i)

    def observed(self, categories: Array, products: Array) -> Array:
        """The margins of complete answers, whose ``mean_products`` are at hand."""
        shares = (categories[:, self.item] == self.category).mean(axis=0)
        return np.append(shares, products[self.i, self.j])

    def of_each(self, categories: Array) -> Array:
        """What each person adds to the margins, in a row for each."""
        scores, chosen = self.evidence.scores(categories), categories[:, self.item] == self.category
        return np.hstack([chosen, scores[:, self.i] * scores[:, self.j]])

    def variance(self, categories: Array, weights: Array) -> float:
        """The variance, over persons, of a weighted sum of what they add to the margins."""
        singles = np.zeros(self.evidence.items.scores.shape)
        pairs, each = np.zeros((len(singles),) * 2), np.arange(len(singles))
        singles[self.item, self.category], pairs[self.i, self.j] = np.split(
            weights, [len(self.item)]
        )
        sums = np.empty(len(categories))
        for rows in blocks(*categories.shape):
            scores = self.evidence.scores(categories[rows])
            sums[rows] = (singles[each, categories[rows]] + scores @ pairs * scores).sum(axis=1)
        return float(sums.var(ddof=1))

    def residuals(self, items: Parametric, observed: Array, first: int) -> tuple[Array, Array, int]:
        """Compare each row of ``observed`` margins with the model's.

        Returns uncorrelated residuals, a column for each row, less all that a change in the
        parameters could explain; the weights of the margins that point along the mean of the
        ``first`` columns, with a variance of 1 under the model; and the degrees of freedom left.
        """
        means, covariance, jacobian = self._implied(items)
        root = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        solve = partial(solve_triangular, root, lower=True, check_finite=False)
        residuals, tangent = solve((observed - means).T), solve(jacobian)
        tangent = orth(tangent / (np.linalg.norm(tangent, axis=0) + 1e-12))
        residuals -= tangent @ (tangent.T @ residuals)
        misfit = residuals[:, :first].mean(axis=1)
        weights = solve(misfit / (np.linalg.norm(misfit) + 1e-300), trans="T")
        return residuals, weights, len(self) - tangent.shape[1]

    def _implied(self, items: Parametric) -> tuple[Array, Array, Array]:
        """The margins' means, their covariance in one person, and their derivatives by the items'
        parameters.

        Given ability, answers are independent. So the covariance is a sum: what ability explains,
        what each single answer adds to that, and what is left in the product of two residuals.
        """
        e, weights = self.evidence, self.evidence.pooled
        at_nodes = np.vstack(
            [e.curves[self.category, self.item], e.expected[self.i] * e.expected[self.j]]
        )
        means = at_nodes @ weights
        spread = (at_nodes - means[:, None]) * np.sqrt(weights)
        covariance = spread @ spread.T
        pairs = np.arange(len(self.item), len(self))
        covariance[pairs, pairs] += (e.variances[self.i] * e.variances[self.j]) @ weights

        gradients = items.log_gradients(e.nodes)
        jacobian = np.zeros((len(self), len(gradients), len(items)))
        for i in range(len(items)):
            own, paired = np.flatnonzero(self.item == i), (self.i == i) | (self.j == i)
            rows, others = np.append(own, pairs[paired]), (self.i + self.j - i)[paired]
            chosen = np.eye(len(e.curves))[self.category[own], :, None] - at_nodes[own, None]
            # How far each answer to this item moves the margins that hold it, at each node.
            moves = np.vstack([chosen, e.expected[others, None] * e.residuals[:, i]])
            moves, chances = moves.reshape(len(rows), -1), (e.curves[:, i] * weights).ravel()
            covariance[np.ix_(rows, rows)] += moves * chances @ moves.T
            jacobian[rows, :, i] = moves * chances @ gradients[:, :, i].reshape(-1, len(chances)).T
        slopes = jacobian[:, 0].sum(axis=1, keepdims=True) if items.common_slope else jacobian[:, 0]
        return means, covariance, np.hstack([slopes, jacobian[:, 1:].reshape(len(self), -1)])
