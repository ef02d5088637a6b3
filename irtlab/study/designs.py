"""The methods that the book compares, and its designs."""

from functools import partial
from typing import Any, NamedTuple

from scipy.special import ndtri
from scipy.stats import rankdata, uniform

from ..core.base import Array, Seed
from ..core.model import Model
from ..core.responses import Responses
from ..methods.davidian import fit_davidian
from ..methods.dirichlet import Prior, fit_dp_2pl, fit_dp_rasch
from ..methods.fit import Fit
from ..methods.histogram import fit_histogram
from ..methods.kernel import fit_kernel
from ..methods.parametric import fit_2pl, fit_3pl, fit_graded, fit_rasch
from ..methods.ramsay import fit_ramsay
from ..methods.splines import fit_splines
from ..theory.item_analysis import alpha
from .conditions import CHOICE_CONDITIONS, PAPER_CONDITIONS, RESIZED_WORLDS, WORLDS, Condition
from .measures import Estimate
from .replication import Method


class Design(NamedTuple):
    """Conditions and methods by name, ready for ``run(*design, replications=...)``."""

    conditions: dict[str, Condition]
    methods: dict[str, Method]


def sum_score(data: Responses) -> Estimate:
    """The number right, with Cronbach's alpha as its estimate of reliability."""
    return Estimate(data.sum_scores, reliability=alpha(data))


def normal_scores(data: Responses) -> Array:
    """The normal quantiles of the sum score's ranks, from which kernel smoothing sets out."""
    return ndtri(rankdata(data.sum_scores) / (len(data) + 1))


def informed_kernel(data: Responses, truth: Model) -> Fit:
    """Kernel smoothing that is told the true population, in place of the normal one."""
    return fit_kernel(data, population=truth.population)


def dp_rasch_modes(data: Responses, rng: Seed, **settings: Any) -> Estimate:
    """The semiparametric Rasch model, scored by posterior modes as in the paper."""
    fit = fit_dp_rasch(data, rng=rng, **settings)
    return Estimate(fit.abilities("map")["estimate"], fit.model, fit.converged)


def oracle(data: Responses, truth: Model) -> Model:
    """EAP under the true items and population: no method has a smaller expected squared error."""
    return truth


# Short chains make thousands of fits affordable. They cannot reach the 400 effective draws that the
# samplers ask for, so their rows are marked as unconverged. SAMPLERS measures what that costs.
SHORT: dict[str, Any] = {"chains": 4, "warmup": 30, "draws": 50}
PAPER_PRIOR = Prior(concentration=(0.001, 0.001), base_sd=1, base_limit=3)

METHODS: dict[str, Method] = {
    "sum score": sum_score,
    "normal scores": normal_scores,
    "Rasch": fit_rasch,
    "2PL": fit_2pl,
    "3PL": fit_3pl,
    "graded": fit_graded,
    "kernel": fit_kernel,
    "kernel, cv": partial(fit_kernel, bandwidth="cv"),
    "kernel, uniform": partial(fit_kernel, population=uniform(-(3**0.5), 2 * 3**0.5)),
    "kernel, informed": informed_kernel,
    "monotone": partial(fit_kernel, monotone=True),
    "splines": fit_splines,
    "Davidian": fit_davidian,
    "histogram": fit_histogram,
    "Ramsay": fit_ramsay,
    "DP Rasch": partial(dp_rasch_modes, **SHORT),
    "DP Rasch, long": dp_rasch_modes,
    "DP Rasch, EAP": partial(fit_dp_rasch, **SHORT),
    "DP Rasch, paper's prior": partial(dp_rasch_modes, prior=PAPER_PRIOR, **SHORT),
    "DP 2PL": partial(fit_dp_2pl, chains=2, warmup=60, draws=60),
    "oracle": oracle,
}


def _methods(*names: str) -> dict[str, Method]:
    return {name: METHODS[name] for name in names}


def _as_published(*names: str) -> dict[str, Method]:
    """The same, but with Ramsay's kernel estimator as it was published, which the paper used."""
    return {
        name: partial(method, corrected=False) if name.startswith("kernel") else method
        for name, method in _methods(*names).items()
    }


#: The comparison of Franco, Wiberg and Bastos (2023), with the 2PL and the oracle added.
PAPER = Design(
    PAPER_CONDITIONS, _as_published("sum score", "kernel", "Davidian", "DP Rasch", "2PL", "oracle")
)

#: Other readings of the paper's text.
CHOICES = Design(
    CHOICE_CONDITIONS,
    _as_published("sum score", "normal scores", "kernel", "kernel, cv", "2PL", "oracle"),
)

#: Other ways to run and to score the paper's sampler.
SAMPLERS = Design(
    {name: PAPER_CONDITIONS[name] for name in ("normal", "bimodal")},
    _methods("DP Rasch, long", "DP Rasch, EAP", "DP Rasch, paper's prior"),
)

#: Every method, in worlds where the normal population or the logistic curve is wrong.
FLEXIBILITY = Design(
    WORLDS,
    _methods(
        *("sum score", "Rasch", "2PL", "3PL"),
        *("kernel", "kernel, cv", "kernel, uniform", "kernel, informed", "monotone", "splines"),
        *("Davidian", "histogram", "Ramsay", "DP Rasch, EAP", "DP 2PL", "oracle"),
    ),
)

#: One method of each kind, on shorter and longer tests, and in smaller and larger samples.
SIZES = Design(
    RESIZED_WORLDS, _methods("sum score", "2PL", "3PL", "kernel", "splines", "Davidian", "oracle")
)
