"""The result of kernel smoothing: tabulated curves, with bands for items and for their options."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from ...core.base import Array, confidence_level
from ...core.messages import listing
from ...core.model import Model
from ...core.responses import MISSING
from ...core.tabulated import Tabulated
from ..fit import Fit
from ..sample import Sample
from .options import smooth_options
from .smoothing import Smoother


class KernelFit(Fit):
    """Item curves found by kernel smoothing.

    The curves have no parameters, so the item table describes them. ``difficulty`` is where the
    mean score first crosses the middle of its range (NaN if it never does), and ``slope`` is that
    of the logistic curve through its values at the 10th and 90th centiles of ability.

    Attributes
    ----------
    grid : array
        The abilities at which the curves were computed.
    bandwidths : Series
        Each item's bandwidth.
    cross_validation : DataFrame or None
        With ``bandwidth="cv"``, the leave-one-out error of each candidate (rows) and item.
    kernel, ranking, monotone
        The settings. ``ranking`` is "given" if the abilities were.
    """

    def __init__(
        self,
        sample: Sample,
        model: Model,
        smoother: Smoother,
        smoothed: tuple[Array, Array],
        ranking: str,
        monotone: bool,
        cross_validation: pd.DataFrame | None,
    ) -> None:
        self._smoother, (self._curves, self._persons) = smoother, smoothed
        self.grid, self.kernel, self.ranking = smoother.grid, smoother.kernel, ranking
        self._abilities = pd.Index(self.grid, name="ability")
        self.monotone, self.cross_validation = bool(monotone), cross_validation
        self.bandwidths = pd.Series(smoother.bandwidths, sample.data.items, name="bandwidth")
        method = "Monotone kernel smoothing" if monotone else "Kernel smoothing"
        super().__init__(method, sample, model)

    def item_curve(self, item: Hashable, level: float = 0.95) -> pd.DataFrame:
        """An item's mean score along the grid, with a pointwise band.

        The band shows sampling error alone: not the flattening that smoothing causes, nor error in
        the ranking.

        Returns
        -------
        DataFrame
            By ability: ``estimate``, ``lower``, ``upper``, and the effective number of ``persons``.
        """
        i = self._position(item)
        real = self.sample.scores[i] != MISSING
        scores, curves = self.sample.scores[i, real], self._curves[i][:, real]
        span = np.ptp(scores)
        fractions = (scores - scores[0]) / max(span, 1)
        mean = curves @ fractions
        # Partial credit varies less than right/wrong answers of the same mean, as if from more
        # persons. One imagined right/wrong answer keeps that gain modest where persons are few.
        persons, extra = self._persons[i], 0.25 / np.maximum(self._persons[i], 1)
        gain = (mean - mean**2 + extra) / (curves @ fractions**2 - mean**2 + extra)
        table = scores[0] + span * np.transpose([mean, *wilson_band(mean, persons * gain, level)])
        frame = pd.DataFrame(table, self._abilities, ["estimate", "lower", "upper"])
        return frame.assign(persons=persons)

    def option_curves(self, item: Hashable, level: float = 0.95) -> pd.DataFrame:
        """The chance of each of an item's options along the grid, with pointwise bands.

        Data that hold no options give a curve for each score instead. Options are never made
        monotone.

        Returns
        -------
        DataFrame
            By ability. ``["estimate"]``, ``["lower"]`` and ``["upper"]`` each have a column for
            every option that somebody chose, and "blank" if somebody chose none.
        """
        i = self._position(item)
        if self.data.options is None:
            real = self.sample.scores[i] != MISSING
            labels, curves = self.sample.scores[i, real].tolist(), self._curves[i][:, real]
        else:
            (labels,), (curves,), _ = smooth_options(self.sample, self._smoother, np.array([i]))
        table = np.hstack([curves, *wilson_band(curves, self._persons[i][:, None], level)])
        names = ["blank" if label is None else label for label in labels]
        columns = pd.MultiIndex.from_product([["estimate", "lower", "upper"], names])
        return pd.DataFrame(table, self._abilities, columns)

    def summary(self) -> dict[str, str]:
        low, high = f"{self.bandwidths.min():.3g}", f"{self.bandwidths.max():.3g}"
        return super().summary() | {
            "kernel": self.kernel,
            "bandwidth": low if low == high else f"{low} to {high}",
            "abilities": "given" if self.ranking == "given" else f"ranks of {self.ranking} scores",
        }

    def _item_columns(self) -> dict[str, Any]:
        items = self.model.items
        assert isinstance(items, Tabulated)
        ends = np.interp([0.1, 0.9], self.model.population.cdf(self.grid), self.grid)
        (low, high), log_odds = items.expected_scores(ends), logit(items.attainment(ends))
        persons = self.sample.counts.sum(axis=1)
        return {
            "difficulty": items.difficulty,
            "slope": (log_odds[1] - log_odds[0]) / max(ends[1] - ends[0], 1e-12),
            "persons": persons,
            "mean": (self.sample.counts * self.sample.scores).sum(axis=1) / persons,
            "at_10th_centile": low,
            "at_90th_centile": high,
            "bandwidth": self.bandwidths.to_numpy(),
        }

    def _position(self, item: Hashable) -> int:
        if item not in self.data.items:
            raise ValueError(f"There is no item {item!r} among {listing(self.data.items)}.")
        return int(self.data.items.get_indexer(pd.Index([item]))[0])


def wilson_band(p: Array, persons: Array, level: float) -> tuple[Array, Array]:
    """Wilson's interval for a proportion, which keeps its width at 0 and at 1."""
    z, p = ndtri((1 + confidence_level(level)) / 2), np.clip(p, 0, 1)
    middle, half = persons * p + z**2 / 2, z * np.sqrt(persons * p * (1 - p) + z**2 / 4)
    lower, upper = (middle - half) / (persons + z**2), (middle + half) / (persons + z**2)
    return np.clip(lower, 0, p), np.clip(upper, p, 1)
