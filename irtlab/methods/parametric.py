"""Parametric items with a normal population, by marginal maximum likelihood (chapter 3)."""

from typing import Any

from ..core.base import finite
from ..core.responses import Data
from .marginal.em import MAX_CYCLES
from .marginal.estimation import estimate
from .marginal.result import MarginalFit
from .priors import Prior, beta


def fit_2pl(
    data: Data,
    *,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> MarginalFit:
    """Fit the 2PL model, or the generalised partial credit model where items have more categories.

    The population is standard normal.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores, with NaN for not administered.
    groups : str or list, optional
        A background column, or a label for each person. The groups share the items, and each has
        its own population; the first, in sorted order, sets the scale. By default, booklets become
        groups if their takers differ and were not routed by their own answers. None gives one
        population whatever the booklets.
    fixed : items, Model or fit, optional
        Items to hold at their parameters, matched by name. They set the scale, so the population's
        mean and SD are estimated.
    prior : {"auto", "always", None}
        By default the fit is maximum likelihood where that is well determined. Elsewhere a prior
        draws the slopes towards each other, and the summary says so. None turns it off.
    max_cycles : int
        The fit warns, and is marked as not converged, if it needs more EM cycles than this.

    Raises
    ------
    ValueError
        If the data cannot tell whether booklets went to unequal groups or were routed.

    Examples
    --------
    >>> import irtlab as irt
    >>> fit = irt.fit_2pl(irt.datasets.math_exam(), groups="group")
    >>> round(fit.log_likelihood, 1), list(fit.models)
    (-5420.8, [1, 2])
    """
    return MarginalFit(estimate(data, "2pl", groups, fixed, prior, max_cycles))


def fit_rasch(
    data: Data,
    *,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> MarginalFit:
    """Fit the Rasch model, or the partial credit model where items have more than two categories.

    Every slope is 1. The population is normal with mean 0, and its SD is estimated. The arguments
    are those of :func:`fit_2pl`.

    Examples
    --------
    >>> import irtlab as irt
    >>> round(irt.fit_rasch(irt.datasets.lsat7()).log_likelihood, 1)
    -2664.9
    """
    return MarginalFit(estimate(data, "rasch", groups, fixed, prior, max_cycles))


def fit_3pl(
    data: Data,
    *,
    guessing_prior: tuple[float, float] | None = None,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> MarginalFit:
    """Fit the 3PL model. Items with more than two categories get no guessing parameter.

    Parameters
    ----------
    data, groups, fixed, prior, max_cycles
        As for :func:`fit_2pl`. Its prior also draws the guessing parameters towards each other.
    guessing_prior : (float, float), optional
        A beta prior for the guessing parameters instead, which holds whatever ``prior`` is. (1, 1)
        is flat, and (5, 17) steadies them near 0.2.
    """
    priors: dict[str, Prior | None] = {}
    if guessing_prior is not None:
        shapes = finite("guessing_prior", guessing_prior)
        if len(shapes) != 2 or (shapes < 1).any():
            raise ValueError(
                f"guessing_prior must be two numbers of at least 1, not {guessing_prior}."
            )
        priors["guessing"] = beta(*shapes) if shapes.max() > 1 else None
    return MarginalFit(estimate(data, "3pl", groups, fixed, prior, max_cycles, priors=priors))


def fit_graded(
    data: Data,
    *,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
) -> MarginalFit:
    """Fit Samejima's graded response model, whose right/wrong items are those of the 2PL.

    The population is standard normal. The arguments are those of :func:`fit_2pl`.

    Examples
    --------
    >>> import irtlab as irt
    >>> round(irt.fit_graded(irt.datasets.phq9()).log_likelihood, 1)
    -27165.7
    """
    return MarginalFit(estimate(data, "graded", groups, fixed, prior, max_cycles))
