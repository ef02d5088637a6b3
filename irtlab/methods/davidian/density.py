"""The Davidian density: a squared polynomial times the normal density."""

from math import factorial

import numpy as np
from numpy.typing import ArrayLike

from ...core.base import Array, finite
from ...core.populations import Normal, Population
from ..marginal.families import Curve, Family

MAX_DEGREE = 10


class Davidian(Curve):
    """A population with the density ``P(z)**2 * phi(z)``, moved to a given mean and SD.

    Parameters
    ----------
    coefficients : array
        Those of the polynomial P, from degree 0 up, in the orthonormal Hermite basis 1, z,
        (z**2 - 1) / sqrt(2), ... In that basis the density integrates to the sum of their squares,
        so they are scaled to length 1.
    mean, sd : float

    Examples
    --------
    >>> two_humps = Davidian([0, 1])
    >>> float(two_humps.pdf(0.0).round(9))
    0.0
    """

    def __init__(self, coefficients: ArrayLike, mean: float = 0.0, sd: float = 1.0) -> None:
        given = finite("coefficients", coefficients)
        if not given.any() or len(given) > MAX_DEGREE + 1:
            raise ValueError(f"coefficients must be 1 to {MAX_DEGREE + 1} numbers, not all zero.")
        self.coefficients, self.degree = given / np.linalg.norm(given), len(given) - 1
        super().__init__(DavidianFamily(), self.coefficients, Normal(mean, sd))

    @property
    def polynomial(self) -> np.polynomial.Polynomial:
        """P in ordinary powers of z."""
        norms = np.sqrt([factorial(k) for k in range(self.degree + 1)])
        return np.polynomial.Polynomial(
            np.polynomial.hermite_e.herme2poly(self.coefficients / norms)
        )

    def __repr__(self) -> str:
        return f"Davidian(degree={self.degree}, mean={self.mean:.4g}, sd={self.sd:.4g})"


class DavidianFamily(Family):
    """Davidian densities, whose shape is the vector of Hermite coefficients."""

    reach = 8.5  # a polynomial of degree 10 carries mass out to about 7

    def __init__(self, degree: int = 0, precision: float = 0.0) -> None:
        """A ``precision`` draws the coefficients towards 1, 0, 0, ..., the normal density's."""
        self.precision, self.centre = precision, np.eye(degree + 1, 1)

    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        basis = hermite_functions(z, len(shape) - 1)
        root = shape @ basis
        return root**2, 2 * root * basis

    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        return Davidian(shape * direction ** np.arange(len(shape)), like.mean, like.sd)


def hermite_functions(z: Array, degree: int) -> Array:
    """The orthonormal Hermite polynomials up to ``degree``, each times the root of phi(z)."""
    basis = np.zeros((degree + 1, *z.shape))
    basis[0] = np.exp(-np.minimum(z**2 / 4, 100)) / (2 * np.pi) ** 0.25
    for k in range(degree):
        basis[k + 1] = (z * basis[k] - k**0.5 * basis[k - 1]) / (k + 1) ** 0.5
    return basis
