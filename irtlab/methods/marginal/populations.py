"""A population for each group: its weights on the nodes, and their derivatives.

The parameters stand in a table with a column for each group. Its rows are a location, the logarithm
of a spread, and the shape of the ``Family``. For a normal population the first two are the mean and
the log of the SD, and there is no shape.
"""

import numpy as np

from ...core.base import Array
from .families import Family
from .parameters import Table

WIDEST = 8.0  #: a group this many times as wide or as narrow as the reference has run away
MEAN_SD, LOG_SPREAD_SD = 3.0, 0.3  #: the prior on how far the groups' first two rows differ


def node_weights(family: Family, population: Array, nodes: Array) -> tuple[Array, Array]:
    """The weights, shape (groups, nodes), and the derivatives of their logarithms by each row."""
    weights = np.empty((population.shape[1], len(nodes)))
    jacobian = np.zeros((len(weights), len(population), len(nodes)))
    for group, column in enumerate(population.T):
        spread, shape = np.exp(column[1]), column[2:]
        z = (nodes - column[0]) / spread
        density, jacobian[group, 2:] = family.density(shape, z)
        if family.slides:
            slope = family.slope(shape, z)
            jacobian[group, :2] = -slope / spread, -slope * z
        weights[group] = density
    return normalised(weights, jacobian)


def normalised(density: Array, derivatives: Array) -> tuple[Array, Array]:
    """Weights that follow a density, and the derivatives of their logarithms."""
    total = density.sum(axis=-1, keepdims=True) + 1e-300
    weights = density / total + 1e-18  # so that a zero of the density has a logarithm
    jacobian = derivatives / weights[..., None, :] - derivatives.sum(axis=-1, keepdims=True)
    return weights, jacobian / total[..., None]


def population_table(family: Family, shape: tuple[int, int], anchored: bool) -> Table:
    """The first group sets the origin and the unit of the scale, unless fixed items do."""
    own = np.ones(shape, dtype=bool)
    own[:2] = family.slides
    own[:2, 0] &= anchored
    high = np.full(shape, np.inf)
    high[:2] = [[2 * WIDEST], [np.log(WIDEST)]]
    longest = np.where(np.isfinite(high), 0.7, np.inf)
    return Table(own, np.zeros((0, *own.shape)), -high, high, longest_step=lambda _: longest)


def log_prior(family: Family, population: Array, steadied: bool) -> tuple[float, Array, Array]:
    """The family's penalty on each shape and, if ``steadied``, a prior that the groups are alike.

    Returns the log-density, its gradient, and its curvature, which is the same for every group.
    """
    precision = np.full(len(population), family.precision)
    precision[:2] = np.array([MEAN_SD, LOG_SPREAD_SD]) ** -2 * (
        steadied and population.shape[1] > 1
    )
    deviations = population.copy()
    deviations[:2] -= population[:2].mean(axis=1, keepdims=True)
    deviations[2:] -= family.centre
    gradient = -precision[:, None] * deviations
    return (gradient * deviations).sum() / 2, gradient, np.diag(precision)
