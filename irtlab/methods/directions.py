"""Which items rise with the rest of the test, and which fall."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln

from ..core.base import Array
from ..core.likelihood import blocks
from ..core.responses import MAX_SCORE, MISSING


@dataclass
class ItemRest:
    """Each item against the rest, in the categories of a ``Sample``.

    The item is its deviation from its mean. The rest is the sum of the other items' deviations,
    each times a sign, which is 1 unless given.
    """

    categories: Array
    counts: Array
    deviations: Array
    booklets: Array
    booklet: Array

    def directions(self) -> Array:
        """-1 for an item that is more likely falling than rising, given that few items fall.

        The plain rest is the judge, unless so many items fall that it cancels itself out.
        """
        signs, z = np.ones(len(self.counts), dtype=int), self.evidence()
        if len(self.booklets) > 1 or (z < 0).any():
            other = self._leading_signs()
            signed = self.evidence(other)
            # Roughly the log-likelihood that these signs gain, against their prior log-odds.
            gain = (other * signed @ np.abs(signed) - z @ np.abs(z)) / 4
            if gain > 2 - betaln(1 + (other < 0).sum(), 1 + (other > 0).sum()):
                signs, z = other, signed
        # If sound items show t standard errors, the log-odds of -t against t are -2 z t. They must
        # beat 100 to 1, and z itself must pass a one-sided test at 10%.
        needed = max(2.3 / max((signs * z)[self._varying].mean(), 0.01), 1.3)
        return np.where(z < -needed * (signs > 0), -1, 1)

    def evidence(self, signs: Array | None = None) -> Array:
        """Each item's correlation with the rest, in standard errors of a correlation of 0."""
        own, products, rest = self.sums(signs)
        return products / np.sqrt(own * rest / self.counts.sum(axis=1) + 1e-9)

    def agreement(self, signs: Array) -> float:
        """How far the items agree as a whole, in standard errors of no agreement at all."""
        z = (signs * self.evidence(signs))[self._varying]
        return float(z.sum() / np.sqrt(2 * len(z)))  # each pair of items counts twice

    def sums(self, signs: Array | None = None) -> tuple[Array, Array, Array]:
        """Sums over each item's takers of item times item, item times rest, and rest times rest."""
        return self._plain if signs is None or (signs > 0).all() else self._sums(1.0 * signs)

    @property
    def _varying(self) -> Array:
        return np.count_nonzero(self.counts, axis=1) > 1

    @cached_property
    def _plain(self) -> tuple[Array, Array, Array]:
        return self._sums(np.ones(len(self.counts)))

    def _sums(self, signs: Array) -> tuple[Array, Array, Array]:
        given, means = self.booklets.astype(float), -self.deviations[:, 0]
        totals, products = -(given @ (signs * means))[self.booklet], np.zeros(len(means))
        for rows in blocks(*self.categories.shape):
            answers = self.categories[rows].clip(0, MAX_SCORE).astype(float)
            totals[rows] += answers @ signs
            products += totals[rows] @ answers
        products -= means * (np.bincount(self.booklet, totals) @ given)
        own = (self.counts * self.deviations**2).sum(axis=1)
        rest = np.bincount(self.booklet, totals**2) @ given - 2 * signs * products + own
        return own, products - signs * own, np.maximum(rest, 0)

    def _leading_signs(self) -> Array:
        """The signs of the leading eigenvector of the items' sums of products, most of them 1."""
        products = np.zeros((len(self.counts), len(self.counts)))
        for rows in blocks(*self.categories.shape):
            residuals = self.categories[rows] + self.deviations[:, 0].astype(np.float32)
            residuals *= self.categories[rows] != MISSING
            products += residuals.T @ residuals
        np.fill_diagonal(products, 0)
        scale = (np.abs(products).sum(axis=0) + 1e-9) ** -0.5  # so that small booklets count too
        leading = np.linalg.eigh(products * scale * scale[:, None])[1][:, -1]
        signs = np.sign(leading) * self._varying
        return np.where(signs * (signs.sum() + 0.5) < 0, -1, 1)
