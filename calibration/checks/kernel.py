"""Kernel smoothing, whose scale is the normal quantile of the true ability."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, softmax

import irtlab as irt
from irtlab.core.base import Array
from irtlab.study import standardise

from ..check import Check, Result, covers, fitted, within_errors
from .marginal import decisions, reliability

LURES = np.array([-0.7, 0, 0.7])  #: how the log-odds of three wrong options change with ability


def _middle(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[-2:2].iloc[::5]


def band(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether each item's band holds its true curve, at abilities from -2 to 2."""
    fit = fitted(irt.fit_kernel, data)
    varying = np.flatnonzero(data.scores.nunique() > 1)
    bands = [_middle(fit.item_curve(item)) for item in varying]
    true = truth.items.expected_scores(truth.population.quantile(ndtr(bands[0].index.to_numpy())))
    lower, upper = ([each[end] for each in bands] for end in ("lower", "upper"))
    return covers(lower, upper, true.T[varying])


def option_band(data: irt.Responses, truth: irt.Model, rng: np.random.Generator) -> Result:
    """Whether the bands of five items' options hold their true curves, at abilities from -2 to 2.
    Wrong answers fall on three options, of which one draws the able and one the weak. For
    ratings, the options are the scores.
    """
    ratings = truth.items.scores.max() > 1
    if not ratings:
        pull = np.multiply.outer(data.background["ability"].to_numpy(), LURES)[:, None]
        wrong = (pull + rng.gumbel(size=(*data.values.shape, 3))).argmax(axis=2)
        options = pd.DataFrame(np.where(data.values == 1, 3, wrong))
        data = irt.Responses(data.scores, options=options)
    fit, columns = fitted(irt.fit_kernel, data), []
    for item in np.linspace(0, len(data.items) - 1, 5).astype(int):
        table = _middle(fit.option_curves(item))
        theta = truth.population.quantile(ndtr(table.index.to_numpy()))
        true: Array = truth.items.probabilities(theta)[:, item]
        if not ratings:
            true = np.hstack([true[:, :1] * softmax(np.outer(theta, LURES), axis=1), true[:, 1:]])
        columns.append(
            [table["lower"], table["upper"], true[:, table["lower"].columns.astype(int)]]
        )
    return covers(*map(np.hstack, zip(*columns, strict=True)))


def ability_interval(data: irt.Responses, truth: irt.Model) -> Result:
    """Whether the EAP plus and minus 1.96 errors holds the normal quantile of the true ability, in
    SDs from the mean of the persons fitted.
    """
    scores = fitted(irt.fit_kernel, data).abilities()
    true = standardise(ndtri(truth.population.cdf(data.background["ability"])))
    return within_errors(scores["estimate"], scores["se"], true)


own_reliability = partial(reliability, irt.fit_kernel)
own_consistency = partial(decisions, irt.consistency, irt.fit_kernel)
CHECKS = [
    Check("fit_kernel: reliability", own_reliability, applies=lambda world: True),
    Check("fit_kernel: consistency", own_consistency, applies=lambda world: True),
    Check("fit_kernel: band", band, applies=lambda world: True),
    Check("fit_kernel: option band", option_band, applies=lambda world: True, cost=4),
    Check("fit_kernel: EAP errors", ability_interval, applies=lambda world: True, cost=2),
    # The correction starts from logistic curves, so it is also tried where those are wrong.
    Check(
        "fit_kernel: reliability, guessing", own_reliability, "3pl", lambda w: w.categories == 2, 2
    ),
    Check("fit_kernel: band, guessing", band, "3pl", lambda w: w.categories == 2, 2),
    Check("fit_kernel: band, graded", band, "graded", lambda w: w.categories > 2, 2),
]
