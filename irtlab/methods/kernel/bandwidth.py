"""Choosing a bandwidth: by rule of thumb, or by leave-one-out cross-validation."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.base import Array, finite, one_of
from ...core.messages import listing, progress
from ..sample import Sample
from .ranking import Ranking
from .smoothing import NOBODY, kernel_matrix, nadaraya_watson

SILVERMAN = {"gaussian": 1.06, "epanechnikov": 2.34, "uniform": 1.84}
LADDER = 2 ** (np.arange(-16, 33) / 8)  # the candidates, as multiples of the rule of thumb


def rule_of_thumb(persons: Array, spread: float, kernel: str) -> Array:
    """Silverman's (1986) ``h = 1.06 N**(-1/5)``, for a Gaussian kernel and abilities with SD 1."""
    return SILVERMAN[kernel] * spread * persons**-0.2


def cross_validate(ranking: Ranking, X: Array, kernel: str, candidates: Array) -> Array:
    """The mean squared error in predicting each answer from all the others, as in chapter 6::

        CV(h) = sum_p sum_k ((X_pk - P_k(theta_p)) / (1 - v_p))**2 / N

    Nothing is refitted: dividing by 1 - v_p, where v_p is a person's weight at their own ability,
    leaves them out. A person with nobody else within reach is predicted by the others' mean.
    ``X`` holds counts by group, category and item, and the result is by candidate and item.
    """
    N, errors = X.sum(axis=(0, 1)), []
    alone = _squared_residuals(X, X.sum(axis=0) / N) * (N / np.maximum(N - 1, 1)) ** 2
    for h in progress(candidates, "Cross-validating"):
        K = kernel_matrix(ranking.centres, kernel, ranking, h)
        P, denominator = nadaraya_watson(K, X)
        others = denominator - K.diagonal()[:, None]  # 1 - v_p is others / denominator
        squares = _squared_residuals(X, P) * (denominator / np.maximum(others, NOBODY)) ** 2
        errors.append(np.where(others > 1e-5, squares, alone).sum(axis=0) / N)
    return np.array(errors)


def _squared_residuals(X: Array, P: Array) -> Array:
    """Each group's sum of squared residuals: 1 - P for those in a category, -P for the others."""
    return (X * (1 - P) ** 2 + (X.sum(axis=1, keepdims=True) - X) * P**2).sum(axis=1)


def best(candidates: Array, errors: Array) -> Array:
    """Each item's candidate of least error; the widest, if several are level."""
    level = errors <= errors.min(axis=0) + 1e-12
    return (candidates[:, None] * level).max(axis=0)


def item_bandwidths(
    bandwidth: str | ArrayLike, sample: Sample, spread: float, kernel: str
) -> Array:
    """The bandwidth that was given for each item, or else the rule of thumb's."""
    items = sample.data.items
    if isinstance(bandwidth, str):
        one_of("bandwidth, if not a number above 0,", bandwidth, ("silverman", "cv"))
        return rule_of_thumb(sample.counts.sum(axis=1), spread, kernel)
    if isinstance(bandwidth, pd.Series):
        if len(lacking := items.difference(bandwidth.index)):
            raise ValueError(f"bandwidth has no value for {listing(lacking)}.")
        bandwidth = bandwidth.loc[items]
    given = finite("bandwidth", bandwidth)
    if len(given) not in (1, len(items)) or (given <= 0).any():
        raise ValueError(
            f'bandwidth must be "silverman", "cv", a number above 0, or {len(items)} such numbers, '
            "one for each item."
        )
    return np.resize(given, len(items))


def cross_validation_table(
    sample: Sample, rankings: list[Ranking], kernel: str, candidates: Array
) -> pd.DataFrame:
    """The leave-one-out errors. Items that share a ranking share its kernel weights too."""
    parts, width = [], sample.scores.shape[1]
    batches = list(zip(rankings, np.split(sample.categories.T, len(rankings)), strict=True))
    for ranking, items in progress(batches, "Choosing bandwidths"):
        counts = np.stack([ranking.counts(item, width) for item in items], axis=2)
        parts.append(cross_validate(ranking, counts, kernel, candidates))
    return pd.DataFrame(np.hstack(parts), pd.Index(candidates, name="bandwidth"), sample.data.items)
