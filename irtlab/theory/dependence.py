"""Do two items share something besides the ability? (chapter 3)"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..core.base import Array
from ..core.messages import progress
from ..core.parametric import Parametric
from ..core.responses import MISSING, Data
from .evidence import Evidence, warn_of_no_formula
from .score_test import ScoreTest

MOST_ITEMS = 200  #: the work of testing every pair grows as the cube of this


def q3(model: Any, data: Data, *, groups: Any = "auto") -> pd.DataFrame:
    """Yen's (1984) Q3: the correlation of two items' residuals, at each person's EAP.

    Returns a table of items by items, with NaN on the diagonal and for pairs that nobody took.
    Where the model holds, Q3 averages a little below 0. No fixed limit suits every sample and
    every number of pairs: :func:`local_dependence` says which pairs are beyond chance. The
    arguments are those of :func:`item_fit`.
    """
    evidence = Evidence(model, data, groups)
    table = pd.DataFrame(_q3(evidence), index=evidence.items.names, columns=evidence.items.names)
    return table.reindex(index=evidence.names, columns=evidence.names)


def local_dependence(model: Any, data: Data, *, groups: Any = "auto") -> pd.DataFrame:
    """Test every pair of items for residuals that go together, allowing for the number of pairs.

    The arguments are those of :func:`item_fit`. There may be up to 200 items.

    Returns
    -------
    DataFrame
        A row for each pair that at least 3 ``persons`` took, the clearest first. ``q3`` is the
        size of the dependence, and ``z`` a score test of it, which allows for the fitted
        parameters. ``p_value`` is one-sided, and multiplied by the number of pairs (Bonferroni):
        if the model holds, at most about one data set in twenty has any below 0.05. Curves with no
        formula get no test.

    Examples
    --------
    >>> import irtlab as irt
    >>> data = irt.datasets.phq9()
    >>> bool(local_dependence(irt.fit_graded(data), data).p_value.iloc[0] < 0.05)
    True
    """
    evidence = Evidence(model, data, groups)
    if len(names := evidence.items.names) > MOST_ITEMS:
        raise ValueError(
            f"local_dependence takes up to {MOST_ITEMS} items, not {len(names):,}. Check a part of "
            "the test at a time, or use irtlab.q3."
        )
    i, j = np.nonzero(np.triu(evidence.together >= 3, 1))
    if isinstance(evidence.items, Parametric):
        z = _z(evidence, i, j)
    else:
        z = np.full(len(i), np.nan)
        warn_of_no_formula("p_value", "Judge by q3.")
    columns = {
        "q3": _q3(evidence)[i, j],
        "z": z,
        "p_value": np.minimum(ndtr(-z) * len(i), 1),
        "persons": evidence.together[i, j],
    }
    index = pd.MultiIndex.from_arrays([names[i], names[j]], names=["item", "other"])
    return pd.DataFrame(columns, index=index).sort_values(["z", "q3"], ascending=False)


def _z(evidence: Evidence, i: Array, j: Array) -> Array:
    """The gradient for a pair is the product of its residuals, averaged over the posterior."""
    products = evidence.expected[i] * evidence.expected[j]

    def gradients(categories: Array, r: Array) -> Array:
        given, means = (categories != MISSING).T, evidence.expected @ r.T
        residuals = np.nan_to_num(evidence.scores(categories).T - means).copy()
        pairs = products @ r.T
        pairs -= means[i] * means[j]
        pairs += residuals[i] * residuals[j]
        pairs *= given[i] & given[j]
        return pairs.T

    test, sums = ScoreTest(evidence, gradients, np.arange(len(evidence.items))), np.zeros((2, 1))
    for part in progress(test.persons(), "Blocks of persons"):
        sums = sums + np.array([part.sum(axis=0), np.einsum("pa,pa->a", part, part)])
    # One person who slips on two easy items is no proof. The larger variance guards against her.
    return sums[0] / np.sqrt(np.maximum(sums[1], test.variances) + 1e-12)


def _q3(evidence: Evidence) -> Array:
    return _correlations(
        evidence.scores(evidence.categories[rows])
        - evidence.items.expected_scores(r @ evidence.nodes)
        for rows, r in evidence.posteriors(evidence.categories, evidence.member)
    )


def _correlations(parts: Iterable[Array]) -> Array:
    """The correlation of each two columns, over the rows that have both, from blocks of rows."""
    moments = np.zeros((4, 1, 1))
    for part in progress(parts, "Blocks of persons"):
        given, x = np.isfinite(part).astype(float), np.nan_to_num(part)
        moments = moments + np.array([given.T @ given, x.T @ given, (x**2).T @ given, x.T @ x])
    counts, sums, squares, products = moments
    spread = counts * squares - sums**2
    spread[(spread < 1e-9 * counts**2) | (counts < 3) | np.eye(len(counts), dtype=bool)] = np.nan
    return (counts * products - sums * sums.T) / np.sqrt(spread * spread.T)
