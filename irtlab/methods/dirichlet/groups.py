"""Persons whom the model cannot tell apart, and their allocation to abilities.

In the Rasch family, everyone with the same booklet and sum score has the same posterior, so one
multinomial draw seats them all. With free slopes each person is a group of one.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ...core.base import Array
from ...core.likelihood import posterior
from ..grouping import group_by_score
from .state import State

BLOCK = 500  # groups handled at once, which bounds memory however many persons there are


@dataclass(frozen=True)
class Block:
    """Some groups, sorted by booklet."""

    sizes: Array  # persons in each group
    answers: Array  # groups, items: the categories of one member, 0 where not given
    booklets: Array  # booklets, items: which items each booklet holds
    booklet: Array  # the booklet of each group
    firsts: Array  # the first group of each booklet

    def weighted_scores(self, state: State) -> Array:
        """Return the sufficient statistic for ability, by chain and group: the Rasch sum score."""
        return state.slopes @ self.answers.T

    def log_joint(self, s: Array, theta: Array, w: Array, normaliser: Array) -> Array:
        """Return the log-odds that a weighted score s comes from node q, by node, chain and group::

            log w_q + s theta_q - sum_i log(1 + exp(theta_q - b_i))

        The terms of the sum, over the booklet's items, are the ``normaliser`` of ``State.curves``.
        """
        by_booklet = np.log(w + 1e-300)[:, None] - self.booklets @ normaliser
        by_booklet = np.moveaxis(by_booklet, 2, 0).astype(s.dtype)  # nodes first is faster
        table = np.ascontiguousarray(theta.T[..., None], s.dtype) * s
        table += by_booklet if len(self.booklets) == 1 else by_booklet[..., self.booklet]
        return table

    def posterior(self, s: Array, theta: Array, w: Array, normaliser: Array) -> Array:
        """Return the posterior by chain, group and node: ``log_joint`` as probabilities."""
        table = self.log_joint(s, theta, w, normaliser).reshape(-1, s.size).T
        return posterior(table, np.ones(1))[0].reshape(*s.shape, -1)  # w is in the table already


@dataclass(frozen=True)
class Allocation:
    """All that the other steps need to know about where the persons are seated."""

    nodes: Array  # chains, nodes: the abilities theta_q
    persons: Array  # chains, nodes: how many sit at each
    totals: Array  # chains, nodes: the total of their sum scores (Rasch only)
    takers: Array  # chains, items, nodes: how many of them were given each item
    products: Array  # chains, items: the sum over persons of item score times ability (2PL only)

    def at(self, chain: Array, node: Array) -> "Allocation":
        """Keep only these nodes of each chain."""
        nodes, persons, totals = (x[chain, node] for x in (self.nodes, self.persons, self.totals))
        takers = self.takers[chain, :, node].swapaxes(1, 2).copy()
        return Allocation(nodes, persons, totals, takers, self.products)


class Groups:
    """Responses reduced to what the sampler needs.

    ``categories`` is by person and item, and negative where an item was not administered. ``steps``
    holds each item's highest category, and ``free_slopes`` is False for the Rasch family.
    """

    def __init__(self, categories: Array, steps: Array, free_slopes: bool):
        given, answers = categories >= 0, np.maximum(categories, 0)
        answered = given.sum(axis=1) > 0
        self.free_slopes, self.persons = free_slopes, int(answered.sum())
        self.has_step = np.arange(steps.max()) < steps[:, None]
        self.takers = given.sum(axis=0)
        self.reached = np.stack([(answers > k).sum(axis=0) for k in range(steps.max())], axis=1)

        # Sorting makes the draws independent of the order of the rows. Empty rows come last,
        # with size zero, so that they are scored without touching the chains.
        packed = np.packbits(~given, axis=1)[:, ::-1].copy()
        booklet = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        score = np.lexsort(answers.T).argsort() * answered if free_slopes else answers.sum(axis=1)
        self.group, first, sizes, booklet, _ = group_by_score(booklet, score)
        sizes = sizes * answered[first]

        sheets, filled = answers[first].astype(np.float32), int(np.count_nonzero(sizes))

        def block(rows: slice) -> Block:
            _, firsts, index = np.unique(booklet[rows], return_index=True, return_inverse=True)
            return Block(sizes[rows], sheets[rows], given[first[rows][firsts]], index, firsts)

        edges = sorted({*range(0, filled, BLOCK), filled, len(first)})
        self.blocks = [block(slice(*ends)) for ends in pairwise(edges)]
        self.everyone = block(slice(filled))

    def allocate(self, state: State, theta: Array, w: Array, rng: Generator) -> Allocation:
        """Draw each person's node from their posterior over nodes theta with weights w."""
        normaliser, _ = state.curves(theta)
        persons, totals = np.zeros(theta.shape), np.zeros(theta.shape)
        takers, products = np.zeros(normaliser.shape), np.zeros(state.slopes.shape)
        for block in (block for block in self.blocks if block.sizes.any()):
            s = block.weighted_scores(state)
            if not self.free_slopes:
                seated = rng.multinomial(block.sizes, block.posterior(s, theta, w, normaliser))
                totals += (s[:, None] @ seated)[:, 0]
                counts = np.add.reduceat(seated, block.firsts, axis=1, dtype=float)  # by booklet
            else:  # single precision is ample for a draw, and twice as fast
                node = draw_nodes(block.log_joint(s.astype(np.float32), theta, w, normaliser), rng)
                products += np.take_along_axis(theta, node, axis=1) @ block.answers
                counts = np.zeros((len(theta), len(block.booklets), theta.shape[1]))
                np.add.at(counts, (np.arange(len(theta))[:, None], block.booklet, node), 1)
            persons += counts.sum(axis=1)
            takers += block.booklets.T @ counts
        return Allocation(theta, persons, totals, takers, products)


def draw_nodes(log_joint: Array, rng: Generator) -> Array:
    """Draw a node for each group of one, by counting how many it takes to pass a uniform draw."""
    log_joint -= log_joint.max(axis=0)
    odds = np.exp(log_joint.clip(-60, 0, out=log_joint), out=log_joint)  # underflow would be slow
    odds /= odds.sum(axis=0)
    left = rng.random(odds.shape[1:], dtype=np.float32) * np.float32(1 - 1e-5)  # for rounding
    node = np.zeros(left.shape, dtype=np.int16)
    for probability in odds[:-1]:
        left -= probability
        node += left >= 0
    return node
