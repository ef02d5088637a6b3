"""Groups, booklets that stand for groups, and items fixed at a bank's values."""

import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from references import data_set, values
from test_marginal import numerical_errors

import irtlab as irt

MIRT = values("graded_and_groups")
ITEMS = irt.Logistic(np.linspace(-1.5, 1.5, 12), np.resize([1.1, 1.7], 12), names=[*"abcdefghijkl"])
LABELS = np.repeat(["old", "young"], 400)


@cache
def by_gender():
    return irt.fit_graded(data_set("phq9"), groups="gender")


def two_groups(seed, coefficients=(1,)):
    rng = np.random.default_rng(seed)
    each = [irt.Davidian(coefficients, *moments) for moments in ((0, 1), (-0.6, 0.8))]
    ability = np.concatenate([population.sample(400, rng) for population in each])
    return irt.simulate(irt.Model(ITEMS), ability, rng)


def swesat_forms():
    """Two forms with ten common items. The abler half, by other items, mostly takes the first."""
    scores, number = data_set("swesat").scores, np.arange(1, 81)
    first = (scores.loc[:, number % 4 == 2].sum(axis=1) + np.arange(5000) % 21 >= 22).to_numpy()
    given = (number % 8 == 0) | np.where(first[:, None], number % 4 == 1, number % 4 == 3)
    return scores.where(given).dropna(axis=1, how="all"), np.where(first, "X", "Y")


def assert_matches(fit, mirt):
    assert fit.converged and not fit.has_prior
    assert fit.log_likelihood == pytest.approx(mirt["log_likelihood"], abs=0.005)
    expected = [[0, 1], [mirt["mean"], mirt["sd"]]]
    assert_allclose(fit.group_table()[["mean", "sd"]], expected, atol=0.001)


def test_fits_of_two_groups_match_mirt():
    assert_matches(by_gender(), MIRT["phq9_by_gender"])
    exam = irt.fit_2pl(data_set("math_exam"), groups="group")
    assert exam.log_likelihood == pytest.approx(
        MIRT["math_exam_by_group"]["log_likelihood"], abs=0.005
    )
    assert exam.n_parameters == 28


def test_concurrent_calibration_matches_mirt_whether_or_not_the_groups_are_named():
    scores, form = swesat_forms()
    assert_matches(irt.fit_2pl(scores, groups=form), MIRT["swesat_forms"])
    assert_matches(irt.fit_2pl(scores), MIRT["swesat_forms"])


def test_scores_pool_the_groups_and_plausible_values_keep_them_apart():
    fit, data = by_gender(), data_set("phq9")
    gender, table = data.background.gender, fit.group_table()
    patterns = [data.scores[item] for item in data.items]
    assert (fit.abilities().estimate.groupby(patterns).nunique() == 1).all()
    assert fit.model.population.mean == pytest.approx(table.persons @ table["mean"] / len(data))
    assert fit.models["M"].population.sd == table.sd["M"]
    for model, sample in (fit, data), (pickle.loads(pickle.dumps(fit.model)), data.scores):
        draws = irt.plausible_values(model, sample, rng=0)
        assert_allclose(draws.mean(axis=1).groupby(gender).mean(), table["mean"], atol=0.02)
    pooled = irt.plausible_values(fit, data, rng=0, groups=None).mean(axis=1)
    assert pooled[gender == "M"].mean() > table["mean"]["M"] + 0.03
    with pytest.warns(irt.DataWarning, match="groups are unknown"):
        irt.plausible_values(fit, data.scores[:50])
    with pytest.raises(ValueError, match="but not group X"):
        irt.plausible_values(fit, data.scores[:2], groups=["F", "X"])


@pytest.mark.parametrize(
    ("fit", "shape"),
    [(irt.fit_2pl, [1]), (partial(irt.fit_davidian, degree=2, starts=12), [0.8, 0.2, 0.55])],
    ids=["normal", "davidian"],
)
def test_intervals_for_a_groups_mean_and_sd_cover(fit, shape):
    fits = (fit(two_groups(seed, shape), groups=LABELS) for seed in range(100))
    rows = [each.group_table().loc["young"] for each in fits]
    young = pd.DataFrame(rows)
    assert 0.89 <= (abs(young["mean"] + 0.6) < 1.96 * young.mean_se).mean() <= 0.99
    assert 0.89 <= (abs(young.sd - 0.8) < 1.96 * young.sd_se).mean() <= 0.99


def test_each_group_gets_a_davidian_curve_of_its_own():
    rng, humps = np.random.default_rng(0), irt.Davidian([0.7, 0, 0.7], mean=0.5)
    items = irt.Logistic(np.linspace(-1.5, 2, 30), 1.6)
    data = irt.simulate(
        irt.Model(items), np.append(rng.normal(size=2000), humps.sample(2000, rng)), rng
    )
    second = np.arange(4000) >= 2000
    fit, theta = irt.fit_davidian(data, 2, groups=second), np.linspace(-3, 3, 25)
    assert_allclose(fit.models[False].population.cdf(theta), irt.Normal().cdf(theta), atol=0.04)
    assert_allclose(fit.models[True].population.cdf(theta), humps.cdf(theta), atol=0.04)
    each = [irt.log_likelihood(model, data.select(second == g)) for g, model in fit.models.items()]
    assert fit.log_likelihood == pytest.approx(sum(each), abs=0.01)


def test_a_tiny_group_is_steadied():
    for seed in range(40):
        labels = np.where(np.arange(800) < 797, "most", "rest")
        assert irt.fit_2pl(two_groups(seed), groups=labels).converged


def test_a_dataframe_may_hold_the_column_of_groups():
    scores = two_groups(0).scores
    named = irt.fit_rasch(scores.assign(age=LABELS), groups="age")
    assert named.group_table().equals(irt.fit_rasch(scores, groups=LABELS).group_table())


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("sex", "'sex' is no background column; there is column ability"),
        (LABELS[1:], "one label for each of the 800 persons"),
        ([None, *LABELS[1:]], "no label for row 0"),
        ([" ", *LABELS[1:]], "no label for row 0"),
        (["Old ", *LABELS[1:]], "differ only in case or spaces"),
        (["one", *LABELS[1:]], "at least 2 persons with answers, which group one"),
        (np.arange(800), "800 labels, but the limit is 100"),
        (pd.Series(LABELS)[::-1], "in another order"),
    ],
)
def test_bad_groups_are_refused_with_the_cause(groups, message):
    with pytest.raises(ValueError, match=message):
        irt.fit_2pl(two_groups(0), groups=groups)


def two_booklets(seed, gap=0.0, routing_noise=None, skipped=0.0, common=5):
    """Two booklets of 15 items beside the common ones, and the items' true difficulties."""
    rng, second = np.random.default_rng(seed), np.arange(3000) >= 1500
    b = np.concatenate([np.linspace(-1, 1, common), *rng.normal([[-0.6], [0.6]], 0.7, (2, 15))])
    model = irt.Model(irt.Logistic(b, rng.lognormal(0.2, 0.25, len(b))))
    scores = irt.simulate(model, rng.normal(gap * second, 1), rng).scores.to_numpy().copy()
    if routing_noise is not None:
        second = rng.normal(scores[:, :common].sum(axis=1), routing_noise) > common / 2
    scores[second, common:-15] = scores[~second, -15:] = np.nan
    return np.where(rng.random(scores.shape) < skipped, np.nan, scores), b


@pytest.mark.parametrize(
    ("design", "finding"),
    [
        ({"gap": 0.5}, "differ"),
        ({"gap": 0.5, "skipped": 0.25}, "differ"),
        ({"gap": 2}, "differ"),
        ({}, "alike"),
        ({"routing_noise": 0}, "earlier answers"),
    ],
)
def test_booklets_give_the_items_their_true_spread(design, finding):
    found = []
    for seed in range(30):
        scores, b = two_booklets(seed, **design)
        fit = irt.fit_2pl(scores)
        estimates = fit.model.items.difficulty
        apart = (estimates - b)[-15:].mean() - (estimates - b)[5:20].mean()
        found.append([finding in fit.summary()["booklets"], estimates.std() / b.std(), apart])
    recognised, spread, apart = np.mean(found, axis=0)
    assert recognised >= 0.8
    assert spread == pytest.approx(1, abs=0.03)
    assert apart == pytest.approx(0, abs=0.05)


def test_one_population_can_be_asked_for_and_then_hides_half_the_gap():
    scores, b = two_booklets(0, gap=0.5)
    misses = irt.fit_2pl(scores, groups=None).model.items.difficulty - b
    assert misses[-15:].mean() - misses[5:20].mean() < -0.15


def test_loose_routing_is_refused():
    for seed in range(20):
        scores, _ = two_booklets(seed, routing_noise=2, common=10)
        with pytest.raises(ValueError, match="cannot tell a routed test.*groups=None"):
            irt.fit_2pl(scores)


def test_gaps_that_are_no_design_make_no_groups():
    for seed in range(20):
        data, rng = two_groups(seed), np.random.default_rng(seed)
        weak = (data.background.ability < -0.5).to_numpy()[:, None]
        skipped = rng.random((800, 12)) < 0.05 + 0.2 * weak
        unreached = weak & (np.arange(12) >= rng.integers(8, 13, (800, 1)))
        for gaps in skipped, unreached:
            assert "booklets" not in irt.fit_2pl(data.scores.mask(gaps)).summary()


@pytest.mark.parametrize("fit", [irt.fit_kernel, irt.fit_splines])
def test_free_curves_allow_for_unequal_groups(fit):
    gaps = []
    for seed in range(5):
        estimates = fit(scores := two_booklets(seed, gap=1)[0]).abilities("wle").estimate
        gaps.append(np.diff(estimates.groupby(np.isnan(scores[:, 5])).median()))
    assert np.mean(gaps) == pytest.approx(1 / np.sqrt(1.25), abs=0.12)  # in pooled SDs


def test_the_dirichlet_process_refuses_unequal_groups():
    with pytest.raises(ValueError, match="differ in ability.*groups="):
        irt.fit_dp_rasch(two_booklets(0, gap=0.5)[0])


BANKS = {
    "rasch": irt.PartialCredit([[b, b + 1] for b in np.linspace(-1.5, 1, 12)], names=ITEMS.names),
    "2pl": ITEMS,
    "3pl": irt.Logistic(ITEMS.difficulty + 1, 2, 0.2, names=ITEMS.names),
    "graded": irt.Graded([[b, b + 1] for b in np.linspace(-1.5, 1, 12)], 1.8, names=ITEMS.names),
}


@pytest.mark.parametrize("items", BANKS)
@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (500, 100)])
def test_new_items_land_on_the_banks_scale(items, shift, scale):
    truth, held = BANKS[items].rescaled(shift, scale), list("kheb")
    data = irt.simulate(irt.Model(BANKS[items], irt.Normal(0.7, 1.3)), 6000, rng=1)
    fit = getattr(irt, f"fit_{items}")(data, fixed=truth.select(held))
    table, group = fit.item_table(), fit.group_table().iloc[0]
    assert fit.converged
    assert_allclose(fit.model.items.select(held).steps, truth.select(held).steps, atol=1e-9)
    assert (table.difficulty_se[held] == 0).all()
    misses = abs(table.difficulty - truth.difficulty) / table.difficulty_se
    assert misses.drop(held).max() < 3.5
    assert abs(group["mean"] - shift - 0.7 * scale) < 3 * group.mean_se
    assert abs(group.sd - 1.3 * scale) < 3 * group.sd_se
    assert fit.model.population.mean == group["mean"]


def test_errors_beside_fixed_items_match_a_numerical_hessian():
    bank = ITEMS.select("adgj")
    data = irt.simulate(irt.Model(ITEMS.select("adgjk"), irt.Normal(0.5, 1.2)), 2000, rng=2)
    fit = irt.fit_2pl(data, fixed=bank)
    row = pd.concat([fit.item_table().loc["k"], fit.group_table().iloc[0]])
    x, errors = (row[[n + e for n in ("difficulty", "slope", "mean", "sd")]] for e in ("", "_se"))

    def build(x):
        items = irt.Logistic([*bank.difficulty, x[0]], [*bank.slope, x[1]], names=data.items)
        return irt.Model(items, irt.Normal(*x[2:]))

    expected = numerical_errors(build, x.to_numpy(float), data)
    assert_allclose(errors.to_numpy(float), expected, rtol=0.01)


def test_a_small_class_keeps_the_banks_categories_and_links():
    bank = BANKS["graded"]
    scores = irt.simulate(irt.Model(bank, irt.Normal(1.5, 1)), 20, rng=3).scores.assign(a=2.0)
    scores.iloc[:10, 6:] = scores.iloc[10:, :6] = np.nan  # only the bank links the two halves
    fit = irt.fit_graded(scores, fixed=bank, groups=None)
    assert fit.converged and fit.n_parameters == 2
    assert_allclose(fit.model.items.probabilities(0.5), bank.probabilities(0.5))


@pytest.mark.parametrize(
    ("fit", "fixed", "message"),
    [
        (irt.fit_rasch, ITEMS, "not of the kind that this fit estimates"),
        (irt.fit_2pl, BANKS["3pl"], "not of the kind that this fit estimates"),
        (irt.fit_2pl, BANKS["graded"], "not of the kind that this fit estimates"),
        (irt.fit_2pl, irt.Logistic([0], names=["z"]), "the same names"),
        (irt.fit_2pl, {"a": 1}, "needs items with a formula"),
    ],
)
def test_a_bank_that_does_not_suit_is_refused(fit, fixed, message):
    with pytest.raises(ValueError, match=message):
        fit(two_groups(0), fixed=fixed)


@pytest.mark.filterwarnings("ignore:Reversed")
def test_a_bank_may_run_against_the_new_items():
    data, bank = two_groups(0).select(slice(40)), ITEMS.select("adgj")
    rising, falling = (irt.fit_2pl(data, fixed=each) for each in (bank, bank.rescaled(0, -1)))
    assert falling.has_prior
    assert_allclose(falling.model.items.slope, -rising.model.items.slope, atol=0.005)


def test_a_model_with_groups_holds_no_ids():
    scores = two_groups(0).scores.rename(index="pupil-{}".format)
    assert b"pupil-" not in pickle.dumps(irt.fit_2pl(scores, groups=LABELS).model)
