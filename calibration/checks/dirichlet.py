"""The Dirichlet process fits: every interval that they offer, and their reliability."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import irtlab as irt
from irtlab.core.base import Array
from irtlab.methods.dirichlet import DirichletFit

from ..check import Check, Result, covers, fitted, within_errors
from ..worlds import WORLDS, World

SHARES = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95])  #: where a band is read
#: Sampling is slow, so it is tried in these worlds only, and each gets the fewest replications.
NAMES = [
    *("25 x 20", "100 x 5", "100 x 10, weak", "2,000 x 20, coin flips", "1,000 x 20, strong"),
    *("100 x 10, 5 categories", "2,000 x 9, 4 categories, floor", "1,000 x 20, skewed"),
    *("100 x 20, 15% gaps", "2,000 x 30, routed"),
]
COST = 40


def short_run(
    method: Callable[..., DirichletFit], warmup: int, data: irt.Responses
) -> DirichletFit:
    """The checks of one data set share this fit, so it takes its seed from the answers."""
    rng = np.random.default_rng(data.sum_scores.to_numpy(int)[:100])
    return method(data, warmup=warmup, draws=60, rng=rng)


def true_scale(fit: DirichletFit, truth: irt.Model) -> tuple[float, float]:
    """The shift and the stretch that turn true abilities into the fit's.

    The worlds' populations have mean 0 and SD 1, as the 2PL's has. The Rasch model counts in
    logits, from the mean difficulty. Coin flips are Rasch items of difficulty 0 for equal persons.
    """
    assert isinstance(truth.items, irt.PartialCredit)
    if "2PL" in fit.method:
        return 0.0, 1.0
    stretch = float(truth.items.slope[0])
    centre = truth.items.difficulty[fit.model.items.n_categories > 1].mean() if stretch else 0
    return -stretch * float(centre), stretch


def items(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often the items' parameters are within 1.96 errors of their estimates."""
    assert isinstance(truth.items, irt.PartialCredit)
    table, (shift, stretch) = fit.item_table(), true_scale(fit, truth)
    true: dict[str, Array] = {"slope": truth.items.slope} if "2PL" in fit.method else {}
    if truth.items.slope.any():
        true["difficulty"] = shift + stretch * truth.items.difficulty
        steps = shift + stretch * truth.items.steps
        true |= {f"step_{k}": b for k, b in enumerate(steps.T, 1) if f"step_{k}" in table}
    true = true or {"difficulty": np.zeros(len(table))}
    whole = fit.model.items.n_categories == truth.items.n_categories  # or the steps are others
    estimate, se = (table[[name + end for name in true]].to_numpy() for end in ("", "_se"))
    return within_errors(estimate[whole], se[whole], np.column_stack([*true.values()])[whole])


def abilities(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often a person's ability is within 1.96 errors of the estimate."""
    found, (shift, stretch) = fit.abilities(), true_scale(fit, truth)
    true = shift + stretch * fit.data.background["ability"]
    return within_errors(found["estimate"], found["se"], true)


def ability_limits(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often a person's ability is between its lower and upper limits."""
    found, (shift, stretch) = fit.abilities(), true_scale(fit, truth)
    return covers(found["lower"], found["upper"], shift + stretch * fit.data.background["ability"])


def cdf_band(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often the band holds the population's CDF, at seven points from its 5% to its 95%."""
    shift, stretch = true_scale(fit, truth)
    band = fit.population_band(shift + stretch * truth.population.quantile(SHARES))
    return covers(band["lower"], band["upper"], SHARES)


def density_band(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often the band holds the population's density, at seven points from its 5% to its 95%."""
    (shift, stretch), theta = true_scale(fit, truth), truth.population.quantile(SHARES)
    band = fit.population_band(shift + stretch * theta, "pdf")
    return covers(band["lower"], band["upper"], truth.population.pdf(theta) / stretch)


def reliability_interval(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often the posterior's middle 95% holds one booklet's reliability, to three decimals."""
    return _posterior_covers(fit, truth, _reliability(fit, truth))


def consistency_interval(fit: DirichletFit, truth: irt.Model) -> Result:
    """How often the posterior's middle 95% holds the consistency of a cut that 30% reach."""
    return _posterior_covers(fit, truth, _consistency(fit, truth))


def reliability(fit: DirichletFit, truth: irt.Model) -> Result:
    """The error in the mean model's reliability, on one booklet."""
    function = _reliability(fit, truth)
    return {"bias": function(fit.model) - function(truth)}


def consistency(fit: DirichletFit, truth: irt.Model) -> Result:
    """The error in the mean model's consistency, at a cut that 30% reach on one booklet."""
    function = _consistency(fit, truth)
    return {"bias": function(fit.model) - function(truth)}


def _first_booklet(data: irt.Responses) -> Callable[[irt.Model], irt.Model]:
    names = data.scores[data.background["booklet"] == 1].dropna(axis=1, how="all").columns
    return lambda model: irt.Model(model.items.select(names), model.population)


def _reliability(fit: DirichletFit, truth: irt.Model) -> Callable[[irt.Model], float]:
    test = _first_booklet(fit.data)
    return lambda model: irt.reliability(test(model))


def _consistency(fit: DirichletFit, truth: irt.Model) -> Callable[[irt.Model], float]:
    test = _first_booklet(fit.data)
    cut = max(int(np.searchsorted(irt.marginal_score_distribution(test(truth)).cumsum(), 0.7)), 1)
    return lambda model: irt.consistency(test(model), cut)


def _posterior_covers(fit: DirichletFit, truth: irt.Model, function: Callable) -> Result:
    """The least and the greatest of 39 draws enclose 95% of a posterior, on average.

    They are read to three decimals, since no draw is as low as a true reliability of exactly 0.
    """
    draws = fit.posterior(function, 39).round(3)
    return covers(draws.min(), draws.max(), round(function(truth), 3))


def _checks(name: str, method: Any, kind: str, mixture: bool) -> list[Check]:
    warmup = 40 if mixture else 100  # a mixture shrinks to its scale in a few sweeps; atoms do not
    run = partial(short_run, method, warmup)
    chosen = [WORLDS[each] for each in NAMES + ["50,000 x 20"] * (kind == "rasch")]

    def check(what: str, measure: Callable[[DirichletFit, irt.Model], Result]) -> Check:
        def trial(data: irt.Responses, truth: irt.Model) -> Result:
            return measure(fitted(run, data), truth)

        def applies(world: World) -> bool:
            if "band" in what and kind == "rasch" and world.slope == 0:
                return False  # everybody has the same ability, so there is no curve to cover
            return any(vars(world) == vars(each) | {"kind": kind} for each in chosen)

        trial.__doc__ = f"{measure.__doc__} The chains are short: 60 draws after {warmup} sweeps."
        return Check(f"{name}{what}", trial, kind, applies, COST)

    return [check(*each) for each in TRIALS.items() if mixture or each[1] is not density_band]


TRIALS: dict[str, Callable] = {
    "items": items,
    "ability errors": abilities,
    "ability limits": ability_limits,
    "reliability": reliability,
    "consistency": consistency,
    "interval for reliability": reliability_interval,
    "interval for consistency": consistency_interval,
    "cdf band": cdf_band,
    "density band": density_band,
}
CHECKS = [
    *_checks("fit_dp_rasch: ", irt.fit_dp_rasch, "rasch", False),
    *_checks("fit_dp_rasch: mixture's ", partial(irt.fit_dp_rasch, mixture=True), "rasch", True),
    *_checks("fit_dp_2pl: ", irt.fit_dp_2pl, "2pl", True),
]
