"""Natural cubic splines, written as a straight line plus bends that each cost the same."""

import numpy as np
from scipy.interpolate import CubicSpline

from ...core.base import Array
from ...core.populations import Normal, Population
from ..marginal.families import Curve, Family

KNOTS = np.array([-5, -3, -2.2, -1.6, -1.05, -0.5, 0, 0.5, 1.05, 1.6, 2.2, 3, 5])
BENDS = slice(2, None)


def _basis() -> CubicSpline:
    z, spacing = np.linspace(KNOTS[0], KNOTS[-1], 1001, retstep=True)
    plain = CubicSpline(KNOTS, np.eye(len(KNOTS)), bc_type="natural")
    roughness, shapes = np.linalg.eigh(plain(z, 2).T @ plain(z, 2) * spacing)
    bends = shapes[:, BENDS] / np.sqrt(roughness[BENDS])
    # Each bend loses its own trend, so that the line is the one that fits where the persons are.
    line = np.vander(KNOTS, 2, increasing=True)
    bends -= line @ np.polynomial.polynomial.polyfit(z, plain(z) @ bends, 1, w=np.exp(-(z**2) / 4))
    return CubicSpline(KNOTS, np.hstack([line, bends]), bc_type="natural")


#: ``BASIS(z)`` has the columns 1, z and the bends. The roughness of ``BASIS(z) @ c``, the integral
#: of its squared second derivative, is the sum of ``c[BENDS] ** 2``.
BASIS = _basis()


class BentNormal(Curve):
    """The population fitted by :func:`fit_splines`."""


class BentNormalFamily(Family):
    """A normal population, or several pooled, times the exponential of the bends, whose weights
    are the shape.
    """

    reach = KNOTS[-1]

    def __init__(self, unbent: Population) -> None:
        self.unbent = unbent

    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        bends = BASIS(z)[:, BENDS].T
        density = np.exp(shape @ bends) * self.unbent.pdf(z)
        return density, bends * density

    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        return BentNormal(self, shape, like, direction)
