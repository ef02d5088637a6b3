"""Plots of a kernel fit: item and option curves with their bands, and the choice of bandwidth."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from ..methods.kernel import KernelFit
from .style import COLOURS, CYCLE, axes, legend, with_defaults

__all__ = ["cross_validation", "kernel_curve", "option_curves"]

BAND: dict[str, Any] = {"alpha": 0.15, "linewidth": 0}


def kernel_curve(
    fit: KernelFit,
    item: Hashable,
    level: float | None = 0.95,
    *,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw one item's smoothed curve, with the pointwise band of ``fit.item_curve``.

    The view leaves out the thinnest tails, where the curve rests on under a twentieth as many
    persons as at its best. ``ax.set_xlim`` shows them.

    Parameters
    ----------
    fit : KernelFit
    item : label
        The item's name.
    level : float or None
        The band's confidence level, or None for no band.
    ax : Axes, optional
    **style
        Passed to ``ax.plot``, such as ``label`` or ``color``.
    """
    curve, ax = _require(fit).item_curve(item, 0.95 if level is None else level), axes(ax)
    style = with_defaults(style, color=COLOURS["monotone" if fit.monotone else "kernel"])
    (line,) = ax.plot(fit.grid, curve["estimate"], **style)
    if level is not None:
        ax.fill_between(fit.grid, curve["lower"], curve["upper"], color=line.get_color(), **BAND)
    top = max(fit.model.items.select([item]).max_score, 1)
    ylabel = "Chance of a right answer" if top == 1 else "Mean score"
    ax.set(xlabel="Ability", ylabel=ylabel, xlim=_view(curve), ylim=(-0.02 * top, 1.02 * top))
    return ax


def option_curves(
    fit: KernelFit, item: Hashable, level: float | None = 0.95, *, ax: Axes | None = None
) -> Axes:
    """Draw the chance of each of an item's options, with the key solid and the others dashed.

    If the data hold no options, there is a curve for each score. The arguments are those of
    :func:`kernel_curve`.
    """
    curves, ax = _require(fit).option_curves(item, 0.95 if level is None else level), axes(ax)
    key = None if fit.data.options is None else (fit.data.key or {}).get(item)
    estimate, lower, upper = np.split(curves.to_numpy().T, 3)
    for k, label in enumerate(curves.columns.get_level_values(1)[: len(estimate)]):
        colour = COLOURS["sum score"] if label == "blank" else CYCLE[k % len(CYCLE)]
        name = f"{label} (key)" if key and label in key else str(label)
        style = "-" if not key or label in key else "--"
        ax.plot(fit.grid, estimate[k], style, color=colour, label=name)
        if level is not None:
            ax.fill_between(fit.grid, lower[k], upper[k], color=colour, **BAND)
    ylabel = "Chance of the score" if fit.data.options is None else "Chance of the option"
    ax.set(xlabel="Ability", ylabel=ylabel, xlim=_view(fit.item_curve(item)), ylim=(-0.02, 1.02))
    legend(ax, ncols=2, columnspacing=0.8, handlelength=1.4)
    return ax


def cross_validation(
    fit: KernelFit, item: Hashable, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw one item's leave-one-out error against the bandwidth, with a dot on the one chosen."""
    if (table := _require(fit).cross_validation) is None:
        raise ValueError('This plot needs a fit made with bandwidth="cv".')
    name = fit.model.items.select([item]).names[0]  # an unknown item is refused here
    errors, chosen, ax = table[name], fit.bandwidths.loc[name], axes(ax)
    style = with_defaults(style, color=COLOURS["kernel"])
    (line,) = ax.plot(errors.index, errors, **style)
    ax.plot(chosen, errors[chosen], "o", color=line.get_color())
    ax.set(xlabel="Bandwidth", ylabel="Leave-one-out error", xscale="log")
    ticks = np.outer(10.0 ** np.arange(-4, 5), [1, 3]).ravel()
    ticks = ticks[(ticks >= errors.index.min()) & (ticks <= errors.index.max())]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_formatter(NullFormatter())
    return ax


def _view(curve: pd.DataFrame) -> tuple[float, float]:
    supported = curve.index[curve["persons"] >= curve["persons"].max() / 20]
    ends = supported if len(supported) > 1 else curve.index
    return ends[0], ends[-1]


def _require(fit: Any) -> KernelFit:
    if not isinstance(fit, KernelFit):
        raise ValueError(f"This plot needs the result of fit_kernel, not {type(fit).__name__}.")
    return fit
