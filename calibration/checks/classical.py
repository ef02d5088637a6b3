"""Alpha, and the other statistics that need no model."""

from collections.abc import Callable
from functools import partial

import irtlab as irt

from ..check import Check, Result, covers


def true_alpha(truth: irt.Model) -> float:
    """Alpha in the whole population."""
    (nodes, weights), items = truth.quadrature(), truth.items
    squares = weights @ (items.probabilities(nodes) * items.scores**2).sum(axis=2)
    own = squares - (weights @ items.expected_scores(nodes)) ** 2
    return len(own) / (len(own) - 1) * (1 - own.sum() / irt.score_variance(truth).observed)


def alpha_interval(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether the interval holds the whole population's alpha."""
    alpha = irt.alpha(data)
    return covers(alpha.low, alpha.high, true_alpha(truth))


def lower_bound(function: Callable[..., float], data: irt.Responses, truth: irt.Model) -> Result:
    """The coefficient, less the true reliability of the sum score."""
    return {"bias": function(data) - irt.reliability(truth)}


def reversed_items(data: irt.Responses) -> Result:
    """The share of items that are noted as reversed. For power, the first is scored backwards."""
    scores = data.scores
    scores[0] = scores[0].max() - scores[0]
    named = [irt.item_analysis(each)["note"] == "reversed" for each in (data, scores)]
    return {"false_alarms": named[0].mean(), "power": named[1].iloc[0]}


CHECKS = [
    Check("alpha: interval", alpha_interval, applies=lambda world: True),
    Check("alpha: reliability", partial(lower_bound, irt.alpha), applies=lambda world: True),
    Check("lambda2: reliability", partial(lower_bound, irt.lambda2), applies=lambda world: True),
    Check("item_analysis: reversed", reversed_items, applies=lambda world: True, cost=4),
]
