"""The likelihood of the answers given each person's sum score, and its first two derivatives.

In the Rasch family P(answers | sum) = P(answers | theta) / P(sum | theta) at *any* theta. So each
score is handled at a theta where it is a likely score (a *tilt*), and no test is long enough to
underflow.

P(sum | theta) is a convolution over items, and so a product of their Fourier transforms. In that
form, fixing the answer to an item swaps one factor. The chances of all single answers given the
sum, and of all pairs, are then matrix products.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from ...core.items import LOG_ZERO
from ...core.likelihood import blocks
from ...core.logistic import log_partial_credit
from ...core.messages import progress
from ...core.responses import MISSING
from ..sample import Sample


class Derivatives(NamedTuple):
    """The conditional log-likelihood, its gradient, and (if asked for) minus its Hessian."""

    value: float
    gradient: Array
    information: Array


class ConditionalLikelihood:
    """The data, reduced to groups of persons with one booklet and one sum score.

    The parameters are the intercepts of ``PartialCredit``, one for each category above the lowest.
    """

    def __init__(self, sample: Sample) -> None:
        self.real = sample.scores[:, 1:] != MISSING
        self.item, self.category = np.nonzero(self.real)
        self.category += 1
        self.booklets, self.highest = sample.data.booklets[0], self.real.sum(axis=1)
        group, _, self.size, self.booklet, self.score = sample.score_groups()
        perfect = np.einsum("bi,i->b", self.booklets, self.highest)[self.booklet]
        telling = (self.score > 0) & (self.score < perfect)  # an extreme score has one pattern
        self.telling, answers = np.flatnonzero(telling), sample.categories[telling[group]]
        counts = [(answers == k).sum(axis=0) for k in range(sample.scores.shape[1])]
        self.counts = np.transpose(counts)  #: by item and category, without extreme scores

    def intercepts(self, values: Array) -> Array:
        """The parameters as a padded table, items by categories."""
        table = np.full(self.real.shape, LOG_ZERO)
        table[self.real] = values
        return table

    def log_curves(self, values: Array, theta: Array) -> Array:
        """The log-probability of each category, item and ability."""
        return log_partial_credit(np.ones(len(self.real)), self.intercepts(values), theta)

    def at(self, values: Array, information: bool = False) -> Derivatives:
        """Evaluate the likelihood. The information is the covariance of the answers given sums."""
        observed = self.counts[self.item, self.category]
        value, expected = observed @ values, np.zeros(len(values))
        pairs, squares = np.zeros((2, *[len(values) * information] * 2))
        for theta, log_curves, variance, groups in self._tilts(values):
            waves, inverse, transforms = self._transforms(np.exp(log_curves), variance)
            log_transforms = np.log(transforms)
            swaps = np.exp(log_curves[self.category, self.item])[:, None] * waves[self.category]
            swaps /= transforms[self.item]
            for rows in blocks(len(groups), 4 * len(inverse)):
                size, score = self.size[groups[rows]], self.score[groups[rows]]
                used, first, booklet = np.unique(
                    self.booklet[groups[rows]], return_index=True, return_inverse=True
                )
                given = self.booklets[used].astype(float)
                whole = np.exp((given @ log_transforms.view(float)).view(complex))
                terms = whole[booklet] * inverse[score % len(inverse)]
                chance = np.maximum(terms.real.sum(axis=1), 1e-300)  # P(sum | theta)
                terms /= chance[:, None]
                value -= size @ (np.log(chance) - score * theta - (given @ log_curves[0])[booklet])
                given = given[:, self.item]
                singles = _real_product(terms, swaps) * given[booklet]  # P(answer | sum)
                expected += size @ singles
                if information:
                    squares += (singles.T * size) @ singles
                    pairs += _pairs(np.add.reduceat(terms * size[:, None], first), swaps, given)
        if information:
            pairs[self.item[:, None] == self.item] = 0  # an item has one answer
            pairs += np.diag(expected) - squares
        return Derivatives(float(value), observed - expected, pairs)

    def _tilts(self, values: Array) -> Iterator[tuple[float, Array, float, Array]]:
        """Abilities with their curves, the sum's variance, and the groups most at home there."""
        steps = -np.diff(self.intercepts(values), axis=1, prepend=0)[self.real]
        reach, k = np.log(len(steps)), np.arange(self.real.shape[1] + 1)
        thetas, moments = [steps.min() - reach], []
        while True:
            curves = np.exp(self.log_curves(values, np.array(thetas[-1:])))[:, :, 0]
            moments.append([k @ curves, np.maximum(k**2 @ curves - (k @ curves) ** 2, 1e-12)])
            if thetas[-1] > steps.max() + reach:
                break
            thetas.append(thetas[-1] + min(2, 4 / np.sqrt(moments[-1][1].sum())))  # 4 SDs of score
        means, variances = np.transpose(moments, (1, 2, 0))
        home = np.empty(len(self.telling), dtype=np.intp)
        for rows in blocks(len(home), len(thetas)):
            groups = self.telling[rows]
            given = self.booklets[self.booklet[groups]].astype(float)
            distance = (self.score[groups, None] - given @ means) ** 2 / (given @ variances)
            home[rows] = distance.argmin(axis=1)
        for t in progress(np.unique(home), "Conditioning"):
            log_curves = self.log_curves(values, np.array([thetas[t]]))[:, :, 0]
            yield thetas[t], log_curves, variances[:, t].sum(), self.telling[home == t]

    def _transforms(self, curves: Array, variance: float) -> tuple[Array, Array, Array]:
        """Each category's wave, the inverse transform for each score, and each item's transform.

        A transform of length L confuses scores L apart. By Bernstein's inequality, scores as far
        apart as this length cannot both have a chance that shows in double precision.
        """
        enough = 12 * np.sqrt(variance) + 15 * self.highest.max()
        length = int(min(self.highest.sum() + 1, enough)) | 1
        angles = 2j * np.pi * np.arange(length // 2 + 1) / length  # the other half mirrors these
        waves = np.exp(np.outer(np.arange(len(curves)), angles))
        inverse = np.exp(-np.outer(np.arange(length), angles)) * 2 / length
        inverse[:, 0] /= 2
        transforms = curves.T @ waves
        return waves, inverse, np.where(abs(transforms) < 1e-18, 1e-18, transforms)


def _real_product(left: Array, right: Array) -> Array:
    """The real part of ``left @ right.T``, at half the cost."""
    return left.view(float) @ right.conj().view(float).T


def _pairs(terms: Array, swaps: Array, given: Array) -> Array:
    """The expected count of each pair of answers, summed over booklets (the rows of ``terms``)."""
    pairs = np.zeros((len(swaps), len(swaps)))
    for booklet, taken in zip(terms, given, strict=True):
        inside = swaps * taken[:, None]
        pairs += _real_product(inside * booklet, inside)
    return pairs
