"""Mokken's coefficients against brute force, their errors against simulation, and the checks."""

from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlab as irt
from irtlab.methods import mokken

RATINGS = irt.Model(irt.PartialCredit([[-1, 0.4], [-0.4, 1.2, 2], [0.1], [-1.8, 0.7]], slope=1.3))
ALL = [mokken.scalability, mokken.monotonicity, mokken.invariant_ordering, mokken.select_items]


def brute_force(scores):
    """Sorting both columns of a pair gives the largest covariance that their margins allow."""
    observed, largest = np.zeros((2, scores.shape[1], scores.shape[1]))
    for i, j in permutations(range(scores.shape[1]), 2):
        pair = scores[:, [i, j]][~np.isnan(scores[:, [i, j]]).any(axis=1)]
        observed[i, j] = np.cov(pair.T, ddof=0)[0, 1] * len(pair)
        largest[i, j] = np.cov(np.sort(pair, axis=0).T, ddof=0)[0, 1] * len(pair)
    above = np.triu_indices(scores.shape[1], 1)
    items = observed.sum(axis=1) / largest.sum(axis=1)
    return np.r_[observed.sum() / largest.sum(), items, observed[above] / largest[above]]


def flat(result):
    above = np.triu_indices(len(result.items), 1)
    return (
        np.r_[result.h, result.items["h"], result.pairs.to_numpy()[above]],
        np.r_[result.se, result.items["se"], result.pairs_se.to_numpy()[above]],
    )


def table(function, data):
    result = function(data)
    return result.items if function is mokken.scalability else result


@pytest.fixture(scope="module")
def scores():
    items = irt.Logistic(np.linspace(-1.5, 1.5, 8), 1.8, names=list("abcdefgh"))
    return irt.simulate(irt.Model(items), 2000, rng=0).scores


def test_a_pair_by_hand():
    """Five persons pass only the harder item, where 100 * 0.3 * 0.4 = 12 would by chance."""
    pair = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [25, 5, 35, 35], axis=0)
    assert mokken.scalability(pair).h == pytest.approx(1 - 5 / 12)


@pytest.mark.parametrize("missing", [0, 0.25])
def test_coefficients_match_brute_force(missing):
    values = irt.datasets.national_maths().scores.to_numpy()[:, 12:].copy()
    values[np.random.default_rng(0).random(values.shape) < missing] = np.nan
    assert np.allclose(flat(mokken.scalability(values))[0], brute_force(values))


def test_errors_match_the_jackknife(monkeypatch):
    monkeypatch.setattr(mokken.coefficients, "IMAGINED", 0)
    given = np.random.default_rng(0).random((600, 4)) < [1, 1, 0.8, 0.8]
    values = irt.simulate(RATINGS, 600, rng=1, administered=given).scores.to_numpy()
    jackknife = np.array([brute_force(np.delete(values, p, axis=0)) for p in range(600)])
    assert np.allclose(flat(mokken.scalability(values))[1], jackknife.std(0) * 599**0.5, rtol=0.03)


def test_intervals_cover():
    rng = np.random.default_rng(0)
    true = flat(mokken.scalability(irt.simulate(RATINGS, 400_000, rng)))[0]
    results = [flat(mokken.scalability(irt.simulate(RATINGS, 800, rng))) for _ in range(600)]
    coverage = np.mean([abs(h - true) < 1.96 * se for h, se in results], axis=0)
    assert np.abs(coverage - 0.95).max() < 0.035  # 3.9 Monte Carlo errors, for 11 coefficients
    assert coverage.mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning")
def test_intervals_cover_in_a_small_class_with_few_guttman_errors():
    rng, model = np.random.default_rng(0), irt.Model(irt.Logistic(np.linspace(-1, 1, 6), 2))
    true = flat(mokken.scalability(irt.simulate(model, 200_000, rng)))[0]
    results = [flat(mokken.scalability(irt.simulate(model, 25, rng))) for _ in range(500)]
    coverage = np.mean([abs(h - true) < 1.96 * se for h, se in results], axis=0)
    assert min(coverage[0], coverage[1:7].mean(), coverage[7:].mean()) > 0.9


def test_a_group_that_agrees_has_an_error():
    values = np.repeat([[0, 0], [1, 0], [1, 1]], [10, 10, 20], axis=0)
    top = mokken.rest_score_groups(values, 0).iloc[-1]
    assert top["mean"] == 1
    assert top["se"] == pytest.approx(1 / top["persons"])


def test_groups_and_comparisons_match_brute_force():
    scores = irt.datasets.verbal_aggression().scores
    found = mokken.monotonicity(scores, min_size=30)
    assert found["violations"].sum() > 10
    for item in scores:
        groups = mokken.rest_score_groups(scores, item, min_size=30)
        assert groups["persons"].min() >= 30
        group = np.searchsorted(groups["highest"], scores.drop(columns=item).sum(axis=1))
        assert np.allclose(scores[item].groupby(group).mean(), groups["mean"])
        shares = [(scores[item] >= step).groupby(group).mean().tolist() for step in (1, 2)]
        falls = np.array([a - b for row in shares for g, a in enumerate(row) for b in row[g + 1 :]])
        assert found.loc[item, "comparisons"] == len(falls)
        assert found.loc[item, "violations"] == (falls > 0.03 + 1e-12).sum()


@pytest.mark.parametrize("missing", [0, 0.2])
def test_only_the_dipping_item_breaks_monotonicity(missing):
    grid = np.linspace(-4, 4, 81)
    curves = expit(2 * (grid[:, None] - np.linspace(-1.5, 1.5, 25)))
    curves[:, 2] *= 1 - 0.6 * np.exp(-((grid - 0.6) ** 2) / 0.4)
    model, rng, flagged = irt.Model(irt.Tabulated(grid, curves)), np.random.default_rng(0), []
    for _ in range(10):
        data = irt.simulate(model, 4000, rng, administered=rng.random((4000, 25)) >= missing)
        flagged.append(mokken.monotonicity(data)["significant"] > 0)
    rates = np.mean(flagged, axis=0)
    assert rates[2] >= 0.8
    assert np.delete(rates, 2).mean() < 0.03


def test_the_default_sees_a_fall_among_the_very_weakest():
    significant = mokken.monotonicity(irt.datasets.swesat())["significant"]
    assert significant["q05"] > 0
    assert (significant > 0).mean() < 0.08


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning")
@pytest.mark.parametrize("persons", [25, 1000])
def test_flat_curves_are_seldom_said_to_fall(persons):
    """Flat curves are the hardest case, for every comparison is on the edge."""
    rng = np.random.default_rng(0)
    tables = [mokken.monotonicity(rng.integers(0, 2, (persons, 20))) for _ in range(60)]
    assert 0.005 < (pd.concat(tables)["significant"] > 0).mean() < 0.08


@pytest.mark.parametrize("check", [mokken.monotonicity, mokken.invariant_ordering])
def test_routing_makes_no_falls_or_crossings(check):
    places = np.r_[np.linspace(-1, 1, 6), np.linspace(-2, -0.5, 4), np.linspace(0.5, 2, 4)]
    values = irt.simulate(irt.Model(irt.Logistic(places, 1.3)), 30_000, rng=0).values.astype(float)
    able = values[:, :6].sum(axis=1) > 3
    values[able, 6:10] = values[~able, 10:] = np.nan
    found = check(values)
    assert found["comparisons"].all()
    assert not found["significant"].any()


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning")
def test_noise_seldom_joins_a_strong_scale():
    rng, joined = np.random.default_rng(0), []
    model = irt.Model(irt.PartialCredit([np.linspace(-1.5, 1.5, 4)] * 10, slope=3))
    for _ in range(600):
        values = irt.simulate(model, 100, rng).values.copy()
        rng.shuffle(values[:, 0])
        joined.append(mokken.select_items(values, 0)["scale"] > 0)
    rates = np.mean(joined, axis=0)
    assert rates[0] < 0.08
    assert rates[1:].min() > 0.99


@pytest.mark.parametrize("function", ALL[1:])
def test_level_is_a_confidence_level(function):
    scores = irt.datasets.swesat().scores.iloc[:600, :20]
    pd.testing.assert_frame_equal(function(scores, level=0.95), function(scores))
    lenient, strict = (function(scores, level=level) for level in (0.51, 1 - 1e-12))
    column = "scale" if function is mokken.select_items else "significant"
    assert (lenient[column] > 0).sum() > (strict[column] > 0).sum()
    with pytest.raises(ValueError, match=r"give level=0\.95"):
        function(scores, level=0.05)


def test_only_crossing_curves_break_the_ordering(scores):
    assert not mokken.invariant_ordering(scores)["significant"].any()
    items = irt.Logistic(np.linspace(-1.5, 1.5, 9), [2, 2, 2, 2, 0.3, 2, 2, 2, 2])
    crossing = irt.simulate(irt.Model(items), 3000, rng=0).scores
    found = mokken.invariant_ordering(crossing)["significant"]
    assert found[4] > found.drop(4).max()
    assert not mokken.invariant_ordering(crossing.drop(columns=4))["significant"].any()


@pytest.mark.filterwarnings("ignore:Reversed. item noise")  # noise can fall by chance
def test_selection_finds_two_scales_and_leaves_noise_out(scores):
    other = irt.simulate(RATINGS, 2000, rng=5).scores.add_prefix("r")
    data = scores.join(other).assign(noise=np.random.default_rng(9).integers(0, 2, 2000))
    found = mokken.select_items(data)
    assert found["scale"].tolist() == [1] * 8 + [2] * 4 + [0]
    assert np.allclose(found["h"][:8], mokken.scalability(scores).items["h"])
    order = found[:8].sort_values("step").index.tolist()
    for size in range(2, 7):
        grown = {i: brute_force(scores[[*order[:size], i]].to_numpy())[0] for i in order[size:]}
        assert max(grown, key=grown.get) == order[size]
    assert not mokken.select_items(data, 0.99)["scale"].any()


@pytest.mark.parametrize("function", ALL)
def test_order_coding_and_empty_rows_change_nothing(function):
    scores = irt.datasets.verbal_aggression().scores
    copy, expected = scores.copy(), table(function, scores)
    assert scores.equals(copy)
    shuffled = table(function, scores.sample(frac=1, random_state=0).iloc[:, ::-1] + 1)
    pd.testing.assert_frame_equal(shuffled[::-1], expected)
    with pytest.warns(irt.DataWarning, match="no answers"):
        pd.testing.assert_frame_equal(table(function, scores.reindex(range(400))), expected)


@pytest.mark.parametrize("function", ALL)
def test_awkward_items_are_named_and_kept(function, scores):
    awkward = scores.assign(same=1, twin=scores["a"], d=1 - scores["d"])
    with pytest.warns(irt.DataWarning) as caught:
        assert table(function, awkward).index.tolist() == awkward.columns.tolist()
    messages = " ".join(str(warning.message) for warning in caught)
    assert all(part in messages for part in ("item same", "a, twin", "Reversed: item d"))


def test_refusals(scores):
    with pytest.raises(ValueError, match="min_size"):
        mokken.monotonicity(scores[:60], min_size=50)
    with pytest.raises(ValueError, match="at least 3 items"):
        mokken.invariant_ordering(scores[["a", "b"]])
    with pytest.raises(ValueError, match="lower_bound"):
        mokken.select_items(scores, 30)
    with pytest.raises(ValueError, match="no item z"):
        mokken.rest_score_groups(scores, "z")


def test_plots_draw_the_results(scores):
    result = mokken.scalability(scores)
    assert f"{result.h:.3f}" in repr(result)
    left, right = irt.plots.panels()
    assert irt.plots.scalability(result, ax=left) is left
    assert np.allclose(left.lines[0].get_ydata().astype(float), np.sort(result.items["h"]))
    assert irt.plots.rest_score_curves(scores, ["c"], ax=right) is right
    means = mokken.rest_score_groups(scores, "c")["mean"]
    assert np.allclose(right.lines[0].get_ydata().astype(float), means)
    plt.close(left.figure)
