"""Marginal maximum likelihood, against R's mirt, brute force and known truth."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import data_set, values
from scipy import stats

import irtlab as irt

MIRT = values("mirt")
SHIPPED = [name for name in MIRT if not name.startswith(("about", "pisa", "swesat2013"))]


def simulated(items, persons, seed, share_given=1.0, population=None):
    rng = np.random.default_rng(seed)
    given = rng.random((persons, len(items))) < share_given
    given[:, 0] = True
    return irt.simulate(irt.Model(items, population), persons, rng, administered=given)


@pytest.mark.parametrize("case", SHIPPED)
def test_fits_match_mirt(case):
    name, model = case.rsplit("_", 1)
    fit, mirt = getattr(irt, f"fit_{model}")(data_set(name)), MIRT[case]
    steps = fit.model.items.steps
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(mirt["log_likelihood"], abs=0.005)
    assert fit.model.population.sd**2 == pytest.approx(mirt["latent_variance"], abs=0.001)
    assert_allclose(fit.model.items.slope, mirt["slope"], atol=0.005)
    assert_allclose(steps[np.isfinite(steps)], np.hstack(mirt["difficulty"]), atol=0.005)
    assert_allclose(
        fit.abilities()[["estimate", "se"]][:10], mirt["eap_and_sd_first_10"], atol=0.001
    )
    assert (np.diff(fit.history) > -1e-6).all()


def test_standard_errors_and_wle_match_mirt():
    fit, mirt = irt.fit_2pl(data_set("lsat7")), MIRT["lsat7_2pl"]
    assert_allclose(fit.item_table().slope_se, mirt["se_slope"], atol=0.001)
    assert_allclose(fit.item_table().difficulty_se, mirt["se_difficulty"], atol=0.001)
    assert_allclose(fit.abilities("wle").estimate[:10], mirt["wle_first_10"], atol=0.001)


def rasch_model(x):
    return irt.Model(irt.PartialCredit([x[:1], x[1:3], x[3:4], x[4:5]]), irt.Normal(0, x[5]))


def guessing_model(x):
    return irt.Model(irt.Logistic(x[:6], x[6:12], x[12:]))


def numerical_errors(build, x, data):
    """Standard errors from second differences, taken just above any parameter that is at 0."""
    sizes = np.where(x == 0, 1e-5, 2e-4)
    centre, steps = np.where(x == 0, 3e-5, x), np.diag(sizes)

    def second(u, v):
        corners = [(1, u + v), (-1, u - v), (-1, v - u), (1, -u - v)]
        return sum(sign * irt.log_likelihood(build(centre + step), data) for sign, step in corners)

    lower = np.array(
        [[second(u, v) if j <= i else 0 for j, v in enumerate(steps)] for i, u in enumerate(steps)]
    ) / (4 * np.outer(sizes, sizes))
    return np.sqrt(np.diag(np.linalg.inv(-lower - np.tril(lower, -1).T)))


@pytest.mark.parametrize("share_given", [1, 0.8])
def test_rasch_errors_match_a_numerical_hessian(share_given):
    data = simulated(rasch_model([0, -1, 1, 0.5, -1, 1]).items, 500, 1, share_given)
    fit = irt.fit_rasch(data)
    table = fit.item_table()
    x, errors = (table[[f"step_1{end}", f"step_2{end}"]].stack().dropna() for end in ("", "_se"))
    expected = numerical_errors(rasch_model, np.append(x, fit.model.population.sd), data)
    assert_allclose(errors, expected[:-1], rtol=0.01)


@pytest.mark.parametrize(("guessing", "share_given"), [(0.3, 0.9), (0, 1)])
def test_3pl_errors_match_a_numerical_hessian(guessing, share_given):
    data = simulated(irt.Logistic(np.linspace(0, 1, 6), 3, guessing), 2000, 1, share_given)
    table, names = irt.fit_3pl(data, prior=None).item_table(), ["difficulty", "slope", "guessing"]
    x, errors = (np.ravel([table[name + end] for name in names]) for end in ("", "_se"))
    assert (table.guessing == 0).any() == (guessing == 0)
    assert_allclose(errors, numerical_errors(guessing_model, x, data), rtol=0.01)


@pytest.mark.parametrize(
    ("fit", "population"),
    [
        (irt.fit_2pl, None),
        (lambda data: irt.fit_davidian(data, 2, starts=12), irt.Davidian([0.8, 0.2, 0.55])),
    ],
)
def test_intervals_for_items_and_persons_cover_95_percent(fit, population):
    items, covered = irt.Logistic(np.linspace(-1.2, 1.2, 20), np.resize([1, 1.5], 20)), []
    for seed in range(60):
        data = simulated(items, 800, seed, population=population)
        result = fit(data)
        table, persons = result.item_table(), result.abilities()
        covered.append(
            [
                np.mean(abs(table.difficulty - items.difficulty) < 1.96 * table.difficulty_se),
                np.mean(abs(table.slope - items.slope) < 1.96 * table.slope_se),
                np.mean(abs(persons.estimate - data.background.ability) < 1.96 * persons.se),
            ]
        )
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.025)


def test_errors_do_not_depend_on_the_size_of_a_davidian_polynomial():
    """Other random starts reach the same curve by a multiple of the same coefficients."""
    items = irt.Logistic(np.linspace(-1.2, 1.2, 20), np.resize([1, 1.5], 20))
    data = simulated(items, 800, 28, population=irt.Davidian([0.8, 0.2, 0.55]))
    first, *others = (irt.fit_davidian(data, 2, rng=seed).item_table() for seed in range(4))
    for other in others:
        assert_allclose(other.filter(like="_se"), first.filter(like="_se"), rtol=0.002)


def test_the_3pl_recovers_mixed_items_and_contains_the_2pl():
    steps = [[b] for b in np.linspace(-0.5, 1.5, 16)] + [[-1, 0.5]] * 4
    truth = irt.PartialCredit(steps, 1.8, [0.2] * 16 + [0] * 4)
    data = simulated(truth, 6000, 2)
    fit = irt.fit_3pl(data)
    table = fit.item_table()
    for name in ("difficulty", "slope", "guessing"):
        assert (abs(table[name] - getattr(truth, name)) / table[f"{name}_se"]).max() < 3.5
    assert table.guessing[16:].isna().all()
    assert irt.compare(irt.fit_rasch(data), irt.fit_2pl(data), fit).bic.idxmin() == fit.method
    assert (np.diff(fit.history) > -1e-6).all()
    pulled = irt.fit_3pl(data, guessing_prior=(4000, 6000)).item_table().guessing[:16]
    assert pulled.mean() > 0.3


def test_guessing_stops_at_zero_only_where_that_is_the_peak():
    data = simulated(irt.Logistic(np.linspace(-1, 1.5, 12), 1.5), 3000, 4)
    fit = irt.fit_3pl(data)
    items = fit.model.items
    x = np.concatenate([items.difficulty, items.slope, items.guessing])
    assert fit.converged
    assert 0 < (items.guessing == 0).sum() < 12
    for step in 0.003 * np.vstack([np.eye(36), -np.eye(36)]):
        difficulty, slope, guessing = np.split(x + step, 3)
        if guessing.min() >= 0:
            nearby = irt.Model(irt.Logistic(difficulty, slope, guessing))
            assert irt.log_likelihood(nearby, data) < fit.log_likelihood


@pytest.mark.parametrize("prior", [(5, 17), (2, 8), (1.1, 2)])
def test_a_prior_keeps_guessing_off_zero_where_nobody_guesses(prior):
    items = irt.Logistic(np.linspace(-2, 2, 24), 1.3, np.resize([0, 0.2, 0.2], 24))
    for seed in range(4):
        fit = irt.fit_3pl(simulated(items, 3000, seed), guessing_prior=prior)
        assert fit.converged
        assert fit.model.items.guessing.min() > 0


def test_reversing_the_items_of_a_booklet_only_turns_their_slopes():
    given = np.ones((1000, 12), dtype=bool)
    given[:500, :5] = given[500:, 7:] = False
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, 12), 1.5))
    scores = irt.simulate(model, 1000, rng=0, administered=given).scores
    turned = np.arange(12) >= 7
    with pytest.warns(irt.DataWarning, match="Reversed: items 7, 8, 9, 10, 11"):
        fit = irt.fit_2pl(abs(scores - turned))
    expected = irt.fit_2pl(scores).model.items.slope * np.where(turned, -1, 1)
    assert_allclose(fit.model.items.slope, expected, atol=0.002)


def test_as_many_falling_items_as_rising_ones_do_not_cancel_out():
    rising = simulated(irt.Logistic([-0.5, 0, 0.5], 1.5), 500, 0).values
    with pytest.warns(UserWarning, match="Runaway|Reversed|Identical|Mirrored"):
        fits = [irt.fit_2pl(np.hstack([rising, x]), prior=None) for x in (rising, 1 - rising)]
    assert fits[1].log_likelihood == pytest.approx(fits[0].log_likelihood, abs=0.01)


def test_the_histogram_settles_on_its_exact_likelihood_with_heavy_tails():
    items = irt.Logistic(np.linspace(-2, 2, 25), np.resize([0.8, 1.5, 2.5], 25))
    for seed in range(3):
        data = simulated(items, 1500, seed, population=stats.t(3))
        fit = irt.fit_histogram(data)
        assert fit.converged
        assert fit.log_likelihood == pytest.approx(irt.log_likelihood(fit.model, data), abs=2e-4)


@pytest.mark.parametrize("fit", [irt.fit_histogram, irt.fit_ramsay, irt.fit_davidian])
def test_interpolation_closes_up_where_a_long_tail_makes_posteriors_wide(fit):
    items = irt.Logistic(np.linspace(-2, 2, 25), np.resize([0.8, 1.5, 2.5], 25))
    data = simulated(items, 20_000, 1, population=stats.lognorm(0.8))
    with warnings.catch_warnings(action="ignore", category=irt.ConvergenceWarning):
        result = fit(data)  # almost nobody fails the easiest items, so a slope may run away
    fine = irt.log_likelihood(result.model, data, 4)
    assert result.log_likelihood == pytest.approx(fine, abs=0.05)


@pytest.mark.filterwarnings("ignore:Reversed", "ignore:The items have nothing in common")
def test_a_small_rasch_sd_is_not_mistaken_for_zero():
    items = irt.Logistic(np.linspace(-1, 1, 6), [3, 3, 3, 3, -3, -3])
    for seed in range(40):
        data = simulated(items, 60, seed)
        fit = irt.fit_rasch(data)
        wider = irt.Model(fit.model.items, irt.Normal(0, fit.model.population.sd + 0.1))
        assert irt.log_likelihood(wider, data) < fit.log_likelihood


def test_booklets_recover_the_truth_by_every_route():
    """Few booklets go through a grid of weighted scores, and many through each person."""
    items = irt.Logistic(np.linspace(-1.5, 1.5, 30), np.resize([0.8, 1.6], 30))
    rotated = (np.arange(30) // 10 - np.arange(6000)[:, None]) % 3 > 0
    booklets = irt.simulate(irt.Model(items), 6000, rng=3, administered=rotated)
    for data in (booklets, simulated(items, 3000, 3, share_given=0.3)):
        fit = irt.fit_2pl(data)
        table = fit.item_table()
        assert (abs(table.difficulty - items.difficulty) / table.difficulty_se).max() < 3.5
        for result in (fit, irt.fit_rasch(data)):
            assert result.log_likelihood == pytest.approx(
                irt.log_likelihood(result.model, data), abs=0.001
            )


@pytest.mark.parametrize("n_items", [5, 25, 80, 500])
@pytest.mark.parametrize("fit", [irt.fit_rasch, irt.fit_2pl, irt.fit_3pl])
@pytest.mark.filterwarnings("ignore:Runaway")
def test_doubling_the_nodes_does_not_move_the_likelihood(fit, n_items):
    rng = np.random.default_rng(n_items)
    data = simulated(
        irt.Logistic(rng.normal(0, 0.8, n_items), rng.uniform(1, 2.5, n_items)), 600, 5
    )
    result = fit(data)
    assert irt.log_likelihood(result.model, data, 2) == pytest.approx(
        result.log_likelihood, abs=0.005
    )


AWKWARD = {
    "steep items in the tails": (
        irt.Logistic([-2.8, 2.6, 2.9, *[0] * 7], [6, 7, 5, *[1] * 7]),
        None,
    ),
    "items far out": (irt.Logistic(np.linspace(-4, 4, 150), 2), None),
    "heavy tails": (irt.Logistic(np.linspace(-6, 6, 200), 1.2), stats.t(3)),
    "many flat items": (irt.Logistic(np.zeros(400), 0.4), None),
    "long rating scales": (irt.PartialCredit([np.linspace(-3, 3, 9)] * 12, 2), None),
    "a wide population": (irt.Logistic(np.linspace(-5, 5, 20)), irt.Normal(0, 4)),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("share_given", [1, 0.4])
@pytest.mark.filterwarnings("ignore:Runaway")
def test_the_nodes_are_as_good_as_a_much_finer_grid(case, share_given):
    items, population = AWKWARD[case]
    data = simulated(items, 4000, 7, share_given, population)
    for fit in (irt.fit_rasch(data), irt.fit_2pl(data)):
        fine = irt.log_likelihood(fit.model, data, 3)
        assert fit.log_likelihood == pytest.approx(fine, abs=0.005)


def test_a_fit_that_is_stopped_early_says_so():
    with pytest.warns(irt.ConvergenceWarning, match="not converged after 2 cycles"):
        fit = irt.fit_2pl(data_set("lsat7"), max_cycles=2)
    assert not fit.converged
    assert "converged: NO" in repr(fit)


@pytest.mark.parametrize("fit", [irt.fit_rasch, irt.fit_2pl, irt.fit_3pl])
def test_a_perfect_scale_is_blamed_on_its_slopes_and_not_on_the_cycles(fit):
    ladder = np.arange(200)[:, None] % 9 > np.arange(8)
    with pytest.warns(irt.ConvergenceWarning, match="Runaway slope"):
        result = fit(ladder, prior=None)
    assert not result.converged
    assert len(result.notes) == 1


def test_a_test_of_1500_items():
    items = irt.Logistic(np.linspace(-1.5, 1.5, 1500))
    data = simulated(items, 200, 6)
    for fit in (irt.fit_rasch(data), irt.fit_2pl(data)):
        assert fit.converged
        assert np.isfinite(fit.item_table().difficulty_se).all()
        assert fit.abilities().estimate.corr(data.background.ability) > 0.995


def test_only_fits_of_the_same_data_are_compared():
    fits = irt.fit_2pl(data_set("lsat7")), irt.fit_2pl(data_set("verbal_aggression"))
    with pytest.raises(ValueError, match="different data"):
        irt.compare(*fits)
