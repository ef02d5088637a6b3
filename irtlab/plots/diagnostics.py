"""Plots for judging items and fit. Most draw the table that a function of irtlab returns."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..core.base import one_of
from ..core.messages import listing
from ..core.model import Model, require_model
from ..core.parametric import Parametric
from ..core.responses import Data
from ..theory.scores import expected_score
from ..theory.scoring import abilities
from .models import MAX_NAMES, item_curves
from .style import COLOURS, CYCLE, axes, finish, with_defaults

__all__ = [
    "curve_check",
    "dimensionality",
    "distractor_table",
    "item_analysis",
    "item_fit",
    "person_item_map",
    "q3",
    "score_table",
]

NAMED = 3  # how many of the worst items are named beside their points


def item_analysis(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each item's item-rest correlation against its difficulty, and name the weakest."""
    table, ax = _columns(table, ["difficulty", "item_rest"], "item_analysis"), axes(ax)
    ax.axhline(0, color=COLOURS["data"], linewidth=1)
    ax.plot(table["difficulty"], table["item_rest"], "o", markersize=4)
    _name(ax, table.nsmallest(NAMED, "item_rest"))
    return finish(ax, "Difficulty (share of marks earned)", "Item-rest correlation", xlim=(0, 1))


def distractor_table(table: pd.DataFrame, name: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the mean rest score of those who chose each option of one item, with their share."""
    table = _columns(table, ["key", "share", "mean_rest"], "distractor_table")
    if name not in (names := table.index.unique("item")):
        raise ValueError(f"There is no item {name} among {listing(names)}.")
    options, ax = table.loc[name], axes(ax)
    positions, colours = range(len(options)), np.where(options["key"], CYCLE[0], COLOURS["data"])
    bars = ax.barh(positions, options["mean_rest"].fillna(0), color=colours)
    ax.bar_label(bars, [f"{share:.1%}" for share in options["share"]], padding=2, fontsize=9)
    labels = [f"{option} (key)" if key else str(option) for option, key in options["key"].items()]
    ax.set_yticks(positions, labels, parse_math=False)
    ax.set_title(f"Item {name}", parse_math=False)
    ax.yaxis.set_inverted(True)
    ax.margins(x=0.3)
    return finish(ax, "Mean rest score", "Option")


def item_fit(table: pd.DataFrame, statistic: str = "infit", *, ax: Axes | None = None) -> Axes:
    """Draw each item's RMSD against ``"infit"`` or ``"outfit"``, and name the worst.

    Items that fit lie near the foot of the grey line. Those with a p-value under 0.05 are filled.
    """
    statistic = one_of("statistic", statistic, ("infit", "outfit"))
    table, ax = _columns(table, [statistic, "rmsd", "p_value"], "item_fit"), axes(ax)
    points = table[[statistic, "rmsd"]]
    ax.axvline(1, color=COLOURS["data"], linewidth=1)
    for shown, fill in ((points, "none"), (points[table["p_value"] < 0.05], "full")):
        ax.plot(shown[statistic], shown["rmsd"], "o", color=CYCLE[0], markersize=4, fillstyle=fill)
    _name(ax, points[points["rmsd"] > 0].nlargest(NAMED, "rmsd"))
    return finish(ax, statistic.capitalize(), "RMSD (points)")


def q3(table: pd.DataFrame, pairs: pd.DataFrame | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw Q3 for every pair of items: red where residuals go together, blue where they oppose.

    Chance alone colours many cells in a small sample. Give the table from ``local_dependence`` as
    ``pairs``, and a dot marks each pair whose p-value is under 0.05.
    """
    if not isinstance(table, pd.DataFrame) or not table.index.equals(table.columns):
        raise ValueError("This needs the table that irtlab.q3 returns.")
    ax = axes(ax)
    image = ax.imshow(table, cmap="RdBu_r", vmin=-0.4, vmax=0.4, interpolation="none")
    ax.figure.colorbar(image, ax=ax, label="Q3", extend="both")
    if pairs is not None:
        flagged = _columns(pairs, ["q3", "p_value"], "local_dependence").query("p_value < 0.05")
        i, j = (table.index.get_indexer(flagged.index.get_level_values(n)) for n in (0, 1))
        if (i < 0).any() or (j < 0).any():
            raise ValueError("pairs has items that the table lacks. Make both from the same model.")
        size = min(6, 100 / len(table))
        ax.plot(
            [*i, *j],
            [*j, *i],
            "o",
            color="black",
            markeredgecolor="white",
            markersize=size,
            markeredgewidth=size / 8,
        )
    named = range(0, len(table), -(-len(table) // MAX_NAMES))
    labels = [str(table.index[position]) for position in named]
    ax.set_xticks(named, labels, rotation=90, fontsize=8, parse_math=False)
    ax.set_yticks(named, labels, fontsize=8, parse_math=False)
    return ax


def dimensionality(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw eigenvalues 2 to 10 against the model's limit. The first, far larger, is the title."""
    table, ax = _columns(table, ["observed", "limit"], "dimensionality"), axes(ax)
    later = table.iloc[1:10]
    ax.plot(later["observed"], "o-", label="Observed")
    ax.plot(later["limit"], "--", color=COLOURS["sum score"], label="Limit under the model")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    title = f"First eigenvalue: {table['observed'].iloc[0]:.1f}"
    return finish(ax, "Component", "Eigenvalue", title=title)


def curve_check(
    model: Model, kernel: Model, name: Any, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw one item's fitted curve over its kernel curve, which assumes no shape.

    Kernel ability is only an order, so the scales are linked first: each kernel ability moves to
    the ability at which ``model`` gives the same true score. The curves span the middle 98% of
    the persons. Extra keywords style the fitted curve.

    Parameters
    ----------
    model : Model
        The model to check.
    kernel : Model
        The model of a kernel fit to the same items, with persons ranked by their rest scores.
    name
        The item to draw.
    """
    items, smooth = require_model(model).items, require_model(kernel).items
    if set(items.names) != set(smooth.names):
        raise ValueError("The two models must have the same items. Fit both to the same data.")
    nodes = np.sort(kernel.population.quadrature(0.05)[0])
    nodes = nodes[np.abs(kernel.population.cdf(nodes) - 0.5) <= 0.49]
    scale = model.population.mean + model.population.sd * np.linspace(-4, 4, 161)
    true_scores = np.maximum.accumulate(expected_score(smooth, nodes))
    theta = np.interp(true_scores, np.maximum.accumulate(expected_score(items, scale)), scale)
    curve, ax = smooth.select([name]).expected_scores(nodes), axes(ax)
    ax.plot(theta, curve, color=COLOURS["kernel"], linewidth=6, alpha=0.35, label="Kernel")
    ax.set_title(f"Item {name}", parse_math=False)
    style = with_defaults(style, color="black", linewidth=1.5, label="Fitted")
    return item_curves(items, [name], theta=np.linspace(theta[0], theta[-1], 61), ax=ax, **style)


def person_item_map(model: Model, data: Data, *, ax: Axes | None = None) -> Axes:
    """Draw persons' EAP abilities above the axis and items' steps below it, on their one scale.

    Steps more than five standard deviations from the mean ability are counted in the end bars.
    """
    items, population = require_model(model).items, model.population
    if not isinstance(items, Parametric):
        raise ValueError("A person-item map needs difficulties: give a model with a formula.")
    persons = abilities(model, data).query("answered > 0")["estimate"].to_numpy()
    steps = items.steps[np.isfinite(items.steps)]
    steps = steps.clip(*(population.mean + population.sd * np.array([-5, 5])))
    edges, ax = np.histogram_bin_edges(np.append(persons, steps), 20), axes(ax)
    noun = "Items" if items.steps.shape[1] == 1 else "Item steps"
    sides = [(persons, 1, COLOURS["data"], "Persons"), (steps, -1, CYCLE[0], noun)]
    for values, sign, colour, label in sides:
        fractions = np.histogram(values, edges)[0] / len(values)
        ax.stairs(sign * fractions, edges, fill=True, color=colour, label=label)
    ax.yaxis.set_major_formatter(lambda share, _: f"{abs(share):.0%}")
    return finish(ax, "Ability and difficulty", "Share")


def score_table(table: pd.DataFrame, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw ability against the sum score, in a band of 1.96 standard errors each side."""
    table, ax = _columns(table, ["estimate", "se"], "score_table"), axes(ax)
    (line,) = ax.plot(table["estimate"], **style)
    low, high = (table["estimate"] + sign * 1.96 * table["se"] for sign in (-1, 1))
    ax.fill_between(table.index, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return finish(ax, "Sum score", "Estimated ability")


def _columns(table: pd.DataFrame, columns: Collection[str], source: str) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table):
        raise ValueError(f"This needs the table that irtlab.{source} returns.")
    return table[list(columns)]


def _name(ax: Axes, points: pd.DataFrame) -> None:
    for name, x, y in points.dropna().itertuples():
        offset: dict[str, Any] = {"xytext": (3, -2), "textcoords": "offset points", "va": "top"}
        ax.annotate(str(name), (x, y), fontsize=9, parse_math=False, **offset)
