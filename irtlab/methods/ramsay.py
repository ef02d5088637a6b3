"""Ramsay curves (Woods and Thissen, 2006): a population whose log-density is a spline."""

from typing import Any

import numpy as np
from scipy.interpolate import BSpline

from ..core.base import Array, finite, whole
from ..core.messages import progress
from ..core.populations import Normal, Population
from ..core.responses import Data
from .marginal.acceleration import fast_em
from .marginal.em import MAX_CYCLES
from .marginal.estimation import Estimate, Maximum, candidate_table, estimate
from .marginal.families import Curve, Family
from .marginal.result import MarginalFit

MAX_KNOTS = 8
TOLERANCE = 1e-5


class Ramsay(Curve):
    """A population fitted by :func:`fit_ramsay`."""


class RamsayFamily(Family):
    """The normal density times the exponential of a cubic B-spline, whose weights are the shape.

    The weights have a normal prior about 0, which holds the tails where there are no persons.
    """

    def __init__(self, knots: int, prior_sd: float) -> None:
        ends = np.full(4, self.reach + 0.5)
        inner = np.linspace(-3, 3, knots + 2)[1:-1]
        self.splines = BSpline(np.concatenate([-ends, inner, ends]), np.eye(knots + 4), 3)
        self.precision = prior_sd**-2

    def nodes(self, spacing: float) -> Array:
        """The middles of cells that end exactly at the reach, where a heavy tail is cut off."""
        half = np.ceil(self.reach / min(spacing, 0.125))
        places = np.arange(-half, half) + 0.5
        places[[0, -1]] += [-1 / 24, 1 / 24]  # this cancels the midpoint rule's error at the cuts
        return places * self.reach / half

    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        basis = self.splines(z.clip(-self.reach, self.reach)).T
        density = np.exp(shape @ basis - z**2 / 2)
        return density, basis * density

    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        return Ramsay(self, shape, like, direction)


class RamsayFit(MarginalFit):
    """A fit with a Ramsay-curve population.

    Attributes
    ----------
    knots : int
        The number of inner knots; 0 stands for the normal population.
    candidates : DataFrame
        The log-likelihood and information criteria for each number of knots fitted.
    """

    def __init__(self, found: Estimate) -> None:
        self.candidates, self.knots = candidate_table(found.candidates, "knots"), found.size
        super().__init__(found, f"Ramsay, {self.knots} knots")


def fit_ramsay(
    data: Data,
    knots: int | None = None,
    *,
    prior_sd: float = 5.0,
    items: str = "2pl",
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> RamsayFit:
    """Fit items and a Ramsay-curve population together, standardised to mean 0 and SD 1.

    Parameters
    ----------
    data : Responses, DataFrame or array
    knots : int, optional
        The number of inner knots, from 0 (normal) to 8. By default Hannan-Quinn chooses it.
    prior_sd : float
        The prior SD of the spline's weights. Smaller values hold the curve nearer the normal.
    items, groups, fixed, prior, max_cycles
        As for :func:`fit_davidian`.
    """
    sizes = range(MAX_KNOTS + 1) if knots is None else [whole("knots", knots, 0, MAX_KNOTS)]
    if finite("prior_sd", prior_sd).item() <= 0:
        raise ValueError(f"prior_sd must be above 0, not {prior_sd}.")

    def fit(normal: Maximum, size: int) -> Maximum:
        start = normal.found.at.with_family(RamsayFamily(size, prior_sd), np.zeros((size + 4, 1)))
        return fast_em(start, max_cycles, TOLERANCE)

    def search(normal: Maximum) -> dict[int, Maximum]:
        return {n: fit(normal, n) if n else normal for n in progress(sizes, "Ramsay curves")}

    return RamsayFit(estimate(data, items, groups, fixed, prior, max_cycles, search=search))
