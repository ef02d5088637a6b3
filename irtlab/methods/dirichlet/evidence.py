"""The likelihood of the population with the seating summed out, which the HMC step follows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from .groups import BLOCK, Block, Groups
from .state import State

# Takes weights, means and SDs. Returns each group's probability, up to a constant, and a function
# from each group's size over its probability to the gradient of the log-likelihood.
Likelihood = Callable[[Array, Array, Array], tuple[Array, Callable[[Array], list[Array]]]]


class Evidence(NamedTuple):
    """What the answers say about the population."""

    likelihood: Likelihood
    sizes: Array  # the persons in each group, or by chain and group


def gather_evidence(state: State, groups: Groups, grid: Array) -> Evidence | None:
    """Return the evidence, or None if gaps make too many groups for the move to repay its time.

    A mixture is integrated on the grid. Its likelihood is quicker, so it may have more groups.
    """
    block = groups.everyone
    if not state.is_mixture:
        few = len(block.sizes) <= BLOCK
        return Evidence(atom_likelihood(state, block), block.sizes) if few else None
    s = block.weighted_scores(state)
    # Scores 1 / spacing apart give about the same abilities; knots are eight times closer still.
    knots = max(100, int(8 * np.ptp(s, axis=1).max() * (grid[1] - grid[0])))
    if knots * len(block.booklets) < len(block.sizes):
        block, s = on_knots(block, s, knots)
    if s.shape[1] > 4 * BLOCK:
        return None
    nodes = np.tile(grid, (len(s), 1))
    table = block.posterior(s, nodes, np.ones(nodes.shape), state.curves(nodes)[0])
    return Evidence(normal_likelihood(table, grid), block.sizes)


def on_knots(block: Block, s: Array, count: int) -> tuple[Block, Array]:
    """Replace many weighted scores by a few evenly spaced ones, the knots, in each booklet.

    A person's log-likelihood is smooth in the score, so the parabola through the three nearest
    knots gives it. That is the same as sharing the person among those three.
    """
    knots = np.linspace(s.min(axis=1), s.max(axis=1), count, axis=1)
    position = (s - knots[:, :1]) / (knots[:, 1:2] - knots[:, :1])
    nearest = position.round().clip(1, count - 2).astype(int)
    d, sizes = position - nearest, np.zeros((len(s), len(block.booklets) * count))
    chain, column = np.arange(len(s))[:, None], block.booklet * count + nearest
    for side, share in [(-1, d * (d - 1) / 2), (0, 1 - d * d), (1, d * (d + 1) / 2)]:
        np.add.at(sizes, (chain, column + side), share * block.sizes)
    booklet = np.arange(len(block.booklets)).repeat(count)
    return replace(block, sizes=sizes, booklet=booklet), np.tile(knots, len(block.booklets))


def atom_likelihood(state: State, block: Block) -> Likelihood:
    """The likelihood of a population of atoms, with the items held fixed."""
    s = block.weighted_scores(state)[..., None]

    def total(by_item: Array) -> Array:
        """Add up, for each group, over the items of its booklet."""
        return (block.booklets @ by_item).take(block.booklet, axis=1)

    log_table = s * state.means[:, None] - total(state.curves(state.means)[0])
    largest = log_table.max(axis=2, keepdims=True)

    def likelihood(weights: Array, means: Array, _: Array) -> tuple[Array, Callable]:
        normaliser, reaching = state.curves(means)
        table = np.exp(s * means[:, None] - total(normaliser) - largest)

        def gradient(ratios: Array) -> list[Array]:
            by_mean = table * (s - total(reaching.sum(axis=0)))
            return [weights * (ratios[:, None] @ part)[:, 0] for part in (table, by_mean)]

        return (table @ weights[..., None])[..., 0], gradient

    return likelihood


def normal_likelihood(table: Array, grid: Array) -> Likelihood:
    """The likelihood of a mixture of normals, from each group's likelihood at each node."""

    def likelihood(weights: Array, means: Array, sds: Array) -> tuple[Array, Callable]:
        z = (grid - means[..., None]) / sds[..., None]
        squares = np.minimum(z * z, 400)
        densities = np.exp(-0.5 * squares) * (weights / sds)[..., None]

        def gradient(ratios: Array) -> list[Array]:
            members = (ratios[:, None] @ table) * densities
            sizes = members.sum(axis=2)
            return [sizes, np.vecdot(members, z) / sds, np.vecdot(members, squares) - sizes]

        return (table @ densities.sum(axis=1)[..., None])[..., 0], gradient

    return likelihood
