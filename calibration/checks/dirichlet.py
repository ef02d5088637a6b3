"""The Dirichlet process fits: every interval that they offer, and their reliability."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

import irtlab as irt
from irtlab.core.base import Array
from irtlab.methods.dirichlet import DirichletFit

from ..check import Check, Result, covers, fitted, within_errors
from ..worlds import WORLDS, World

Fitter = Callable[[irt.Responses], DirichletFit]
SHORT = " The chains are shorter than the default: two, of 150 draws after 60 to warm up."
SHARES = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95])
NAMES = [
    *("25 x 20", "100 x 5", "100 x 10, weak", "2,000 x 20, coin flips", "1,000 x 20, strong"),
    *("100 x 10, 5 categories", "2,000 x 9, 4 categories, floor", "1,000 x 20, skewed"),
    *("100 x 20, 15% gaps", "2,000 x 30, routed"),
]


def short_run(method: Callable[..., DirichletFit], data: irt.Responses, **more: bool) -> DirichletFit:
    """The checks of one data set share this fit, so it takes its seed from the answers."""
    seed = data.sum_scores.to_numpy(int)[:100].tolist()
    return method(data, warmup=40, draws=60, rng=np.random.default_rng(seed), **more)


def true_scale(fit: DirichletFit, truth: irt.Model) -> tuple[float, float]:
    """The shift and the stretch that turn true abilities into the fit's.

    The worlds' populations have mean 0 and SD 1, as the 2PL's has. The Rasch model counts in
    logits, from the mean difficulty.
    """
    assert isinstance(truth.items, irt.PartialCredit)
    if "2PL" in fit.method:
        return 0.0, 1.0
    counted = fit.model.items.n_categories > 1
    stretch = float(truth.items.slope[0])
    return -stretch * float(truth.items.difficulty[counted].mean()), stretch


def one_test(model: irt.Model, data: irt.Responses) -> irt.Model:
    """The whole population, on the items of the first booklet."""
    takers = data.scores[data.background["booklet"] == 1]
    return irt.Model(model.items.select(takers.dropna(axis=1, how="all")), model.population)


def consistency_of(truth: irt.Model, data: irt.Responses) -> Callable[[irt.Model], float]:
    """Consistency at the cut that about 30% reach."""
    below = irt.marginal_score_distribution(one_test(truth, data)).cumsum()
    cut = max(int(np.searchsorted(below, 0.7)), 1)
    return lambda model: irt.consistency(one_test(model, data), cut)


def posterior_covers(fit: DirichletFit, function: Callable, truth: irt.Model) -> Result:
    """Limits are read to three decimals, or a true reliability of 0 would be beyond them all."""
    draws = fit.posterior(function, 100)
    lower, upper = np.quantile(draws, [0.025, 0.975], method="weibull").round(3)
    return covers(lower, upper, round(function(truth), 3))


def items(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often the items' parameters are within 1.96 errors of their estimates."""
    assert isinstance(truth.items, irt.PartialCredit)
    table, (shift, stretch) = fit.item_table(), true_scale(fit, truth)
    true: dict[str, Array] = {"slope": truth.items.slope} if "2PL" in fit.method else {}
    if truth.items.slope.any() or not true:  # a flat 2PL item has no difficulty
        true["difficulty"] = shift + stretch * truth.items.difficulty
        steps = shift + stretch * truth.items.steps
        true |= {f"step_{k}": b for k, b in enumerate(steps.T, 1) if f"step_{k}" in table}
    whole = fit.model.items.n_categories == truth.items.n_categories  # or the steps are others
    estimate, se = (table[[name + end for name in true]].to_numpy() for end in ("", "_se"))
    return within_errors(estimate[whole], se[whole], np.column_stack([*true.values()])[whole])


def abilities(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often a person's ability is within 1.96 errors of the estimate."""
    found, (shift, stretch) = fit.abilities(), true_scale(fit, truth)
    true = shift + stretch * data.background["ability"]
    return within_errors(found["estimate"], found["se"], true)


def ability_limits(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often a person's ability is between its lower and upper limits."""
    found, (shift, stretch) = fit.abilities(), true_scale(fit, truth)
    return covers(found["lower"], found["upper"], shift + stretch * data.background["ability"])


def cdf_band(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often the band holds the population's CDF, at seven points from its 5% to its 95%."""
    shift, stretch = true_scale(fit, truth)
    band = fit.population_band(shift + stretch * truth.population.quantile(SHARES))
    return covers(band["lower"], band["upper"], SHARES)


def density_band(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often the band holds the population's density, at seven points from its 5% to its 95%."""
    (shift, stretch), theta = true_scale(fit, truth), truth.population.quantile(SHARES)
    band = fit.population_band(shift + stretch * theta, "pdf")
    return covers(band["lower"], band["upper"], truth.population.pdf(theta) / stretch)


def reliability_interval(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often the posterior's middle 95% holds one booklet's reliability, to three decimals."""
    return posterior_covers(fit, lambda model: irt.reliability(one_test(model, data)), truth)


def consistency_interval(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """How often the posterior's middle 95% holds the consistency of a cut that 30% reach."""
    return posterior_covers(fit, consistency_of(truth, data), truth)


def reliability(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """The error in the reliability of the mean model, on one booklet."""
    found, true = (irt.reliability(one_test(model, data)) for model in (fit.model, truth))
    return {"bias": found - true}


def consistency(fit: DirichletFit, data: irt.Responses, truth: irt.Model) -> Result:
    """The error in the mean model's consistency, at a cut that 30% reach on one booklet."""
    function = consistency_of(truth, data)
    return {"bias": function(fit.model) - function(truth)}


TRIALS = [items, abilities, ability_limits, cdf_band, density_band, reliability_interval, consistency_interval, reliability, consistency]
FITS = {"fit_dp_rasch": partial(short_run, irt.fit_dp_rasch), "fit_dp_rasch, mixture": partial(short_run, irt.fit_dp_rasch, mixture=True), "fit_dp_2pl": partial(short_run, irt.fit_dp_2pl)}
CHECKS = []
