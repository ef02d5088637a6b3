"""Kernel density estimates with the bandwidth of Sheather and Jones (1991), and their distance."""

import numpy as np
from numpy.polynomial.hermite_e import hermeval
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq

from ..core.base import Array, finite

BINS = 1000


def sheather_jones(values: ArrayLike) -> float:
    """The "solve-the-equation" bandwidth, with the constants of R's ``bw.SJ``.

    The best bandwidth depends on how rough the density is. This rule estimates the roughness from
    the distances between pairs of values. Ties look very rough, so they make the bandwidth small.
    """
    values = finite("values", values)
    if np.ptp(values) == 0:
        raise ValueError("values are all the same, so they have no density.")
    size, distances = len(values), np.linspace(0, 1.01 * np.ptp(values), BINS)
    counts = _binned(values - values.min(), distances)
    pairs = np.correlate(counts, counts, "full")[BINS - 1 :]
    pairs[1:] *= 2

    def roughness(derivative: int, pilot: float) -> float:
        """The integral of the density's squared derivative, seen through a pilot bandwidth."""
        z, order = distances / pilot, 2 * derivative
        kernel = hermeval(z, [0] * order + [1]) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return abs(pairs @ kernel) / (size * (size - 1) * pilot ** (order + 1))

    quartiles = np.ptp(np.quantile(values, [0.25, 0.75])) / 1.349
    spread = min(values.std(ddof=1), quartiles or np.inf)
    second = roughness(2, 1.24 * spread * size ** (-1 / 7))
    third = roughness(3, 1.23 * spread * size ** (-1 / 9))

    def gap(bandwidth: float) -> float:
        pilot = 1.357 * (second / third) ** (1 / 7) * bandwidth ** (5 / 7)
        return (2 * np.sqrt(np.pi) * size * roughness(2, pilot)) ** (-1 / 5) - bandwidth

    high = 1.144 * spread * size ** (-1 / 5)
    low = high / 10
    while gap(high) > 0:
        high *= 1.2
    while gap(low) < 0:
        low /= 1.2
    return brentq(gap, low, high, xtol=1e-7 * spread)


def density(values: ArrayLike, grid: Array, bandwidth: float | None = None) -> Array:
    """A normal-kernel density on an even grid that spans the values. Sheather-Jones by default."""
    values, step = finite("values", values), grid[1] - grid[0]
    if values.min() < grid[0] or values.max() >= grid[-1]:
        raise ValueError(f"grid must reach beyond {values.min():.3g} and {values.max():.3g}.")
    counts = _binned(values, grid)
    bandwidth = sheather_jones(values) if bandwidth is None else bandwidth
    return gaussian_filter1d(counts, bandwidth / step, mode="constant") / (len(values) * step)


def ise(
    first: ArrayLike,
    second: ArrayLike,
    bandwidths: tuple[float, float] | None = None,
    equal_peaks: bool = False,
) -> float:
    """The integrated squared error between the densities of two samples, on the scales given.

    Parameters
    ----------
    first, second : array
    bandwidths : (float, float), optional
        One for each sample. By default, Sheather and Jones's.
    equal_peaks : bool
        Whether to scale each density's height to run from 0 to 1 first.
    """
    samples = finite("first", first), finite("second", second)
    bandwidths = bandwidths or (sheather_jones(samples[0]), sheather_jones(samples[1]))
    pooled, margin = np.concatenate(samples), 3 * max(bandwidths)
    grid = np.linspace(pooled.min() - margin, pooled.max() + margin, BINS)
    curves = [density(x, grid, h) for x, h in zip(samples, bandwidths, strict=True)]
    if equal_peaks:
        curves = [curve / curve.max() for curve in curves]
    return float(np.trapezoid((curves[0] - curves[1]) ** 2, grid))


def _binned(values: Array, grid: Array) -> Array:
    """Counts on an even grid: each value is shared between its two neighbours, by nearness."""
    whole, fraction = np.divmod((values - grid[0]) / (grid[1] - grid[0]), 1)
    left = whole.astype(int)
    return np.bincount(left, 1 - fraction, len(grid)) + np.bincount(left + 1, fraction, len(grid))
