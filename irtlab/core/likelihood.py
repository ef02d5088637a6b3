"""The likelihood of each person at each node, and the posterior that follows from it."""

from collections.abc import Iterator

import numpy as np

from .base import Array
from .responses import MISSING

BLOCK_CELLS = 2**16  # a block of this many numbers stays in the processor's cache


def blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Split rows into blocks, so that a table ``width`` wide is never held for all at once."""
    size = max(BLOCK_CELLS // width, 256)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def indicators(categories: Array, n_categories: int) -> Array:
    """Ones and zeros of shape (persons, layers, items), in which the log-likelihood is linear.

    There is a layer for each category above 0. If any answer is missing, one more marks those.
    """
    marks = [*range(1, n_categories), *([MISSING] if categories.min() == MISSING else [])]
    layers = np.empty((len(categories), len(marks), categories.shape[1]))
    for layer, mark in enumerate(marks):
        layers[:, layer] = categories == mark
    return layers


def sum_log_curves(layers: Array, log_curves: Array) -> Array:
    """The log-likelihood of each person (rows) at each node (columns), from their ``indicators``.

    It starts everybody in category 0 of every item, and corrects that in one matrix product.
    """
    gains = np.concatenate([log_curves[1:] - log_curves[0], -log_curves[:1]])[: layers.shape[1]]
    # With persons side by side in memory, the sums over nodes that follow run twice as fast.
    table = (gains.reshape(-1, gains.shape[2]).T @ layers.reshape(len(layers), -1).T).T
    table += log_curves[0].sum(axis=0)
    return table


def sum_posteriors(layers: Array, persons: Array, n_categories: int) -> Array:
    """The persons at each node who chose each category of each item, from their ``indicators``.

    ``persons`` spreads each row over the nodes. Category 0 holds those whom the layers leave.
    """
    sums = layers.transpose(1, 2, 0) @ persons
    rest = np.maximum(persons.sum(axis=0) - sums.sum(axis=0), 0)
    return np.concatenate([[rest], sums[: n_categories - 1]])


def log_likelihood_table(categories: Array, log_curves: Array) -> Array:
    """The log-likelihood of each person (rows) at each node (columns)."""
    return sum_log_curves(indicators(categories, len(log_curves)), log_curves)


def weighted_score_table(weighted: Array, given: Array, log_curves: Array, nodes: Array) -> Array:
    """The log-likelihood table of items without guessing, up to a constant in each row.

    ``given`` marks the items administered: in a row for each weighted score, or one row for all.
    """
    table = np.outer(nodes, weighted)
    table += log_curves[0].T @ given.T
    return table.T


def posterior(table: Array, weights: Array) -> tuple[Array, Array]:
    """Bayes' rule on each row of a log-likelihood table, which it overwrites.

    Returns the posterior over the nodes, and each row's log marginal likelihood. The largest term
    is taken out before exponentiating, so no test is long enough to underflow.
    """
    table += np.log(np.maximum(weights, 1e-300))
    largest = table.max(axis=1, keepdims=True)
    table -= largest
    np.exp(table.clip(-100, 0, out=table), out=table)  # tinier numbers only slow the sums
    total = table.sum(axis=1, keepdims=True)
    table *= 1 / total
    return table, (largest + np.log(total))[:, 0]


def posteriors(
    categories: Array, log_curves: Array, weights: Array
) -> Iterator[tuple[slice, Array, Array]]:
    """Each block of persons, with its posterior and its log marginal likelihoods."""
    for rows in blocks(len(categories), len(weights)):
        yield rows, *posterior(log_likelihood_table(categories[rows], log_curves), weights)
