"""Priors that steady item parameters when the data cannot (chapter 3; Mislevy, 1986).

A prior takes one kind of parameter for all items, on the scale where ability has mean 0 and SD 1.
It returns its log-density up to a constant, the gradient, and a positive stand-in for each item's
curvature, which sets the length of a Newton step but not where the peak is.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from ..core.base import Array

Terms: TypeAlias = tuple[float, Array, Array]
Prior: TypeAlias = Callable[[Array], Terms]

DEGREES = 4  #: of freedom: tails this heavy let a truly odd item stay odd
SLOPE_SPREAD = 0.25  #: how far slopes stray from their mean, as a share of it
MEAN_SLOPE, MEAN_SLOPE_WEIGHT = 1.2, 3.0  #: the mode and the power of a gamma prior on that mean
CLEAR = 4.0  #: in standard errors
GUESSING_SPREAD = 0.04
MEAN_GUESSING, MEAN_GUESSING_SD = 0.2, 0.08


def normal(mean: float, sd: float) -> Prior:
    """The same normal distribution for every item."""
    return partial(_normal, mean=mean, sd=sd)


def beta(right: float, wrong: float) -> Prior:
    """The same beta distribution for every item."""
    return partial(_beta, right=right - 1, wrong=wrong - 1)


def slopes_alike(directions: Array | int, agreement: float) -> Prior:
    """Slopes follow a t distribution around their own mean, which draws scores towards the sum.

    An item whose direction is -1 is drawn towards minus that mean. The mean has a gamma prior,
    which keeps it from 0 and from running away. That presumes that the items measure something, and
    would find reliability in coin flips. So it fades as their ``agreement`` falls below ``CLEAR``.
    """
    power = MEAN_SLOPE_WEIGHT * float(np.clip(agreement / CLEAR, 0.05, 1))
    return partial(_slopes_alike, directions=directions, power=power)


def guessing_alike(guessing: Array) -> Terms:
    """Guessing follows a t distribution around its own mean, which is probably near 0.2."""
    mean, n = guessing.mean(keepdims=True), len(guessing)
    log_density, gradient, curvature = _student(guessing - mean, GUESSING_SPREAD)
    of_mean = _normal(mean, MEAN_GUESSING, MEAN_GUESSING_SD)
    gradient += (of_mean[1] - gradient.sum()) / n
    return log_density + of_mean[0], gradient, curvature + of_mean[2] / n


def _slopes_alike(slopes: Array, directions: Array | int, power: float) -> Terms:
    rising, n = slopes * directions, len(slopes)
    if (mean := rising.mean()) <= 0:
        return -np.inf, np.zeros(n), np.ones(n)
    log_density, by_ratio, curvature = _student(rising / mean - 1, SLOPE_SPREAD)
    log_density += power * (np.log(mean) - mean / MEAN_SLOPE)
    by_mean = power * (1 / mean - 1 / MEAN_SLOPE) - by_ratio @ rising / mean**2
    gradient = directions * (by_ratio / mean + by_mean / n)
    return log_density, gradient, (curvature + power / n) / mean**2


def _student(deviations: Array, scale: float) -> Terms:
    """A t distribution acts as a normal one whose precision falls as the deviation grows."""
    spread = DEGREES * scale**2
    precision = (DEGREES + 1) / (spread + deviations**2)
    log_density = -(DEGREES + 1) / 2 * np.log1p(deviations**2 / spread).sum()
    return log_density, -precision * deviations, precision


def _normal(x: Array, mean: float, sd: float) -> Terms:
    return -((x - mean) ** 2).sum() / (2 * sd**2), (mean - x) / sd**2, np.full(len(x), sd**-2.0)


def _beta(x: Array, right: float, wrong: float) -> Terms:
    x = np.maximum(x, 1e-12)
    log_density = (right * np.log(x) + wrong * np.log1p(-x)).sum()
    return log_density, right / x - wrong / (1 - x), right / x**2 + wrong / (1 - x) ** 2
