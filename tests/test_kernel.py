"""Kernel smoothing, against KernSmoothIRT, brute force and known truth."""

import itertools
import json
import pickle
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, ndtri, softmax

import irtlab as irt
from irtlab.methods.kernel.smoothing import nadaraya_watson

REFERENCE = Path(__file__).parent / "reference"
HEIGHTS = {
    "gaussian": lambda u: np.exp(-(u**2) / 2),
    "epanechnikov": lambda u: np.maximum(1 - u**2, 0),
    "uniform": lambda u: (abs(u) <= 1) * 1.0,
}
MIXED = irt.Model(irt.PartialCredit([[-1], [0], [1], [-1, 0.5], [-0.5, 0, 1], [0.3]], slope=1.5))
SETTINGS = [{}, {"ranking": "rest"}, {"bandwidth": "cv"}, {"monotone": True, "kernel": "uniform"}]


def sample(persons=300, missing=0.0, rng=1):
    given = np.random.default_rng(rng).random((persons, 6)) >= missing
    given[:, 0] = True
    return irt.simulate(MIXED, persons, rng, administered=given)


def named(**settings):
    return sample(**settings).scores.set_axis(list("abcdef"), axis=1)


def quiet_fit(data, **settings):
    """By luck, a coin flip looks reversed, and an item is constant in a small class."""
    with warnings.catch_warnings(action="ignore", category=irt.DataWarning):
        return irt.fit_kernel(data, **settings)


def curves(fit):
    return np.transpose([fit.item_curve(item)["estimate"] for item in fit.data.items])


def plain_smoother(grid, theta, answers, bandwidth, kernel="gaussian"):
    weights = HEIGHTS[kernel]((grid[:, None] - theta) / bandwidth)
    return weights @ answers / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("kernel", HEIGHTS)
def test_curves_match_kernsmoothirt(kernel):
    reference = json.loads((REFERENCE / "kernsmoothirt.json").read_text())
    scores = pd.read_csv(REFERENCE / "simulated_bimodal.csv")
    theta = ndtri(scores.sum(axis=1).rank(method="first") / 1001)
    fit = irt.fit_kernel(scores, 1.06 * 1000**-0.2, kernel=kernel, abilities=theta)
    expected = reference["curves_of_items_1_to_3"][kernel.replace("epanechnikov", "quadratic")]
    found = fit.model.items.expected_scores(reference["grid"])[:, :3].T
    assert_allclose(found, expected, rtol=0, atol=1e-5)
    assert_allclose(irt.fit_kernel(scores).bandwidths, reference["bandwidth"], atol=1e-5)


def test_nadaraya_watson_gives_the_average_of_the_chapters_five_students():
    K, X = np.array([[0, 0.75, 1, 0.75, 0]]), np.eye(2)[[0, 1, 0, 1, 1]]
    found, denominator = nadaraya_watson(K, X)
    assert_allclose(found, [[0.4, 0.6]])
    assert_allclose(denominator, [2.5])


def test_tied_ranks_give_the_average_over_every_order_of_the_ties():
    scores = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1], [0, 0, 0]])
    fit, places = irt.fit_kernel(scores, 0.4, corrected=False), ndtri(np.arange(1, 8) / 8)
    orders = [o for o in itertools.permutations(scores) if all(np.diff(np.sum(o, axis=1)) >= 0)]
    each = [plain_smoother(fit.grid, places, np.array(order), 0.4) for order in orders]
    assert len(orders) == 12
    assert_allclose(curves(fit), np.mean(each, axis=0), atol=1e-12)


@pytest.mark.parametrize(("persons", "own"), [(6000, False), (6000, True), (21_000, True)])
def test_pooling_neighbours_moves_a_curve_by_little_of_its_error(persons, own):
    data = sample(persons)
    theta, scores = data.background["ability"].to_numpy(), data.scores
    fit = irt.fit_kernel(data, abilities=theta if own else None, corrected=False)
    if not own:
        totals = scores.sum(axis=1)
        scores = scores.groupby(totals).transform("mean")
        theta = ndtri(totals.rank(method="first").to_numpy() / (persons + 1))
    gaps = curves(fit) - plain_smoother(fit.grid, theta, scores.to_numpy(), fit.bandwidths[0])
    if persons > 20_000:
        assert (abs(gaps[:, 1]) < 0.05 * 0.5 / np.sqrt(fit.item_curve(1)["persons"])).all()
    else:
        assert abs(gaps).max() < (1e-12 if own else 5e-5)


@pytest.mark.parametrize("kernel", HEIGHTS)
@pytest.mark.parametrize("tied", [False, True])
def test_cross_validation_matches_leaving_each_person_out(kernel, tied):
    data = sample(60, missing=0 if tied else 0.2)
    theta = data.background["ability"].to_numpy()
    fit = irt.fit_kernel(data, "cv", kernel=kernel, abilities=None if tied else theta)
    stands = [[value] for value in theta]
    if tied:
        totals = data.sum_scores.to_numpy()
        stands = [ndtri(np.arange(1, 61) / 61)[np.sort(totals) == total] for total in totals]
    centres = np.array([np.median(places) for places in stands])
    for bandwidth, found in fit.cross_validation.iloc[::6].iterrows():
        distances = [(centres[:, None] - places) / bandwidth for places in stands]
        weights = np.transpose([HEIGHTS[kernel](u).mean(axis=1) for u in distances])
        for item, answers in enumerate(data.values.T):
            takers, chosen, errors = np.flatnonzero(answers >= 0), np.eye(4)[answers], []
            for person in takers:
                others = takers[takers != person]
                near = weights[person, others] if weights[person, others].sum() > 1e-5 else None
                errors.append((chosen[person] - np.average(chosen[others], 0, near)) ** 2)
            assert found[item] == pytest.approx(np.sum(errors) / len(takers), abs=1e-9)
    assert_array_equal(fit.bandwidths, fit.cross_validation[::-1].round(11).idxmin())


def test_cross_validation_smooths_a_steep_item_less_than_a_flat_one():
    data = irt.simulate(irt.Model(irt.Logistic([0, 0], slope=[6, 0.2])), 800, rng=2)
    steep, flat = irt.fit_kernel(data, "cv", abilities=data.background["ability"]).bandwidths
    assert 2 * steep < flat


def test_bands_cover_the_truth_at_their_level():
    items = irt.PartialCredit([[0], [-0.5, 0, 0.5]], slope=0.7)
    covered, rng = [], np.random.default_rng(3)
    for _ in range(100):
        data = irt.simulate(irt.Model(items), 500, rng)
        fit = irt.fit_kernel(data, 0.15, abilities=data.background["ability"])
        truth = items.expected_scores(fit.grid)
        bands = [fit.item_curve(0), fit.item_curve(1), fit.option_curves(1).xs(2, 1, level=1)]
        targets = [*truth.T, items.probabilities(fit.grid)[:, 1, 2]]
        inside = [(b["lower"] < t) & (t < b["upper"]) for b, t in zip(bands, targets, strict=True)]
        covered.append([hits.loc[-2:2].mean() for hits in inside])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.02)


def test_a_coin_flip_rises_only_if_it_helps_to_rank_and_is_not_corrected():
    items = irt.Logistic(np.zeros(10), slope=[0] + [1] * 9)
    data, rise = irt.simulate(irt.Model(items), 30_000, rng=4), {}
    for ranking, corrected in itertools.product(["sum", "rest"], [False, True]):
        coin = quiet_fit(data, ranking=ranking, corrected=corrected).item_table().loc[0]
        rise[ranking, corrected] = coin["at_90th_centile"] - coin["at_10th_centile"]
    assert rise.pop(("sum", False)) > 0.15  # about 0.19, with an error of 0.01
    assert_allclose(list(rise.values()), 0, atol=0.06)


@pytest.mark.parametrize(
    ("slope", "items", "persons", "missing", "runs"),
    [(0, 20, 8000, 0, 10), (1.3, 5, 1000, 0, 12), (1.3, 20, 25, 0, 80), (1, 8, 1000, 0.15, 12)],
)
def test_reliability_and_consistency_are_near_the_truth(slope, items, persons, missing, runs):
    truth, errors = irt.Model(irt.Logistic(np.linspace(-1, 1, items), slope)), []
    for rng in map(np.random.default_rng, range(runs)):
        given = rng.random((persons, items)) >= missing
        model = quiet_fit(irt.simulate(truth, persons, rng, administered=given)).model
        found, true = ([irt.reliability(m), irt.consistency(m, items // 2)] for m in (model, truth))
        errors.append(np.subtract(found, true))
    assert_allclose(np.mean(errors, axis=0), 0, atol=0.03)


@pytest.mark.parametrize("settings", [{}, {"ranking": "rest"}, {"bandwidth": "cv"}])
def test_lsat7_is_as_reliable_as_under_the_2pl_once_corrected(settings):
    data = irt.datasets.lsat7()
    published, corrected = (
        irt.reliability(irt.fit_kernel(data, corrected=c, **settings).model) for c in (False, True)
    )
    expected = irt.reliability(irt.fit_2pl(data).model)
    assert abs(corrected - expected) < 0.01 < 0.1 < abs(published - expected)


def test_your_own_abilities_are_not_corrected():
    data = sample()
    fits = [irt.fit_kernel(data, abilities=data.background["ability"], corrected=c) for c in (0, 1)]
    assert_array_equal(*map(curves, fits))
    assert fits[1].summary()["corrected"] == "no"


@pytest.mark.parametrize("guessing", [0, 0.2])
@pytest.mark.parametrize(("persons", "runs"), [(25, 15), (20_000, 4)])
def test_corrected_bands_cover_the_true_curves_and_are_narrow(persons, runs, guessing):
    items = irt.Logistic(np.linspace(-1.5, 1.5, 20), np.resize([0.9, 1.3, 1.8], 20), guessing)
    covered, widths = [], []
    for seed in range(runs):
        fit = quiet_fit(irt.simulate(irt.Model(items), persons, seed))
        for item in np.flatnonzero(fit.sample.varying):
            band = fit.item_curve(item).loc[-2:2]
            true = items.expected_scores(band.index)[:, item]
            covered.append(((band["lower"] <= true) & (true <= band["upper"])).mean())
            widths.append((band["upper"] - band["lower"]).mean())
    assert np.mean(covered) > 0.9
    assert np.mean(widths) < (0.7 if persons == 25 else 0.07)


def test_option_bands_cover_the_true_curves():
    fit = irt.fit_kernel(multiple_choice(20_000, blanks=False)[0])
    tables = [fit.option_curves(item).loc[-2:2] for item in range(12)]
    true = softmax(np.outer(tables[0].index, [-1.5, 0.5, 1.5]), axis=1)
    assert np.mean([(t["lower"] <= true) & (true <= t["upper"]) for t in tables]) > 0.9


def test_the_correction_keeps_a_dip_that_its_pilot_lacks():
    theta = np.linspace(-4, 4, 81)
    chances = expit(1.5 * (theta[:, None] - np.linspace(-2, 2, 30)))
    chances[:, 0] = 0.6 - 0.4 * np.exp(-(theta**2))
    data = irt.simulate(irt.Model(irt.Tabulated(theta, chances)), 10_000, rng=12)
    found = quiet_fit(data).model.items.expected_scores([-1.5, 0, 1.5])[:, 0]
    assert found[1] < found[[0, 2]].min() - 0.2


def test_slopes_on_a_floor_agree_with_the_graded_models():
    data = irt.datasets.phq9()
    ours, graded = (fit(data).item_table()["slope"] for fit in (irt.fit_kernel, irt.fit_graded))
    assert_allclose(ours, graded, rtol=0.12)
    assert ours.corr(graded, method="spearman") > 0.95


@pytest.mark.parametrize(("slope", "items"), [(0, 20), (1.3, 5)])
def test_ability_intervals_cover_on_weak_and_short_tests(slope, items):
    data = irt.simulate(irt.Model(irt.Logistic(np.linspace(-1, 1, items), slope)), 4000, rng=13)
    scores = quiet_fit(data).abilities()
    misses = abs(scores["estimate"] - data.background["ability"]) > 1.96 * scores["se"]
    assert 0.02 < misses.mean() < 0.08


@pytest.mark.parametrize("ranking", ["sum", "rest"])
def test_booklets_of_unequal_difficulty_do_not_distort_the_ranking(ranking):
    items = irt.Logistic(np.repeat([-1.5, 0, 1.5], 20), slope=1.3)
    hard = np.arange(3000) % 2 == 1
    given = np.where(hard[:, None], np.arange(60) >= 20, np.arange(60) < 40)
    data = irt.simulate(irt.Model(items), 3000, rng=5, administered=given)
    fit, theta = irt.fit_kernel(data, ranking=ranking), np.linspace(-1.5, 1.5, 7)
    errors = fit.model.items.expected_scores(theta) - items.expected_scores(theta)
    assert abs(errors.reshape(7, 3, 20).mean(axis=2)).max() < 0.04
    errors = fit.abilities()["estimate"] - data.background["ability"]
    assert abs(errors[hard].mean() - errors[~hard].mean()) < 0.05
    assert fit.bandwidths[0] > fit.bandwidths[20]


def test_the_rest_score_of_a_booklet_holds_nothing_of_the_item():
    items = irt.Logistic(np.zeros(8), slope=[0] + [1.5] * 7)
    given = np.arange(8) != (np.arange(8000) % 2 + 1)[:, None]
    data = irt.simulate(irt.Model(items), 8000, rng=6, administered=given)
    curve = irt.fit_kernel(data, ranking="rest").item_curve(0)["estimate"]
    assert_allclose(curve.loc[-1.3:1.3], 0.5, atol=0.05)


def test_eap_is_nearly_as_good_as_with_the_true_items_and_ml_agrees():
    model = irt.Model(irt.Logistic(np.linspace(-2, 2, 30), slope=np.resize([0.7, 1.3, 2.2], 30)))
    fit = irt.fit_kernel(irt.simulate(model, 2000, rng=7))
    new = irt.simulate(model, 1000, rng=8)
    ours, best = (irt.abilities(m, new)["estimate"] for m in (fit.model, model))
    truth = new.background["ability"]
    assert abs(ours - truth).mean() < 1.05 * abs(best - truth).mean()
    central = new.select(abs(truth) < 1.5)
    assert irt.abilities(fit.model, central, "ml")["estimate"].corr(ours) > 0.98
    assert irt.reliability(fit.model) == pytest.approx(irt.reliability(model), abs=0.03)


@pytest.mark.parametrize("population", [stats.uniform(0, 1), stats.t(1), stats.gamma(2)])
def test_any_continuous_population_sets_the_scale(population):
    fit = irt.fit_kernel(sample(), population=population)
    assert_allclose(fit.grid[[0, 100, -1]], population.ppf([1 / 301, 0.5, 300 / 301]), atol=1e-7)
    assert_allclose(curves(fit)[100], curves(irt.fit_kernel(sample()))[100], atol=0.15)
    assert np.isfinite(fit.abilities()).all(axis=None)


def test_a_mixture_sets_the_scale_too():
    population = irt.Mixture([irt.Normal(-1, 0.5), irt.Normal(2, 1)])
    grid = irt.fit_kernel(sample(), population=population).grid
    assert_allclose(population.cdf(grid[[0, 100, -1]]), [1 / 301, 0.5, 300 / 301])


def test_a_shifted_and_stretched_population_moves_the_scores_with_it():
    plain, moved = (irt.fit_kernel(sample(), population=p) for p in (None, irt.Normal(500, 100)))
    assert_allclose(curves(plain), curves(moved), atol=1e-9)
    expected = 500 + 100 * plain.abilities()["estimate"]
    assert_allclose(moved.abilities()["estimate"], expected, atol=0.2)


def test_monotone_curves_never_fall_and_lie_nearer_the_truth():
    data = sample(200)
    settings = {"bandwidth": 0.08, "abilities": data.background["ability"]}
    free, rising = (irt.fit_kernel(data, monotone=m, **settings) for m in (False, True))
    at_least = rising.model.items.probabilities(rising.grid)[:, :, ::-1].cumsum(axis=2)
    assert np.diff(at_least, axis=0).min() > -1e-5
    assert np.diff(curves(free), axis=0).min() < -0.01
    truth = MIXED.items.expected_scores(free.grid)
    assert abs(curves(rising) - truth).mean() < 0.8 * abs(curves(free) - truth).mean()


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_order_of_rows_and_columns_and_empty_rows_change_nothing(settings, missing):
    scores = named(missing=missing)
    before = scores.copy()
    fit = irt.fit_kernel(scores, **settings)
    other = scores.reindex(range(305)).sample(frac=1, random_state=1)[list("fcadbe")]
    with pytest.warns(irt.DataWarning, match="no (informative )?answers"):
        shuffled = irt.fit_kernel(other, **settings)
        abilities = shuffled.abilities()
    assert abilities.index.equals(other.index)
    assert_allclose(abilities.loc[scores.index], fit.abilities(), atol=1e-7)
    for item in scores:
        assert_allclose(shuffled.item_curve(item), fit.item_curve(item), atol=1e-8)
    pd.testing.assert_frame_equal(scores, before)


def test_recoded_ratings_and_an_unused_category_keep_their_labels():
    scores = named()
    fit, shifted = irt.fit_kernel(scores), irt.fit_kernel(scores + 1)
    assert_allclose(curves(shifted), curves(fit) + 1)
    with pytest.warns(irt.DataWarning, match="Unused category: item d"):
        gapped = irt.fit_kernel(scores.replace({"d": {2: 3}}))
    assert list(gapped.option_curves("d")["estimate"]) == [0, 1, 3]
    assert_allclose(gapped.abilities(), fit.abilities())
    assert_allclose(shifted.abilities(), fit.abilities())


def multiple_choice(persons=1500, blanks=True):
    """Option 9 is right, 5 draws the middle, 1 draws the weak, and nobody chooses 3."""
    rng = np.random.default_rng(9)
    theta = rng.normal(size=persons)
    utility = np.multiply.outer(theta, [-1.5, 0.5, 1.5])[:, None] + rng.gumbel(
        size=(persons, 12, 3)
    )
    options = pd.DataFrame(np.array([1, 5, 9])[utility.argmax(axis=2)]).mask(
        blanks & (utility[..., 0] > 5.5)
    )
    options = options.astype(pd.CategoricalDtype([1, 3, 5, 9]))
    return irt.Responses.from_options(options, dict.fromkeys(range(12), 9)), theta


def test_option_curves_keep_their_labels_and_wrong_options_inform_scores():
    data, theta = multiple_choice()
    plain, fine = irt.fit_kernel(data), irt.fit_kernel(data, options=True)
    table = plain.option_curves(0)
    assert list(table["estimate"]) == [1, 5, 9, "blank"]
    assert_allclose(table["estimate"].sum(axis=1), 1)
    assert_allclose(table.xs(9, axis=1, level=1), plain.item_curve(0).iloc[:, :3], atol=1e-9)
    assert_allclose(fine.model.items.table, plain.model.items.table, atol=1e-5)
    errors = [abs(fit.abilities()["estimate"] - theta).mean() for fit in (plain, fine)]
    assert errors[1] < 0.95 * errors[0]


def test_options_that_cannot_have_a_curve_each_are_refused():
    data = multiple_choice(200)[0]
    essays, two_keys = data.options.astype(object), data.scores
    essays[4], two_keys.loc[:99, 7] = np.arange(200), 1 - two_keys.loc[:99, 7]
    with pytest.raises(ValueError, match="Item 4 has over 30 different answers"):
        irt.fit_kernel(irt.Responses(data.scores, options=essays), options=True)
    with pytest.raises(ValueError, match="One option of item 7 earns different scores"):
        irt.fit_kernel(irt.Responses(two_keys, options=data.options), options=True)


def test_a_floor_gives_equal_scores_and_extreme_scores_are_flagged():
    scores = named()
    scores[:100], scores.iloc[-1] = 0, scores.max()
    fit = irt.fit_kernel(scores)
    assert fit.abilities()["estimate"][:100].nunique() == 1
    with pytest.warns(irt.DataWarning, match="ML is infinite"):
        assert fit.abilities("ml")["estimate"].iloc[[0, -1]].tolist() == [-np.inf, np.inf]
    assert all(np.isfinite(fit.abilities(method)).all(axis=None) for method in ("eap", "wle"))


def test_a_test_of_1500_items_gives_finite_scores():
    data = irt.simulate(irt.Model(irt.Logistic(np.linspace(-1, 1, 1500))), 100, rng=10)
    assert irt.fit_kernel(data).abilities()["estimate"].corr(data.background["ability"]) > 0.97


@pytest.mark.parametrize("settings", SETTINGS)
def test_odd_items_are_named(settings):
    scores = named().assign(same=1, twin=lambda x: x["b"], back=lambda x: 1 - x["c"])
    with pytest.warns(irt.DataWarning):
        fit = irt.fit_kernel(scores, **settings)
    notes = fit.item_table()["note"]
    assert notes[["same", "twin", "back"]].tolist() == [
        "constant",
        "identical answers",
        "mirrored answers; reversed",
    ]
    assert_array_equal(fit.item_curve("same").iloc[:, :3], 1)
    if not fit.monotone:
        assert fit.item_curve("back")["estimate"].loc[-1:1].diff().sum() < -0.2


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(("persons", "items"), [(20, "abcdef"), (300, "ab")])
def test_tiny_data_give_finite_results(settings, persons, items):
    fit = irt.fit_kernel(named(persons=persons)[list(items)], **settings)
    assert np.isfinite(fit.abilities()).all(axis=None)
    assert np.isfinite(fit.item_curve("a")).all(axis=None)


def test_a_gap_that_the_kernel_cannot_cross_has_the_widest_band():
    theta = np.concatenate([np.linspace(-3, -2, 50), np.linspace(2, 3, 50)])
    scores = np.random.default_rng(11).random((100, 1)) < expit(theta)[:, None]
    curve = irt.fit_kernel(scores, 0.5, kernel="uniform", abilities=theta).item_curve(0)
    assert_array_equal(
        curve.loc[-1:1, ["lower", "upper", "persons"]].drop_duplicates(), [[0, 1, 0]]
    )
    assert curve["estimate"].loc[-1:1].is_monotonic_increasing


def test_abilities_and_bandwidths_are_matched_by_label():
    scores, theta = named(), sample().background["ability"]
    widths = pd.Series(np.linspace(0.2, 0.7, 6), scores.columns)
    fit = irt.fit_kernel(scores, widths[::-1], abilities=theta[::-1])
    expected = irt.fit_kernel(scores, widths.to_numpy(), abilities=theta.to_numpy())
    assert_array_equal(curves(pickle.loads(pickle.dumps(fit))), curves(expected))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bandwidth": -1}, "above 0"),
        ({"bandwidth": [1, 2]}, "6 such numbers"),
        ({"bandwidth": np.nan}, "bandwidth must be finite"),
        ({"bandwidth": "scott"}, "'silverman', 'cv'"),
        ({"kernel": "box"}, "'gaussian', 'epanechnikov', 'uniform'"),
        ({"ranking": "total"}, "'sum', 'rest'"),
        ({"abilities": [1, 2]}, "each of the 300 persons"),
        ({"abilities": np.ones(300)}, "must differ"),
        ({"abilities": np.r_[np.inf, 1:300]}, "abilities must be finite"),
        ({"abilities": pd.Series(range(300), range(1, 301))}, "labels"),
        ({"abilities": np.arange(300), "ranking": "rest"}, "place of a ranking"),
        ({"population": stats.poisson(3)}, "continuous"),
        ({"options": True}, "needs the chosen options"),
        ({"options": True, "monotone": True}, "options or monotone"),
    ],
)
def test_bad_settings_are_refused_with_the_remedy(settings, message):
    with pytest.raises(ValueError, match=message):
        irt.fit_kernel(sample(), **settings)


def test_plots_draw_the_fit_on_the_axes_given():
    fit = irt.fit_kernel(multiple_choice(200)[0], "cv")
    figure, (first, second, third) = plt.subplots(3)
    assert irt.plots.kernel_curve(fit, 3, ax=first) is first
    assert_array_equal(first.lines[0].get_ydata(), fit.item_curve(3)["estimate"])
    assert "9 (key)" in irt.plots.option_curves(fit, 3, ax=second).get_legend_handles_labels()[1]
    assert irt.plots.cross_validation(fit, 3, ax=third).lines[1].get_xdata() == fit.bandwidths[3]
    plt.close(figure)
    with pytest.raises(ValueError, match="no item 'q1'"):
        irt.plots.kernel_curve(fit, "q1")
    with pytest.raises(ValueError, match="level"):
        irt.plots.option_curves(fit, 3, level=95)
    with pytest.raises(ValueError, match='bandwidth="cv"'):
        irt.plots.cross_validation(irt.fit_kernel(sample()), 0)


def test_the_item_table_describes_logistic_curves_by_their_own_parameters():
    items = irt.Logistic([-0.5, 0, 0.8], slope=[0.7, -1, 1.5])
    data = irt.simulate(irt.Model(items), 60_000, rng=0)
    data = data.select(data.background["ability"].abs() < 3)  # a lone person can make a crossing
    with pytest.warns(irt.DataWarning, match="Reversed"):
        table = irt.fit_kernel(data, abilities=data.background["ability"]).item_table()
    assert_allclose(table[["difficulty", "slope"]].T, [items.difficulty, items.slope], atol=0.12)
