"""Alpha, and the other statistics that need no model."""

import irtlab as irt

from ..check import Check, Result, covers


def true_alpha(truth: irt.Model) -> float:
    """Alpha in the whole population."""
    (nodes, weights), items = truth.quadrature(), truth.items
    squares = weights @ (items.probabilities(nodes) * items.scores**2).sum(axis=2)
    own = squares - (weights @ items.expected_scores(nodes)) ** 2
    return len(own) / (len(own) - 1) * (1 - own.sum() / irt.score_variance(truth).observed)


def alpha_interval(data: irt.Responses, truth: irt.Model) -> Result:
    alpha = irt.alpha(data)
    return covers(alpha.low, alpha.high, true_alpha(truth))


CHECKS = [Check("alpha: interval", alpha_interval, applies=lambda world: True)]
