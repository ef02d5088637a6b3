"""Families of populations whose shape is estimated together with the items."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...core.base import Array, Seed
from ...core.populations import REACH, Normal, Population, normal_grid
from ...theory.scoring import moments

NUDGE = 1e-5


class Family(ABC):
    """What every family offers. A new one supplies the two abstract methods.

    A family has a shape on a standard scale z. Each group gives it a location and a spread.
    """

    reach = REACH  #: the nodes run from -reach to reach
    slides = True  #: whether the density is smooth enough to be shifted along the nodes
    precision = 0.0  #: that of a normal prior on each parameter of the shape
    centre: Array | float = 0.0  #: the mean of that prior, which may have a column for each group
    plateau = 0.0  #: a curvature that the standard errors add to each parameter of the shape
    damping = 0.01  #: how much of the complete-data curvature steadies an accelerated step

    @abstractmethod
    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        """The density up to a constant, and its derivative by each parameter of ``shape``."""

    @abstractmethod
    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        """The population of this shape, with the mean and SD of ``like``; mirrored if -1."""

    def nodes(self, spacing: float) -> Array:
        """The nodes on which to integrate."""
        return normal_grid(spacing, self.reach)[0]

    def slope(self, shape: Array, z: Array) -> Array:
        """The derivative of the density by z."""
        above, below = self.density(shape, np.append(z + NUDGE, z - NUDGE))[0].reshape(2, -1)
        return (above - below) / (2 * NUDGE)

    def moments(self, shape: Array, z: Array) -> Array:
        """The mean and SD of z."""
        density = self.density(shape, z)[0]
        return moments(density / density.sum(), z)


class NormalFamily(Family):
    """The normal population, which has no shape to estimate."""

    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        return np.exp(-(z**2) / 2), np.empty((0, len(z)))

    def slope(self, shape: Array, z: Array) -> Array:
        return -z * np.exp(-(z**2) / 2)

    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        return like


class Curve(Population):
    """A smooth family's density of one shape, moved to have the mean and SD of ``like``."""

    def __init__(self, family: Family, shape: Array, like: Normal, direction: int = 1) -> None:
        self._family, self._shape, self._z = family, shape, family.nodes(0.02)
        self.mean, self.sd = like.mean, like.sd
        mean, sd = family.moments(shape, self._z)
        self._scale = direction * like.sd / sd
        self._shift = like.mean - mean * self._scale

    def quadrature(self, spacing: float = 0.1) -> tuple[Array, Array]:
        z = self._family.nodes(min(spacing / abs(self._scale), 0.25))
        density = self._family.density(self._shape, z)[0]
        return self._shift + self._scale * z, density / density.sum()

    def pdf(self, theta: ArrayLike) -> Array:
        z = (np.asarray(theta, dtype=float) - self._shift) / self._scale
        inside = np.abs(z) <= self._family.reach
        density = self._family.density(self._shape, np.where(inside, z, 0).ravel())[0]
        return inside * density.reshape(z.shape) / self._area

    def cdf(self, theta: ArrayLike) -> Array:
        return np.interp(np.asarray(theta), *self._cumulative)

    def sample(self, size: int, rng: Seed = None) -> Array:
        return np.interp(np.random.default_rng(rng).random(size), *self._cumulative[::-1])

    @cached_property
    def _area(self) -> float:
        return np.trapezoid(self._family.density(self._shape, self._z)[0], self._z) * abs(
            self._scale
        )

    @cached_property
    def _cumulative(self) -> tuple[Array, Array]:
        nodes, weights = self.quadrature(0.002 * self.sd)
        order = np.argsort(nodes)
        return nodes[order], weights[order].cumsum() - weights[order] / 2
