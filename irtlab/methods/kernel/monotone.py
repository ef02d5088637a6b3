"""Curves that never fall, by isotonic regression (chapter 7)."""

import numpy as np
from scipy.optimize import isotonic_regression

from ...core.base import Array
from .smoothing import NOBODY


def make_monotone(curves: Array, persons: Array) -> Array:
    """The nearest curves, by weighted least squares, in which P(category k or above) never falls.

    Isotonic regression keeps order, so the categories' probabilities cannot turn negative.
    """
    at_least = curves[:, ::-1].cumsum(axis=1)
    rising = [isotonic_regression(curve, weights=persons + NOBODY).x for curve in at_least.T]
    return np.maximum(np.diff(rising, axis=0, prepend=0), 0)[::-1].T
