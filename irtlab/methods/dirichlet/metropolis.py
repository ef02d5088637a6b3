"""Steps 2 and 3 of the sweep: Metropolis steps with Newton proposals (after Gamerman, 1997)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...core.base import Array
from .groups import Allocation, Groups
from .state import SLOPE_SD, Prior, State, score_variances

Target = Callable[[Array], tuple[Array, Array, Array]]
FREEDOM = 5  # a normal proposal would stick in the long tail of an item that few get wrong


def newton_metropolis(x: Array, target: Target, tries: int, rng: Generator, force: bool) -> Array:
    """Update many independent blocks of parameters, one block to a row of ``x``.

    ``target`` returns each block's log-posterior, gradient and curvature (minus the Hessian). The
    proposal is a t distribution with that curvature, centred one Newton step away. It is so close
    to the target that most proposals are accepted, with nothing to tune. ``force`` accepts all of
    the ``tries``, which carries a chain in from a distant start.

    With f the posterior and t(y | x) the proposal's density, y is accepted with probability::

        min(1, f(y) t(x | y) / (f(x) t(y | x)))

    ``root`` is the curvature's Cholesky factor, and ``z`` a point in standard units of a proposal.
    """

    def approximate(point: Array) -> tuple[Array, ...]:
        log_posterior, gradient, curvature = target(point)
        if point.shape[-1] == 1:  # the same as below, without the cost of a matrix routine
            root, covariance = np.sqrt(curvature), 1 / curvature
        else:
            root, covariance = np.linalg.cholesky(curvature), np.linalg.inv(curvature)
        step = np.einsum("...jk,...k->...j", covariance, gradient)
        step /= np.abs(step).max(axis=-1, keepdims=True, initial=1)  # never more than one logit
        return log_posterior, point.copy(), point + step, root, covariance

    def log_proposal(root: Array, z: Array) -> Array:
        fall = (FREEDOM + z.shape[-1]) / 2 * np.log1p(np.vecdot(z, z) / FREEDOM)
        return np.log(np.einsum("...jj->...j", root)).sum(axis=-1) - fall

    here = approximate(x)
    for _ in range(tries):
        before, _, centre, root, covariance = here
        spread = np.sqrt(FREEDOM / rng.chisquare(FREEDOM, (*before.shape, 1)))
        z = spread * rng.standard_normal(x.shape)
        there = approximate(centre + np.einsum("...jk,...kl,...l->...j", covariance, root, z))
        after, _, back_centre, back_root, _ = there
        back_z = np.einsum("...kj,...k->...j", back_root, x - back_centre)
        log_ratio = after - before + log_proposal(back_root, back_z) - log_proposal(root, z)
        accept = np.isfinite(after) if force else accepted(log_ratio, rng)
        for old, new in zip(here, there, strict=True):
            old[accept] = new[accept]
        x = here[1]
    return x


def accepted(log_ratio: Array, rng: Generator) -> Array:
    """Accept each proposal with probability ``min(1, exp(log_ratio))``."""
    return log_ratio > -rng.standard_exponential(log_ratio.shape)


def update_items(
    state: State, groups: Groups, seating: Allocation, prior: Prior, rng: Generator, force: bool
) -> None:
    """Step 2. Given the abilities, each item is a small logistic regression, with log-posterior::

        log prior(b_i) - (right answers) b_i - sum_q (takers at q) log(1 + exp(theta_q - b_i))

    Partial credit has a b for each step, and a free slope a_i adds ``a_i sum_p X_pi theta_p``.
    """
    steps, nodes = groups.has_step.shape[1], seating.nodes  # x holds the steps, then any slope
    # To reach two steps is to reach the higher one.
    higher = np.maximum.outer(np.arange(steps), np.arange(steps))
    is_slope, tau = np.arange(steps + groups.free_slopes) == steps, state.scale[:, None, None]
    centre = is_slope * tau
    precision = np.where(is_slope, SLOPE_SD * tau, prior.difficulty_sd) ** -2.0

    def unpack(x: Array) -> State:
        slopes = x[..., steps] if groups.free_slopes else state.slopes
        intercepts = np.where(groups.has_step, x[..., :steps], np.inf)
        return replace(state, slopes=slopes, intercepts=intercepts)

    def moments(reaching: Array, takers: Array) -> tuple[Array, Array]:
        """Sum over takers the means and covariances of the indicators of reaching each step.

        For a right/wrong item these are the sums of N P and of N P (1 - P), as in chapter 3.
        """
        weighted = reaching * takers[:, :, None]
        mean = weighted.sum(axis=3)
        return mean, mean[..., higher] - weighted @ reaching.swapaxes(2, 3)

    def target(x: Array) -> tuple[Array, Array, Array]:
        normaliser, reaching = unpack(x).curves(nodes)
        reaching = reaching.transpose(1, 2, 0, 3)
        gradient = -precision * (x - centre)
        curvature = np.zeros((*x.shape, 1)) + precision[..., None] * np.eye(len(is_slope))
        log_posterior = (gradient * (x - centre)).sum(axis=2) / 2
        log_posterior -= (groups.reached * x[..., :steps]).sum(axis=2)
        log_posterior -= (seating.takers * normaliser).sum(axis=2)
        expected, covariance = moments(reaching, seating.takers)
        gradient[..., :steps] += expected - groups.reached
        curvature[..., :steps, :steps] += covariance
        if groups.free_slopes:
            log_posterior += seating.products * x[..., steps]
            expected, covariance = moments(reaching, seating.takers * nodes[:, None])
            gradient[..., steps] += seating.products - expected.sum(axis=2)
            curvature[..., steps, :steps] = curvature[..., :steps, steps] = -covariance.sum(axis=3)
            _, covariance = moments(reaching, seating.takers * nodes[:, None] ** 2)
            curvature[..., steps, steps] += covariance.sum(axis=(2, 3))
        return log_posterior, gradient, curvature

    x = np.where(groups.has_step, state.intercepts, 0)
    if groups.free_slopes:
        x = np.dstack([x, state.slopes])
    updated = unpack(newton_metropolis(x, target, 2, rng, force))
    state.slopes, state.intercepts = updated.slopes, updated.intercepts


def update_scale(
    state: State, groups: Groups, seating: Allocation, prior: Prior, rng: Generator, force: bool
) -> None:
    """Step 3 for a mixture begins with the scale tau, a factor common to all the slopes.

    Given the abilities it is the one coefficient of a logistic regression. The curves turn about
    the persons' mean ability, so that they steepen or flatten without growing harder or easier.
    """
    mean = np.vecdot(seating.persons, seating.nodes)[:, None] / groups.persons
    deviations, ratios = seating.nodes - mean, state.slopes / state.scale[:, None]
    if groups.free_slopes:  # the sum over persons and items of score times ratio times deviation
        observed = np.vecdot(ratios, seating.products - mean * groups.reached.sum(axis=1))
    else:
        observed = np.vecdot(seating.totals, deviations) / state.scale
    predictor = ratios[..., None] * deviations[:, None]

    def turned(tau: Array) -> State:
        intercepts = state.intercepts + ((tau * ratios - state.slopes) * mean)[..., None]
        return replace(state, scale=tau[:, 0], slopes=tau * ratios, intercepts=intercepts)

    def target(tau: Array) -> tuple[Array, Array, Array]:
        new = turned(tau)
        normaliser, reaching = new.curves(seating.nodes)
        squares = (new.intercepts**2).sum(axis=(1, 2), where=groups.has_step)
        log_prior = (
            np.where(new.scale > 0, -new.scale, -np.inf) - squares / 2 / prior.difficulty_sd**2
        )
        log_likelihood = new.scale * observed - (seating.takers * normaliser).sum(axis=(1, 2))
        expected = (seating.takers * predictor * reaching.sum(axis=0)).sum(axis=(1, 2))
        curvature = (seating.takers * predictor**2 * score_variances(reaching)).sum(axis=(1, 2))
        gradient = observed - expected - 1
        return log_prior + log_likelihood, gradient[:, None], (curvature + 1)[:, None, None]

    new = turned(newton_metropolis(state.scale[:, None], target, 1, rng, force))
    state.scale, state.slopes, state.intercepts = new.scale, new.slopes, new.intercepts


def update_atoms(
    state: State, seating: Allocation, prior: Prior, rng: Generator, force: bool
) -> Array:
    """Step 3. An atom is like one person who took all its members' tests, with log-posterior::

        log G_0(theta_q) + (their total score) theta_q - sum_i (takers) log(1 + exp(theta_q - b_i))

    Keeps the occupied atoms, and returns their numbers of persons N_q.
    """

    def target(x: Array) -> tuple[Array, Array, Array]:
        atoms = x[..., 0]
        normaliser, reaching = state.curves(atoms)
        log_posterior = seating.totals * atoms - (seating.takers * normaliser).sum(axis=1)
        log_posterior -= (atoms / prior.base_sd) ** 2 / 2
        log_posterior[np.abs(atoms) > prior.base_limit] = -np.inf
        gradient = seating.totals - (seating.takers * reaching.sum(axis=0)).sum(axis=1)
        gradient -= atoms / prior.base_sd**2
        curvature = (seating.takers * score_variances(reaching)).sum(axis=1) + prior.base_sd**-2.0
        return log_posterior, gradient[..., None], curvature[..., None, None]

    state.means = newton_metropolis(seating.nodes[..., None], target, 1, rng, force)[..., 0]
    state.sds = np.zeros(state.means.shape)
    return seating.persons
