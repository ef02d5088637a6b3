"""What follows from one choice of the parameters: the curves, the weights and the prior."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.base import Array
from ...core.items import node_spacing
from ...theory.scoring import moments
from . import populations
from .families import Family
from .problem import STEEPEST, Problem

SPARE = 0.85  #: nodes are laid this much closer than needed, so that slopes have room to grow


class PriorTerms(NamedTuple):
    """The logarithm of the prior, and what it adds to the M-step's gradients and curvatures."""

    log_density: float
    item_gradient: Array | float
    item_curvature: Array | float
    population_gradient: Array | float
    population_curvature: Array | float


class Iterate:
    """One choice of the parameters, with the curves, weights and prior that it implies.

    ``x`` holds the table of item ``values`` and then that of the groups' ``population``, flattened.
    """

    def __init__(self, problem: Problem, x: Array, nodes: Array) -> None:
        low, high = problem.bounds  # rounding must not leave guessing a hair above its bound
        self.x = np.where(x < low + 1e-12, low, np.minimum(x, high))
        self.problem, self.nodes, shape = problem, nodes, problem.model.exists.shape
        self.values = self.x[: shape[0] * shape[1]].reshape(shape)
        self.population = self.x[self.values.size :].reshape(-1, len(problem.sheets))
        #: w_q for each group, and the derivatives of log w_q by the group's parameters
        self.weights, self.weight_jacobian = populations.node_weights(
            problem.family, self.population, nodes
        )

    @classmethod
    def start(cls, problem: Problem, values: Array, population: Array) -> "Iterate":
        """The iterate with these parameters, on nodes that suit them."""
        nodes = problem.nodes(population, 0.3 * np.exp(population[1].min()))
        weights = populations.node_weights(problem.family, population, nodes)[0]
        sd = moments(problem.proportions @ weights, nodes)[1]
        problem = replace(problem, n_shape=len(population) - 2, steepest=STEEPEST / sd)
        rough = cls(problem, np.append(values, population), nodes)
        return rough.with_finer_nodes() or rough

    def with_family(self, family: Family, shapes: Array) -> "Iterate":
        """A start from these items and locations, with these shapes (columns) of another family."""
        shapes = np.broadcast_to(shapes, (len(shapes), len(self.weights)))
        population = np.vstack([self.population[:2], shapes])
        return Iterate.start(replace(self.problem, family=family), self.values, population)

    def moved(self, step: Array) -> "Iterate":
        """The iterate this step away."""
        return Iterate(self.problem, self.x + step, self.nodes)

    @cached_property
    def _curves(self) -> tuple[Array, Array]:
        return self.problem.model.curves(self.values, self.nodes)

    @property
    def log_curves(self) -> Array:
        """log P_ik(theta_q), shape (categories, items, nodes)."""
        return self._curves[0]

    @property
    def jacobian(self) -> Array:
        """The derivatives of ``log_curves`` by each row of the values."""
        return self._curves[1]

    @cached_property
    def curves(self) -> Array:
        """P_ik(theta_q)."""
        return np.exp(self.log_curves)

    @cached_property
    def shift_and_stretch(self) -> Array:
        """How the values move if every ability rises by one, and if every ability doubles."""
        return self.problem.model.shift_and_stretch(self.values)

    @cached_property
    def pooled(self) -> Array:
        """The mean and SD of all groups together."""
        return moments(self.problem.proportions @ self.weights, self.nodes)

    @property
    def runaway_items(self) -> Array:
        """Which items have a slope that only its bound holds back."""
        steepest = min(self.problem.steepest, STEEPEST / self.pooled[1])
        return (np.abs(self.values[0]) > 0.99 * steepest) & ~self.problem.fixed

    @property
    def runaway_groups(self) -> Array:
        """Which groups have a mean or an SD that only its bound holds back."""
        return (np.abs(self.population) / self.problem.population_table.high).max(axis=0) > 0.99

    @cached_property
    def prior(self) -> PriorTerms:
        """The items' priors hold on the scale where the pooled population has mean 0 and SD 1.

        So they depend on the populations too, through that mean and SD, by the chain rule.
        """
        problem, model = self.problem, self.problem.model
        if not problem.has_prior:
            return PriorTerms(0, 0, 0, 0, 0)
        of_groups, by_groups, group_curvature = populations.log_prior(
            problem.family, self.population, problem.steadied
        )
        mean, sd = self.pooled
        matrix = model.rescaling(mean, sd)
        of_items, gradient, curvature = problem.item_table.log_prior(matrix @ self.values)
        by_mean, by_sd = np.einsum("smi,mi->s", self.shift_and_stretch, gradient)
        by_weight = by_mean * self.nodes + by_sd * (self.nodes - mean) ** 2 / (2 * sd)
        persons = problem.proportions[:, None] * self.weights * by_weight
        return PriorTerms(
            of_items + of_groups,
            matrix.T @ gradient,
            np.einsum("am,ai,an->imn", matrix, curvature, matrix),
            by_groups + np.einsum("gmq,gq->mg", self.weight_jacobian, persons),
            group_curvature,
        )

    def with_finer_nodes(self) -> "Iterate | None":
        """This iterate on new nodes, if a posterior could fall between these or beyond them."""
        problem, nodes = self.problem, self.nodes
        if not problem.family.slides:
            return None
        log_slopes = np.einsum("mi,mkiq->kiq", self.shift_and_stretch[0], self.jacobian)
        information = np.einsum("kiq,kiq->iq", self.curves, log_slopes**2)
        if (longest := problem.model.sample.longest) < len(information):
            information = np.sort(information, axis=0)[-longest:]  # the most that anybody has
        location, spread = self.population[0], np.exp(self.population[1])
        narrowest, steepest = spread.min(), np.abs(self.values[0]).max()
        most = information.sum(axis=0).max()
        needed = narrowest * node_spacing(most * narrowest**2, steepest * narrowest)
        reach = 0.9 * problem.family.reach * spread
        covered = nodes[0] < (location - reach).min() and (location + reach).max() < nodes[-1]
        if covered and nodes[2] - nodes[1] <= needed * (1 + 1e-9):
            return None
        return Iterate(problem, self.x, problem.nodes(self.population, SPARE * needed))
