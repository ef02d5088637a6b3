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
from .evidence import Evidence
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

    Warns
    -----
    DataWarning
        If only the SRMSR can be given: for curves with no formula, too few items, under 10 persons,
        or over 6,000 pairs and steps (109 right/wrong items). The RMSEA's interval also needs the
        average pair of items to have been taken by 60% of the persons.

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
    together = (evidence.given.T.astype(np.float32) @ evidence.given)[pairs] / len(evidence)
    if not together.any():
        raise ValueError("This needs persons who answered 2 or more items whose scores can vary.")
    testable = evidence.has_formula("test or RMSEA", "Judge by srmsr.") and _within_limits(margins)

    small = testable and len(evidence) < max(300, 10 * len(items))
    fillings = 1 if evidence.given.all() else FILLINGS
    observed, persons = (
        np.zeros((fillings, len(margins))),
        np.zeros((small * len(evidence), len(margins))),
    )
    misses = -correlations(*implied_products(evidence))[pairs]
    for k in progress(range(fillings), "Filling gaps"):
        filled = evidence.completed(rng)
        means, products = mean_products(evidence, filled)
        misses += correlations(means, products)[pairs] / fillings
        observed[k] = margins.observed(filled, products)
        if small:
            persons += margins.of_each(filled) / fillings
    result = pd.Series(np.nan, index=LABELS)
    # A pair's misfit shows only in the share of persons who took both items.
    result["srmsr"] = np.sqrt((misses**2).sum() / (together**2).sum())
    if not testable or not isinstance(items, Parametric):
        return result

    residuals, weights, df = margins.residuals(items, np.vstack([observed, persons]), fillings)
    if df == 0:
        warn("There is no test or RMSEA: with so few items, no degrees of freedom are left.")
        return result
    chance = (residuals[:, fillings:] ** 2).sum() / (len(evidence) - 1) if small else None
    statistic, scale, seen = _chi_square(
        np.sqrt(len(evidence)) * residuals[:, :fillings], df, chance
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


def _within_limits(margins: Margins) -> bool:
    """Whether the test can be computed and trusted. If not, warn."""
    if len(margins) > MOST_MARGINS:
        warn(
            f"There is no test or RMSEA: the items make {len(margins):,} pairs and steps, past the "
            f"limit of {MOST_MARGINS:,}. Use irtlab.dimensionality, or check a part of the test."
        )
    elif len(margins.evidence) < FEWEST_PERSONS:
        warn(f"There is no test or RMSEA with fewer than {FEWEST_PERSONS} persons.")
    else:
        return True
    return False


def _chi_square(residuals: Array, df: int, chance: float | None) -> tuple[float, float, float]:
    """The statistic, the factor that scaled it, and the share of misfit that the gaps let show.

    Each filling's residuals have the identity as their covariance. Their mean lacks the part B that
    varies between fillings. So its sum of squares has a smaller mean and variance, which follow
    from the traces of B and of B squared, and is shifted and scaled to have the chi-square's.
    ``chance``, if given, is that mean as the sample itself shows it.
    """
    mean, k = residuals.mean(axis=1), residuals.shape[1]
    if k == 1:
        return mean @ mean * (df / chance if chance else 1), 1.0, 1.0
    deviations = residuals - mean[:, None]
    between = deviations.T @ deviations / (k - 1)
    trace = np.trace(between)
    square = ((between**2).sum() - trace**2 / (k - 1)) * (k - 1) ** 2 / ((k - 2) * (k + 1))
    gone = 1 - 1 / k  # the share of B that averaging removes
    half_variance = df - 2 * gone * trace + (gone**2 + 1 / k) * square
    scale = np.sqrt(df / max(half_variance, 1 / k))
    expected = df - gone * trace
    statistic = df + scale * (mean @ mean * (expected / chance if chance else 1) - expected)
    return max(statistic, 0), scale, max(df - 2 * trace + square, 1 / k) / df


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
