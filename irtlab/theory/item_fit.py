"""Are the curves right? A test and an effect size for each item (chapter 3)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..core.base import Array, whole
from ..core.messages import listing, progress, warn
from ..core.parametric import Parametric
from ..core.responses import Data
from .evidence import Evidence, posterior_means, warn_of_no_formula
from .s_x2 import s_x2
from .score_test import DEGREE, ScoreTest, bends

FEWEST_TAKERS = 5
AT_ONCE = 200  #: categories; the parameters of a longer test are allowed for a batch at a time


def item_fit(
    model: Any, data: Data, *, parameters: int | None = None, groups: Any = "auto"
) -> pd.DataFrame:
    """Compare each item's curve with the answers to it, under any gaps, booklets or routing.

    Parameters
    ----------
    model : Model or fit
    data : Responses, DataFrame or array
    parameters : int, optional
        How many parameters of each item were estimated from these data; 0 for new data. By default
        these are its steps, its slope unless all are equal, and its guessing if any item has one;
        but curves that miss the items' mean scores, as no fit does, are tested as they stand.
    groups : str or list, optional
        If the model was fitted to groups, each person is judged by their own group's population.
        Give the groups as for :func:`plausible_values` if the model cannot know them.

    Returns
    -------
    DataFrame
        A row for each item, with these columns.

        ``rmsd``
            The size of the misfit, in points: the root mean squared distance between the observed
            curve and the model's among the item's takers, less what sampling noise adds. The
            observed curve is smooth, and rests on posteriors, so short tests understate it.
        ``p_value``
            From a score test, in the manner of Glas (1999), of whether the mean score bends away
            from the curve, or a rating's variance from the model's. It allows for the fitted
            parameters, and for small errors in the population. Curves with no formula get none,
            unless ``parameters=0``.
        ``infit``, ``outfit``
            Mean squares, above 1 if the item is noisier than its curve. They average over each
            person's posterior, so they centre on 1 even in a short test.
        ``s_x2``, ``df``
            The statistic of Orlando and Thissen (2000). It groups persons by sum score, so it is
            NaN if the data have gaps. Its chi-square needs a large sample, and is not the source
            of ``p_value``. Programs merge sparse cells differently, so theirs can differ a little.
        ``persons``
            How many took the item.

    Examples
    --------
    >>> import irtlab as irt
    >>> data = irt.datasets.lsat7()
    >>> item_fit(irt.fit_2pl(data), data).p_value.idxmin()
    'Q2'
    """
    evidence = Evidence(model, data, groups)
    items, takers = evidence.items, evidence.takers[evidence.columns]
    if parameters is not None:
        counts = np.full(len(items), whole("parameters", parameters, 0))
    else:
        counts = (
            items.n_parameters if isinstance(items, Parametric) else np.full(len(items), np.nan)
        )

    residuals, variances = evidence.residuals, np.maximum(evidence.variances, 1e-12)
    table = np.array([residuals, residuals**2, residuals**2 / variances])
    sums, abilities = np.zeros((3, len(items))), np.zeros(variances.shape)
    for rows, r in evidence.posteriors(evidence.categories, evidence.member):
        sums += posterior_means(table, evidence.categories[rows], r).sum(axis=0)
        abilities += evidence.given[rows].T @ r
    variance = (abilities * variances).sum(axis=1)
    # Fitting brings each item's total residual near 0. In new data these squares average about 1.
    fitted = np.mean(sums[0] ** 2 / variance) < 0.25 if parameters is None else parameters > 0

    batches = np.array_split(np.arange(len(items)), -(-items.scores.size // AT_ONCE))
    rmsd, p_value = np.hstack(
        [_test(evidence, batch, abilities[batch], fitted) for batch in progress(batches, "Items")]
    )
    if parameters != 0 and not isinstance(items, Parametric):
        remedy = "Judge by rmsd, or give parameters=0 if the curves owe nothing to these data."
        warn_of_no_formula("p_value", remedy)
        p_value[:] = np.nan
    elif fitted and (
        len(items) < 3 or np.prod(items.n_categories, dtype=float) <= counts.sum() + 2
    ):
        p_value[:] = np.nan
        warn("There is no p_value, because the items are too few to test each other.")
    elif (rare := takers < FEWEST_TAKERS).any():
        p_value[rare] = np.nan
        names = listing(items.names[rare])
        warn(f"There is no p_value for {names}: a test needs {FEWEST_TAKERS} takers.")
    statistic, cells = s_x2(evidence) if evidence.given.all() else np.full((2, len(items)), np.nan)
    columns = {
        "rmsd": rmsd,
        "p_value": p_value,
        "infit": sums[1] / variance,
        "outfit": sums[2] / takers,
        "s_x2": statistic,
        "df": np.where(cells > counts, cells - counts, np.nan),
    }
    result = pd.DataFrame(columns, index=items.names).reindex(evidence.names.rename("item"))
    return result.assign(persons=evidence.takers)


def _test(evidence: Evidence, batch: Array, abilities: Array, fitted: bool) -> Array:
    """The RMSDs and p-values of some items, whose takers spread over the nodes as ``abilities``."""
    table, takers = _directions(evidence, batch, abilities), abilities.sum(axis=1)

    def gradients(categories: Array, r: Array) -> Array:
        return posterior_means(table, categories[:, batch], r).reshape(len(r), -1)

    test, shape = ScoreTest(evidence, gradients, batch if fitted else batch[:0]), (len(table), -1)
    total = np.sum([part.sum(axis=0) for part in test.persons()], axis=0).reshape(shape).T
    twins = np.vstack(list(test.twins())).reshape(test.size, *shape).transpose(2, 0, 1)
    covariance = test.share * twins.mT @ twins

    mean = slice(DEGREE + 1)  # the directions of the mean score, in points
    excess = (total**2 - covariance.diagonal(axis1=1, axis2=2))[:, mean].sum(axis=1)
    rmsd = np.sqrt(np.maximum(excess, 0)) / takers

    # Directions count alike, except those about which the answers say little. The statistic is
    # matched to a scaled chi-square by its mean and by its variance in a sample of this size.
    size = np.trace(covariance, axis1=1, axis2=2)
    weights = np.linalg.inv(covariance + np.multiply.outer(size / 10 + 1e-12, np.eye(len(table))))
    statistic = np.einsum("ia,iab,ib->i", total, weights, total)
    weighted = weights @ covariance
    expected = np.trace(weighted, axis1=1, axis2=2)
    squares = (twins @ weights * twins).sum(axis=2)
    variance = 2 * (1 - 1 / len(evidence)) * (weighted * weighted.mT).sum(axis=(1, 2))
    variance += len(evidence) * squares.var(axis=1) + 1e-300
    scale = 2 * expected / variance
    return np.array([rmsd, chdtrc(scale * expected, scale * statistic)])


def _directions(evidence: Evidence, batch: Array, abilities: Array) -> Array:
    """The ways in which each item may bend, shape (directions, categories, items, nodes).

    Its mean score may follow any polynomial, and so, more stiffly, may a rating's variance. The
    polynomials are orthonormal among the item's takers, so their squares add up to the RMSD's.
    """
    powers, shares = bends(evidence), abilities / abilities.sum(axis=1, keepdims=True)
    products = (powers * shares[:, None]) @ powers.T + 1e-9 * np.eye(len(powers))
    polynomials = (np.linalg.inv(np.linalg.cholesky(products)) @ powers).transpose(1, 0, 2)[:, None]
    residuals, variances = evidence.residuals[:, batch], evidence.variances[batch]
    if not (rating := evidence.items.n_categories[batch, None] > 2).any():
        return polynomials * residuals
    sd = np.sqrt(2 * (shares * variances).sum(axis=1, keepdims=True) + 1e-12)
    spread = rating * (residuals**2 - variances) / sd
    return np.concatenate([polynomials * residuals, polynomials[:3] * spread])
