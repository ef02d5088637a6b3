"""Geweke's (2004) joint test of the Dirichlet process sampler.

Draw a model from the prior, then alternate between simulating data from the model and one sweep of
the sampler given those data. If every update is right, the model stays distributed as the prior.
Many short chains are run, so that their ends are independent and the standard errors are exact.
"""

import numpy as np
import pytest
from scipy import stats

import irtlab as irt
from irtlab.methods.dirichlet import (
    NormalMixture,
    Prior,
    evidence,
    hamiltonian,
    rescaling,
    sampler,
    stick_breaking,
)
from irtlab.methods.dirichlet.diagnostics import diagnose
from irtlab.methods.dirichlet.groups import Allocation, Groups
from irtlab.methods.dirichlet.state import SLOPE_SD, State

STEPS = np.array([1, 1, 2])
GIVEN = np.repeat([[True, True, True], [False, True, True]], [9, 3], axis=0)
OPEN = Prior(concentration=(2, 2), base_sd=1, difficulty_sd=1)
BOUNDED = Prior(concentration=(2, 2), base_sd=1, base_limit=1.5, difficulty_sd=1)


def draw_from_prior(prior, mixture, free_slopes, rng):
    concentration = rng.gamma(prior.concentration[0], 1 / prior.concentration[1])
    weights = stick_breaking(concentration, rng=rng)[None]
    intercepts = rng.normal(0, prior.difficulty_sd, (1, 3, 2))
    scale = rng.exponential() if mixture else 1.0
    return State(
        slopes=scale * rng.normal(1, SLOPE_SD * free_slopes, (1, 3)),
        intercepts=np.where(np.arange(2) < STEPS[:, None], intercepts, np.inf),
        weights=weights,
        means=prior.draw_means(weights.shape, rng),
        sds=prior.draw_sds(weights.shape, rng) * mixture,
        scale=np.array([scale]),
        concentration=np.array([concentration]),
        clusters=np.zeros(1),
        leftover=np.zeros(1),
    )


def simulate(state, rng):
    """Responses by the model's definition, with none of the sampler's code."""
    component = rng.choice(state.weights.shape[1], len(GIVEN), p=state.weights[0])
    theta = rng.normal(state.means[0, component], state.sds[0, component])
    logits = (theta[:, None, None] * state.slopes[0, :, None] - state.intercepts[0]).cumsum(axis=2)
    logits = np.dstack([np.zeros(GIVEN.shape), logits])
    return np.where(GIVEN, (logits + rng.gumbel(size=logits.shape)).argmax(axis=2), -1)


def features(state, scores):
    """Functions of the model, and of model and data together."""
    weights, means, steps = state.weights[0], state.means[0], state.intercepts[0]
    mean, sd = (moment[0] for moment in state.moments())
    totals = np.maximum(scores, 0).sum(axis=0)
    return {
        "log concentration": np.log(state.concentration[0]),
        "chance of a tie": weights @ weights,
        "ties by concentration": weights @ weights * (1 + state.concentration[0]),
        "mean": mean,
        "sd": sd,
        "atom squared": weights @ means**2,
        "component sd": weights @ state.sds[0],
        "difficulty": steps[0, 0],
        "steps squared": (steps[np.isfinite(steps)] ** 2).sum(),
        "slope": state.slopes.mean(),
        "slope spread": ((state.slopes / state.scale - 1) ** 2).sum(),
        "slope over scale": state.slopes.mean() / state.scale[0],
        "log scale": np.log(state.scale[0]),
        "scale by spread of scores": state.scale[0] * (np.maximum(scores, 0).sum(axis=1).var() - 1),
        "mean by total": mean * (totals.sum() - 22),
        "difficulty by total": steps[1, 0] * (totals[1] - 6),
    }


def geweke(prior, mixture=False, free_slopes=False, chains=250, sweeps=4):
    """The z-score of each feature's change, from the start of a chain to its end."""
    rng, changes = np.random.default_rng(1), []
    for _ in range(chains):
        state = draw_from_prior(prior, mixture, free_slopes, rng)
        for sweep in range(sweeps):
            scores = simulate(state, rng)
            if sweep == 0:
                before = features(state, scores)
            state = sampler.sweep(state, Groups(scores, STEPS, free_slopes), prior, 200, rng)
        after = features(state, scores)
        changes.append([after[name] - before[name] for name in before])
    z = np.mean(changes, axis=0) / (stats.sem(changes) + 1e-12)
    return dict(zip(before, z, strict=True))


@pytest.mark.parametrize(
    ("prior", "mixture", "free_slopes"),
    [(OPEN, False, False), (BOUNDED, False, False), (OPEN, True, False), (BOUNDED, True, True)],
    ids=["atoms", "bounded atoms", "mixture", "2PL"],
)
def test_sweeps_keep_the_joint_distribution(prior, mixture, free_slopes):
    z = geweke(prior, mixture, free_slopes)
    assert max(map(abs, z.values())) < 3.7, z  # 1% over all the features of all four cases


def test_joint_test_catches_a_miscounted_cluster(monkeypatch):
    right = sampler.update_concentration

    def wrong(state, *rest):
        state.clusters = state.clusters + 1
        right(state, *rest)

    monkeypatch.setattr(sampler, "update_concentration", wrong)
    assert geweke(OPEN)["log concentration"] > 3.7


def test_joint_test_catches_a_missing_metropolis_correction(monkeypatch):
    right = sampler.update_items
    monkeypatch.setattr(sampler, "update_items", lambda *given: right(*given[:-1], True))
    assert max(map(abs, geweke(OPEN).values())) > 3.7


def many_mixtures(chains, rng):
    """Draws from the prior of the 2PL, with two components and three right/wrong items."""
    scale, shape = rng.exponential(size=chains), (chains, 2)
    return State(
        slopes=scale[:, None] * rng.normal(1, SLOPE_SD, (chains, 3)),
        intercepts=rng.normal(size=(chains, 3, 1)),
        weights=np.full(shape, 0.5),
        means=BOUNDED.draw_means(shape, rng),
        sds=BOUNDED.draw_sds(shape, rng),
        scale=scale,
        concentration=np.ones(chains),
        clusters=np.full(chains, 2.0),
        leftover=np.zeros(chains),
    )


def test_moves_of_the_scale_alone_keep_the_prior():
    """The joint test has little power against a wrong Jacobian in these moves. This has much."""
    rng = np.random.default_rng(5)
    state = many_mixtures(20_000, rng)

    def measure():
        ratios = state.slopes[:, 0] / state.scale
        return np.log([state.scale, state.sds[:, 0], state.means[:, 0] ** 2, ratios**2])

    before = measure()
    for _ in range(10):
        rescaling.stretch(state, state.weights > 0, BOUNDED, rng)
        rescaling.match_scale(state, rng)
    changes = measure() - before
    assert (np.abs(changes) > 1e-9).mean() > 0.95
    assert np.abs(changes.mean(axis=1) / stats.sem(changes, axis=1)).max() < 4


@pytest.mark.parametrize("free_slopes", [False, True])
def test_the_scale_is_drawn_from_its_posterior_given_the_abilities(free_slopes):
    rng, chains = np.random.default_rng(6), 3000
    theta, b = np.array([-1.0, 0.5, 1.0, 3.0]), np.array([0.2, 1.0, -0.5])
    scores = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 1], [1, 1, 1]])
    ratios = np.array([0.6, 1.0, 1.5]) if free_slopes else np.ones(3)
    state, copies = many_mixtures(chains, rng), np.ones((chains, 1))
    state.scale, state.slopes = np.ones(chains), copies * ratios
    state.intercepts = (copies * b)[..., None]
    groups = Groups(scores, np.ones(3, int), free_slopes)
    for _ in range(30):
        totals, takers = state.slopes @ scores.T, np.ones((chains, 3, 4))
        seating = Allocation(
            copies * theta, takers[:, 0], totals, takers, copies * (theta @ scores)
        )
        sampler.update_scale(state, groups, seating, OPEN, rng, False)

    tau = np.arange(0.005, 10, 0.01)[:, None, None]
    intercepts = b + (tau - 1) * ratios * theta.mean()
    logits = tau * ratios * theta[:, None] - intercepts
    log_density = (scores * logits - np.logaddexp(0, logits)).sum(axis=(1, 2))
    log_density -= tau.ravel() + (intercepts**2).sum(axis=(1, 2)) / 2
    exact = np.average(tau.ravel(), weights=np.exp(log_density))
    assert state.scale.mean() == pytest.approx(exact, abs=4 * stats.sem(state.scale))


@pytest.mark.parametrize("slope", [0.2, 1, 3])
def test_knots_give_the_likelihood_of_the_persons_themselves(slope):
    rng, grid = np.random.default_rng(4), np.arange(-8, 8, 0.2)
    items = irt.Logistic(np.linspace(-1, 1, 15), slope * rng.lognormal(0, 0.3, 15))
    given = np.arange(15) % 3 != rng.integers(3, size=(3000, 1))
    data = irt.simulate(irt.Model(items), 3000, rng, administered=given)
    state = draw_from_prior(OPEN, True, True, rng)
    state.slopes, state.intercepts = items.slope[None], (items.slope[:, None] * items.steps)[None]
    groups = Groups(data.values, np.ones(15, int), True)
    likelihood, sizes = evidence.gather_evidence(state, groups, grid)
    assert sizes.size < 1000 and sizes.sum() == pytest.approx(3000)
    rivals = np.array([[[1, 1], [-0.6, 0.7], [0.7, 0.8]], [[1, 1], [-0.1, 0.1], [1, 1]]])
    ours = [np.vdot(sizes, np.log(likelihood(*rival[:, None])[0])) for rival in rivals]
    exact = [irt.log_likelihood(irt.Model(items, NormalMixture(*rival)), data) for rival in rivals]
    assert np.diff(ours) == pytest.approx(np.diff(exact), abs=0.01)


@pytest.mark.parametrize("mixture", [False, True])
def test_hmc_step_alone_keeps_the_prior(mixture):
    """When an item is too easy to fail, the data say nothing and the prior must be kept."""
    rng, chains = np.random.default_rng(2), 1500
    weights = np.array([stick_breaking(1.0, 16, rng) for _ in range(chains)])
    state = State(
        slopes=np.ones((chains, 1)),
        intercepts=np.full((chains, 1, 1), -60.0),
        weights=weights,
        means=OPEN.draw_means(weights.shape, rng),
        sds=OPEN.draw_sds(weights.shape, rng) * mixture,
        scale=np.ones(chains),
        concentration=np.ones(chains),
        clusters=np.zeros(chains),
        leftover=np.zeros(chains),
    )

    def measure():
        parts = [state.weights, state.means**2, state.sds]
        return np.array([np.vecdot(state.weights, part) for part in parts[: 2 + mixture]])

    groups, before = Groups(np.ones((300, 1), int), np.array([1]), False), measure()
    for _ in range(6):
        found = evidence.gather_evidence(state, groups, np.arange(-15, 15, 0.5))
        hamiltonian.hmc_step(state, groups, found, OPEN, rng)
    changes = measure() - before
    assert (changes != 0).mean() > 0.95
    assert np.abs(changes.mean(axis=1) / stats.sem(changes, axis=1)).max() < 3.5


@pytest.mark.filterwarnings("ignore::irtlab.ConvergenceWarning")
@pytest.mark.parametrize("mixture", [False, True])
def test_hmc_step_gives_more_effective_draws_of_the_cdf(mixture, monkeypatch):
    population = irt.Mixture([irt.Normal(-1, 0.5), irt.Normal(1.2, 0.6)])
    data = irt.simulate(irt.Model(irt.Logistic(np.linspace(-2, 2, 10)), population), 5000, rng=1)

    def effective_draws():
        fit = irt.fit_dp_rasch(data, mixture=mixture, chains=4, draws=150, warmup=50, rng=1)
        cdfs = fit.posterior(lambda model: model.population.cdf(np.linspace(-2, 2, 9)), 4 * 150)
        by_chain = cdfs.reshape(150, 4, 9).T
        return diagnose({("cdf", q): trace for q, trace in enumerate(by_chain)})["ess"].median()

    with_hmc = effective_draws()
    monkeypatch.setattr(sampler, "hmc_step", lambda *given: None)
    assert with_hmc > 2 * effective_draws()


def test_batched_curves_agree_with_the_core():
    state = draw_from_prior(OPEN, True, True, np.random.default_rng(3))
    steps = [state.intercepts[0, i, :count] / state.slopes[0, i] for i, count in enumerate(STEPS)]
    items = irt.PartialCredit(steps, slope=state.slopes[0])
    for theta in (np.linspace(-4, 4, 9), np.array([-900.0, 0.0, 900.0])):
        normaliser, reaching = state.curves(theta[None])
        np.testing.assert_allclose(-normaliser[0], items.log_curves(theta)[0], atol=1e-9)
        np.testing.assert_allclose(reaching.sum(axis=0)[0].T, items.expected_scores(theta))
