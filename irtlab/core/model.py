"""A model is items and a population. It is the truth of a simulation, and the result of a fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .base import Array, Frozen, Seed, finite, whole
from .items import Items
from .likelihood import blocks
from .populations import Normal, Population, as_population
from .responses import Responses, check_size


class Model(Frozen):
    """Items, and the population that takes them.

    Parameters
    ----------
    items : Logistic, PartialCredit or Tabulated
    population : Population or scipy distribution, optional
        Standard normal by default.

    Attributes
    ----------
    booklets : tuple of Booklet, or None
        For a model fitted to booklets, each one's ``share`` of the persons, and its own ``model``:
        its items, and the abilities of its takers. It is empty if all took one test, and None if
        persons took too many different sets of items for there to be booklets.
    """

    booklets: "tuple[Booklet, ...] | None" = ()

    def __init__(self, items: Items, population: Any = None) -> None:
        self.items = require_items(items)
        self.population: Population = Normal() if population is None else as_population(population)

    def quadrature(self, fineness: float = 1) -> tuple[Array, Array]:
        """Nodes and weights that suit these items. ``fineness=2`` doubles the nodes, as a check."""
        spacing = self.items.resolution
        if self.population.continuous:  # a narrow population narrows the posterior further
            spacing = min(spacing, self.population.sd / 3)
        return self.population.quadrature(spacing / fineness)

    def as_taken(self) -> "tuple[Booklet, ...]":
        """The tests whose sum scores persons really have: the booklets, or else all the items."""
        if self.booklets is None:
            raise ValueError(
                "Persons took different sets of these items, so there is no one test to "
                "describe. Use irtlab.ability_reliability(model, data), or choose a test: "
                "irtlab.Model(model.items.select(names), model.population)."
            )
        return self.booklets or (Booklet(1.0, self),)

    def __repr__(self) -> str:
        return f"Model({self.items!r}, {self.population!r})"


class Booklet(NamedTuple):
    """A share of the persons, and the model of the test that they took."""

    share: float
    model: Model


def require_model(model: Any) -> Model:
    """Return ``model`` if it is one, or say how to get one."""
    if not isinstance(model, Model):
        raise ValueError(
            f"This needs a Model, not {type(model).__name__}. "
            "Give fit.model, or irtlab.Model(items, population)."
        )
    return model


def require_items(items: Any) -> Items:
    """Return ``items`` if they are items, or say how to get them."""
    if not isinstance(items, Items):
        raise ValueError(
            f"This needs items, not {type(items).__name__}. "
            "Give fit.model.items, or, for example, irtlab.Logistic(difficulty=[...])."
        )
    return items


def simulate(
    model: Model,
    persons: int | ArrayLike,
    rng: Seed = None,
    *,
    administered: ArrayLike | None = None,
) -> Responses:
    """Draw responses from a model.

    Parameters
    ----------
    model : Model
    persons : int or array
        How many persons to draw from the population, or their abilities.
    rng : int or Generator, optional
    administered : array of bool, optional
        Which items each person is given, with a row for each person. By default, all.

    Returns
    -------
    Responses
        The true abilities are in ``.background["ability"]``.
    """
    rng, items = np.random.default_rng(rng), require_model(model).items
    if np.ndim(persons) == 0:
        size = whole("persons", persons, 1)
        check_size(size, len(items))
        theta = model.population.sample(size, rng)
    else:
        theta = finite("persons", persons)
        check_size(len(theta), len(items))
    scores = np.empty((len(theta), len(items)), dtype=np.float32)
    for rows in blocks(len(theta), items.scores.size):
        below = items.probabilities(theta[rows]).cumsum(axis=2)
        passed = (rng.random(below.shape[:2])[:, :, None] > below[:, :, :-1]).sum(axis=2)
        scores[rows] = items.scores[
            np.arange(len(items)), np.minimum(passed, items.n_categories - 1)
        ]
    if administered is not None:
        if np.shape(administered) != scores.shape:
            raise ValueError(f"administered must have the shape {scores.shape}: persons by items.")
        scores[~np.asarray(administered, dtype=bool)] = np.nan
    table = pd.DataFrame(scores, columns=items.names, copy=False)
    return Responses(table, background=pd.DataFrame({"ability": theta}))
