"""The plain EM algorithm, its accelerations, and the derivatives that both rest on."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import irtlab as irt
from irtlab.methods.davidian.density import DavidianFamily
from irtlab.methods.item_models import ITEM_MODELS
from irtlab.methods.marginal.acceleration import fast_em
from irtlab.methods.marginal.em import e_step, em, m_step
from irtlab.methods.marginal.estimation import set_up
from irtlab.methods.marginal.iterate import Iterate
from irtlab.methods.marginal.problem import Sheets
from irtlab.methods.marginal.weighted_score import WeightedScoreStep

STEPS = [[b] for b in np.linspace(-0.5, 1, 6)] + [[-1, 0.5], [-1, 0, 1]]
TRUTH = irt.PartialCredit(STEPS, 1.8, [0.2] * 6 + [0] * 2)
SECOND = np.arange(3000) % 3 == 0
GIVEN = (np.arange(8) != 2) | (np.arange(3000) % 2 == 0)[:, None]
ABILITY = np.random.default_rng(0).normal(0.5 * SECOND, 1 - 0.2 * SECOND)
DATA = irt.simulate(irt.Model(TRUTH), ABILITY, rng=1, administered=GIVEN)


def start(items, design):
    arguments = {"groups": SECOND} if "groups" in design else {}
    if "bank" in design:
        arguments["fixed"] = getattr(irt, f"fit_{items}")(DATA).model.items.select([1, 4, 7])
    at = set_up(DATA, items, **arguments)[0]
    return Iterate(replace(at.problem, steadied="prior" in design), at.x, at.nodes)


def one_row_each(at):
    """The same iterate, with every person's own answer sheet."""
    problem, booklet = at.problem, DATA.booklets[1]
    members = [problem.groups.member == group for group in range(len(problem.sheets))]
    categories = problem.model.sample.categories
    sheets = [Sheets(categories[rows], np.ones(rows.sum()), booklet[rows]) for rows in members]
    return Iterate(replace(problem, sheets=sheets), at.x, at.nodes)


@pytest.mark.parametrize("items", ITEM_MODELS)
@pytest.mark.parametrize("design", ["plain", "groups and prior", "bank"])
def test_the_plain_and_the_fast_routes_reach_the_same_maximum(items, design):
    at = start(items, design)
    plain = em(e_step(one_row_each(at)), e_step, m_step, tolerance=1e-8)
    fast = fast_em(at)
    assert plain.status == fast.status == "converged"
    assert fast.found.log_posterior == pytest.approx(plain.found.log_posterior, abs=1e-3)
    assert_allclose(fast.found.at.x, plain.found.at.x, atol=0.005)
    assert len(fast.history) < len(plain.history)


@pytest.mark.parametrize("items", ["rasch", "2pl"])
def test_the_weighted_score_gives_the_plain_step(items):
    at = one_row_each(start(items, "groups"))
    plain, short = e_step(at), WeightedScoreStep(at)(at)
    assert short.log_likelihood == pytest.approx(plain.log_likelihood, abs=2e-4)
    assert_allclose(m_step(short).step()[0], m_step(plain).step()[0], atol=1e-5)


@pytest.mark.parametrize("items", ITEM_MODELS)
def test_the_gradient_is_that_of_the_log_posterior(items):
    shapes = np.array([[1, 0.9], [0.1, -0.2], [0.3, 0.2]])
    at = one_row_each(start(items, "groups and prior").with_family(DavidianFamily(), shapes))
    at = at.moved(m_step(e_step(at)).step()[0] / 5)
    gradient = m_step(e_step(at)).gradient
    for direction in np.random.default_rng(0).normal(size=(5, len(at.x))) * (gradient != 0):
        up, down = (e_step(at.moved(size * direction)).log_posterior for size in (1e-6, -1e-6))
        assert (up - down) / 2e-6 == pytest.approx(gradient @ direction, rel=1e-5, abs=1e-3)
