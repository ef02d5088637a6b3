"""Under monotone curves, kernel or spline, a higher score on an item never lowers an EAP."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

import irtlab as irt
from irtlab.core.tabulated import OptionCurves
from irtlab.methods.kernel.monotone import make_monotone

THETA = np.linspace(-2, 2, 41)
METHODS = [irt.fit_kernel, irt.fit_splines]


def lowered(model, scores):
    """How many EAPs fall when each person gets one more mark on each item in turn."""
    before, count = irt.abilities(model, scores)["estimate"], 0
    for item, marks in scores.items():
        more = scores.assign(**{item: np.minimum(marks + 1, marks.max())})
        count += (irt.abilities(model, more)["estimate"] < before - 1e-8).sum()
    return count


@pytest.mark.parametrize("method", METHODS)
def test_an_extra_mark_never_lowers_an_eap(method):
    scores = irt.datasets.national_maths().scores
    assert lowered(method(scores).model, scores) > 0
    assert lowered(method(scores, monotone=True).model, scores) == 0


@pytest.mark.filterwarnings("ignore::irtlab.DataWarning", "ignore::irtlab.ConvergenceWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("persons", "slope"), [(25, 0.6), (400, 2)])
def test_ratios_rise_even_where_categories_are_empty(method, persons, slope):
    steps = [np.linspace(-1.5, 1.5, size) for size in (10, 10, 6, 4, 2, 1)]
    data = irt.simulate(irt.Model(irt.PartialCredit(steps, slope)), persons, rng=0)
    items = method(data, monotone=True).model.items
    chances = items.probabilities(np.linspace(-6, 6, 601))
    for i, width in enumerate(items.n_categories):
        log_ratios = np.diff(np.log(chances[:, i, :width]), axis=1)
        assert np.diff(log_ratios, axis=0).min() > -1e-9


def test_a_right_wrong_curve_is_plain_isotonic_regression():
    rng = np.random.default_rng(0)
    right, persons = np.r_[0, 0, rng.random(30), 1], rng.uniform(1, 50, 33)
    rising = isotonic_regression(right, weights=persons).x
    repaired = make_monotone(np.c_[1 - right, right, 0 * right], persons)
    assert np.allclose(repaired, np.c_[1 - rising, rising, 0 * right], atol=1e-9)


def test_curves_whose_ratios_rise_are_left_alone():
    curves = irt.PartialCredit([[-1, 0.5, 0, 1]], slope=0.8).probabilities(THETA)[:, 0]
    assert np.allclose(make_monotone(curves, np.full(41, 20.0)), curves, atol=1e-8)


def test_monotone_splines_score_right_and_wrong_alone():
    data = irt.datasets.swesat().select(np.arange(5000) < 600, items=np.arange(80) < 15)
    items = irt.fit_splines(data, monotone=True).model.items
    assert not isinstance(items, OptionCurves)
    assert np.diff(items.expected_scores(THETA), axis=0).min() > -1e-12
