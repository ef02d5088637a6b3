"""The empirical histogram (Bock and Aitkin, 1981): a free weight at each of many nodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.base import Array, whole
from ..core.populations import Discrete, Normal, Population
from ..core.responses import Data
from .marginal.acceleration import fast_em
from .marginal.em import MAX_CYCLES
from .marginal.estimation import Maximum, estimate
from .marginal.families import Family
from .marginal.result import MarginalFit

TOLERANCE = 5e-4  # many histograms fit almost equally well, so the peak is a plateau
#: The weights' prior draws their square roots towards those of the normal population, about as
#: firmly as 40 persons of known ability would.
STEADYING = 160.0


class HistogramFamily(Family):
    """Weights on fixed nodes. The shape is their square roots, so that a weight can reach zero."""

    reach = 6.0
    slides = False
    damping = 0.4
    plateau = STEADYING / 4  # on the plateau the likelihood curves slightly up in some directions

    def __init__(self, size: int, precision: float) -> None:
        self.precision = precision
        self.z = np.linspace(-self.reach, self.reach, size)

    def nodes(self, spacing: float) -> Array:
        return self.z

    def density(self, shape: Array, z: Array) -> tuple[Array, Array]:
        return shape**2, np.diag(2 * shape)

    def population(self, shape: Array, like: Normal, direction: int) -> Population:
        mean, spread = self.moments(shape, self.z)
        return Discrete(like.mean + direction * like.sd * (self.z - mean) / spread, shape**2)


def fit_histogram(
    data: Data,
    nodes: int = 121,
    *,
    items: str = "2pl",
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> MarginalFit:
    """Fit items and a histogram of abilities together, standardised to mean 0 and SD 1.

    The data hardly settle any one weight, so read the population through its ``cdf``. Maximum
    likelihood piles the weights on a few spikes, which makes the errors of abilities too small. So
    a light prior smooths them, in a sample of any size, unless ``prior=None``.

    Parameters
    ----------
    data : Responses, DataFrame or array
    nodes : int
        The number of evenly spaced nodes, which start out from -6 to 6.
    items, groups, fixed, prior, max_cycles
        As for :func:`fit_davidian`.
    """
    size = whole("nodes", nodes, 11, 1001)

    def search(normal: Maximum) -> dict[int, Maximum]:
        at = normal.found.at
        family = HistogramFamily(size, STEADYING * (prior is not None))
        places = replace(at.problem, family=family).nodes(at.population, spacing=1)
        roots = np.exp(
            -(((places[:, None] - at.population[0]) / np.exp(at.population[1])) ** 2) / 4
        )
        family.centre = roots / np.linalg.norm(roots, axis=0)
        return {size: fast_em(at.with_family(family, family.centre), max_cycles, TOLERANCE)}

    found = estimate(data, items, groups, fixed, prior, max_cycles, search=search)
    return MarginalFit(found, "Histogram")
