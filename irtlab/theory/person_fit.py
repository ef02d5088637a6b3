"""Do a person's answers suit any one ability? (chapter 3)"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearson3

from ..core.base import Array
from ..core.items import Items
from ..core.messages import listing, warn
from ..core.responses import MISSING, Data
from .evidence import Evidence


def person_fit(model: Any, data: Data, *, groups: Any = "auto") -> pd.DataFrame:
    """Find persons whose answers are unlikely at any ability, as when easy items are missed.

    The arguments are those of :func:`item_fit`.

    Returns
    -------
    DataFrame
        A row for each person, in input order. ``statistic`` is the lz* of Snijders (2001), for any
        number of categories: the log-likelihood of the answers at the EAP, standardised so as to
        allow for that estimate. Odd answers make it negative. ``p_value`` is the chance of one so
        low, from a gamma distribution with the statistic's own skewness, which matters in a short
        test. About one in twenty honest persons has a p-value under 0.05, or somewhat fewer.
        ``answered`` counts the items.

    Examples
    --------
    >>> import irtlab as irt
    >>> model = irt.Model(irt.Logistic([-2, -1, 0, 1, 2]))
    >>> (person_fit(model, [[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]]).p_value < 0.05).tolist()
    [False, True]
    """
    evidence = Evidence(model, data, groups)
    statistic, skewness = results = np.full((2, len(evidence.data)), np.nan)
    for rows, r in evidence.posteriors(evidence.categories, evidence.member):
        answers = evidence.categories[rows]
        results[:, evidence.rows[rows]] = _lz(evidence.items, answers, r @ evidence.nodes)
    persons = evidence.data.persons
    if (blank := np.isnan(statistic)).any():
        warn(
            f"Person fit is NaN in {listing(persons[blank], 'row')}: those items are too few, or "
            "too alike, for any pattern of answers to be odd."
        )
    columns = {"statistic": statistic, "p_value": pearson3.cdf(statistic, skewness)}
    return pd.DataFrame(columns | {"answered": evidence.data.answered}, index=persons)


def _lz(items: Items, categories: Array, theta: Array) -> Array:
    """Each person's lz* at her estimated ability, and its skewness if the model holds."""
    log_curves, slopes = items.log_curves(theta), items.log_slopes(theta)
    chances = np.exp(log_curves) * (categories.T != MISSING)
    weights = log_curves - (chances * log_curves).sum(axis=0)
    # Estimating the ability uses up the part of the log-likelihood that goes with its slope.
    information = (chances * slopes**2).sum(axis=(0, 1))
    weights -= slopes * (chances * weights * slopes).sum(axis=(0, 1)) / (information + 1e-300)
    weights[chances == 0] = 0
    total = np.take_along_axis(weights, categories.T[None], axis=0).sum(axis=(0, 1))
    squares = chances * weights**2
    variance = squares.sum(axis=(0, 1))
    sd = np.sqrt(np.where(variance > 1e-12, variance, np.nan))
    return np.array([total / sd, (squares * weights).sum(axis=(0, 1)) / sd**3])
