"""Spline curves recover known truth, keep up with the 2PL, and survive careless data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import irtlab as irt
from irtlab.core.likelihood import log_likelihood_table, posterior
from irtlab.methods.splines.anchor import Anchor
from irtlab.methods.splines.basis import BASIS, BENDS

GRID = np.linspace(-5, 5, 201)


def truth(shape, rng, n_items=25):
    slope = np.maximum(rng.normal(1.7, 0.8, n_items), 0.3)
    gap = GRID[:, None] - rng.normal(0, 1.2, n_items)
    curves = expit(slope * gap)
    if shape == "guessing":
        curves = 0.2 + 0.8 * curves
    if shape == "plateau":
        curves = (expit(2 * slope * (gap + 1)) + expit(2 * slope * (gap - 1))) / 2
    if shape == "dip":
        curves[:, ::3] *= 1 - 0.7 * np.exp(-((gap[:, ::3] - 1) ** 2) / 0.3)
    return irt.Model(irt.Tabulated(GRID, curves))


def error(estimate, data):
    pair = np.array([estimate, data.background["ability"]]).T
    return np.abs(np.diff((pair - pair.mean(axis=0)) / pair.std(axis=0))).mean()


@pytest.fixture(scope="module")
def scores():
    items = irt.Logistic(np.linspace(-1.5, 1.5, 10), 1.4, 0.15, names=list("abcdefghij"))
    return irt.simulate(irt.Model(items), 500, rng=1).scores


@pytest.fixture(scope="module")
def choices():
    """Twelve hard items on which the option labelled 5 is nearly right and 1 is far off."""
    rng = np.random.default_rng(2)
    theta = rng.normal(size=1500)
    chances = softmax(theta[:, None] * [-1.5, 0, 0.8, 1.2] + [0, 0.5, 0.5, -0.5], axis=1)
    chosen = (rng.random((1500, 12, 1)) > chances.cumsum(axis=1)[:, None]).sum(axis=2)
    options = pd.DataFrame(np.array([1, 3, 5, 9])[chosen]).add_prefix("q")
    options = options.mask(rng.random(options.shape) < 0.01)
    background = pd.DataFrame({"ability": theta})
    return irt.Responses.from_options(options, dict.fromkeys(options, 9), background=background)


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning", "ignore::irtlab.ConvergenceWarning")
@pytest.mark.parametrize(
    ("shape", "limit"), [("logistic", 1.03), ("guessing", 1), ("plateau", 1), ("dip", 1)]
)
def test_scores_keep_up_with_a_true_2pl_and_beat_a_false_one(shape, limit):
    rng, errors = np.random.default_rng(0), []
    for _ in range(10 if shape == "guessing" else 6):  # its margin is the narrowest
        data = irt.simulate(truth(shape, rng), 1000, rng)
        fitted = [fit(data).abilities()["estimate"] for fit in (irt.fit_splines, irt.fit_2pl)]
        errors.append([error(estimate, data) for estimate in (*fitted, data.sum_scores)])
    splines, two_pl, sum_score = np.mean(errors, axis=0)
    assert splines < limit * two_pl
    assert splines < sum_score


def test_a_dip_is_recovered_and_only_its_item_bends():
    curves = expit(1.5 * (GRID[:, None] - np.linspace(-1.5, 1.5, 30)))
    curves[:, 5] *= 1 - 0.6 * np.exp(-((GRID - 0.5) ** 2) / 0.4)
    model = irt.Model(irt.Tabulated(GRID, curves))
    fit = irt.fit_splines(irt.simulate(model, 15_000, rng=0))
    theta = np.linspace(-1.5, 1.5, 31)
    gaps = fit.model.items.expected_scores(theta) - model.items.expected_scores(theta)
    assert np.abs(gaps).max() < 0.08
    bends = fit.item_table()["bends"]
    assert bends[5] > 2 * bends.drop(5).max()
    assert irt.reliability(fit.model) == pytest.approx(irt.reliability(model), abs=0.01)
    assert irt.consistency(fit.model, 15) == pytest.approx(irt.consistency(model, 15), abs=0.01)


def test_a_heavy_penalty_gives_the_2pl(scores):
    fit, line = irt.fit_splines(scores, smoothness=1e6), irt.fit_2pl(scores)
    for column in ("slope", "difficulty"):
        assert np.allclose(fit.item_table()[column], line.item_table()[column], atol=0.05)
    assert fit.log_likelihood == pytest.approx(line.log_likelihood, abs=1)


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning")
def test_a_small_class_keeps_the_prior_on_its_slopes(scores):
    fit, line = irt.fit_splines(scores[:40], smoothness=1e6), irt.fit_2pl(scores[:40])
    assert line.has_prior
    assert np.allclose(fit.item_table()["slope"], line.item_table()["slope"], atol=0.03)


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning")
def test_ability_intervals_cover_on_a_weak_test():
    rng, covered = np.random.default_rng(0), []
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, 10), 0.6))
    for _ in range(30):
        data = irt.simulate(model, 100, rng)
        found = irt.fit_splines(data).abilities()
        covered += list(abs(found["estimate"] - data.background["ability"]) < 1.96 * found["se"])
    assert np.mean(covered) > 0.92


def test_the_penalty_is_the_integral_of_the_squared_second_derivative():
    weights = np.random.default_rng(0).normal(size=13)
    z = np.linspace(-5, 5, 4001)
    roughness = np.trapezoid((BASIS(z, 2) @ weights) ** 2, z)
    assert roughness == pytest.approx((weights[BENDS] ** 2).sum(), rel=1e-3)


def test_the_anchored_e_step_equals_swapping_one_item_at_a_time():
    rng = np.random.default_rng(0)
    old, new = np.log(softmax(rng.normal(size=(2, 3, 4, 7)), axis=1))
    categories, weights = rng.integers(-1, 3, (50, 4)), np.full(7, 1 / 7)
    gain, counts = Anchor(categories, old, weights[None], np.zeros(len(categories))).with_curves(
        np.exp(new)
    )
    before = posterior(log_likelihood_table(categories, old), weights)[1].sum()
    for i in range(4):
        swapped = np.where(np.arange(4)[:, None] == i, new, old)
        shares, after = posterior(log_likelihood_table(categories, swapped), weights)
        gain -= after.sum() - before
        assert np.allclose(counts[:, i], (categories[:, i] == np.c_[:3]) @ shares)
    assert gain == pytest.approx(0, abs=1e-9)


def test_a_second_dimension_does_not_fold_the_scale():
    data = irt.datasets.swesat()
    fit = irt.fit_splines(data, options=False)
    assert fit.converged
    assert fit.abilities()["estimate"].corr(data.sum_scores, method="spearman") > 0.98


def test_wrong_options_inform(choices):
    fine, coarse = irt.fit_splines(choices), irt.fit_splines(choices, options=False)
    errors = [error(fit.abilities()["estimate"], choices) for fit in (fine, coarse)]
    assert errors[0] < 0.7 * errors[1]
    assert fine.model.items.labels[0] == (None, 1, 3, 5, 9)
    assert irt.reliability(fine.model) == pytest.approx(irt.reliability(coarse.model), abs=0.05)
    assert np.isfinite(irt.abilities(fine.model, choices.scores)["estimate"]).all()
    with pytest.raises(ValueError, match="cannot be compared"):
        irt.compare(fine, coarse)


def test_the_labels_of_options_do_not_matter(choices):
    renamed = choices.options.astype(float).replace({1: "z", 3: "y", 5: "x", 9: "w"})
    other = irt.Responses.from_options(renamed, dict.fromkeys(renamed, "w"))
    assert np.allclose(
        irt.fit_splines(other).abilities(), irt.fit_splines(choices).abilities(), atol=2e-3
    )


def test_an_item_without_options_keeps_its_scores(choices):
    marks = np.digitize(choices.background["ability"] + np.cos(np.arange(1500)), [-0.5, 0.5])
    data = irt.Responses(
        choices.scores.assign(essay=marks), options=choices.options.assign(essay=np.nan)
    )
    fit = irt.fit_splines(data)
    assert fit.model.items.max_score == 14
    assert (fit.model.items.observe(data)[1][:, -1] == marks).all()


def test_partial_credit_in_booklets():
    steps = np.linspace(-1, 1, 18)[:, None] + [-0.7, 0, 0.7]
    model = irt.Model(irt.PartialCredit([*steps, [0.0]], slope=1.2))
    given = np.arange(3000)[:, None] % 3 != np.arange(19) % 3
    fit = irt.fit_splines(irt.simulate(model, 3000, rng=3, administered=given))
    theta = np.linspace(-1.5, 1.5, 13)
    gaps = fit.model.items.probabilities(theta) - model.items.probabilities(theta)
    assert np.abs(gaps).mean() < 0.015


def test_order_coding_and_empty_rows_change_nothing(scores):
    copy, expected = scores.copy(), irt.fit_splines(scores).abilities()
    assert scores.equals(copy)
    shuffled = scores.sample(frac=1, random_state=0).iloc[:, ::-1] + 1
    assert np.allclose(irt.fit_splines(shuffled).abilities().sort_index(), expected, atol=1e-5)
    with pytest.warns(irt.DataWarning, match="no .*answers"):
        padded = irt.fit_splines(scores.reindex(range(600))).abilities()
    assert np.allclose(padded[:500], expected, atol=1e-5)


def test_extreme_scores(scores):
    model = irt.fit_splines(scores).model
    extremes = pd.DataFrame([[0] * 10, [1] * 10], columns=scores.columns)
    for method in ("eap", "map", "wle"):
        low, high = irt.abilities(model, extremes, method)["estimate"]
        assert -6 < low < 0 < high < 6
    with pytest.warns(irt.DataWarning, match="infinite"):
        assert np.isinf(irt.abilities(model, extremes, "ml")["estimate"]).all()


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning", "ignore::irtlab.ConvergenceWarning")
def test_awkward_data_are_named_or_survived(scores):
    table = irt.fit_splines(scores.assign(e=1 - scores["e"], same=1)).item_table()
    assert table.loc["e", "slope"] < 0
    assert table.loc[["e", "same"], "note"].tolist() == ["reversed", "constant"]
    twins = irt.fit_splines(scores.assign(twin=scores["e"]))
    assert not twins.converged
    assert "identical" in twins.item_table().loc["twin", "note"]
    assert np.isfinite(irt.fit_splines(scores[:20]).abilities()).all(axis=None)
    floor = irt.fit_splines(scores.mul(scores.index >= 170, axis=0)).abilities()
    assert floor["estimate"][:170].nunique() == 1


def test_refusals(scores):
    with pytest.raises(ValueError, match="at least 3 items"):
        irt.fit_splines(scores[["a", "b"]])
    with pytest.raises(ValueError, match="smoothness"):
        irt.fit_splines(scores, smoothness=-1)
    with pytest.warns(irt.ConvergenceWarning, match="max_cycles"):
        assert not irt.fit_splines(scores, max_cycles=1).converged
