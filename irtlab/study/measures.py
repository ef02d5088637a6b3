"""How near a method came to the truth in one replication. docs/study.md defines each column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from ..core.base import Array, finite
from ..core.model import Model
from ..core.populations import Population
from ..core.responses import Responses
from ..theory.decisions import consistency
from ..theory.scores import reliability
from .densities import ise, sheather_jones

PASS_RATE, TOP = 0.3, 0.05
PERCENTILES = (np.arange(200) + 0.5) / 200  # at which two models are compared
BIAS_POINTS = np.linspace(-2.5, 2.5, 11)
BIAS_COLUMNS = [f"bias_{point:+.1f}" for point in BIAS_POINTS]
MEASURES = [
    *("spearman", "mae", "ise", "mae_regressed", "mae_ranked", "mae_unlinked"),
    *("ise_peaks", "ise_range", "ise_shared", "misclassified", "top_missed"),
    *("curve_error", "population_error", "reliability_error", "consistency_error"),
    *BIAS_COLUMNS,
]


@dataclass(frozen=True)
class Estimate:
    """What a method found: a score for each person and, if it has them, a model and a verdict."""

    scores: ArrayLike
    model: Model | None = None
    converged: bool = True
    reliability: float | None = None  #: of the sum score; by default, the model's


def standardise(values: ArrayLike) -> Array:
    """Turn values into z-scores, with mean 0 and standard deviation 1."""
    values = finite("scores", values)
    if np.ptp(values) == 0:
        raise ValueError("Everybody has the same score, so there is no scale to link.")
    return (values - values.mean()) / values.std()


def admitted(scores: ArrayLike, share: float) -> Array:
    """Each person's chance of a place when the top ``share`` get one and ties draw lots.

    Examples
    --------
    >>> admitted([3, 5, 5, 9], share=0.5)
    array([0. , 0.5, 0.5, 1. ])
    """
    scores = finite("scores", scores)
    if not 0 <= share <= 1:
        raise ValueError(f"share must be from 0 to 1, not {share}.")
    _, group, tied = np.unique(-scores, return_inverse=True, return_counts=True)
    places_left = share * len(scores) - (tied.cumsum() - tied)
    return np.clip(places_left / tied, 0, 1)[group]


def bias_curve(truth: Array, estimates: Array, bandwidth: float = 0.3) -> Array:
    """The mean error at each of ``BIAS_POINTS``, by a local linear fit; NaN beyond the data."""
    inside = (truth.min() <= BIAS_POINTS) & (truth.max() >= BIAS_POINTS)
    offsets, errors = truth - BIAS_POINTS[inside, None], estimates - truth
    weights = np.exp(-((offsets / bandwidth) ** 2) / 2)
    first, second = ((weights * offsets**k).sum(axis=1, keepdims=True) for k in (1, 2))
    weights *= second - first * offsets
    curve = np.full(len(BIAS_POINTS), np.nan)
    curve[inside] = weights @ errors / weights.sum(axis=1)
    return curve


def percentiles(population: Population) -> Array:
    """The abilities at ``PERCENTILES``. Each node's weight is spread to either side of it."""
    nodes, weights = population.quadrature(0.05)
    order = np.argsort(nodes)
    return np.interp(PERCENTILES, weights[order].cumsum() - weights[order] / 2, nodes[order])


class Yardstick:
    """The truth of one replication, against which each method's estimate is measured."""

    def __init__(self, truth: Model, data: Responses) -> None:
        self.truth, self.theta = truth, data.background["ability"].to_numpy()
        self.z = standardise(self.theta)
        self.bandwidth = sheather_jones(self.z)
        self.cut = float(np.quantile(data.sum_scores, 1 - PASS_RATE, method="higher"))

    def measure(self, estimate: Estimate) -> dict[str, float]:
        """Every measure that applies to this estimate."""
        scores = finite("scores", estimate.scores)
        if len(scores) != len(self.z):
            raise ValueError(f"The method gave {len(scores)} scores for {len(self.z)} persons.")
        found = self._persons(scores) | self._densities(standardise(scores))
        if estimate.model is not None:
            found |= self._model(estimate.model)
        if estimate.reliability is not None:
            found["reliability_error"] = estimate.reliability - self._reliability
        return found

    def _persons(self, scores: Array) -> dict[str, float]:
        z, ranks = standardise(scores), rankdata(scores)
        same_rank = np.interp(ranks, np.arange(1, len(z) + 1), np.sort(self.z))
        return {
            "spearman": np.corrcoef(ranks, rankdata(self.z))[0, 1],
            "mae": abs(z - self.z).mean(),
            "mae_regressed": abs(z * (z * self.z).mean() - self.z).mean(),
            "mae_ranked": abs(same_rank - self.z).mean(),
            "mae_unlinked": abs(scores - self.theta).mean(),
            "misclassified": abs(admitted(z, PASS_RATE) - admitted(self.z, PASS_RATE)).mean(),
            "top_missed": 1 - np.average(admitted(z, TOP), weights=admitted(self.z, TOP)),
            **dict(zip(BIAS_COLUMNS, bias_curve(self.z, z), strict=True)),
        }

    def _densities(self, z: Array) -> dict[str, float]:
        own, true = sheather_jones(z), self.bandwidth
        unit = [(values - values.min()) / np.ptp(values) for values in (z, self.z)]
        return {
            "ise": ise(z, self.z, (own, true)),
            "ise_peaks": ise(z, self.z, (own, true), equal_peaks=True),
            "ise_range": ise(unit[0], unit[1], (own / np.ptp(z), true / np.ptp(self.z))),
            "ise_shared": ise(z, self.z, (true, true)),
        }

    def _model(self, model: Model) -> dict[str, float]:
        # Persons at the same percentile are compared, so the curves need no common scale.
        fitted, true = percentiles(model.population), percentiles(self.truth.population)
        gaps = model.items.expected_scores(fitted) - self.truth.items.expected_scores(true)
        return {
            "curve_error": np.sqrt((gaps**2).mean()),
            "population_error": abs(standardise(fitted) - standardise(true)).mean(),
            "reliability_error": reliability(model) - self._reliability,
            "consistency_error": consistency(model, self.cut) - self._consistency,
        }

    @cached_property
    def _reliability(self) -> float:
        return reliability(self.truth)

    @cached_property
    def _consistency(self) -> float:
        return consistency(self.truth, self.cut)
