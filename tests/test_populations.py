"""Davidian curves, histograms and Ramsay curves."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import data_set, values
from scipy import stats

import irtlab as irt

BIMODAL = irt.Mixture([irt.Normal(-0.9, 0.19**0.5), irt.Normal(0.9, 0.19**0.5)])
ITEMS = irt.Logistic(np.linspace(-1.5, 1.5, 30), np.resize([1.2, 2.0], 30))


@cache
def davidian(name):
    return irt.fit_davidian(data_set(name))


@pytest.mark.parametrize("name", ["simulated_bimodal", "swesat2022"])
def test_every_degree_reaches_the_best_known_peak(name):
    fit, reference = davidian(name), values("davidian")[name]
    heights = fit.degrees.log_likelihood.to_numpy()
    assert (np.diff(heights) > -1e-6).all()
    assert (heights[2:7] > np.array(reference["best_known"]) - 0.5).all()
    assert (heights[2:] > reference["mirt"]).all()
    assert heights[0] == pytest.approx(irt.fit_2pl(fit.data).log_likelihood, abs=1e-3)


def test_hannan_quinn_chooses_the_degree_and_a_given_degree_gives_the_same_fit():
    fit = davidian("simulated_bimodal")
    table = fit.degrees
    assert table.parameters.tolist() == list(range(50, 61))
    assert_allclose(
        table.hq, -2 * table.log_likelihood + 2 * table.parameters * np.log(np.log(1000))
    )
    assert fit.degree == table.hq.idxmin() == fit.model.population.degree
    assert irt.fit_davidian(fit.data, degree=4).log_likelihood == table.log_likelihood[4]


def test_the_density_is_a_squared_polynomial_times_the_normal():
    population, z = irt.Davidian([0.5, -0.4, 0.3, 0.6]), np.linspace(-10, 10, 4001)
    density = population.polynomial(z) ** 2 * stats.norm.pdf(z)
    mean = np.trapezoid(z * density, z)
    sd = np.sqrt(np.trapezoid((z - mean) ** 2 * density, z))
    assert_allclose(population.pdf((z - mean) / sd), density * sd, atol=1e-9)


@pytest.mark.parametrize("fit", [irt.fit_davidian, irt.fit_histogram, irt.fit_ramsay])
def test_a_bimodal_population_is_recovered_and_used_in_scoring(fit):
    data = irt.simulate(irt.Model(ITEMS, BIMODAL), 4000, rng=1)
    result, theta = fit(data), np.linspace(-3, 3, 61)
    nodes, weights = result.model.quadrature()
    assert result.converged
    assert_allclose([weights @ nodes, weights @ nodes**2], [0, 1], atol=1e-4)
    distance = np.trapezoid(abs(result.model.population.cdf(theta) - BIMODAL.cdf(theta)), theta)
    assert distance < np.trapezoid(abs(stats.norm.cdf(theta) - BIMODAL.cdf(theta)), theta) / 2
    assert irt.log_likelihood(result.model, data, 2) == pytest.approx(
        result.log_likelihood, abs=0.02
    )
    assert (np.diff(result.history) > -1e-4).all()
    table = result.item_table()
    assert (abs(table.difficulty - ITEMS.difficulty) / table.difficulty_se).max() < 4

    flexible, normal = (
        (each.abilities().estimate - data.background.ability).abs().mean()
        for each in (result, irt.fit_2pl(data))
    )
    assert flexible < 0.97 * normal


def test_the_histogram_agrees_with_mirt():
    """A few far-out persons set a histogram's SD, so the two scales are linked first."""
    fit, mirt = (
        irt.fit_histogram(data_set("verbal_aggression").scores > 0, prior=None),
        values("histogram"),
    )
    assert 0 <= fit.log_likelihood - mirt["log_likelihood"] < 1
    scale, shift = np.polyfit(fit.model.items.difficulty, mirt["difficulty"], 1)
    linked = fit.model.items.rescaled(shift, scale)
    assert_allclose(linked.difficulty, mirt["difficulty"], atol=0.08)
    assert_allclose(linked.slope, mirt["slope"], rtol=0.07)


def test_a_normal_population_is_left_normal():
    data = irt.simulate(irt.Model(ITEMS), 1500, rng=2)
    assert irt.fit_davidian(data).degree == 0
    assert irt.fit_ramsay(data).knots == 0


@pytest.mark.parametrize("items", ["rasch", "3pl"])
def test_other_items_can_have_a_davidian_population(items):
    guessing = 0.15 * (items == "3pl")
    truth = irt.Model(irt.Logistic(np.linspace(-1, 1.5, 25), 1.6, guessing), BIMODAL)
    data = irt.simulate(truth, 3000, rng=3)
    fit = irt.fit_davidian(data, 2, items=items)
    assert fit.log_likelihood > irt.log_likelihood(truth, data)
    assert fit.log_likelihood == pytest.approx(irt.log_likelihood(fit.model, data), abs=0.01)
    assert fit.model.population.sd == pytest.approx(1.6 if items == "rasch" else 1, abs=0.08)


@pytest.mark.parametrize(
    ("fit", "arguments", "message"),
    [
        (irt.fit_davidian, {"degree": 11}, "degree must be a whole number from 0 to 10"),
        (irt.fit_davidian, {"items": "grm"}, "'rasch', '2pl', '3pl'"),
        (irt.fit_histogram, {"nodes": 2}, "nodes"),
        (irt.fit_ramsay, {"prior_sd": -1}, "prior_sd"),
    ],
)
def test_bad_arguments_are_named(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(data_set("lsat7"), **arguments)
