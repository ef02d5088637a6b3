"""Curves under which a higher score never hurts, by isotonic regression (chapter 7)."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import logit, softmax

from ...core.base import Array
from ...core.tabulated import FLOOR
from .smoothing import NOBODY


def make_monotone(curves: Array, persons: Array) -> Array:
    """Curves, by ability and category, in which no ratio ``P_k+1 / P_k`` ever falls.

    One more mark multiplies the likelihood by that ratio, so it then cannot lower the EAP. It
    follows that P(category k or above) never falls either, which alone would not be enough.

    A table of curves lifts any chance under ``FLOOR``, and with more than two categories that could
    make a ratio fall. So each category gets a sliver of a person, just enough to stay above it.
    """
    width = np.flatnonzero(curves.max(axis=0) > FLOOR)[-1] + 1  # the rest is padding
    counts = curves[:, :width] * (persons + NOBODY)[:, None]
    sliver = NOBODY if width > 2 else 0.0
    while (rising := _rising_ratios(counts + sliver)).min() < FLOOR and sliver:
        sliver *= 2
    return np.pad(rising, [(0, 0), (0, curves.shape[1] - width)])


def _rising_ratios(counts: Array) -> Array:
    """Among those in two neighbouring categories, make the share in the higher one rise."""
    logits = np.zeros(counts.shape)
    for k in range(1, counts.shape[1]):
        either = counts[:, k - 1] + counts[:, k]
        share = isotonic_regression(counts[:, k] / either, weights=either).x
        logits[:, k] = logits[:, k - 1] + logit(share.clip(1e-15, 1 - 1e-15))
    return softmax(logits, axis=1)
