"""Plots of the Dirichlet process, and of the posterior of a fit built on one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..core.base import finite
from ..methods.dirichlet import DirichletFit
from .style import COLOURS, CYCLE, axes, with_defaults

__all__ = ["chain_traces", "population_band", "predictive_check", "sticks"]


def sticks(weights: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw stick-breaking weights end to end, as the pieces of a stick of length one."""
    weights, ax = finite("weights", weights), axes(ax)
    pieces = list(zip(weights.cumsum() - weights, weights, strict=True))
    ax.broken_barh(pieces, (0, 1), facecolors=CYCLE, edgecolor="white", linewidth=0.4)
    ax.set(xlim=(0, 1), ylim=(0, 1), yticks=[], xlabel="Share of persons")
    ax.spines["left"].set_visible(False)
    return ax


def population_band(
    fit: DirichletFit,
    kind: str | None = None,
    *,
    theta: ArrayLike | None = None,
    level: float = 0.95,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw the posterior mean of the population, inside a pointwise credible band.

    Parameters
    ----------
    fit : DirichletFit
    kind : {"pdf", "cdf"}, optional
        By default the density of a mixture, and the CDF of a plain Dirichlet process.
    theta : array, optional
        The abilities to draw it at. By default, four standard deviations each side of the mean.
    level : float
        The probability inside the band, at each ability.
    """
    population = _checked(fit).model.population
    kind = kind or ("pdf" if population.continuous else "cdf")
    if theta is None:
        theta = population.mean + population.sd * np.linspace(-4, 4, 161)
    band = fit.population_band(theta, kind, level)
    method = "Dirichlet mixture" if population.continuous else "Dirichlet process"
    ax = _draw_band(band, axes(ax), with_defaults(style, color=COLOURS[method]))
    ax.set(xlabel="Ability", ylabel="Density" if kind == "pdf" else "Share at or below")
    return ax


def chain_traces(fit: DirichletFit, kind: str, name: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each chain's path through one row of ``fit.diagnostics``, such as "population", "sd"."""
    trace, ax = _checked(fit).trace(kind, name), axes(ax)
    ax.plot(trace.T, linewidth=0.6, alpha=0.8)
    r_hat = fit.diagnostics["r_hat"].to_dict()[kind, name]
    ax.set(xlabel="Draw", ylabel=f"{kind.capitalize()} {name}", title=f"R-hat {r_hat:.3f}")
    return ax


def predictive_check(check: pd.DataFrame, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw the table from ``fit.predictive_check()``: the data as dots, the model as a band."""
    if not isinstance(check, pd.DataFrame) or "observed" not in check:
        raise ValueError("check must be the table that fit.predictive_check() returns.")
    ax, colour = axes(ax), COLOURS["Dirichlet process"]
    ax.plot(check.index, check["observed"], "k.", markersize=4, zorder=3, label="Observed")
    _draw_band(check, ax, with_defaults(style, color=colour, label="Simulated"))
    if check.index.name == "sum_score":
        ax.set(xlabel="Sum score", ylabel="Persons")
    return ax


def _draw_band(band: pd.DataFrame, ax: Axes, style: dict[str, Any]) -> Axes:
    limits = band["lower"], band["upper"]
    ax.fill_between(band.index, *limits, color=style["color"], alpha=0.25, linewidth=0)
    ax.plot(band.index, band["mean"], **style)
    if "label" in style:
        ax.legend()
    return ax


def _checked(fit: Any) -> DirichletFit:
    if not isinstance(fit, DirichletFit):
        raise ValueError("This needs the result of fit_dp_rasch or fit_dp_2pl.")
    return fit
