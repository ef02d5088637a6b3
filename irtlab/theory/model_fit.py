"""Does the model fit as a whole? M2, C2, the RMSEA and the SRMSR (chapter 3)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import chdtrc, chndtr

from ..core.base import Array, confidence_level
from ..core.messages import progress, warn
from ..core.parametric import Parametric
from ..core.responses import Data
from .evidence import Evidence, warn_of_no_formula
from .margins import Margins, correlations, implied_products, mean_products

LABELS = ["statistic", "df", "p_value", "rmsea", "rmsea_low", "rmsea_high", "srmsr"]
MOST_MARGINS = 6_000  #: their covariance matrix then takes 290 MB
FEWEST_PERSONS = 10
PAIRS_SEEN = 0.6  #: with less of the pairs' answers, the RMSEA's interval would be too narrow
FILLINGS = 30  #: how often the gaps are filled


def model_fit(model: Any, data: Data, *, level: float = 0.9, groups: Any = "auto") -> pd.Series:
    """Test whether the model reproduces the answers to single items and to pairs of items.

    The statistic is M2 (Maydeu-Olivares and Joe, 2006) for right/wrong items, and its extension C2
    for ratings. Gaps are filled many times with draws from the model, which is fair under any
    booklets or routing, and the statistic is rescaled for what was filled in. Groups are pooled,
    each with its own population, so this is no test of whether an item favours a group. It tests
    the model's form, and forgives errors in the parameters that fitting would mend.

    Under 300 persons, or 10 to an item, the plain statistic strays from its chi-square. It is then
    divided by the size of the persons' own residuals, relative to what the model expects, and so
    differs from that of other programs.

    Parameters
    ----------
    model, data, groups
        As for :func:`item_fit`.
    level : float
        That of the RMSEA's interval, which by custom is 90%. Under real misfit the usual interval
        is too narrow, so this one is widened by how much the persons really vary.

    Returns
    -------
    Series
        The ``statistic``, its ``df`` and its ``p_value``; the ``rmsea``, which is the misfit per
        degree of freedom and person, from ``rmsea_low`` to ``rmsea_high``; and the ``srmsr``, the
        root mean squared error of the correlations between items that the model implies. Under
        booklets both describe the pairs that were taken together, among those who took them.

    Raises
    ------
    ValueError
        Past 6,000 pairs and steps, which is 109 right/wrong items.

    Warns
    -----
    DataWarning
        If only the SRMSR can be given: for curves with no formula, too few items, or under 10
        persons. The RMSEA's interval also needs the average pair to be taken by 60% of the persons.

    Examples
    --------
    >>> import irtlab as irt
    >>> data = irt.datasets.lsat7()
    >>> model_fit(irt.fit_2pl(data), data)[["statistic", "df", "p_value"]].round(2).tolist()
    [11.94, 5.0, 0.04]
    """
    evidence, level = Evidence(model, data, groups), confidence_level(level)
    margins, rng = Margins(evidence), np.random.default_rng(0)
    pairs, items = (margins.i, margins.j), evidence.items
    if len(margins) > MOST_MARGINS:
        raise ValueError(
            f"The items make {len(margins):,} pairs and steps, past model_fit's limit of "
            f"{MOST_MARGINS:,}. Use irtlab.dimensionality, or check a part of the test."
        )
    together = evidence.together[pairs] / len(evidence)
    if not together.any():
        raise ValueError("This needs persons who answered 2 or more items whose scores can vary.")

    small = len(evidence) < max(300, 10 * len(items))
    fillings = 1 if evidence.given.all() else FILLINGS
    observed = np.zeros((fillings + small * len(evidence), len(margins)))  # then, if small, persons
    misses = -correlations(*implied_products(evidence))[pairs]
    for k in progress(range(fillings), "Filling gaps"):
        filled = evidence.completed(rng)
        means, products = mean_products(evidence, filled)
        misses += correlations(means, products)[pairs] / fillings
        observed[k] = margins.observed(filled, products)
        if small:
            observed[fillings:] += margins.of_each(filled) / fillings
    result = pd.Series(np.nan, index=LABELS)
    # A pair's misfit shows only in the share of persons who took both items.
    result["srmsr"] = np.sqrt((misses**2).sum() / (together**2).sum())
    if not isinstance(items, Parametric):
        warn_of_no_formula("test or RMSEA", "Judge by srmsr.")
        return result

    residuals, weights, df = margins.residuals(items, observed, fillings)
    if df == 0 or len(evidence) < FEWEST_PERSONS:
        few = (
            "items to leave a degree of freedom"
            if df == 0
            else f"persons: it needs {FEWEST_PERSONS}"
        )
        warn(f"There is no test or RMSEA, because there are too few {few}.")
        return result
    chance = (residuals[:, fillings:] ** 2).sum() / (len(evidence) - 1) if small else None
    statistic, scale, seen = _chi_square(
        np.sqrt(len(evidence)) * residuals[:, :fillings], df, together, chance
    )
    excess = _excess(statistic, df, level, scale * margins.variance(filled, weights))
    rmsea = np.sqrt(excess / (scale * seen * df * (len(evidence) - 1)))
    if together.mean() < PAIRS_SEEN:
        rmsea[1:] = np.nan
        warn(
            f"The RMSEA has no interval, because a pair of items was on average taken by only "
            f"{together.mean():.0%} of the persons, and one needs {PAIRS_SEEN:.0%}. The test holds."
        )
    return pd.Series([statistic, df, chdtrc(df, statistic), *rmsea, result["srmsr"]], index=LABELS)


def _chi_square(
    residuals: Array, df: int, together: Array, chance: float | None
) -> tuple[float, float, float]:
    """The statistic, the factor that scaled it, and the share of misfit that the gaps let show.

    In each filling (column), each degree of freedom has a variance of 1. A share of that is real,
    about the share of persons who took a pair ``together``, and averaging the fillings removes most
    of the rest. So the sum of squares is shifted and scaled to a chi-square's mean and variance.
    ``chance``, if given, is the sum's mean as the sample itself shows it.
    """
    mean, k = residuals.mean(axis=1), residuals.shape[1]
    filled = residuals.var(axis=1, ddof=1).sum() if k > 1 else 0.0
    real = max(1 - filled / df, together.mean() / 2) * together / together.mean()
    expected = df - filled * (1 - 1 / k)
    variance = (real + (1 - real) / k) ** 2 + (1 - real) ** 2 / k  # ``filled`` is estimated too
    scale = 1 / np.sqrt(variance.mean())
    squares = mean @ mean * (expected / chance if chance else 1)
    return max(df + scale * (squares - expected), 0), scale, np.mean(real**2)


def _excess(statistic: float, df: int, level: float, dispersion: float) -> Array:
    """How far the statistic exceeds its degrees of freedom, with the two ends of an interval.

    The noncentral chi-square takes its variance from the model, even if that is wrong. So it is
    widened if the persons vary ``dispersion`` times as much as the model says: not at all for an
    excess of 0, so as to agree with the test, and fully once the excess is far beyond chance.
    """
    dispersion = max(dispersion, 1)

    def gap(excess: float, share: float) -> float:
        stretch = np.sqrt(1 + (dispersion - 1) * excess / (excess + np.sqrt(2 * df)))
        return chndtr(df + excess + (statistic - df - excess) / stretch, df, excess) - share

    ends = [
        brentq(gap, 0, 2 * statistic + 200 * dispersion, (share,)) if gap(0, share) > 0 else 0
        for share in ((1 + level) / 2, (1 - level) / 2)
    ]
    return np.array([max(statistic - df, 0), *ends])
