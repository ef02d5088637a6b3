"""Which parameters are free, fixed, tied or under a prior, and Newton's step among them.

Parameters stand in a table with a column for each item, or for each group. In effect

    values = fixed + A @ free,

where a free parameter is one column's own, or is shared by tied entries. The Rasch model ties the
slopes, a bank fixes its items, and the reference group fixes its mean and SD.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from ..priors import Prior


@dataclass(frozen=True)
class Table:
    """The role of each entry of a table of values. An entry neither own nor tied is fixed."""

    own: Array  #: True where an entry is a free parameter by itself
    tied: Array  #: a layer for each shared parameter, with 1 at the entries that share it
    low: Array
    high: Array
    positive: Array | bool = False  #: True where an entry may approach 0, but never land on it
    longest_step: Callable[[Array], Array] | None = None  #: for each entry, given the values
    #: each prior, with the row and the columns that it covers
    priors: list[tuple[Prior, int, Array]] = field(default_factory=list)

    @property
    def size(self) -> int:
        """The number of free parameters."""
        return int(self.own.sum()) + len(self.tied)

    @property
    def numbers(self) -> Array:
        """Each entry's place among the free parameters, or -1 if it is fixed."""
        numbers = np.where(self.own, self.own.cumsum().reshape(self.own.shape) - 1, -1)
        for shared, layer in enumerate(self.tied, start=int(self.own.sum())):
            numbers[layer > 0] = shared
        return numbers

    def log_prior(self, values: Array) -> tuple[float, Array, Array]:
        """The priors' log-density, with its gradient and curvature by each entry."""
        total, (gradient, curvature) = 0.0, np.zeros((2, *values.shape))
        for prior, row, columns in self.priors:
            log_density, gradient[row, columns], curvature[row, columns] = prior(
                values[row, columns]
            )
            total += log_density
        return total, gradient, curvature


def _unchanged(step: Array) -> Array:
    return step


class Newton(NamedTuple):
    """A gradient, and how to turn a gradient into a step. All are flat arrays."""

    gradient: Array
    solve: Callable[[Array], Array]  #: divides a gradient by the curvature
    #: takes out of steps, one to a row, any move of a parameter that is held at its bound
    allowed: Callable[[Array], Array] = _unchanged
    confined: Callable[[Array], Array] = _unchanged  #: bends a step so as to stay within bounds

    def step(self) -> tuple[Array, float]:
        """The step up the gradient, and the gain that it promises if the peak is a parabola's."""
        step = self.solve(self.gradient)
        return self.confined(step), step @ self.gradient / 2


def newton(table: Table, values: Array, gradient: Array, curvature: Array) -> Newton:
    """Newton's step for the free parameters, given a matrix of ``curvature`` for each column.

    A parameter that presses against its bound, such as guessing at 0, is held there. The column's
    other parameters then make up for it as best they can.
    """
    low, high = np.where(table.positive, np.maximum(values / 3, 1e-6), table.low), table.high
    inverse = Inverse(table, curvature)
    wish = inverse(gradient)
    held = ((wish > 0) & (values >= high)) | ((wish < 0) & (values <= low))
    if held.any():
        inverse = Inverse(table, curvature, held)
        wish = inverse(gradient)
    # A poorly determined column asks for a long step. Shorten its step alone, not everybody's.
    excess = 1.0
    if table.longest_step:
        excess = np.maximum((np.abs(wish * table.own) / table.longest_step(values)).max(axis=0), 1)

    def solve(flat: Array) -> Array:
        return inverse(flat.reshape(values.shape), excess).ravel()

    def allowed(flat: Array) -> Array:
        if not held.any():
            return flat
        steps = flat.reshape(-1, *values.shape)
        return (steps - inverse.with_followers(steps * held)).reshape(flat.shape)

    def confined(flat: Array) -> Array:
        target = values + flat.reshape(values.shape)
        if not (over := (target < low) | (target > high)).any():
            return flat
        inside = target.clip(low, high)
        following = target + Inverse(table, curvature, held | over).with_followers(inside - target)
        return (np.where(over, inside, following.clip(low, high)) - values).ravel()

    return Newton(
        (gradient * (table.own | table.tied.any(axis=0))).ravel(), solve, allowed, confined
    )


class Inverse:
    """The inverse curvature among the parameters that are free and not ``held``.

    Columns are solved one by one. A shared parameter then moves with each column's own parameters
    following it, which is the Schur complement.
    """

    def __init__(self, table: Table, curvature: Array, held: Array | None = None) -> None:
        own, tied = table.own.T, table.tied
        if held is not None:
            own, tied = own & ~held.T, tied[~(tied * held).any(axis=(1, 2))]
        both = own[:, :, None] & own[:, None, :]
        self.curvature = curvature = curvature + 1e-8 * np.eye(own.shape[1])
        self.own = np.linalg.inv(np.where(both, curvature, np.eye(own.shape[1]))) * both
        self.shared = self.with_followers(tied) if len(tied) else tied
        if len(tied):
            among = np.einsum("smi,tmi->st", self.shared, _times(curvature, self.shared))
            self.among_shared = np.linalg.inv(among)

    def __call__(self, gradient: Array, excess: Array | float = 1.0) -> Array:
        step = _times(self.own, gradient) / excess
        if len(self.shared):
            sizes = self.among_shared @ np.einsum("smi,mi->s", self.shared, gradient)
            step += np.einsum("s,smi->mi", sizes, self.shared)
        return step

    def diagonal(self) -> Array:
        """Each entry's variance, if the curvature is the information."""
        variances = np.einsum("imm->mi", self.own)
        if len(self.shared):
            return variances + np.einsum(
                "smi,st,tmi->mi", self.shared, self.among_shared, self.shared
            )
        return variances

    def with_followers(self, change: Array) -> Array:
        """A forced change, together with the best answer to it of each column's own parameters."""
        return change - _times(self.own, _times(self.curvature, change))


def joined(first: Newton, second: Newton) -> Newton:
    """The Newton steps of two sets of parameters, side by side."""
    n = len(first.gradient)

    def each(left: Callable[[Array], Array], right: Callable[[Array], Array]) -> Callable:
        return lambda x: np.concatenate([left(x[..., :n]), right(x[..., n:])], axis=-1)

    return Newton(np.append(first.gradient, second.gradient), *map(each, first[1:], second[1:]))


def _times(matrices: Array, columns: Array) -> Array:
    """Each column times its own matrix, for one table of columns or a stack of them."""
    return np.einsum("imn,...ni->...mi", matrices, columns)
