"""The result of kernel smoothing: tabulated curves, with bands for items and for their options."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from ...core.base import Array
from ...core.messages import listing
from ...core.model import Model
from ...core.responses import MISSING
from ...core.tabulated import Tabulated
from ..fit import Fit
from ..sample import Sample
from .bands import band_for_truth, wilson_band
from .options import chosen_options, crossed, smooth_options
from .smoothing import Smoother


class KernelFit(Fit):
    """Item curves found by kernel smoothing.

    The curves have no parameters, so the item table describes them. ``difficulty`` is where the
    mean score first crosses the middle of its range (NaN if it never does). ``slope`` is that of
    the nearest logistic curve or, for ratings, of the nearest curves of the graded model.

    Attributes
    ----------
    grid : array
        The abilities at which the curves are given, from the lowest rank to the highest.
    bandwidths : Series
        Each item's bandwidth.
    cross_validation : DataFrame or None
        With ``bandwidth="cv"``, the leave-one-out error of each candidate (rows) and item.
    kernel, ranking, monotone, corrected
        The settings. ``ranking`` is "given" if the abilities were, and ``corrected`` then False.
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
        self.corrected, reach = bool(smoother.correction), ndtri(sample.size / (sample.size + 1))
        self._shown: Array | slice = (  # a corrected model's curves run on beyond the ranks
            np.abs(smoother.correction.normal_scores) < reach + 1e-6
            if smoother.correction
            else slice(None)
        )
        self.grid, self.kernel, self.ranking = smoother.grid[self._shown], smoother.kernel, ranking
        self._abilities = pd.Index(self.grid, name="ability")
        self.monotone, self.cross_validation = bool(monotone), cross_validation
        self.bandwidths = pd.Series(smoother.bandwidths, sample.data.items, name="bandwidth")
        method = "Monotone kernel smoothing" if monotone else "Kernel smoothing"
        super().__init__(method, sample, model)

    def item_curve(self, item: Hashable, level: float = 0.95) -> pd.DataFrame:
        """An item's mean score along the grid, with a pointwise band for its true curve.

        The band allows for luck in the answers and in the ranks, and for the blur that the
        correction leaves. A step or a dip that is narrower than the test can resolve still escapes
        it. Without the correction the band shows luck in the answers alone. It is then for the
        curve that such samples give on average, which is not the true one.

        Returns
        -------
        DataFrame
            By ability: ``estimate``, ``lower``, ``upper``, and the effective number of ``persons``.
        """
        i = self._position(item)
        real = self.sample.scores[i] != MISSING
        lowest, span = self.sample.scores[i, 0], np.ptp(self.sample.scores[i, real])
        fractions = real[:, None] * (self.sample.scores[i, :, None] - lowest) / max(span, 1)
        mean, persons = self._curves[i] @ fractions, self._persons[i][:, None]
        # Partial credit varies less than right/wrong answers of the same mean, as if from more
        # persons. One imagined right/wrong answer keeps that gain modest where persons are few.
        extra = 0.25 / np.maximum(persons, 1)
        gain = (mean - mean**2 + extra) / (self._curves[i] @ fractions**2 - mean**2 + extra)
        table = lowest + span * self._with_band(i, mean, fractions, gain, level)
        frame = pd.DataFrame(table, self._abilities, ["estimate", "lower", "upper"])
        return frame.assign(persons=persons[self._shown])

    def option_curves(self, item: Hashable, level: float = 0.95) -> pd.DataFrame:
        """The chance of each of an item's options along the grid, with pointwise bands.

        The bands are those of :meth:`item_curve`. Data that hold no options give a curve for each
        score instead. Options are never made monotone.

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
            shares = np.eye(len(real))[:, real]
        else:
            (labels,), (curves,), _ = smooth_options(self.sample, self._smoother, np.array([i]))
            counts = crossed(self.sample, i, chosen_options(self.sample, i, True)[1], len(labels))
            shares = (counts / np.maximum(counts.sum(axis=0), 1)).T
        names = ["blank" if label is None else label for label in labels]
        columns = pd.MultiIndex.from_product([["estimate", "lower", "upper"], names])
        return pd.DataFrame(self._with_band(i, curves, shares, 1, level), self._abilities, columns)

    def _with_band(self, i: int, p: Array, mix: Array, gain: Array | float, level: float) -> Array:
        """Curves (columns), then their lower and upper limits.

        ``mix`` turns the pilot's categories into its version of these curves.
        """
        persons, correction = self._persons[i][:, None], self._smoother.correction
        if correction is None:
            band = wilson_band(p, persons * gain, level)
        else:
            # At the centre, a Gaussian kernel of h SDs gathers sqrt(2) h of an item's takers.
            h = persons.max() / self.sample.counts[i].sum() / np.sqrt(2)
            pilot = correction.pilot[i] @ mix
            band = band_for_truth(p, pilot, persons * gain, h, correction, level)
        return np.hstack([p, *band])[self._shown]

    def summary(self) -> dict[str, str]:
        low, high = f"{self.bandwidths.min():.3g}", f"{self.bandwidths.max():.3g}"
        return super().summary() | {
            "kernel": self.kernel,
            "bandwidth": low if low == high else f"{low} to {high}",
            "abilities": "given" if self.ranking == "given" else f"ranks of {self.ranking} scores",
            "corrected": "yes" if self.corrected else "no",
        }

    def _item_columns(self) -> dict[str, Any]:
        items = self.model.items
        assert isinstance(items, Tabulated)
        ends = np.interp([0.1, 0.9], self.model.population.cdf(self.grid), self.grid)
        (low, high), persons = items.expected_scores(ends), self.sample.counts.sum(axis=1)
        return {
            "difficulty": items.difficulty,
            "slope": np.where(self.sample.varying, nearest_slopes(self.model, self.grid), np.nan),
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


def nearest_slopes(model: Model, grid: Array) -> Array:
    """Each item's slope in a regression on ability of the log-odds of reaching each category.

    A point counts by its persons times P (1 - P), as in logistic regression. So a stretch on the
    floor, where log-odds are huge and mean nothing, has no say.
    """
    P = model.items.probabilities(grid)[:, :, :0:-1].cumsum(axis=2).clip(1e-12, 1 - 1e-12)
    weights = np.gradient(model.population.cdf(grid))[:, None, None] * P * (1 - P) + 1e-300
    theta = grid[:, None, None]
    theta = theta - (weights * theta).sum(axis=0) / weights.sum(axis=0)
    return (weights * theta * logit(P)).sum(axis=(0, 2)) / (weights * theta**2).sum(axis=(0, 2))
