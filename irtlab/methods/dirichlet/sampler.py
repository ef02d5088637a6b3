"""The Gibbs sampler of chapter 10, after Ishwaran and James (2001), for all chains at once."""

import numpy as np
from numpy.random import Generator

from ...core.base import Array
from .evidence import gather_evidence
from .groups import Allocation, Groups
from .hamiltonian import hmc_step
from .metropolis import update_atoms, update_items, update_scale
from .process import break_sticks
from .rescaling import match_scale, shift, stretch
from .state import PRECISION_RATE, PRECISION_SHAPE, SMALLEST_SD, Prior, State, largest_first

LEFTOVER_PERSONS = 0.1  # sticks are broken until the rest is expected to hold no more than this


def sweep(
    state: State, groups: Groups, prior: Prior, truncation: int, rng: Generator, force: bool = False
) -> State:
    """Draw each unknown in turn, given the rest, and return the new state. The model is::

        G ~ DP(alpha, G_0),   theta_p ~ G,   P_i(theta_p) = 1 / (1 + exp(-(theta_p - b_i)))

    In a mixture G is a sum of normals, and a scale tau multiplies theta_p.
    ``force`` accepts every Metropolis proposal, to carry a chain in from its start.
    """
    state = state[:]  # a copy, which the steps change
    seating = seat_persons(state, groups, prior, rng)  # 1. the persons
    update_items(state, groups, seating, prior, rng, force)  # 2. the items
    if state.is_mixture:  # 3. the scale and the components, or the atoms
        update_scale(state, groups, seating, prior, rng, force)
        N_q = update_components(state, seating, prior, rng)
    else:
        N_q = update_atoms(state, seating, prior, rng, force)
    state.clusters = (N_q > 0).sum(axis=1).astype(float)
    shift(state, N_q > 0, prior, rng)  # for speed alone
    if state.is_mixture:
        stretch(state, N_q > 0, prior, rng)  # for speed alone
    if groups.free_slopes:
        match_scale(state, rng)  # for speed alone
    if np.ndim(prior.concentration):  # 4. the concentration, unless it is fixed
        update_concentration(state, groups.persons, prior, rng)
    update_weights(state, N_q, prior, truncation, rng)  # 5. the weights
    if not force and (evidence := gather_evidence(state, groups, ability_grid(state, prior))):
        hmc_step(state, groups, evidence, prior, rng)  # for speed alone
    return state


def seat_persons(state: State, groups: Groups, prior: Prior, rng: Generator) -> Allocation:
    """Step 1. Seat each person on an atom, and keep the occupied ones, largest first::

        P(atom q | sum score s) = constant * w_q exp(s theta_q) / prod_i (1 + exp(theta_q - b_i))

    A mixture has no atoms, so its persons sit on a fine grid that is weighted by its density.
    """
    seating = groups.allocate(state, *nodes_and_weights(state, prior), rng)
    if not state.is_mixture:
        return seating.at(*largest_first(seating.persons))
    chains = np.arange(len(state.means))
    return seating.at(chains[:, None], np.flatnonzero(seating.persons.any(axis=0)))


def update_components(state: State, seating: Allocation, prior: Prior, rng: Generator) -> Array:
    """Step 3 for a mixture. Draw each person's component, then its mean and SD::

        mu_q ~ Normal(sum theta_p / sigma_q**2 / t, 1 / t),  t = N_q / sigma_q**2 + 1 / base_sd**2
        1 / sigma_q**2 ~ Gamma(3 + N_q / 2, 4 + sum (theta_p - mu_q)**2 / 2)

    The sums are over a component's N_q members. Keeps the occupied components, and returns N_q.
    """
    theta = seating.nodes[0]
    odds = state.component_densities(theta)
    members = rng.multinomial(seating.persons.astype(int), odds / odds.sum(axis=2, keepdims=True))
    moments = theta ** np.arange(3)[:, None] @ members  # the sums of 1, theta_p and theta_p**2
    occupied = largest_first(moments[:, 0])
    N_q, sums, squares = (moments[:, power][occupied] for power in range(3))
    mu, sigma = state.means[occupied], state.sds[occupied]
    t = N_q / sigma**2 + prior.base_sd**-2.0
    proposal = rng.normal(sums / sigma**2 / t, t**-0.5)
    mu = np.where(np.abs(proposal) <= prior.base_limit, proposal, mu)
    residuals = squares - 2 * mu * sums + N_q * mu**2
    variances = (PRECISION_RATE + residuals / 2) / rng.standard_gamma(PRECISION_SHAPE + N_q / 2)
    state.means, state.sds = mu, np.maximum(np.sqrt(variances), SMALLEST_SD)
    return N_q


def update_concentration(state: State, N: int, prior: Prior, rng: Generator) -> None:
    """Step 4. Draw alpha given Q clusters, through an auxiliary eta (Escobar and West, 1995)::

        eta ~ Beta(alpha + 1, N),   alpha ~ Gamma(shape + Q or shape + Q - 1, rate - log eta)

    The odds of the larger shape are ``(shape + Q - 1) / (N (rate - log eta))``.
    """
    (shape, rate), Q = np.asarray(prior.concentration), state.clusters
    rate = rate - np.log(rng.beta(state.concentration + 1, N))
    odds = (shape + Q - 1) / (N * rate)
    shape = shape + Q - (rng.random(len(odds)) > odds / (1 + odds))
    state.concentration = np.maximum(rng.standard_gamma(shape) / rate, 1e-10)


def update_weights(state: State, N_q: Array, prior: Prior, truncation: int, rng: Generator) -> None:
    """Step 5. Break the stick anew, the clusters first, with M_q persons after q (Pitman, 1996)::

        v_q ~ Beta(N_q, alpha + M_q),   w_q = v_q prod_{r < q} (1 - v_r)

    Past the last cluster the rest is a draw from the prior: Beta(1, alpha), and atoms from G_0.
    """
    alpha = state.concentration
    # After n empty atoms, about alpha (alpha / (1 + alpha))**n persons' worth of stick is left.
    needed = np.log(alpha.max() / LEFTOVER_PERSONS) / np.log1p(1 / alpha.max())
    empty = np.zeros((len(N_q), int(np.clip(needed + 2, 2, truncation))))
    N_q, means, sds = (np.hstack([x, empty]) for x in (N_q, state.means, state.sds))
    M_q = N_q.sum(axis=1, keepdims=True) - N_q.cumsum(axis=1)
    v = rng.beta(np.maximum(N_q, 1), alpha[:, None] + M_q)
    v[:, -1] = 1  # the last piece takes all that is left
    state.weights = break_sticks(v)
    state.leftover = state.weights[:, -1]
    state.sds = np.where(N_q > 0, sds, prior.draw_sds(v.shape, rng) if state.is_mixture else 0.0)
    state.means = np.where(N_q > 0, means, prior.draw_means(v.shape, rng))


def nodes_and_weights(state: State, prior: Prior) -> tuple[Array, Array]:
    """Return each chain's atoms and their weights, or else a grid and the density on it."""
    if not state.is_mixture:
        return state.means, state.weights
    grid = ability_grid(state, prior)
    return np.tile(grid, (len(state.means), 1)), state.component_densities(grid).sum(axis=2)


def ability_grid(state: State, prior: Prior) -> Array:
    """Return nodes that span the normal components which the prior can produce."""
    reach = min(3 * prior.base_sd, prior.base_limit) + 7
    return np.arange(-reach, reach, state.grid_spacing(SMALLEST_SD))


def start(groups: Groups, prior: Prior, mixture: bool, chains: int, rng: Generator) -> State:
    """Return scattered starting points: rough items, and populations of differing spread."""
    at_least = np.column_stack([groups.takers, groups.reached])
    in_category = 0.5 - np.diff(at_least, axis=1, append=0)
    log_odds = np.where(groups.has_step, -np.diff(np.log(in_category), axis=1), np.inf)
    shape, scale = ((chains, 4), 0.5) if mixture else ((chains, 12), 1.0)
    spread = min(2.5, prior.base_limit / 1.5) * rng.uniform(0.7, 1.3, (chains, 1))
    means = spread * np.linspace(-1, 1, shape[1])
    given = np.atleast_1d(prior.concentration)
    return State(
        slopes=np.full((chains, len(log_odds)), scale),
        intercepts=log_odds + rng.normal(0, 0.3, (chains, *log_odds.shape)),
        weights=rng.dirichlet(np.full(shape[1], 3.0), chains),
        means=means,
        sds=np.full(shape, 1.4 * mixture),
        scale=np.full(chains, scale),
        concentration=np.full(chains, given[0] if len(given) == 1 else 2.0, dtype=float),
        clusters=np.zeros(chains),
        leftover=np.zeros(chains),
    )
