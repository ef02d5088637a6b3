"""The graded response model, against R's mirt, its formula and known truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import data_set, values
from scipy.special import expit
from test_marginal import numerical_errors

import irtlab as irt

MIRT = values("graded_and_groups")
MIXED = irt.Graded([[-1, 0, 1.5], [0.3], [1, -0.5], [-0.4, 0.8]], [1.5, 1, -2, 1.2])


@pytest.mark.parametrize("name", ["phq9", "verbal_aggression"])
def test_fits_match_mirt(name):
    fit, mirt = irt.fit_graded(data_set(name)), MIRT[name]
    assert fit.converged and not fit.has_prior
    assert fit.log_likelihood == pytest.approx(mirt["log_likelihood"], abs=0.005)
    assert_allclose(fit.model.items.slope, mirt["slope"], atol=0.002)
    assert_allclose(fit.item_table().filter(regex=r"threshold_\d$"), mirt["thresholds"], atol=0.002)


def test_curves_are_differences_of_logistic_curves_even_far_out():
    theta = np.linspace(-3, 3, 7)
    above = expit(1.5 * (theta[:, None] - [-np.inf, -1, 0, 1.5, np.inf]))
    assert_allclose(MIXED.probabilities(theta)[:, 0], -np.diff(above))
    assert_allclose(MIXED.probabilities([-400, 0, 400]).sum(axis=2), 1)
    assert MIXED.log_curves(np.array([400.0]))[1, 0] == pytest.approx(
        -600 + np.log(1 - np.exp(-1.5))
    )
    change = (MIXED.probabilities(theta + 1e-6) - MIXED.probabilities(theta)).T / 1e-6
    assert_allclose(MIXED.log_slopes(theta) * MIXED.probabilities(theta).T, change, atol=1e-5)
    assert_allclose(MIXED.rescaled(5, 2).probabilities(5 + 2 * theta), MIXED.probabilities(theta))


def test_thresholds_out_of_order_are_refused():
    with pytest.raises(ValueError, match="thresholds of item b must rise"):
        irt.Graded([[0, 1], [1, 0]], names=["a", "b"])


def test_right_wrong_items_are_those_of_the_2pl():
    graded, logistic = irt.fit_graded(data_set("lsat7")), irt.fit_2pl(data_set("lsat7"))
    assert_allclose(graded.item_table().iloc[:, :4], logistic.item_table().iloc[:, :4], atol=0.002)


@pytest.mark.filterwarnings("ignore:Reversed")
def test_errors_match_a_numerical_hessian():
    data = irt.simulate(irt.Model(MIXED), 2000, rng=1)
    table, names = irt.fit_graded(data).item_table(), [f"threshold_{k}" for k in (1, 2, 3)]
    x, errors = (
        np.append(table[[n + end for n in names]].stack().dropna(), table["slope" + end])
        for end in ("", "_se")
    )

    def build(x):
        return irt.Model(irt.Graded(np.split(x[:8], [3, 4, 6]), x[8:]))

    assert_allclose(errors, numerical_errors(build, x, data), rtol=0.01)


@pytest.mark.parametrize("fit", [irt.fit_davidian, irt.fit_ramsay, irt.fit_histogram])
def test_graded_items_take_every_population(fit):
    items = irt.Graded(np.linspace(-1, 1, 12)[:, None] + [-1, 0, 1], np.resize([1.5, 2.5], 12))
    truth = irt.Model(items, irt.Mixture([irt.Normal(-0.8, 0.6), irt.Normal(0.8, 0.6)]))
    data = irt.simulate(truth, 2000, rng=2)
    result = fit(data, items="graded")
    assert result.converged and "Graded response" in repr(result)
    assert result.log_likelihood > irt.log_likelihood(truth, data)
    assert_allclose(result.model.items.thresholds, items.thresholds, atol=0.2)


def test_the_theory_takes_graded_items():
    data = data_set("verbal_aggression")
    model = irt.fit_graded(data).model
    assert irt.reliability(model) == pytest.approx(float(irt.alpha(data)), abs=0.02)
    assert irt.abilities(model, data, "wle").estimate.corr(data.sum_scores) > 0.95
    assert model.items.n_parameters.tolist() == [3] * 24


def test_a_fit_of_ratings_is_named_for_what_it_is():
    fits = irt.fit_rasch, irt.fit_2pl, irt.fit_3pl, irt.fit_graded
    names = [fit(data_set("verbal_aggression")).method for fit in fits]
    assert names == ["Partial credit", *["Generalised partial credit"] * 2, "Graded response"]
