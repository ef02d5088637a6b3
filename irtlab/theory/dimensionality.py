"""Is one ability enough? The eigenvalues of the items' correlations (chapter 3)."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.base import Seed, whole
from ..core.messages import progress
from ..core.parametric import Parametric
from ..core.responses import Data
from .evidence import Evidence, draw_nodes, warn_of_no_formula
from .margins import correlations, implied_products, mean_products

MOST_SIMULATED = 5_000  #: the sampling noise of more persons is that of these, scaled down


def dimensionality(
    model: Any, data: Data, *, draws: int = 19, rng: Seed = 0, groups: Any = "auto"
) -> pd.DataFrame:
    """Compare the eigenvalues of the items' correlations with those that the model produces.

    This follows the modified parallel analysis of Drasgow and Lissak (1983), but with ordinary
    correlations. It simulates ``draws`` data sets like the real one. Gaps in the real one are
    first filled with draws from the model, which is fair under any booklets or routing. But the
    more is filled in, the less a second ability shows. The other arguments are those of
    :func:`item_fit`.

    Returns
    -------
    DataFrame
        A row for each component: its ``observed`` eigenvalue, the ``expected`` one, and the
        ``limit`` that one simulation in twenty passes. A second eigenvalue above its limit is a
        sign of a second ability, or of wrong curves. Curves with no formula get no limit.
    """
    evidence, draws = Evidence(model, data, groups), whole("draws", draws, 19)
    if len(evidence) < 3:
        raise ValueError(f"This needs at least 3 persons with answers, not {len(evidence)}.")
    # Each data set gets its own simulations. Else one lucky seed would set every user's limit.
    seed = [np.random.default_rng(rng).integers(2**32), (evidence.categories + 1).sum()]
    rng, size = np.random.default_rng(seed), min(len(evidence), MOST_SIMULATED)
    tables = [correlations(*mean_products(evidence, evidence.completed(rng)))]
    implied = correlations(*implied_products(evidence))
    populations = evidence.weights[evidence.member[np.arange(size) * len(evidence) // size]]
    for _ in progress(range(draws), "Simulations"):
        drawn = evidence.answers(draw_nodes(populations, rng), rng)
        noise = correlations(*mean_products(evidence, drawn)) - implied
        tables.append(implied + noise * np.sqrt(size / len(evidence)))
    eigenvalues = np.zeros((len(tables), len(evidence.names)))  # a constant item adds a 0
    eigenvalues[:, : len(implied)] = np.linalg.eigvalsh(tables)[:, ::-1]
    limit = np.quantile(eigenvalues[1:], 0.95, axis=0, method="weibull")
    if not isinstance(evidence.items, Parametric):
        limit[:] = np.nan
        warn_of_no_formula("limit", "Check a model with a formula, such as the 2PL.")
    columns = {
        "observed": eigenvalues[0],
        "expected": eigenvalues[1:].mean(axis=0),
        "limit": limit,
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(limit) + 1, name="component"))
