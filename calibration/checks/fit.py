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
SPOILT = 0.25  #: the share of data sets on which a test with a single verdict is tried for power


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


def item_fit(method: Method) -> Callable[..., Result]:
    def trial(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
        """The share of true items that are rejected. For power, the ablest fifth of the persons
        answer one item as if they were 2 SDs less able.
        """
        scores = misleading_item(truth, data, rng)
        spoilt = irt.item_fit(refitted(method, data, scores), scores)["p_value"]
        return alarms(irt.item_fit(fitted(method, data), data)["p_value"]) | alarms(
            spoilt[0], "power"
        )

    return trial


def item_fit_of_a_bank(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
    """The share of items that are rejected when their true curves are given, and not fitted. For
    power, one item has become easier by half an SD.
    """
    theta, first = data.background["ability"].to_numpy(), np.arange(len(data.items)) == 0
    drifted = irt.item_fit(truth, answering(truth, data, theta + 0.5, first, rng), parameters=0)
    sound = irt.item_fit(truth, data, parameters=0)
    return alarms(sound["p_value"]) | alarms(drifted["p_value"][0], "power")


def one_verdict(
    test: Callable[[Any, Any], float], spoil: Method, method: Method, text: str
) -> Callable[..., Result]:
    def trial(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
        result = alarms(test(fitted(method, data), data))
        if rng.random() < SPOILT:
            scores = spoil(truth, data, rng)
            result |= alarms(test(refitted(method, data, scores), scores), "power")
        return result

    trial.__doc__ = text
    return trial


def _any_pair(fit: Any, data: Any) -> float:
    return irt.local_dependence(fit, data)["p_value"].min()


def _second_eigenvalue(fit: Any, data: Any) -> float:
    """0 if it passes its limit, and 1 if not."""
    second = irt.dimensionality(fit, data).iloc[1]
    return np.heaviside(second["limit"] - second["observed"], 1)


def _overall(fit: Any, data: Any) -> float:
    return irt.model_fit(fit, data)["p_value"]


TWO = "For power, every other item measures a second ability that correlates 0.6 with the first."
local_dependence = partial(
    one_verdict,
    _any_pair,
    repeated_item,
    text="The share of data sets in which any pair of items is flagged. For power, 30% of the "
    "persons repeat their answer to one item on the next.",
)
dimensionality = partial(
    one_verdict,
    _second_eigenvalue,
    second_ability,
    text=f"The share of data sets whose second eigenvalue passes its limit. {TWO}",
)
model_fit = partial(
    one_verdict, _overall, second_ability, text=f"The share of true models that are rejected. {TWO}"
)


def rmsea_interval(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
    """How often the 95% interval holds the RMSEA of 20,000 more persons, when every other item
    measures a second ability that correlates 0.6 with the first.
    """
    many = second_ability(truth, irt.simulate(truth, 20_000, rng), rng)
    scores = second_ability(truth, data, rng)
    found = irt.model_fit(refitted(irt.fit_2pl, data, scores), scores, level=0.95)
    true = irt.model_fit(irt.fit_2pl(many), many)["rmsea"]
    return covers(found["rmsea_low"], found["rmsea_high"], true)


def person_fit(method: Method) -> Callable[..., Result]:
    def trial(data: irt.Responses, truth: irt.Model, rng: Generator) -> Result:
        """The share of honest persons who are flagged. For power, the same persons answer half of
        the items at random, and are judged by the same model.
        """
        fit, scores = fitted(method, data), data.scores
        careless = scores.notna() & (rng.random(scores.shape) < 0.5)
        guesses = {
            item: rng.choice(seen.dropna().unique(), len(data)) for item, seen in scores.items()
        }
        spoilt = scores.mask(careless, pd.DataFrame(guesses))
        flagged = irt.person_fit(fit, spoilt, groups=None)["p_value"]
        return alarms(irt.person_fit(fit, data)["p_value"]) | alarms(flagged, "power")

    return trial


def right_or_wrong(world: World) -> bool:
    return world.normal and world.categories == 2


def ratings(world: World) -> bool:
    return world.normal and world.categories > 2


def davidian(data: Any, **groups: Any) -> Any:
    return irt.fit_davidian(data, degree=4, starts=20, **groups)


def skewed(world: World) -> bool:
    return not world.normal


CHECKS = [
    Check("item_fit: rasch", item_fit(irt.fit_rasch), "rasch", lambda world: True, cost=8),
    Check("item_fit: 2PL", item_fit(irt.fit_2pl), cost=8),
    Check("item_fit: 3PL", item_fit(irt.fit_3pl), "3pl", right_or_wrong, cost=16),
    Check("item_fit: graded", item_fit(irt.fit_graded), "graded", ratings, cost=8),
    Check("item_fit: davidian", item_fit(davidian), applies=skewed, cost=8),
    Check("item_fit: histogram", item_fit(irt.fit_histogram), applies=skewed, cost=8),
    Check("item_fit: known items", item_fit_of_a_bank, applies=lambda world: True, cost=16),
    Check("local_dependence: any pair", local_dependence(irt.fit_2pl), cost=4),
    Check("dimensionality: second eigenvalue", dimensionality(irt.fit_2pl), cost=2),
    Check("model_fit: rasch", model_fit(irt.fit_rasch), "rasch", cost=2),
    Check("model_fit: 2PL", model_fit(irt.fit_2pl)),
    Check("model_fit: 3PL", model_fit(irt.fit_3pl), "3pl", right_or_wrong, cost=8),
    Check("model_fit: graded", model_fit(irt.fit_graded), "graded", ratings, cost=2),
    Check("model_fit: davidian", model_fit(davidian), applies=skewed, cost=4),
    Check("model_fit: rmsea interval", rmsea_interval, cost=16),
    Check("person_fit: 2PL", person_fit(irt.fit_2pl), applies=lambda world: True, cost=8),
    Check("person_fit: 3PL", person_fit(irt.fit_3pl), "3pl", right_or_wrong, cost=16),
    Check("person_fit: graded", person_fit(irt.fit_graded), "graded", ratings, cost=8),
]
