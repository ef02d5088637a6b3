"""What is watched as the chains run, and whether they agree about it."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.base import Array
from ..sample import Sample
from .groups import Groups
from .state import State

MAX_R_HAT, MIN_ESS = 1.01, 400  # the advice of Vehtari et al. (2021)
BAND = ("cdf", "pdf")
Traces = dict[tuple[str, Any], Array]  # by chain and draw, under a kind and a name


class Monitor:
    """Follows everything that a fit reports with an interval.

    ``positions`` says which of the sample's items the sampler holds, and in what order.
    """

    def __init__(self, sample: Sample, positions: Array, groups: Groups) -> None:
        self.groups, self.order = groups, np.argsort(positions)
        self.names = sample.data.items[positions]
        self.scores = sample.scores[positions, : groups.has_step.shape[1] + 1]
        booklets = groups.everyone.booklets
        self.longest = booklets[booklets.sum(axis=1).argmax()]  # a test that somebody took

    def reliability(self, state: State, theta: Array, w: Array) -> Array:
        """Return each chain's reliability of the sum score, given nodes theta and weights w."""
        reaching, w = state.curves(theta)[1][:, :, self.longest], w / w.sum(axis=1, keepdims=True)
        scores = self.scores[self.longest] - self.scores[self.longest, :1]
        mean, square = (np.einsum("ik,kciq->ciq", np.diff(scores**n), reaching) for n in (1, 2))
        true_scores, error = mean.sum(axis=1), np.vecdot(w, (square - mean**2).sum(axis=1))
        true = np.vecdot(w, (true_scores - np.vecdot(w, true_scores)[:, None]) ** 2)
        return true / (true + error)

    def traces(self, draws: State, reliabilities: Array) -> Traces:
        """Return the traces of draws that are on one scale. ``reliabilities`` is by sweep."""
        items = {"difficulty": draws.difficulties()}
        if self.groups.free_slopes:
            items["slope"] = draws.slopes
        if draws.intercepts.shape[2] > 1:
            items |= {f"step_{k}": b / draws.slopes for k, b in enumerate(draws.intercepts.T.mT, 1)}
        found = {
            (kind, self.names[i]): values[:, i]
            for kind, values in items.items()
            for i in self.order
            if np.isfinite(values[0, i])
        }
        found |= band_traces(draws)
        if not self.groups.free_slopes:
            found["population", "mean"], found["population", "sd"] = draws.moments()
        found["reliability", f"{self.longest.sum()} items"] = reliabilities.ravel()
        found["process", "clusters"] = draws.clusters
        if np.ptp(draws.concentration) > 0:
            found["process", "concentration"] = draws.concentration
        return {name: values.reshape(reliabilities.shape).T for name, values in found.items()}


def band_traces(draws: State) -> Traces:
    """Return the CDF, and any density, at every half SD across the middle 99% of the persons."""
    mean, sd = (moment.mean() for moment in draws.moments())
    theta = np.unique((mean + sd * np.linspace(-4, 4, 17)).round(3)) + 0.0
    cdf = draws.cdf(theta)
    inside = np.abs(cdf.mean(axis=0) - 0.5) < 0.495
    theta, curves = theta[inside], [cdf[:, inside]]
    if draws.is_mixture:
        curves.append(draws.pdf(theta))
    return {
        (kind, ability): values
        for kind, curve in zip(BAND, curves, strict=False)
        for ability, values in zip(theta.tolist(), curve.T, strict=True)
    }


def diagnose(found: Traces) -> pd.DataFrame:
    """Return the mean, SD, rank-normalised R-hat and bulk effective sample size of each trace."""
    from arviz_stats.base import array_stats  # slow to load

    values = np.array(list(found.values()))
    with np.errstate(invalid="ignore", divide="ignore"):  # one cluster throughout has no R-hat
        columns = {"r_hat": array_stats.rhat(values), "ess": array_stats.ess(values)}
    summary = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2))}
    return pd.DataFrame(summary | columns, pd.MultiIndex.from_tuples(found, names=["kind", "name"]))


def unsettled(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that fall short. The rows about the process itself do not count."""
    good = (table["r_hat"] < MAX_R_HAT) & (table["ess"] >= MIN_ESS)
    return table[~good & (table.index.get_level_values("kind") != "process")]


def only_the_band(rows: pd.DataFrame) -> bool:
    """Whether all these rows are about the population's band."""
    return bool(rows.index.isin(BAND, level="kind").all())


def complaint(rows: pd.DataFrame, draws: int) -> str:
    """Say which rows have not settled after this many draws a chain, and what to do."""
    kinds = rows.index.unique("kind").str.replace(r"step_\d+", "steps", regex=True).unique()
    # So many R-hats all pass only with two or three times the fewest effective draws allowed.
    needed = draws * max(2, int(np.ceil(2.5 * MIN_ESS / rows["ess"].fillna(MIN_ESS).min())))
    return (
        f"The chains have not settled on {len(rows)} of the rows of fit.diagnostics "
        f"({', '.join(kinds)}): R-hat reaches {rows['r_hat'].max():.3f} (the aim is under "
        f"{MAX_R_HAT}) and effective draws fall to {rows['ess'].min():.0f} (the aim is {MIN_ESS}). "
        + "Only the population's band is in doubt. " * only_the_band(rows)
        + f"Try draws={needed}, and a longer warmup."
    )
