"""Which items of a questionnaire belong together, and which are worded in reverse.

An item's correlation with the sum of the others cannot tell: if half the items are reversed, that
sum measures nothing. The principal components of the correlations can, since reversing an item
changes only the sign of its loadings.
"""

import numpy as np
import pandas as pd

from ..core.base import Array

MINOR = 0.25  # a component smaller than this share of the first is no reason to split a total


def find_traits(marks: pd.DataFrame) -> pd.DataFrame | None:
    """Describe each item that varies, or give None if the items share no more than chance would.

    Returns
    -------
    DataFrame or None
        Its ``trait``, numbered from 1; its ``direction``, -1 if it runs against most items of that
        trait; and its ``agreement``, the correlation with them once all run the same way.
    """
    marks = marks.loc[marks.notna().any(axis=1), marks.max() > marks.min()]
    persons, n = marks.shape
    if n < 3:
        return None
    correlations = np.corrcoef(marks.fillna(marks.mean()).to_numpy(), rowvar=False)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(correlations))
    # Unrelated items give eigenvalues up to the edge of the Marchenko-Pastur law. Each component
    # leaves less variance for the next, so the limit falls to that of the item with most left.
    explained = vectors**2 * values
    left = 1 - (explained.cumsum(axis=1) - explained)
    noise = (1 + np.sqrt(n / persons)) ** 2 * left.max(axis=0)
    real = (values > noise) & (values > max(1.1, MINOR * values[0]))
    if not real[0]:
        return None
    for count in range(int(real.cumprod().sum()), 0, -1):
        loadings = varimax(vectors[:, :count] * np.sqrt(values[:count]))
        trait = np.abs(loadings).argmax(axis=1)
        if np.bincount(trait, minlength=count).min() >= min(3, n // 2):
            break
    direction = np.where(loadings[np.arange(n), trait] < 0, -1, 1)
    trait = pd.factorize(trait)[0]
    for members in trait == np.arange(count)[:, None]:
        direction[members] = _mostly_positive(direction[members])

    # Reversed items often form a component of their own, which then opposes the largest one.
    member = (trait[:, None] == np.arange(count)) * direction[:, None]
    between = member.T @ correlations @ member
    main = np.bincount(trait).argmax()
    opposed = between[main] / np.sqrt(between.diagonal() * between[main, main])
    direction *= np.where(opposed < -max(0.3, 3 / np.sqrt(persons)), -1, 1)[trait]

    with_trait = (correlations @ member * member).sum(axis=1)
    rest_variance = between.diagonal()[trait] - 2 * with_trait + 1
    agreement = (with_trait - 1) / np.sqrt(np.maximum(rest_variance, 1e-12))
    columns = {"trait": trait + 1, "direction": direction, "agreement": agreement}
    return pd.DataFrame(columns, marks.columns)


def varimax(loadings: Array) -> Array:
    """Rotate loadings so that each item loads on as few components as it can."""
    rotated = loadings
    for _ in range(100):
        gradient = loadings.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0))
        left, _, right = np.linalg.svd(gradient)
        rotated = loadings @ left @ right
    return rotated


def _mostly_positive(signs: Array) -> Array:
    """Turn the signs so that most are positive or, in a tie, so that the first is."""
    return signs * np.sign(signs.sum() + signs[0] / 2).astype(int)
