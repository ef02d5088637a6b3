"""Fit item curves by kernel smoothing (Ramsay, 1991), in the three steps of chapter 6."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ...core.base import Array, finite, one_of
from ...core.messages import progress
from ...core.model import Model
from ...core.populations import Normal, Population, as_population
from ...core.responses import Data, Responses
from ...core.tabulated import Tabulated
from ..sample import prepare
from .bandwidth import LADDER, best, cross_validation_table, item_bandwidths, rule_of_thumb
from .correction import fit_pilot, measure_distortion
from .monotone import make_monotone
from .options import option_items
from .ranking import Places, ranking_statistics
from .result import KernelFit
from .smoothing import KERNELS, Smoother

GRID_POINTS = 201
TAIL = np.arange(1, 9) / 4  # corrected curves run on for two SDs beyond the outermost ranks


def fit_kernel(
    data: Data,
    bandwidth: str | ArrayLike = "silverman",
    *,
    kernel: str = "gaussian",
    ranking: str = "sum",
    abilities: ArrayLike | None = None,
    population: Any = None,
    monotone: bool = False,
    options: bool = False,
    groups: Any = "auto",
    corrected: bool = True,
) -> KernelFit:
    """Estimate each item's curves as local averages of the answers, with no formula for them.

    Persons are ranked, and the ranks become quantiles of ``population``. Tied persons share their
    ranks evenly, so the order of the rows never matters. The averages are then corrected for what
    ranking and smoothing do to a curve.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores, right/wrong or partial credit, with NaN for not administered.
    bandwidth : "silverman", "cv", a number, or a number for each item
        The SD of the Gaussian kernel, or the half-width of the others, in units of ability.
        "silverman" is the rule of thumb, 1.06 N^(-1/5) SDs for an item with N answers (2.34 for
        the Epanechnikov kernel and 1.84 for the uniform). "cv" gives each item the bandwidth of
        least leave-one-out error, among 49 from a quarter of that rule to 16 times it.
    kernel : {"gaussian", "epanechnikov", "uniform"}
    ranking : {"sum", "rest"}
        Rank by the sum score or, for each item, by the score on the other items. Uncorrected, the
        sum makes curves too steep and the rest too flat. Corrected, they differ little, and the sum
        is faster. If persons took different items, they are ranked by their EAPs under the pilot
        model or, uncorrected, the Rasch model.
    abilities : array or Series, optional
        Your own ability for each person, to be used as it stands in place of a ranking. The
        curves are then not corrected.
    population : Population or scipy distribution, optional
        Any continuous distribution. It sets the scale, and is the prior for EAP scores. By default
        the standard normal, or the normal with the mean and SD of ``abilities``.
    monotone : bool
        Make the ratio of each two neighbouring categories' curves rise, by isotonic regression, so
        that an extra mark never lowers an EAP.
    options : bool
        Give the model a curve for every option of a multiple-choice item, so that scores use which
        wrong answer was chosen. ``fit.option_curves`` works without this.
    groups : str or list, optional
        As for :func:`fit_2pl`. They matter only for equating, if persons took different items.
    corrected : bool
        Measure how ranking and smoothing distort the curves of a logistic pilot model, and take
        that distortion out. Where few persons stand, a curve then stays near the pilot's. False
        gives Ramsay's estimator as published, which overrates short or weak tests.

    Notes
    -----
    Above 2,000 persons (20,000 for your own abilities, unless they are cross-validated), persons
    whose normal scores are under 0.01 apart are pooled. This moves a curve by a very small part of
    its standard error.

    Examples
    --------
    >>> import irtlab as irt
    >>> fit = irt.fit_kernel(irt.datasets.swesat())
    >>> round(float(fit.item_table()["bandwidth"].iloc[0]), 3)
    0.193
    """
    kernel, ranking = one_of("kernel", kernel, KERNELS), one_of("ranking", ranking, ("sum", "rest"))
    if abilities is not None and ranking == "rest":
        raise ValueError('abilities take the place of a ranking: leave out ranking="rest".')
    if options and monotone:
        raise ValueError("Wrong options have no order to be monotone in: give options or monotone.")
    sample = prepare(data, min_items=2 if abilities is None else 1)
    if options and sample.data.options is None:
        raise ValueError("options=True needs the chosen options: read the data with a key.")
    present = sample.data.answered > 0

    # 1. Rank the persons. Rank r among N has the ability F^-1(r / (N + 1)).
    statistics: Iterable[Array]
    pilot = None
    if abilities is None:
        population = Normal() if population is None else as_population(population)
        if not population.continuous:
            raise ValueError("population must be continuous, such as scipy.stats.uniform(0, 1).")
        levels = np.arange(1, sample.size + 1) / (sample.size + 1)
        places = population.quantile(levels)
        grid, normal_scores = _grid(population, levels, TAIL if corrected else TAIL[:0])
        spread = _spread(population.sd, population.quantile(np.array([0.25, 0.75])))
        pilot = fit_pilot(sample, groups) if corrected else None
        statistics = ranking_statistics(sample, ranking == "rest", groups, pilot)
    else:
        own, ranking = _own_abilities(abilities, sample.data), "given"
        places, statistics = np.sort(own[present]), [own]
        grid = np.unique(np.linspace(places[0], places[-1], GRID_POINTS))
        spread = _spread(places.std(), np.quantile(places, [0.25, 0.75]))
        default = Normal(places.mean(), places.std())
        population = default if population is None else as_population(population)
    sample.flag_reversed()
    validate = isinstance(bandwidth, str) and bandwidth.lower() == "cv"
    most = 20_000 if ranking == "given" and not validate else 2_000
    rankings = list(progress(map(Places(places, present, most).rank, statistics), "Ranking"))

    # 2. Choose each item's bandwidth.
    bandwidths, errors = item_bandwidths(bandwidth, sample, spread, kernel), None
    if validate:
        candidates = LADDER * rule_of_thumb(np.array(sample.size), spread, kernel)
        errors = cross_validation_table(sample, rankings, kernel, candidates)
        bandwidths = best(candidates, errors.to_numpy())

    # 3. Average the answers nearby, for each item at each ability of the grid, and correct that.
    names, width = sample.data.items, sample.scores.shape[1]
    rankings *= len(names) // len(rankings)  # a ranking by the sum serves every item
    correction = None
    if pilot:
        correction = measure_distortion(sample, pilot, rankings, ranking == "rest", normal_scores)
    smoother = Smoother(grid, kernel, rankings, bandwidths, correction)
    curves, persons = smoother.smooth(np.arange(len(names)), sample.categories.T, width)
    if monotone:
        curves = np.array(list(map(make_monotone, curves, persons)))
    items = Tabulated(grid, curves.swapaxes(0, 1), names=names, scores=sample.scores)
    model = Model(option_items(sample, smoother) if options else items, population)
    return KernelFit(sample, model, smoother, (curves, persons), ranking, monotone, errors)


def _grid(population: Population, levels: Array, tail: Array) -> tuple[Array, Array]:
    """Abilities that span the ranks and a ``tail`` at each end, and their normal scores."""
    z = np.linspace(ndtri(levels[0]), ndtri(levels[-1]), GRID_POINTS)
    z = np.concatenate([z[0] - tail[::-1], z, z[-1] + tail])
    grid, distinct = np.unique(population.quantile(ndtr(z)), return_index=True)
    return grid, z[distinct]


def _own_abilities(abilities: ArrayLike, data: Responses) -> Array:
    """The user's abilities in the order of the rows. An empty row needs none."""
    if isinstance(abilities, pd.Series) and not abilities.index.equals(data.persons):
        if not abilities.index.is_unique or not data.persons.isin(abilities.index).all():
            raise ValueError(
                "The labels of abilities are not those of the persons. Give each person one "
                "ability, or give a plain array in the order of the rows."
            )
        abilities = abilities.loc[data.persons]
    if np.shape(abilities) != (len(data),):
        raise ValueError(
            f"abilities must hold one number for each of the {len(data):,} persons, but has the "
            f'shape {np.shape(abilities)}. From a table of scores, take the column "estimate".'
        )
    own = finite("abilities", np.where(data.answered > 0, abilities, 0))
    if np.ptp(own[data.answered > 0]) == 0:
        raise ValueError("abilities must differ between persons, but all are the same.")
    return own


def _spread(sd: float, quartiles: Array) -> float:
    """The SD or, if long tails make that larger, the SD of a normal with these quartiles."""
    return float(min(sd, np.ptp(quartiles) / (2 * ndtri(0.75)) or sd))
