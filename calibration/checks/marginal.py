"""The errors, ability intervals and reliabilities of the fits by maximum likelihood."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import irtlab as irt
from irtlab.core.base import Array
from irtlab.core.parametric import Parametric
from irtlab.report.models import choose_model, reliability_interval

from ..check import Check, Result, covers, fitted, within_errors
from ..truth import on_scale_of, true_tests, usual_cut
from ..worlds import GAP, World

Method = Callable[[irt.Responses], Any]
Applies = Callable[[World], bool]


def item_errors(method: Method, data: irt.Responses, truth: irt.Model) -> Result:
    """Each slope, difficulty and guessing level, plus and minus 1.96 standard errors."""
    table, items = fitted(method, data).item_table(), truth.items
    assert isinstance(items, Parametric)
    true = {"slope": items.slope, "difficulty": items.difficulty}
    true["guessing"] = getattr(items, "guessing", 0 * items.slope)
    if method in (irt.fit_rasch, irt.fit_conditional):
        centre = items.difficulty.mean() * (method is irt.fit_conditional)
        true = {"difficulty": items.slope * (items.difficulty - centre)}
    names = [name for name in true if name in table]
    estimates, errors = (table[[name + end for name in names]].to_numpy() for end in ("", "_se"))
    return within_errors(estimates, errors, np.transpose([true[name] for name in names]))


def ability_errors(method: Method, scoring: str, data: irt.Responses) -> Result:
    """Each person's estimate, plus and minus 1.96 standard errors. The truth is put on the fit's
    scale, whose origin and unit are the mean and SD of the persons fitted.
    """
    fit = fitted(method, data)
    scores = fit.abilities(scoring).replace(np.inf, np.nan)
    return within_errors(scores["estimate"], scores["se"], on_scale_of(fit.model, data))


def plausible_range(data: irt.Responses, rng: np.random.Generator) -> Result:
    """The range of a person's 39 plausible values, which should hold their ability 95% of times."""
    model, some = fitted(irt.fit_2pl, data).model, slice(0, 500)
    draws = irt.plausible_values(model, data, 39, rng).to_numpy()[some]
    true = on_scale_of(model, data)[some]
    return {"coverage": np.mean((draws.min(axis=1) <= true) & (true <= draws.max(axis=1)))}


def group_errors(data: irt.Responses, truth: irt.Model) -> Result:
    """The second group's mean and SD, plus and minus 1.96 standard errors. The groups are the
    takers of unequal booklets, and otherwise every other person.
    """
    second = irt.fit_2pl(data, groups=np.arange(len(data)) % 2).group_table().iloc[1]
    true: Array = np.array([GAP * isinstance(truth.population, irt.Mixture), 1])
    return within_errors(second[["mean", "sd"]].array, second[["mean_se", "sd_se"]].array, true)


def reliability(method: Method, data: irt.Responses, truth: irt.Model) -> Result:
    """The fitted model's reliability, less the true one. With booklets, both are within them."""
    found = irt.reliability(fitted(method, data).model)
    return {"bias": found - irt.reliability(true_tests(truth, data))}


def decisions(function: Any, method: Method, data: irt.Responses, truth: irt.Model) -> Result:
    """The fitted model's figure less the true one, for a cut that about 30% reach."""
    true = true_tests(truth, data)
    return {
        "bias": function(fitted(method, data).model, usual_cut(true))
        - function(true, usual_cut(true))
    }


def ability_reliability(empirical: bool, data: irt.Responses, truth: irt.Model) -> Result:
    """The figure from a 2PL fit, less the squared correlation of its EAPs with the abilities."""
    fit = fitted(irt.fit_2pl, data)
    found = irt.ability_reliability(fit.model, data if empirical else None)
    return {"bias": found - fit.abilities()["estimate"].corr(data.background["ability"]) ** 2}


def report_interval(data: irt.Responses, truth: irt.Model) -> Result:
    """The interval that a report on booklets or gaps gives for the reliability of the abilities.
    The truth is that reliability under the true model.
    """
    scores = choose_model(data).abilities()
    low, high = reliability_interval(scores, data.answered.mean())
    unexplained = (irt.abilities(truth, data)["se"] ** 2).mean() / truth.population.sd**2
    return covers(low, high, 1 - unexplained)


def _normal(world: World) -> bool:
    return world.normal and (world.kind != "3pl" or world.categories == 2)


def _measuring(applies: Applies) -> Applies:
    """Coin flips have no difficulties, and measure no ability."""
    return lambda world: applies(world) and world.slope > 0


def of_model(method: Any, kind: str, applies: Applies, cost: int) -> list[Check]:
    """The checks that suit the model of any fit."""
    trials = {
        "EAP errors": partial(ability_errors, method, "eap"),
        "reliability": partial(reliability, method),
        "consistency": partial(decisions, irt.consistency, method),
    }
    return [
        Check(f"{method.__name__}: {name}", trial, kind, applies, cost)
        for name, trial in trials.items()
    ]


def _of_fit(method: Any, kind: str, applies: Applies, cost: int) -> list[Check]:
    name, trial = f"{method.__name__}: item errors", partial(item_errors, method)
    return [
        Check(name, trial, kind, _measuring(applies), cost),
        *of_model(method, kind, applies, cost),
    ]


CHECKS = [
    *_of_fit(irt.fit_rasch, "rasch", _normal, 2),
    *_of_fit(irt.fit_conditional, "rasch", _normal, 2),
    *_of_fit(irt.fit_2pl, "2pl", _normal, 2),
    Check("fit_2pl: accuracy", partial(decisions, irt.accuracy, irt.fit_2pl), cost=2),
    *(
        Check(
            f"fit_2pl: {scoring.upper()} errors",
            partial(ability_errors, irt.fit_2pl, scoring),
            applies=_measuring(_normal),
            cost=2,
        )
        for scoring in ("map", "ml", "wle")
    ),
    Check(
        "fit_2pl: group errors",
        group_errors,
        applies=_measuring(lambda world: world.normal and world.design != "routed"),
        cost=4,
    ),
    Check("plausible_values: range", plausible_range, cost=4),
    Check("ability_reliability: empirical", partial(ability_reliability, True), cost=2),
    Check("ability_reliability: marginal", partial(ability_reliability, False), cost=2),
    Check(
        "make_report: reliability interval",
        report_interval,
        applies=lambda world: world.design != "complete",
        cost=2,
    ),
    *_of_fit(irt.fit_3pl, "3pl", _normal, 8),
    *_of_fit(irt.fit_graded, "graded", lambda world: world.normal and world.categories > 2, 4),
    *_of_fit(irt.fit_histogram, "2pl", lambda world: True, 32),
    *_of_fit(irt.fit_ramsay, "2pl", lambda world: True, 32),
    *_of_fit(irt.fit_davidian, "2pl", lambda world: True, 32),
]
