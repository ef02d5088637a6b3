"""Pointwise bands around kernel curves, as in chapter 6."""

import numpy as np
from scipy.special import ndtr, ndtri

from ...core.base import Array, confidence_level
from .correction import Correction


def wilson_band(p: Array, persons: Array, level: float) -> tuple[Array, Array]:
    """Wilson's interval for a proportion, which keeps its width at 0 and at 1."""
    z, p = ndtri((1 + confidence_level(level)) / 2), np.clip(p, 0, 1)
    middle, half = persons * p + z**2 / 2, z * np.sqrt(persons * p * (1 - p) + z**2 / 4)
    lower, upper = (middle - half) / (persons + z**2), (middle + half) / (persons + z**2)
    return np.clip(lower, 0, p), np.clip(upper, p, 1)


def band_for_truth(
    p: Array, pilot: Array, persons: Array, h: float, correction: Correction, level: float
) -> tuple[Array, Array]:
    """A band for the true curves, around corrected ones (columns). It allows for three errors.

    1. Luck in the answers. Each person counts only for the reliability of their ability.
    2. Luck in who was ranked. Each place on the scale is off, as a sample's quantile is.
    3. Blur. The correction is exact only for the ``pilot``'s curves, and a departure from those is
       seen through noisy ranks and a kernel of width ``h``, in SDs of ability. Its size nearby,
       times the width of that blur, counts as an error. This is an allowance tried by simulation,
       not a bound, and it does not vanish as the sample grows.
    """
    lower, upper = wilson_band(p, persons * (1 - correction.unknown), level)

    z = correction.normal_scores
    quantile_se = np.sqrt(2 * np.pi * ndtr(z) * ndtr(-z) / correction.size) * np.exp(z**2 / 2)
    misplaced = np.gradient(p, z, axis=0) * quantile_se[:, None]

    near = np.exp(-((z[:, None] - z) ** 2) / 2) * np.gradient(z)
    departure = near @ (p - pilot) ** 2 / near.sum(axis=1, keepdims=True)
    more = ndtri((1 + level) / 2) * np.sqrt(misplaced**2 + (correction.unknown + h**2) * departure)
    return np.maximum(p - np.hypot(p - lower, more), 0), np.minimum(
        p + np.hypot(upper - p, more), 1
    )
