"""Item fit agrees with R, keeps quiet when the model holds, and speaks when it does not."""

import numpy as np
import pandas as pd
import pytest
from fit_samples import ELEVEN, GRADED, MIXED, MODEL, STEPS, at_most, checked, sample
from references import values

import irtlab as irt

CHECKS = [irt.item_fit, irt.q3, irt.local_dependence, irt.dimensionality, irt.model_fit]
GUESSING = irt.Model(irt.Logistic(STEPS, 1.5, 0.2))
GRID = np.linspace(-7, 7, 701)
TABULATED = irt.Model(irt.Tabulated(GRID, MODEL.items.expected_scores(GRID)))


def test_s_x2_matches_mirt():
    data, mirt = irt.datasets.lsat7(), values("mirt")["lsat7_2pl"]
    table = irt.item_fit(irt.fit_2pl(data).model, data)
    assert table.s_x2.tolist() == pytest.approx(mirt["s_x2"], abs=0.002)
    assert table.df.tolist() == mirt["s_x2_df"]


@pytest.mark.parametrize(
    ("model", "size", "design", "fit"),
    [
        (MODEL, 1000, "complete", irt.fit_2pl),
        (MODEL, 1000, "routed", irt.fit_2pl),
        (MODEL, 1000, "unequal", irt.fit_2pl),
        (MODEL, 100, "gaps", irt.fit_2pl),
        (MIXED, 1000, "complete", irt.fit_rasch),
        (GRADED, 500, "complete", irt.fit_graded),
        (GUESSING, 500, "complete", irt.fit_3pl),
        (ELEVEN, 25, "complete", irt.fit_2pl),
    ],
)
def test_a_true_model_is_rejected_at_most_one_time_in_twenty(model, size, design, fit):
    table = pd.concat(checked(irt.item_fit, model, size, 25, design, fit))
    assert table.p_value.notna().all()
    assert (table.p_value < 0.05).mean() < at_most(len(table) / 1.5)  # items share their persons
    assert (table.p_value < 0.5).mean() > 0.1
    assert table.infit.mean() == pytest.approx(1, abs=0.05)
    assert table.s_x2.notna().any() == (design == "complete")


def test_flat_and_steep_items_misfit_the_rasch_model_in_opposite_ways():
    data = irt.simulate(irt.Model(irt.Logistic(STEPS, [1] * 5 + [0.3, 3] + [1] * 5)), 2000, rng=1)
    table = irt.item_fit(irt.fit_rasch(data), data)
    assert set(table.p_value.nsmallest(2).index) == set(table.rmsd.nlargest(2).index) == {5, 6}
    assert table.loc[5, ["infit", "outfit"]].min() > 1.08
    assert table.loc[6, ["infit", "outfit"]].max() < 0.92


@pytest.mark.parametrize("design", ["complete", "gaps", "routed"])
def test_a_curve_that_turns_down_is_found(design):
    curves = MODEL.items.expected_scores(GRID)
    curves[:, 2] = 0.1 + 0.8 * np.exp(-((GRID - 0.5) ** 2) / 2)
    (table,) = checked(irt.item_fit, irt.Model(irt.Tabulated(GRID, curves)), 3000, 1, design)
    assert table.p_value[2] < 0.001
    assert table.rmsd.idxmax() == 2


def test_the_rmsd_is_the_distance_between_the_curves_on_a_long_test():
    steps = np.linspace(-2, 2, 60)
    bank, drifted = irt.Logistic(steps, 1.5), irt.Logistic(steps + 0.5 * (np.arange(60) == 30), 1.5)
    nodes, weights = irt.Normal().quadrature()
    distance = np.sqrt(
        weights @ (bank.expected_scores(nodes) - drifted.expected_scores(nodes)) ** 2
    )
    table = irt.item_fit(irt.Model(bank), irt.simulate(irt.Model(drifted), 5000, rng=1))
    assert table.rmsd[30] == pytest.approx(distance[30], abs=0.025)
    assert table.rmsd.drop(30).mean() < 0.008  # noise alone would give about 0.012


def test_curves_with_no_formula_get_an_effect_size_and_no_test():
    data = irt.simulate(MODEL, 500, rng=1)
    kernel = irt.fit_kernel(data)
    for check, withheld, kept in [
        (irt.item_fit, "p_value", "rmsd"),
        (irt.local_dependence, "p_value", "q3"),
        (irt.dimensionality, "limit", "observed"),
        (irt.model_fit, "p_value", "srmsr"),
    ]:
        with pytest.warns(irt.DataWarning, match="no formula"):
            result = check(kernel, data)
        assert np.isnan(result[withheld]).all() and np.isfinite(result[kept]).all()


def test_known_tabulated_curves_are_tested_like_their_formula():
    data = irt.simulate(MODEL, 500, rng=1)
    tabulated, exact = (irt.item_fit(model, data, parameters=0) for model in (TABULATED, MODEL))
    assert np.allclose(tabulated.p_value, exact.p_value, atol=0.08)
    assert np.allclose(
        tabulated[["infit", "s_x2", "df"]], exact[["infit", "s_x2", "df"]], atol=0.01
    )
    assert np.allclose(irt.q3(TABULATED, data), irt.q3(MODEL, data), atol=0.01, equal_nan=True)


@pytest.mark.parametrize("items", [GUESSING.items, MIXED.items, GRADED.items])
def test_log_gradients_are_the_derivatives_of_the_curves(items):
    theta, parts = np.linspace(-3, 3, 7), [items.slope, items.intercepts]
    parts += [items.guessing] if hasattr(items, "guessing") else []
    steps = [(0, 1), *((1, row) for row in np.eye(items.intercepts.shape[1])), (2, 1)]
    for gradient, (part, direction) in zip(items.log_gradients(theta), steps, strict=False):
        moved = [each + 1e-6 * direction if n == part else each for n, each in enumerate(parts)]
        change = items.from_intercepts(*moved, items.scores, items.names).probabilities(theta)
        before = items.probabilities(theta)
        assert np.allclose(gradient.T * before, (change - before) / 1e-6, atol=1e-4)


@pytest.mark.parametrize("check", CHECKS)
def test_empty_rows_order_and_coding_change_nothing(check):
    scores = sample(MIXED, 300, 1, "gaps")[0].add_prefix("q")
    other = (scores + 1).sample(frac=1, random_state=1).reset_index(drop=True).reindex(range(320))
    table = check(irt.fit_2pl(scores).model, scores)
    again = check(irt.fit_2pl(scores + 1), other.iloc[:, ::-1])
    assert np.allclose(table, again, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize("check", [*CHECKS, irt.person_fit])
def test_each_person_is_judged_by_their_own_group(check):
    scores, second = sample(MODEL, 400, 1, "unequal")
    fit, other = irt.fit_2pl(scores, groups=second), scores[::-1]
    with irt.core.messages.quietly():
        own, named = check(fit, scores), check(fit, other, groups=second[::-1])
        pooled = check(fit, scores, groups=None)
    assert np.allclose(own, named.loc[own.index], equal_nan=True)
    assert not np.allclose(own, pooled.loc[own.index], equal_nan=True)


def test_a_constant_item_has_no_fit_and_changes_no_other():
    scores = irt.simulate(MODEL, 500, rng=1).scores
    plain = irt.fit_2pl(scores).model
    with pytest.warns(irt.DataWarning, match="Constant"):
        model = irt.fit_2pl(wider := scores.assign(easy=1)).model
    table = irt.item_fit(model, wider)
    assert table.loc["easy"].drop("persons").isna().all()
    assert np.allclose(table.iloc[:-1], irt.item_fit(plain, scores), atol=0.01)
    assert irt.q3(model, wider)["easy"].isna().all()
    eigenvalues = irt.dimensionality(model, wider).observed
    assert eigenvalues.tolist() == pytest.approx([*irt.dimensionality(plain, scores).observed, 0])


def test_nobody_with_a_gap_is_left_out():
    scores = irt.simulate(MODEL, 200, rng=1).scores
    scores.iloc[:3, 0] = np.nan
    assert irt.item_fit(MODEL, scores).persons.tolist() == [197] + [200] * 11


def test_an_item_that_hardly_anybody_took_is_not_tested():
    scores = irt.simulate(MODEL, 200, rng=1).scores
    scores.iloc[3:, 0] = np.nan
    with pytest.warns(irt.DataWarning, match="item 0: a test needs 5 takers"):
        assert irt.item_fit(MODEL, scores).p_value.isna().tolist() == [True] + [False] * 11


def test_two_items_leave_no_degrees_of_freedom():
    data = irt.datasets.lsat7().scores.iloc[:, :2]
    for check in (irt.item_fit, irt.model_fit):
        with pytest.warns(irt.DataWarning, match="few"):
            assert np.isnan(check(irt.fit_rasch(data), data).p_value).all()


@pytest.mark.parametrize("check", [*CHECKS, irt.person_fit])
def test_bad_input_is_named(check):
    with pytest.raises(ValueError, match="needs a Model"):
        check(MODEL.items, np.ones((5, 12)))
    with pytest.raises(ValueError, match="nothing to check"):
        check(MODEL, np.full((5, 12), np.nan))
