"""Standard errors, from the observed information.

The information in the responses is the complete information, which we would have if abilities were
known, less the missing information: the posterior variance of each person's gradient (Louis, 1982).
A prior adds its own curvature.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...core.base import Array
from ...core.likelihood import blocks, log_likelihood_table, posterior
from ...core.messages import progress
from .acceleration import fast_e_step
from .em import Expectation
from .iterate import Iterate

NUDGE = 1e-6


class Errors:
    """The covariance of the free parameters at a maximum, and the errors that follow from it."""

    def __init__(self, found: Expectation) -> None:
        self.found, self.at, problem = found, found.at, found.at.problem
        items, groups = problem.item_table, problem.population_table
        of_groups = np.where(groups.own, groups.numbers + items.size, -1)
        self.numbers, self.n_items = np.append(items.numbers, of_groups), items.size
        free = np.flatnonzero(self.numbers >= 0)
        shape = items.size + groups.size, len(self.numbers)
        #: sums a gradient by x into one by the free parameters: the A' of ``parameters``
        self.gather = csr_array((np.ones(len(free)), (self.numbers[free], free)), shape)

    def of_items(self, report: Callable[[Iterate], Array]) -> Array:
        """The errors of a table with a column for each item, by the delta method.

        A column may depend on its own item and on the populations, so all items are nudged at once.
        """
        at, base = self.at, report(self.at)
        items = np.arange(base.shape[1])
        jacobian = np.zeros((*base.shape, len(self.covariance) + 1))
        for row, numbers in enumerate(at.problem.item_table.numbers):
            step = np.zeros(len(at.x))
            step[row * len(items) + items] = NUDGE * (numbers >= 0)
            jacobian[:, items, numbers] = (report(at.moved(step)) - base) / NUDGE
        for number in self._of_reference:
            jacobian[:, :, number] = (report(self._nudged(number, NUDGE)) - base) / NUDGE
        return self._errors(jacobian[:, :, :-1])  # the last place took those that are not free

    def of_groups(self, report: Callable[[Iterate], Array]) -> Array:
        """The errors of an array that depends on the populations and on tied parameters alone."""
        base, first = report(self.at), int(self.at.problem.item_table.own.sum())
        jacobian = np.zeros((*base.shape, len(self.covariance)))
        for number in range(first, len(self.covariance)):
            jacobian[..., number] = (report(self._nudged(number, NUDGE)) - base) / NUDGE
        return self._errors(jacobian)

    @property
    def spent_by_prior(self) -> float:
        """How many of the parameters the prior settles, as against the data."""
        return float((self.covariance * self._prior_curvature).sum())

    @cached_property
    def covariance(self) -> Array:
        """The inverse of the log-posterior's curvature."""
        information = self._observed_information() + self._prior_curvature
        of_populations = np.arange(self.n_items, len(information))
        information[of_populations, of_populations] += self.at.problem.family.plateau
        scale = (np.abs(np.diag(information)) + 1e-12) ** -0.5
        unit_free = information * scale * scale[:, None] + 1e-9 * np.eye(len(scale))
        return np.linalg.inv(unit_free) * scale * scale[:, None]

    @property
    def _of_reference(self) -> Array:
        """The free parameters of the first group, whose mean and SD standardise the items."""
        numbers = self.numbers[self.at.values.size :: len(self.at.weights)]
        return numbers[numbers >= 0]

    def _errors(self, jacobian: Array) -> Array:
        flat = csr_array(np.nan_to_num(jacobian.reshape(-1, jacobian.shape[-1])))
        variances = flat.multiply(flat @ self.covariance).sum(axis=1).reshape(jacobian.shape[:-1])
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

    def _nudged(self, number: int, size: float) -> Iterate:
        return self.at.moved(size * (self.numbers == number))

    def _observed_information(self) -> Array:
        at, n = self.at, self.n_items
        gather, complete = self.gather[:n, : at.values.size], _complete_information(self.found)
        place = np.arange(at.values.size).reshape(at.values.shape)
        rows, columns = np.broadcast_arrays(place[:, None], place[None])
        by_item = csr_array((complete.ravel(), (rows.ravel(), columns.ravel())))
        information = np.zeros((self.gather.shape[0],) * 2)
        information[:n, :n] = gather @ (by_item - _missing_information(at)) @ gather.T

        e_step = fast_e_step(at)  # the populations' few rows come from differences of the gradient
        for number in range(n, len(information)):
            down, up = (_gradient(e_step(self._nudged(number, s * NUDGE))) for s in (-1, 1))
            information[number] = information[:, number] = self.gather @ (down - up) / (2 * NUDGE)
        return information + self._idle_moves()

    def _idle_moves(self) -> Array:
        """A move that changes no weight, such as doubling a Davidian polynomial, has no
        information, and dividing by that would magnify rounding errors. So pin it.
        """
        at, pins = self.at, np.zeros((self.gather.shape[0],) * 2)
        by_group = self.numbers[at.values.size :].reshape(at.population.shape).T
        for numbers, jacobian, weights in zip(
            by_group, at.weight_jacobian, at.weights, strict=True
        ):
            if (free := numbers >= 0).any():
                sizes, moves = np.linalg.eigh((jacobian[free] * weights) @ jacobian[free].T)
                idle = moves[:, sizes < 1e-12 * sizes[-1]]
                pins[np.ix_(numbers[free], numbers[free])] = sizes[-1] * idle @ idle.T
        return pins * at.problem.model.sample.size

    @cached_property
    def _prior_curvature(self) -> Array:
        def gradient(at: Iterate) -> Array:
            of_items = at.prior.item_gradient * np.ones(at.values.shape)
            return self.gather @ np.append(of_items, at.prior.population_gradient)

        size = self.gather.shape[0]
        if not self.at.problem.has_prior:
            return np.zeros((size, size))
        nudged = np.array([gradient(self._nudged(number, NUDGE)) for number in range(size)])
        second = (gradient(self.at) - nudged) / NUDGE
        return (second + second.T) / 2


def _gradient(found: Expectation) -> Array:
    """The gradient of the log-likelihood by every entry of x."""
    of_items = np.einsum("mkiq,kiq->mi", found.at.jacobian, found.answers)
    return np.append(of_items, np.einsum("gmq,gq->mg", found.at.weight_jacobian, found.persons))


def _complete_information(found: Expectation) -> Array:
    """Minus the second derivatives with the E-step's counts held fixed: a block for each item.

    The second derivative of log P is that of P over P, less the square of the first. Only the
    former needs a nudge, and it is smooth even where guessing is 0 and log P is not.
    """
    at, model = found.at, found.at.problem.model
    ratios = found.answers / np.maximum(at.curves, 1e-300)

    def gradient(values: Array) -> Array:
        log_curves, jacobian = model.curves(values, at.nodes)
        return np.einsum("mkiq,kiq->mi", jacobian, np.exp(log_curves) * ratios)

    nudges = NUDGE / 10 * np.eye(len(at.values))[:, :, None] * model.exists
    second = gradient(at.values) - np.array([gradient(at.values + nudge) for nudge in nudges])
    return second * 10 / NUDGE + np.einsum(
        "mkiq,nkiq->mni", at.jacobian * found.answers, at.jacobian
    )


def _missing_information(at: Iterate) -> Array:
    """The sum over persons of the posterior covariance of their gradients by the item parameters.

    With s_pq person p's gradient if their ability were theta_q, and s_p its posterior mean, that is

        sum_pq r_pq s_pq s_pq' - sum_p s_p s_p'.
    """
    size, (n_categories, n_items, _) = at.values.size, at.curves.shape
    # The gradient of every answer to every item at every node. One more category is for no answer.
    gradients = np.pad(at.jacobian, [(0, 0), (0, 1), (0, 0), (0, 0)]).transpose(3, 2, 1, 0)
    places = np.arange(gradients[..., 0].size).reshape(gradients.shape[:3])[:, :, 0]
    gradients, missing = gradients.reshape(-1, len(at.values)), np.zeros((size, size))
    for categories, copies, r in _posteriors(at):
        persons, nodes = np.nonzero(r)
        answers, means = categories % (n_categories + 1), np.zeros((len(r), size))
        for pairs in blocks(len(persons), 32):
            p, q = persons[pairs], nodes[pairs]
            s = gradients.take(places[q] + answers[p], axis=0).reshape(len(p), size)
            means[p[0] : p[-1] + 1] += csr_array((r[p, q], (p - p[0], np.arange(len(p))))) @ s
            s *= np.sqrt(copies[p] * r[p, q])[:, None]
            missing += s.T @ s
        missing -= (means.T * copies) @ means
    by_row = np.arange(size).reshape(n_items, -1).T.ravel()  # it was summed item by item
    return missing[np.ix_(by_row, by_row)]


def _posteriors(at: Iterate) -> Iterator[tuple[Array, Array, Array]]:
    """Each block of answer sheets, the persons that each stands for, and their posteriors.

    A posterior is set to 0 at the many nodes where it is negligible, even times a large gradient.
    """
    negligible = 1e-7 / np.maximum(np.abs(at.jacobian).max(axis=(0, 1, 2)) / 10, 1) ** 2
    work = [
        (sheets, weights, rows)
        for sheets, weights in zip(at.problem.sheets, at.weights, strict=True)
        for rows in blocks(len(sheets.copies), 16)
    ]
    for sheets, weights, rows in progress(work, "Standard errors"):
        r = posterior(log_likelihood_table(sheets.categories[rows], at.log_curves), weights)[0]
        r[r < negligible] = 0
        yield sheets.categories[rows], sheets.copies[rows], r / r.sum(axis=1, keepdims=True)
