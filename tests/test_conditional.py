"""Conditional maximum likelihood, against dexter, enumeration and known truth."""

import itertools
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import irtlab as irt
from irtlab.methods.conditional.likelihood import ConditionalLikelihood
from irtlab.methods.sample import prepare

MIXED = irt.PartialCredit([[-1], [0], [1], [-1, 0.5], [-0.5, 0, 1]], names=list("abcde"))


def sample(persons=300, missing=0.0, rng=1):
    given = np.random.default_rng(rng).random((persons, 5)) >= missing
    given[:, 0] = True
    return irt.simulate(irt.Model(MIXED), persons, rng, administered=given).scores


def test_steps_and_their_errors_match_dexter():
    dexter = json.loads((Path(__file__).parent / "reference" / "dexter.json").read_text())
    fit = irt.fit_conditional(irt.datasets.verbal_aggression())
    table = fit.item_table().loc[dexter["item"][::2]]
    assert fit.converged and fit.likelihood == "conditional" and fit.n_parameters == 47
    assert_allclose(table[["step_1", "step_2"]].stack(), dexter["difficulty"], rtol=0, atol=1e-3)
    assert_allclose(table[["step_1_se", "step_2_se"]].stack(), dexter["se"], rtol=0, atol=1e-3)
    expected = irt.expected_score(fit.model.items, dexter["theta"])
    assert_allclose(expected, dexter["expected_score"], rtol=0, atol=1e-3)


def test_likelihood_and_derivatives_match_enumerating_every_pattern():
    data = prepare(sample(80, missing=0.3))
    likelihood = ConditionalLikelihood(data)
    values = np.random.default_rng(2).normal(size=8)
    value, gradient, information = 0, np.zeros(8), np.zeros((8, 8))
    for row in data.categories:
        choices = [[-1] if x < 0 else range(k) for x, k in zip(row, [2, 2, 2, 3, 4], strict=True)]
        rivals = np.array([p for p in itertools.product(*choices) if sum(p) == row.sum()])
        own, others = (x[..., likelihood.item] == likelihood.category for x in (row, rivals))
        chances = np.exp(others @ values - logsumexp(others @ values))
        value += own @ values - logsumexp(others @ values)
        gradient += own - chances @ others
        information += np.cov(others.T, aweights=chances, bias=True)
    found = likelihood.at(values, information=True)
    assert found.value == pytest.approx(value, abs=1e-8)
    assert_allclose(found.gradient, gradient, atol=1e-8)
    assert_allclose(found.information, information, atol=1e-8)


@pytest.mark.parametrize(("size", "categories", "reach"), [(200, 2, 6), (1500, 2, 3), (60, 7, 2)])
def test_long_tests_match_the_recursion_in_logarithms_at_every_score(size, categories, reach):
    rng = np.random.default_rng(3)
    steps = rng.uniform(-reach, reach, (size, categories - 1))
    shares = np.linspace(0, 1, 400)[:, None]
    scores = rng.binomial(categories - 1, shares, (400, size))
    scores[0, 0], scores[-1, 0] = 1, categories - 2
    intercepts, log_sums = np.c_[np.zeros(size), -steps.cumsum(axis=1)], np.zeros(1)
    for item in intercepts:
        longer = np.full((categories, len(log_sums) + categories - 1), -np.inf)
        for k in range(categories):
            longer[k, k : k + len(log_sums)] = log_sums + item[k]
        log_sums = np.logaddexp.reduce(longer)
    expected = intercepts[np.arange(size), scores].sum() - log_sums[scores.sum(axis=1)].sum()
    found = ConditionalLikelihood(prepare(scores)).at(intercepts[:, 1:].ravel())
    assert found.value == pytest.approx(expected, abs=1e-6)


def test_200_items_are_recovered_whatever_the_population():
    truth = np.linspace(-3, 3, 200)
    population = irt.Mixture([irt.Normal(-2, 0.5), irt.Normal(2.5, 1)])
    data = irt.simulate(irt.Model(irt.Logistic(truth), population), 1000, rng=4)
    table = irt.fit_conditional(data).item_table()
    assert table["difficulty"].mean() == pytest.approx(0, abs=1e-10)
    assert ((table["difficulty"] - truth) / table["difficulty_se"]).std() == pytest.approx(1, 0.15)


def test_intervals_cover_with_booklets_aimed_at_different_groups():
    items = irt.PartialCredit([[-1], [-1, 0], [0], [0.5, -0.5], [1], [0, 1]])
    covered, rng, able = [], np.random.default_rng(5), np.arange(600) % 2 == 1
    given = np.where(able[:, None], np.arange(6) >= 2, np.arange(6) < 4)
    for _ in range(100):
        data = irt.simulate(irt.Model(items), rng.normal(able - 0.5), rng, administered=given)
        table = irt.fit_conditional(data).item_table()
        covered.append(abs(table["difficulty"] - items.difficulty) < 1.96 * table["difficulty_se"])
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_the_population_has_the_greatest_marginal_likelihood_for_these_items():
    scores = sample(missing=0.3)
    model = irt.fit_conditional(scores).model
    mean, sd = model.population.mean, model.population.sd
    for shift, stretch in [(0.002, 0), (-0.002, 0), (0, 0.002), (0, -0.002)]:
        other = irt.Model(model.items, irt.Normal(mean + shift, sd + stretch))
        assert irt.log_likelihood(other, scores) < irt.log_likelihood(model, scores)


def test_order_coding_empty_rows_and_constant_items_change_nothing():
    scores = sample(missing=0.2)
    before, fit = scores.copy(), irt.fit_conditional(scores)
    other = (scores + 1).assign(same=1).reindex(range(310)).sample(frac=1, random_state=1)
    with pytest.warns(irt.DataWarning):
        changed = irt.fit_conditional(other[["e", "same", *"dcba"]])
    table = changed.item_table()
    pd.testing.assert_frame_equal(table.loc[list("abcde")], fit.item_table(), atol=1e-6)
    assert table.at["same", "note"] == "constant" and np.isnan(table.at["same", "difficulty"])
    assert changed.log_likelihood == pytest.approx(fit.log_likelihood)
    assert changed.model.population.sd == pytest.approx(fit.model.population.sd, abs=1e-5)
    pd.testing.assert_frame_equal(scores, before)


def test_two_items_have_their_closed_form():
    scores = np.repeat([[1, 0], [0, 1], [0, 0], [1, 1]], [30, 10, 50, 50], axis=0)
    table = irt.fit_conditional(scores).item_table()
    assert_allclose(table["difficulty"], np.log(3) * np.array([-0.5, 0.5]))
    assert_allclose(table["difficulty_se"], np.sqrt(1 / 30 + 1 / 10) / 2)


def test_reversed_and_identical_items_are_named():
    scores = sample(1000).assign(twin=lambda x: x["a"], back=lambda x: 1 - x["b"])
    with pytest.warns(irt.DataWarning):
        notes = irt.fit_conditional(scores).item_table()["note"]
    assert notes[["twin", "back"]].tolist() == ["identical answers", "mirrored answers; reversed"]


def test_an_estimate_that_does_not_exist_is_refused_by_name():
    scores = sample()
    total = scores.sum(axis=1)
    with pytest.raises(ValueError, match="no finite estimate for item top"):
        irt.fit_conditional(scores.assign(top=total == 8))
    with pytest.raises(ValueError, match="no finite estimate for items x, y"):
        irt.fit_conditional(scores.assign(x=(total > 0) | (total.index % 2), y=total > 0))
    with pytest.raises(ValueError, match="no finite estimate"):
        irt.fit_conditional(np.tri(6, 4, -1))  # a perfect Guttman scale


def test_a_step_that_only_its_own_item_vouches_for_is_refused():
    scores = np.repeat([[0, 1], [1, 0], [1, 1], [2, 1], [0, 0]], 5, axis=0)  # never [2, 0]
    with pytest.raises(ValueError, match="no finite estimate for item 0"):
        irt.fit_conditional(scores)


def test_steps_that_are_pinned_down_only_in_pairs_are_estimated():
    """No pattern stops just after the first step of item 0 and just short of another item's."""
    patterns = [[2, 0, 0], [0, 1, 1], [1, 1, 1], [2, 0, 1], [2, 1, 0], [0, 1, 0], [0, 0, 1]]
    scores = np.repeat(patterns, 5, axis=0)
    with warnings.catch_warnings(action="ignore", category=irt.DataWarning):
        fit = irt.fit_conditional(scores)
    gradient = ConditionalLikelihood(prepare(scores)).at(fit._values).gradient
    assert fit.converged and fit.item_table()["difficulty_se"].max() < 2
    assert_allclose(gradient, 0, atol=1e-6)


def test_running_out_of_cycles_is_reported():
    with pytest.warns(irt.ConvergenceWarning, match="Raise max_cycles"):
        assert not irt.fit_conditional(sample(), max_cycles=1).converged


def test_score_groups_join_persons_of_one_booklet_and_sum():
    nan = np.nan
    rows = [[2, 1, 2], [1, 2, 2], [2, nan, 2], [1, 1, 1], [2, 2, 1], [1, nan, 1], [2, nan, 2]]
    groups = prepare(np.array(rows)).score_groups()  # scores 1 and 2 are categories 0 and 1
    members = sorted(np.flatnonzero(groups.group == g).tolist() for g in range(len(groups.sizes)))
    assert members == [[0, 1, 4], [2, 6], [3], [5]]
    assert groups.score[groups.group].tolist() == [2, 2, 2, 0, 2, 0, 2]
    assert groups.sizes[groups.group].tolist() == [3, 3, 2, 1, 3, 1, 2]
    assert sorted(groups.first) == [0, 2, 3, 5]
