"""How far a sum score can be trusted: at each score, and at the cut. Both are in points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from ..core.base import Array
from ..core.model import Model
from ..theory.decisions import accuracy, consistency
from ..theory.scores import error_variance, expected_score, score_distribution

DOUBT = 0.1  # a score is too close to call if the other outcome is at least this likely deserved


@dataclass(frozen=True)
class Decision:
    """What a cut does to the persons tested."""

    consistency: float
    accuracy: float
    close: Array  #: for each person, whether they are too close to call


def by_score(model: Model, cut: int | None) -> pd.DataFrame:
    """For each sum score, the standard error, and the chance of a true score at or above the cut.

    Both are averages over the abilities that could lie behind that score. Scores that the model
    cannot produce have no row. The chance never falls, so the close calls form one band of scores.
    """
    nodes, weights = model.quadrature(fineness=1 if cut is None else 8)
    joint = score_distribution(model.items, nodes).T * weights
    scores = np.flatnonzero(joint.sum(axis=1) > 1e-300)
    shares = joint[scores].sum(axis=1)
    behind = joint[scores] / shares[:, None]
    table = pd.DataFrame({"error": np.sqrt(behind @ error_variance(model.items, nodes))}, scores)
    if cut is not None:
        deserves = behind @ (expected_score(model.items, nodes) >= cut)
        table["deserves"] = isotonic_regression(deserves, weights=shares).x
    return table


def at(column: pd.Series, points: ArrayLike) -> Array:
    """Read a column of `by_score` at any scores, since exact marks can fall between its rows."""
    return np.interp(np.asarray(points), column.index, column)


def decide(model: Model, table: pd.DataFrame, points: Array, passed: Array, cut: int) -> Decision:
    """Judge a cut, given the table from `by_score` and each person's score and outcome."""
    deserves = at(table["deserves"], points)
    wrong = np.where(passed, 1 - deserves, deserves)
    return Decision(consistency(model, cut), accuracy(model, cut), wrong >= DOUBT)
