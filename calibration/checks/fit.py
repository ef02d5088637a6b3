"""Checks of fit: of items, of pairs, of the whole model, and of persons."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import irtlab as irt
from irtlab.core.base import Array

from ..check import Check, Result, alarms, covers, fitted
from ..worlds import World

Method = Callable[..., Any]
Trial = Callable[..., Result]
MANY = 20_000  #: persons, whose RMSEA stands for the population's


def answering(
    truth: irt.Model, data: irt.Responses, theta: Array, where: Any, rng: Generator
) -> pd.DataFrame:
    """The scores, with those that ``where`` marks drawn again at other abilities."""
    scores = data.scores
    return scores.mask(scores.notna() & where, irt.simulate(truth, theta, rng).scores)


def misleading_item(truth: irt.Model, data: irt.Responses, rng: Generator) -> pd.DataFrame:
    theta = data.background["ability"].to_numpy()
    misled = theta - 2 * (theta > np.quantile(theta, 0.8))
    return answering(truth, data, misled, np.arange(len(data.items)) == 0, rng)


def repeated_item(truth: irt.Model, data: irt.Responses, rng: Generator) -> pd.DataFrame:
    scores = data.scores
    copied = (rng.random(len(data)) < 0.3) & scores[1].notna() & scores[0].notna()
    scores[1] = scores[1].mask(copied, scores[0])
    return scores


def second_ability(truth: irt.Model, data: irt.Responses, rng: Generator) -> pd.DataFrame:
    theta = data.background["ability"].to_numpy()
    other = 0.6 * theta + 0.8 * rng.normal(size=len(data))
    return answering(truth, data, other, np.arange(len(data.items)) % 2 == 1, rng)


def refitted(method: Method, data: irt.Responses, scores: pd.DataFrame) -> Any:
    """A fit to spoilt scores, with the groups that the sound ones called for."""
    groups = getattr(fitted(method, data), "groups", None)
    return method(scores) if groups is None else method(scores, groups=groups.member)


def trial(test: Method, spoil: Method, text: str, share: float, method: Method) -> Trial:
    """A test's false alarms after fitting and, on a ``share`` of the data sets, its power.

    The test gives one or more p-values, of which the first is about the fault.
    """

    def run(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
        result = alarms(test(fitted(method, data), data))
        if rng.random() < share:
            scores = spoil(truth, data, rng)
            result |= alarms(np.ravel(test(refitted(method, data, scores), scores))[0], "power")
        return result

    run.__doc__ = text
    return run


def _each_item(fit: Any, data: Any) -> pd.Series:
    return irt.item_fit(fit, data)["p_value"]


def _any_pair(fit: Any, data: Any) -> float:
    return irt.local_dependence(fit, data)["p_value"].min()


def _second_eigenvalue(fit: Any, data: Any) -> float:
    """0 if it passes its limit, and 1 if not."""
    second = irt.dimensionality(fit, data).iloc[1]
    return np.heaviside(second["limit"] - second["observed"], 1)


def _overall(fit: Any, data: Any) -> float:
    return irt.model_fit(fit, data)["p_value"]


TWO = "For power, every other item measures a second ability that correlates 0.6 with the first."
ITEMS = (
    "The share of true items that are rejected. For power, the ablest fifth of the persons answer "
    "one item as if they were 2 SDs less able."
)
PAIRS = (
    "The share of data sets in which any pair of items is flagged. For power, 30% of the persons "
    "repeat their answer to one item on the next."
)
EIGENVALUE = f"The share of data sets whose second eigenvalue passes its limit. {TWO}"
OVERALL = f"The share of true models that are rejected. {TWO}"
item_fit = partial(trial, _each_item, misleading_item, ITEMS, 0.6)
local_dependence = partial(trial, _any_pair, repeated_item, PAIRS, 0.2)
dimensionality = partial(trial, _second_eigenvalue, second_ability, EIGENVALUE, 0.2)
model_fit = partial(trial, _overall, second_ability, OVERALL, 0.2)


def known_items(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
    """The share of items that are rejected when their true curves are given, and not fitted. For
    power, one item has become easier by half an SD.
    """
    theta, first = data.background["ability"].to_numpy(), np.arange(len(data.items)) == 0
    drifted = _each_item(truth, answering(truth, data, theta + 0.5, first, rng))
    return alarms(_each_item(truth, data)) | alarms(drifted[0], "power")


def rmsea_interval(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
    """How often the 95% interval holds the RMSEA of 20,000 more persons, when every other item
    measures a second ability that correlates 0.6 with the first.
    """
    scores = second_ability(truth, data, rng)
    found = irt.model_fit(refitted(irt.fit_2pl, data, scores), scores, level=0.95)
    if np.isnan(found["rmsea_low"]):
        return {"withheld": 1.0}
    many = second_ability(truth, irt.simulate(truth, MANY, rng), rng)
    true = irt.model_fit(irt.fit_2pl(many), many)["rmsea"]
    return covers(found["rmsea_low"], found["rmsea_high"], true)


def person_fit(method: Method) -> Trial:
    def run(data: irt.Responses, rng: Generator) -> Result:
        """The share of honest persons who are flagged. For power, the same persons answer half of
        the items at random, and are judged by the same model.
        """
        fit, scores = fitted(method, data), data.scores
        guesses = {item: rng.choice(x.dropna().unique(), len(x)) for item, x in scores.items()}
        careless = scores.notna() & (rng.random(scores.shape) < 0.5)
        spoilt = irt.person_fit(fit, scores.mask(careless, pd.DataFrame(guesses)), groups=None)
        return alarms(irt.person_fit(fit, data)["p_value"]) | alarms(spoilt["p_value"], "power")

    return run


def davidian(data: Any, **groups: Any) -> Any:
    return irt.fit_davidian(data, degree=4, starts=20, **groups)


def quick(world: World) -> bool:
    """The 2PL is tried in every world, and the other models where many replications are cheap."""
    return world.n_items <= 30 and world.n_persons <= 2000


def guessable(world: World) -> bool:
    return quick(world) and world.normal and world.categories == 2


def ratings(world: World) -> bool:
    return world.normal and world.categories > 2


def skewed(world: World) -> bool:
    return not world.normal


def small(world: World) -> bool:
    """Where a chi-square is most in doubt."""
    return quick(world) and world.n_persons <= 100


def short(world: World) -> bool:
    """Where 20,000 more persons are cheap, or are not needed, and far outnumber the sample."""
    return quick(world) and (small(world) or world.n_items <= 10 or world.design != "complete")


def anywhere(world: World) -> bool:
    return True


def small_or_routed(world: World) -> bool:
    return small(world) or world.design == "routed"


def small_and_guessable(world: World) -> bool:
    return small(world) and guessable(world)


CHECKS = [
    Check("item_fit: Rasch", item_fit(irt.fit_rasch), "rasch", quick, cost=34),
    Check("item_fit: 2PL", item_fit(irt.fit_2pl), applies=anywhere, cost=9),
    Check("item_fit: 3PL", item_fit(irt.fit_3pl), "3pl", guessable, cost=34),
    Check("item_fit: graded", item_fit(irt.fit_graded), "graded", ratings, cost=9),
    Check("item_fit: Davidian", item_fit(davidian), applies=skewed, cost=5),
    Check("item_fit: histogram", item_fit(irt.fit_histogram), applies=skewed, cost=5),
    Check("item_fit: known items", known_items, applies=small_or_routed, cost=34),
    Check("local_dependence: any pair", local_dependence(irt.fit_2pl), cost=5),
    Check("dimensionality: second eigenvalue", dimensionality(irt.fit_2pl), cost=3),
    Check("model_fit: Rasch", model_fit(irt.fit_rasch), "rasch", small, cost=5),
    Check("model_fit: 2PL", model_fit(irt.fit_2pl), cost=3),
    Check("model_fit: 3PL", model_fit(irt.fit_3pl), "3pl", small_and_guessable, cost=9),
    Check("model_fit: graded", model_fit(irt.fit_graded), "graded", ratings, cost=5),
    Check("model_fit: Davidian", model_fit(davidian), applies=skewed, cost=5),
    Check("model_fit: RMSEA interval", rmsea_interval, applies=short, cost=9),
    Check("person_fit: 2PL", person_fit(irt.fit_2pl), applies=anywhere, cost=9),
    Check("person_fit: 3PL", person_fit(irt.fit_3pl), "3pl", guessable, cost=34),
    Check("person_fit: graded", person_fit(irt.fit_graded), "graded", ratings, cost=9),
]
