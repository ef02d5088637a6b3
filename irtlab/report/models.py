"""Suit a model to the sample, and see whether a more flexible one would say anything different."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtri

from ..core.model import Model
from ..core.responses import MISSING, Responses
from ..methods.davidian import fit_davidian
from ..methods.fit import Fit
from ..methods.marginal.result import MarginalFit
from ..methods.parametric import fit_2pl, fit_3pl, fit_rasch
from ..theory.decisions import accuracy, consistency
from ..theory.scores import reliability
from ..theory.scoring import abilities, empirical_reliability

# How many answers an item needs before the report tries each thing. They are rules of thumb.
FOR_CURVES = 50
FOR_SLOPES = 200
FOR_GUESSING = 1000
FOR_SHAPE = 300
MOST_COMPARED = 10_000  # persons: more would slow the comparison without changing it
NOTICEABLE = 0.02  # a change in reliability, consistency or accuracy
MOVED = 0.2  # a share of the top fifth that another method replaces
TOP = "who is at the top"


class Comparison(NamedTuple):
    """Each method's (rows) figures (columns), and those that change noticeably."""

    table: pd.DataFrame
    changed: list[str]


def answers_per_item(data: Responses) -> int:
    """The number of persons who took a typical item."""
    return int(np.median((data.values != MISSING).sum(axis=0)))


def choose_model(data: Responses) -> MarginalFit:
    """Fit the models that the sample can support, and keep the converged one of lowest BIC."""
    size, varying = answers_per_item(data), int((data.scores.nunique() > 1).sum())
    fits = [fit_rasch(data)]
    groups = fits[0].groups.member  # whatever the booklets called for holds for every model
    if size >= FOR_SLOPES and varying >= 3:
        fits.append(fit_2pl(data, groups=groups))
    if size >= FOR_GUESSING and varying >= 10 and data.values.max() == 1:
        fits.append(fit_3pl(data, guessing_prior=(5, 17), groups=groups))
    return min(fits, key=lambda fit: (not fit.converged, fit.criteria()["bic"]))


def whole_test(fit: Fit) -> Model:
    """The model of the total over all items, which a report gives when few were skipped."""
    return Model(fit.model.items, fit.model.population)


def compare_methods(fit: MarginalFit, kernel: Fit, cut: int | None, one_test: bool) -> Comparison:
    """Set the report's conclusions beside those with free item curves and a free population."""
    data = fit.data
    step = -(-len(data) // MOST_COMPARED)
    sample = data if step == 1 else data.select(slice(None, None, step))
    items = "rasch" if fit.method in ("Rasch", "Partial credit") else "2pl"  # guessing is too slow
    groups = fit.groups.member
    davidian = fit_davidian(sample, degree=4, items=items, starts=20, groups=groups[::step])
    rivals = [("model", fit), ("kernel", kernel)]
    rivals += [("Davidian", davidian)] * davidian.converged

    rows, tops = [], []
    for _, rival in rivals:
        scores = abilities(rival.model, data)[data.answered > 0]
        tops.append((scores["estimate"].rank(pct=True) > 0.8).to_numpy())
        row = {
            "reliability": reliability(whole_test(rival))
            if one_test
            else empirical_reliability(scores)
        }
        if cut is not None:
            row["consistency"] = consistency(whole_test(rival), cut)
            row["accuracy"] = accuracy(whole_test(rival), cut)
        rows.append(row | {TOP: (tops[0] & ~tops[-1]).sum() / max(tops[0].sum(), 1)})
    table = pd.DataFrame(rows, [name for name, _ in rivals])
    distance = (table - table.loc["model"]).abs().max()
    changed = [
        name for name in table.columns if distance[name] > (MOVED if name == TOP else NOTICEABLE)
    ]
    return Comparison(table, changed)


def reliability_interval(scores: pd.DataFrame, items: float) -> list[float]:
    """A 95% interval for the abilities' reliability, by Feldt's (1965) F distribution for alpha.

    ``items`` is how many a person answered, on average.
    """
    free = len(scores) - 1
    ratios = fdtri(free, free * max(items - 1, 1), np.array([0.975, 0.025]))
    return list(np.maximum(1 - (1 - empirical_reliability(scores)) * ratios, 0))
