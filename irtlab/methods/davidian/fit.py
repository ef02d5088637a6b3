"""Fit Davidian curves of rising degree, each together with the items, and choose among them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base import Seed, whole
from ...core.messages import progress
from ...core.responses import Data
from ..marginal.acceleration import expanded_m_step, fast_e_step, fast_em
from ..marginal.em import MAX_CYCLES, Expectation
from ..marginal.estimation import Estimate, Maximum, candidate_table, estimate
from ..marginal.iterate import Iterate
from ..marginal.result import MarginalFit
from .density import MAX_DEGREE, DavidianFamily
from .search import finalists

TOLERANCE = 1e-5
#: Where the items need a prior, so does the curve. It is drawn towards the normal about as firmly
#: as 5 persons of known ability would draw it.
STEADYING = 20.0
SHORT_RUN = 15  #: the most EM cycles that a finalist gets before the best is chosen
PRUNING = 10  #: a finalist is passed over if ten times the promise of its first step would not win
ROUGH = 0.01  #: finalists are compared once their next step promises less than this


class DavidianFit(MarginalFit):
    """A fit with a Davidian population.

    Attributes
    ----------
    degree : int
        The degree of ``model.population``.
    degrees : DataFrame
        The log-likelihood and information criteria of every degree fitted.
    """

    def __init__(self, found: Estimate) -> None:
        self.degrees, self.degree = candidate_table(found.candidates, "degree"), found.size
        super().__init__(found, f"Davidian, degree {self.degree}")


def fit_davidian(
    data: Data,
    degree: int | None = None,
    *,
    items: str = "2pl",
    starts: int = 160,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
    rng: Seed = 0,
) -> DavidianFit:
    """Fit items and a Davidian population together, standardised to mean 0 and SD 1.

    Parameters
    ----------
    data : Responses, DataFrame or array
    degree : int, optional
        The polynomial's degree, from 0 (normal) to 10. By default all are fitted, and the one with
        the lowest Hannan-Quinn criterion is chosen.
    items : {"2pl", "rasch", "3pl", "graded"}
        The model for the items. Under ``"rasch"`` the slopes are 1 and the SD is estimated.
    starts : int
        How many random shapes are screened at each degree, since the likelihood has many peaks.
    groups, fixed, prior
        As for :func:`fit_2pl`. Each group gets a curve of its own, and all have the same degree.
        Where a prior steadies the items, it also draws the curve a little towards the normal.
    max_cycles : int
        The most EM cycles for each degree.
    rng : int or Generator
        The seed of the random shapes. It is fixed by default, so that a fit can be repeated.
    """
    highest = MAX_DEGREE if degree is None else whole("degree", degree, 0, MAX_DEGREE)
    starts, rng = whole("starts", starts, 1), np.random.default_rng(rng)

    def search(normal: Maximum) -> dict[int, Maximum]:
        start = normal.found.at.with_family(DavidianFamily(), np.ones((1, 1)))
        fits = {0: normal._replace(found=fast_e_step(start)(start))}
        for d in progress(range(1, highest + 1), "Davidian degrees"):
            number = math.ceil(starts * min(d / 3, 1))  # the lowest degrees have few peaks
            fits[d] = _one_degree_up(fits[d - 1].found, number, rng, max_cycles)
        return fits

    found = estimate(data, items, groups, fixed, prior, max_cycles, search=search, size=degree)
    return DavidianFit(found)


def _one_degree_up(
    below: Expectation, starts: int, rng: np.random.Generator, max_cycles: int
) -> Maximum:
    """Give the most promising shapes a short run of EM each, and finish the best."""
    at, e_step, degree = below.at, fast_e_step(below.at), below.at.problem.n_shape
    family = DavidianFamily(degree, STEADYING * at.problem.steadied)
    # The degree below is a curve of this degree too, so the likelihood can never fall.
    higher = replace(at.problem, family=family, n_shape=degree + 1)
    best = e_step(Iterate(higher, np.append(at.x, np.zeros(len(at.weights))), at.nodes))
    for start in finalists(at, higher, starts, rng):
        found = e_step(start)
        if found.log_posterior + PRUNING * expanded_m_step(found).step()[1] > best.log_posterior:
            found = fast_em(found, min(max_cycles, SHORT_RUN), ROUGH, e_step).found
            best = max(best, found, key=lambda found: found.log_posterior)
    return fast_em(best, max_cycles, TOLERANCE, e_step)
