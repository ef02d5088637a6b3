"""The smoother of chapter 6: an item's curve is a weighted average of the answers nearby."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ...core.base import Array
from ...core.messages import progress
from .correction import Correction
from .ranking import Ranking

KERNELS: dict[str, Callable[[Array], Array]] = {
    "gaussian": lambda u: np.exp(-0.5 * np.minimum(u**2, 500)),  # exp is slow where it underflows
    "epanechnikov": lambda u: np.maximum(1 - u**2, 0),
    "uniform": lambda u: (np.abs(u) <= 1) * 1.0,
}
NOBODY = 1e-9  # a sum of K below this means that nobody is within the kernel's reach


def kernel_matrix(theta: Array, kernel: str, ranking: Ranking, h: float) -> Array:
    """``K((theta - theta_p) / h)`` at each theta (rows), for a person of each group (columns)."""
    u = theta[:, None] / h - ranking.places / h
    return ranking.average_over_ties(KERNELS[kernel](u))


def nadaraya_watson(K: Array, X: Array) -> tuple[Array, Array]:
    """The curves of Nadaraya (1964) and Watson (1964), by theta and category, and their divisor::

        P_k(theta) = sum_p K((theta - theta_p) / h) X_pk / sum_p K((theta - theta_p) / h)

    ``X_pk`` is 1 if person p is in category k. Tied persons have one column of the
    ``kernel_matrix`` K, so X holds their sum, by group and category (and perhaps item).
    """
    numerator = np.tensordot(K, X, axes=1)
    denominator = numerator.sum(axis=1)  # each person given the item is in just one category
    return numerator / np.maximum(denominator, NOBODY)[:, None], denominator


@dataclass(frozen=True)
class Smoother:
    """The abilities at which curves are wanted, the kernel, and each item's ranking and h."""

    grid: Array
    kernel: str
    rankings: list[Ranking]
    bandwidths: Array
    correction: Correction | None

    def smooth(
        self, items: Array, categories: Array, width: int, earns: Array | None = None
    ) -> tuple[Array, Array]:
        """These items' curves, from a row of ``categories`` for each, and the persons behind them.

        Weights v_p are as precise as a plain average of ``1 / sum_p v_p**2`` persons. Where nobody
        is within reach that is 0, and uncorrected curves run straight across the gap. If the
        categories are options, ``earns`` holds what :meth:`Correction.option_curves` needs.
        """
        grid, shape = self.grid, (len(items), len(self.grid))
        curves, persons = np.empty((*shape, width)), np.empty(shape)
        matrix = lru_cache(1)(partial(kernel_matrix, grid, self.kernel))  # most items share theirs
        for row in progress(np.argsort(self.bandwidths[items]), "Smoothing"):
            ranking, h = self.rankings[item := items[row]], self.bandwidths[item]
            K, X = matrix(ranking, h), ranking.counts(categories[row], width)
            takers = X.sum(axis=1)
            if not (seen := (total := K @ takers) > NOBODY).any():
                raise ValueError("The bandwidth is so small that it reaches nobody. Raise it.")
            if self.correction is None:
                P = nadaraya_watson(K[seen], X)[0]
                curves[row] = np.transpose([np.interp(grid, grid[seen], curve) for curve in P.T])
            elif earns is None:
                curves[row] = self.correction.curves(item, K, X)
            else:
                curves[row] = self.correction.option_curves(item, K, X, earns[row])
            persons[row] = seen * total**2 / np.maximum(K**2 @ takers, NOBODY**4)
        return curves, persons
