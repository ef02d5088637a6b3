"""The EM algorithm of Bock and Aitkin (1981), in the notation of chapter 3, "Fitting and scoring".

It maximises the marginal log-likelihood (equation 3.2)

    l = sum_p log sum_q w_q L_p(theta_q),

plus the logarithm of the prior if there is one. Here p is a person, i an item, k a category, and q
a node theta_q with the weight w_q. Each group g of persons has weights of its own. In the
sums that the code spells with letters, m counts the parameters of one item or one population.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ...core.base import Array
from ...core.likelihood import blocks, indicators, posterior, sum_log_curves, sum_posteriors
from ...core.messages import rounds
from .iterate import Iterate
from .parameters import Newton, joined, newton

MAX_CYCLES, TOLERANCE = 2000, 1e-6
LONGEST_STEP = 3.0  #: the most that one cycle may change any parameter
E = TypeVar("E", bound=Any)  # an Expectation, or the splines' own kind


@dataclass
class Expectation:
    """What the E-step finds at one iterate."""

    at: Iterate
    log_likelihood: float
    persons: Array  #: N_q, the expected persons at each node, shape (groups, nodes)
    answers: Array  #: n_kiq, the expected answers, shape (categories, items, nodes)
    #: For each group, the sum over persons of s s', where s is a person's gradient by the
    #: parameters of the group's population. Only the accelerated M-step uses it.
    outer_gradients: Array

    @property
    def log_posterior(self) -> float:
        """What the algorithm maximises. Without a prior it is the log-likelihood."""
        return self.log_likelihood + self.at.prior.log_density


def e_step(at: Iterate) -> Expectation:
    """Share each person out over the nodes by their posterior, and count who lands where.

    With x_pki equal to 1 if p chose category k of item i, and otherwise 0,

        r_pq  = w_q L_p(theta_q) / sum_q' w_q' L_p(theta_q')     (equation 3.1)
        N_q   = sum_p r_pq
        n_kiq = sum_p r_pq x_pki
    """
    found, n_categories = nothing_counted(at), len(at.log_curves)
    for group, sheets in enumerate(at.problem.sheets):
        for rows in blocks(len(sheets.copies), len(at.nodes)):
            x, copies = indicators(sheets.categories[rows], n_categories), sheets.copies[rows]
            log_l = sum_log_curves(x, at.log_curves)  # log L_p(theta_q)
            r, log_marginal = posterior(log_l, at.weights[group])
            weighted_r = count_persons(found, group, r, log_marginal, copies)
            found.answers += sum_posteriors(x, weighted_r, n_categories)
    return found


def count_persons(
    found: Expectation, group: int, r: Array, log_marginal: Array, copies: Array
) -> Array:
    """Add some posteriors to l and N_q. Each row of ``r`` stands for ``copies`` persons.

    Returns ``r`` with each row multiplied by its copies.
    """
    gradients = found.at.weight_jacobian[group] @ r.T
    found.outer_gradients[group] += (gradients * copies) @ gradients.T
    found.log_likelihood += copies @ log_marginal
    r *= copies[:, None]
    found.persons[group] += r.sum(axis=0)
    return r


def nothing_counted(at: Iterate) -> Expectation:
    """Empty counts."""
    groups, size, _ = at.weight_jacobian.shape
    persons, answers = np.zeros(at.weights.shape), np.zeros(at.log_curves.shape)
    return Expectation(at, 0.0, persons, answers, np.zeros((groups, size, size)))


def population_step(found: Expectation) -> Newton:
    """The Newton step of each group's population."""
    at = found.at
    return newton(at.problem.population_table, at.population, *population_derivatives(found))


def m_step(found: Expectation, for_groups: Callable[..., Newton] = population_step) -> Newton:
    """Fit the items and the populations to the expected counts, as if those had been observed.

    Each takes a single Newton step, gradient over curvature (Lange, 1995). The gradient for the
    counts is also that of l itself, so the cycles come to rest exactly at a peak of l.
    """
    items = newton(found.at.problem.item_table, found.at.values, *item_derivatives(found))
    return joined(items, for_groups(found))


def item_derivatives(found: Expectation) -> tuple[Array, Array]:
    """Each item's regression of n_kiq on theta_q. With J_kiq the gradient of log P_ik(theta_q)
    by the item's parameters, and N_iq = sum_k n_kiq the persons who took it,

        gradient_i  = sum_kq n_kiq J_kiq
        curvature_i = sum_kq N_iq P_ik(theta_q) J_kiq J_kiq'.

    For a right/wrong 2PL item these are equation 3.3. A prior adds its own gradient and curvature.
    """
    at = found.at
    gradient = np.einsum("mkiq,kiq->mi", at.jacobian, found.answers)
    predicted = np.maximum(found.answers.sum(axis=0), 0) * at.curves
    j = (at.jacobian * np.sqrt(predicted)).transpose(2, 0, 1, 3).reshape(*gradient.T.shape, -1)
    curvature = j @ j.transpose(0, 2, 1)
    return gradient + at.prior.item_gradient, curvature + at.prior.item_curvature


def population_derivatives(found: Expectation) -> tuple[Array, Array]:
    """Each group's weights, fitted to its N_q: for a normal population, its mean and SD. With S_q
    the gradient of log w_q by the population's parameters, and N the group's size,

        gradient = sum_q N_q S_q,    curvature = N sum_q w_q S_q S_q'.
    """
    at, s = found.at, found.at.weight_jacobian
    gradient = np.einsum("gmq,gq->mg", s, found.persons)
    predicted = found.persons.sum(axis=1, keepdims=True) * at.weights
    curvature = (s * predicted[:, None]) @ s.transpose(0, 2, 1)
    return gradient + at.prior.population_gradient, curvature + at.prior.population_curvature


class Result(NamedTuple, Generic[E]):
    """The last E-step, why the loop ended, and the log-posterior at the start of each cycle."""

    found: E
    status: str  #: "converged", "out of cycles", or "stalled" if no step led uphill
    history: list[float]


def em(
    found: E,
    e_step: Callable[[Any], E],
    m_step: Callable[[E], Newton],
    max_cycles: int = MAX_CYCLES,
    tolerance: float = TOLERANCE,
) -> Result[E]:
    """From a first E-step, alternate M and E until a cycle promises less than ``tolerance``.

    ``em(e_step(start), e_step, m_step)`` is the plain algorithm. Fits wrap ``m_step`` in the
    accelerations of ``acceleration``. Rasch and 2PL fits also swap ``e_step`` for a short cut,
    whose ``answers`` are no true counts but have the same sums.
    """
    history, failed = [found.log_posterior], False
    for _ in rounds(max_cycles, "EM cycles"):
        step, promise = m_step(found).step()
        if 0 <= promise < tolerance:
            return Result(found, "converged", history)
        step = step * min(1, LONGEST_STEP / max(np.abs(step).max(), 1e-300))
        for shortened in range(8 if promise > 0 else 0):  # a Newton step can overshoot the peak
            trial = e_step(found.at.moved(step / 3**shortened))
            if trial.log_posterior > found.log_posterior:
                finer = trial.at.with_finer_nodes()  # steeper items need closer nodes
                found, failed = e_step(finer) if finer else trial, False
                history.append(found.log_posterior)
                break
        else:
            if failed:  # twice running: we are within rounding of the peak, or stuck
                return Result(found, "converged" if promise < 1e-3 else "stalled", history)
            failed = True
    return Result(found, "out of cycles", history)
