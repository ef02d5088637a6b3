"""The result of a Dirichlet process fit: many models, and summaries of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.base import Array, Seed, confidence_level, finite, one_of, whole
from ...core.logistic import PartialCredit
from ...core.messages import ConvergenceWarning, progress
from ...core.model import Model, simulate
from ...core.populations import Discrete
from ...core.responses import MISSING, Responses
from ...theory.scoring import METHODS
from ..fit import Fit, item_columns
from ..marginal.problem import STEEPEST
from ..sample import Sample
from .diagnostics import BAND, Traces, complaint, unsettled
from .groups import Groups
from .persons import mean_population, summarise_persons
from .process import NormalMixture
from .state import State

BAND_DRAWS = 1_600  # the draws behind a band, and behind a mixture's mean


class DirichletFit(Fit):
    """The posterior of items and population.

    Attributes
    ----------
    model : Model
        The posterior mean of the items and of the population.
    diagnostics : DataFrame
        The posterior ``mean`` and ``sd``, ``r_hat`` and ``ess`` of each item parameter, of the
        population's ``cdf`` and ``pdf`` at every half SD across the middle 99% of the persons, and
        of the reliability of the longest test that anybody took.
    converged : bool
        Whether R-hat is under 1.01, with 400 effective draws or more, in all those rows, and no
        slope ran away. The concentration and the number of clusters are shown but not counted: a
        test says little about them, and their chains move far more slowly.
    truncation_error : float
        The expected number of persons on the last stick, which stands in for all later ones.
    """

    def __init__(
        self,
        sample: Sample,
        groups: Groups,
        positions: Array,
        draws: State,
        traces: Traces,
        diagnostics: pd.DataFrame,
        chains: int,
    ) -> None:
        self._sample, self.chains = sample, chains
        self._groups, self._positions, self._draws = groups, positions, draws
        self._persons: dict[float, dict[str, Array]] = {}  # summaries, by their intervals' level
        self._traces, self.diagnostics = traces, diagnostics
        self._runaway = positions[np.abs(draws.slopes.mean(axis=0)) > STEEPEST]
        self.converged = unsettled(diagnostics).empty and not self._runaway.size
        self.truncation_error = float(draws.leftover.mean() * groups.persons)
        self._warn()

        some = self._thinned(BAND_DRAWS) if draws.is_mixture else draws
        population = mean_population(some, groups.persons)
        items = self._items(draws.slopes.mean(axis=0), draws.intercepts.mean(axis=0))
        method = f"{'2PL' if groups.free_slopes else 'Rasch'} model, Dirichlet process"
        super().__init__(method + " mixture" * draws.is_mixture, sample, Model(items, population))

    def abilities(self, method: str = "eap", level: float = 0.95) -> pd.DataFrame:
        """Score the fitted sample, allowing for what is unknown about items and population.

        Parameters
        ----------
        method : {"eap", "map", "ml", "wle"}
            The posterior mean or mode. ML and WLE use no population, and take the mean items.
        level : float
            The probability of the central interval.

        Returns
        -------
        DataFrame
            In input order: ``estimate``, the posterior SD ``se``, the number of items
            ``answered``, and for means and modes the interval's ``lower`` and ``upper`` limits.
        """
        method = one_of("method", method, METHODS)
        if method in ("ml", "wle"):
            return super().abilities(method)
        if confidence_level(level) not in self._persons:
            some = self._thinned(100 if self._groups.group.max() > 2000 else 1000)
            self._persons[level] = summarise_persons(some, self._groups, level)
        found = self._persons[level] | {"answered": self.data.answered}
        columns = {name: found[name] for name in ("se", "answered", "lower", "upper")}
        return pd.DataFrame({"estimate": found[method], **columns}, index=self.data.persons)

    def models(self, draws: int = 200) -> list[Model]:
        """This many models from the posterior, evenly spaced along the chains, or all there are."""
        some, models = self._thinned(draws), []
        for d, real in enumerate(some.weights > 0):
            weights, means, sds = some.weights[d, real], some.means[d, real], some.sds[d, real]
            population = NormalMixture(weights, means, sds) if sds[0] else Discrete(means, weights)
            models.append(Model(self._items(some.slopes[d], some.intercepts[d]), population))
            # A draw does not know who took which booklet, so it describes no test but the whole.
            models[-1].booklets = () if self.model.booklets == () else None
        return models

    def posterior(self, function: Callable[[Model], Any], draws: int = 200) -> Array:
        """The posterior of any function of a model, as in ``fit.posterior(irt.reliability)``."""
        return np.array([function(model) for model in progress(self.models(draws), "Posterior")])

    def population_band(
        self, theta: ArrayLike, kind: str = "cdf", level: float = 0.95
    ) -> pd.DataFrame:
        """The population's ``"cdf"`` or ``"pdf"`` at each ability, with pointwise limits.

        A test cannot see detail much finer than its standard error, and there a mixture's band
        supposes a smooth curve. So it misses a sharp edge, and on a short test even a deep valley.
        The band of a plain Dirichlet process supposes no such thing.
        """
        theta, kind = finite("theta", theta), one_of("kind", kind, BAND)
        if kind == "pdf" and not self._draws.is_mixture:
            raise ValueError("Atoms have no density: use cdf, or fit with mixture=True.")
        curves = getattr(self._thinned(BAND_DRAWS), kind)(theta)
        return pd.DataFrame(_band(curves, level), index=pd.Index(theta, name="ability"))

    def predictive_check(
        self,
        statistic: Callable[[Responses], Any] | None = None,
        draws: int = 200,
        level: float = 0.95,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """Compare the data with new samples of persons, each simulated from one posterior draw.

        Parameters
        ----------
        statistic : function, optional
            Takes responses, and returns a number, an array or a Series. By default, the number of
            persons with each sum score.
        draws : int
            The number of samples. Each has the size and the booklets of the real one.
        level : float
            The share of samples between ``lower`` and ``upper``.
        rng : int or Generator, optional

        Returns
        -------
        DataFrame
            The ``observed`` values, the samples' ``mean``, ``lower`` and ``upper``, and ``p``: the
            share of samples above the data, ties counting half. Near 0 or 1 it signals misfit.
        """
        rng, given = np.random.default_rng(rng), self.data.values != MISSING
        compute = statistic or self._score_counts
        observed = pd.Series(compute(self.data))
        replicated = self.posterior(
            lambda model: np.ravel(compute(simulate(model, len(given), rng, administered=given))),
            draws,
        )
        above = (np.sign(replicated - observed.to_numpy()).mean(axis=0) + 1) / 2
        return pd.DataFrame({"observed": observed, **_band(replicated, level), "p": above})

    def trace(self, kind: str, name: Any) -> Array:
        """One row of ``diagnostics`` by chain and draw, as in ``trace("population", "sd")``."""
        rows = list(self.diagnostics.index)
        if (kind, name) not in rows:
            raise ValueError(f"{kind, name} is not a row of fit.diagnostics, such as {rows[-1]}.")
        return self._traces[kind, name].copy()

    def summary(self) -> dict[str, str]:
        counted = self.diagnostics.drop(index="process", level="kind")
        return super().summary() | {
            "draws": f"{self.chains} chains of {len(self._draws.means) // self.chains:,}",
            "worst R-hat": f"{counted['r_hat'].max():.3f}",
            "fewest effective draws": f"{counted['ess'].min():,.0f}",
            "converged": "yes" if self.converged else "NO",
        }

    def _thinned(self, draws: int) -> State:
        total = len(self._draws.means)
        count = min(whole("draws", draws, 1), total)
        sweeps = np.arange(count) * (total // self.chains) // count
        return self._draws[sweeps * self.chains + np.arange(count) % self.chains]

    def _in_input_order(self, values: Array, constant: float) -> Array:
        """Put rows for the sampled items among those for the constant ones."""
        full = np.full((len(self._sample.scores), *values.shape[1:]), constant)
        full[self._positions] = values
        return full

    def _items(self, slopes: Array, intercepts: Array) -> PartialCredit:
        return PartialCredit.from_intercepts(
            self._in_input_order(slopes, 1.0),
            self._in_input_order(-intercepts.cumsum(axis=1), 0.0),
            np.zeros(len(self._sample.scores)),
            self._sample.scores,
            self._sample.data.items,
        )

    def _item_columns(self) -> dict[str, Any]:
        assert isinstance(self.model.items, PartialCredit)
        draws, columns = self._draws, dict[str, Array]()
        steps = np.where(self._groups.has_step, draws.intercepts, np.nan) / draws.slopes[..., None]
        values = [draws.difficulties(), draws.slopes, *steps.transpose(2, 0, 1)]
        estimates = item_columns(self.model.items)
        for name, part in zip(estimates, values, strict=False):
            columns[name] = estimates[name]
            columns[f"{name}_se"] = self._in_input_order(part.std(axis=0), np.nan)
        return columns

    def _score_counts(self, data: Responses) -> pd.Series:
        possible = pd.RangeIndex(self.model.items.max_score + 1, name="sum_score")
        return data.sum_scores.value_counts().reindex(possible, fill_value=0)

    def _warn(self) -> None:
        slopes = np.zeros(len(self._sample.scores))
        slopes[self._positions] = self._draws.slopes.mean(axis=0)
        self._sample.flag_reversed(slopes if self._groups.free_slopes else None)
        advice = (
            "So steep a curve usually means that items repeat each other, and it distorts the "
            "population. Drop one of each such pair, or use fit_dp_rasch."
        )
        self._sample.flag(np.sort(self._runaway), "runaway slope", advice, ConvergenceWarning)
        if len(rows := unsettled(self.diagnostics)):
            draws = len(self._draws.means) // self.chains
            self._sample.note(complaint(rows, draws), ConvergenceWarning)
        if self.truncation_error > 0.5:
            self._sample.note(
                f"Stick-breaking stopped too soon: {self.truncation_error:.1f} persons are on the "
                "last stick. Raise truncation, or lower the concentration or its prior.",
                ConvergenceWarning,
            )


def _band(values: Array, level: float) -> dict[str, Array]:
    lower, upper = np.quantile(values, [(1 - confidence_level(level)) / 2, (1 + level) / 2], axis=0)
    return {"mean": values.mean(axis=0), "lower": lower, "upper": upper}
