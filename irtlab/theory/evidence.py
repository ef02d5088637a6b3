"""A model beside the answers that it must explain: where every check of fit starts (chapter 3).

The checks see a person only through her posterior. That holds however her items were chosen, by
lot, by her group or by her earlier answers, so gaps, booklets and routing need no special care.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..core.base import Array
from ..core.groups import Pooled, populations_of
from ..core.items import Items
from ..core.likelihood import blocks, log_likelihood_table, posterior
from ..core.messages import warn
from ..core.model import Model, require_model
from ..core.responses import MISSING, Data


class Evidence:
    """The items that can vary and were given, and the persons who answered any of them.

    Attributes
    ----------
    columns, rows : array
        Where those items stand in the model, and those persons in the data. The persons are sorted
        by their answers, so that no simulation depends on the order of the rows.
    weights : array of shape (groups, nodes)
        Each group's population. ``member`` holds each person's group.
    curves, residuals : array of shape (categories, items, nodes)
        Each answer's probability, and its score less the item's ``expected`` score.
    """

    def __init__(self, model: Any, data: Data, groups: Any) -> None:
        model = require_model(getattr(model, "model", model))
        self.data, populations, member = populations_of(model, data, groups)
        # The categories of the scores themselves, even where there is a curve for each option.
        categories = Items.observe(model.items, self.data)[1]
        self.names, self.takers = model.items.names, (categories != MISSING).sum(axis=0)
        self.columns = np.flatnonzero((model.items.n_categories > 1) & (self.takers > 0))
        if not len(self.columns):
            raise ValueError("There is nothing to check: nobody answered an item that can vary.")
        self.items, categories = model.items.take(self.columns), categories[:, self.columns]
        rows = np.flatnonzero((categories != MISSING).any(axis=1))
        self.rows = rows[np.lexsort([*categories[rows].T, member[rows]])]
        self.categories, self.member = categories[self.rows], member[self.rows]

        sizes = np.bincount(self.member, minlength=len(populations))
        if len(populations) == 1:
            self.nodes, weights = Model(self.items, populations[0]).quadrature()
            weights = weights[None]
        elif (pooled := Pooled(populations, sizes)).continuous:
            self.nodes = Model(self.items, pooled).quadrature()[0]
            weights = np.array([each.pdf(self.nodes) for each in populations])
        else:
            self.nodes = np.unique(pooled.quadrature()[0])
            weights = np.diff([each.cdf(self.nodes) for each in populations], prepend=0)
        self.weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        self.pooled = sizes @ self.weights / sizes.sum()

        self.log_curves = self.items.log_curves(self.nodes)
        self.curves, scores = np.exp(self.log_curves), self.items.scores.T[:, :, None]
        self.expected = (self.curves * scores).sum(axis=0)
        self.residuals = scores - self.expected
        self.variances = (self.curves * self.residuals**2).sum(axis=0)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def given(self) -> Array:
        """Which items each person answered."""
        return self.categories != MISSING

    @cached_property
    def together(self) -> Array:
        """How many persons answered both of each two items."""
        return (self.given.T.astype(np.float32) @ self.given).astype(int)

    def scores(self, categories: Array) -> Array:
        """What these answers earn, with NaN for none."""
        earned = self.items.scores[np.arange(len(self.items)), categories]
        return np.where(categories == MISSING, np.nan, earned)

    def posteriors(self, categories: Array, member: Array) -> Iterator[tuple[slice, Array]]:
        """Each block of these persons, with their posteriors under their own groups."""
        log_weights = np.log(np.maximum(self.weights, 1e-300))
        for rows in blocks(len(categories), len(self.nodes)):
            table = log_likelihood_table(categories[rows], self.log_curves)
            table += log_weights[member[rows]]
            yield rows, posterior(table, np.ones(1))[0]

    def answers(self, node: Array, rng: np.random.Generator) -> Array:
        """Draw an answer to every item, for a person at each of these nodes."""
        luck = rng.random((len(node), len(self.items)))
        answers = np.zeros(luck.shape, dtype=np.int8)
        for below in self.curves.cumsum(axis=0)[:-1]:
            answers += luck > below.T[node]
        return np.minimum(answers, self.items.n_categories - 1).astype(np.int8)

    def completed(self, rng: np.random.Generator) -> Array:
        """The answers, with each gap filled by a draw given that person's other answers.

        If the model holds, these are distributed just as if everybody had taken every item.
        """
        filled, gappy = self.categories.copy(), np.flatnonzero(~self.given.all(axis=1))
        for block, r in self.posteriors(filled[gappy], self.member[gappy]):
            rows = gappy[block]
            drawn = self.answers(draw_nodes(r, rng), rng)
            filled[rows] = np.where(self.given[rows], filled[rows], drawn)
        return filled


def warn_of_no_formula(withheld: str, remedy: str) -> None:
    """Say why kernel and spline curves get no test."""
    warn(
        f"There is no {withheld}, because these curves have no formula. Smoothing biases such "
        f"curves, and a test would mistake that bias for misfit. {remedy}"
    )


def draw_nodes(chances: Array, rng: np.random.Generator) -> Array:
    """A node for each row of chances."""
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


def posterior_means(table: Array, categories: Array, r: Array) -> Array:
    """Average functions of an answer and of ability over each person's posterior ``r``.

    ``table`` has the shape (functions, categories, items, nodes), and the result (persons,
    functions, items). An item that was not given counts 0.
    """
    means = np.zeros((len(r), len(table), categories.shape[1]))
    for k, values in enumerate(table.transpose(1, 0, 2, 3)):
        if_chosen = (r @ values.reshape(-1, r.shape[1]).T).reshape(means.shape)
        means += if_chosen * (categories == k)[:, None]
    return means
