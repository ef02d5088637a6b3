"""Figures on booklets, routed tests, flat items and noise, and the table that tries them all."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references import data_set, values

import irtlab as irt
from calibration.check import Check
from calibration.checks import CHECKS, marginal
from calibration.table import STORED, calibrate
from calibration.truth import true_tests
from calibration.worlds import WORLDS, World

pytestmark = pytest.mark.filterwarnings("ignore::irtlab.DataWarning")


def mean_of(trial, world, seeds):
    return pd.DataFrame([trial(*world.draw(seed)[::-1]) for seed in range(seeds)]).mean()


@pytest.mark.parametrize("design", ["random", "unequal", "routed"])
@pytest.mark.parametrize("method", [irt.fit_2pl, irt.fit_rasch])
def test_after_booklets_the_figures_describe_the_tests_that_people_took(design, method):
    truth, data = World(n_items=30, n_persons=6000, design=design, kind="rasch").draw(1)
    model, true = method(data).model, true_tests(truth, data)
    assert [len(test.items) for _, test in model.booklets] == [20, 20]
    assert irt.reliability(model) == pytest.approx(irt.reliability(true), abs=0.02)
    assert irt.reliability(irt.Model(model.items, model.population)) > irt.reliability(true) + 0.03
    for figure in (irt.consistency, irt.accuracy):
        assert figure(model, 12) == pytest.approx(figure(true, 12), abs=0.015)
        with pytest.raises(ValueError, match="maximum of 20, below the cut of 21"):
            figure(model, 21)


def test_each_groups_model_describes_its_own_booklet():
    _, data = WORLDS["2,000 x 30, unequal booklets"].draw(2)
    fit = irt.fit_2pl(data)
    for number, model in enumerate(fit.models.values(), start=1):
        takers = data.scores[data.background.booklet == number]
        assert irt.reliability(model) == pytest.approx(irt.lambda2(takers), abs=0.02)


@pytest.mark.filterwarnings("ignore::irtlab.ConvergenceWarning")
def test_a_posterior_does_not_describe_the_pool_either():
    data = World(n_items=12, n_persons=200, design="random").draw(1)[1]
    fit = irt.fit_dp_rasch(data, warmup=10, draws=20, rng=1)
    assert len(fit.model.booklets) == 2
    with pytest.raises(ValueError, match="no one test"):
        fit.posterior(irt.reliability)


def test_a_test_stays_whole_if_some_ran_out_of_time():
    scores = World(n_items=20).draw(1)[1].scores
    scores.iloc[:200, 10:] = scores.iloc[:900, 19:] = np.nan
    assert irt.fit_2pl(scores).model.booklets == ()
    assert irt.alpha(scores) > 0.8


def test_with_no_booklets_and_no_whole_test_only_abilities_have_a_reliability():
    truth, data = World(n_items=30).draw(3)
    sparse = data.scores.mask(np.random.default_rng(3).random((1000, 30)) < 0.7)
    fit = irt.fit_2pl(sparse)
    with pytest.raises(ValueError, match="ability_reliability"):
        irt.reliability(fit.model)
    true = fit.abilities().estimate.corr(data.background.ability) ** 2
    assert irt.ability_reliability(fit.model, sparse) == pytest.approx(true, abs=0.06)


@pytest.mark.parametrize("name", ["phq9", "verbal_aggression"])
def test_the_abilities_reliability_matches_mirt(name):
    mirt, data = values("ability_reliability")[name], data_set(name)
    model = irt.fit_graded(data).model
    assert irt.ability_reliability(model) == pytest.approx(mirt["marginal"], abs=1e-3)
    assert irt.ability_reliability(model, data) == pytest.approx(mirt["empirical"], abs=1e-3)


def test_conditional_ml_refuses_a_routed_test_but_not_unequal_groups():
    routed = World(n_items=30, n_persons=600, design="routed", kind="rasch")
    conditions = {"routed": routed, "unequal": replace(routed, design="unequal")}
    methods = {"CML": lambda data: {"converged": irt.fit_conditional(data).converged}}
    rows = irt.study.run(conditions, methods, 30, measures=["converged"]).set_index("condition")
    assert rows.error["routed"].str.contains("Use fit_rasch").all()
    assert rows.converged["unequal"].sum() >= 27
    assert irt.fit_conditional(routed.draw(0)[1], check_routing=False).converged


@pytest.mark.parametrize("slope", [0.02, 0.05, 0.1, 0.2])
def test_a_nearly_flat_item_does_not_carry_the_wle_away(slope):
    sound = irt.Logistic(np.linspace(-1.5, 1.5, 8), 1.2)
    without = irt.abilities(irt.Model(sound), [[1] * 8], "wle").estimate[0]
    items = irt.Logistic([*sound.difficulty, 4 / slope], [*sound.slope, slope])
    found = irt.abilities(irt.Model(items), [[1] * 8 + [0], [1] * 9], "wle")
    assert found.estimate.to_numpy() == pytest.approx(without, abs=0.8)


def test_the_prior_finds_little_reliability_in_coin_flips():
    world = WORLDS["2,000 x 20, coin flips"]
    found = [irt.reliability(irt.fit_rasch(world.draw(seed)[1]).model) for seed in range(40)]
    assert np.median(found) < 0.035  # a prior at full strength gives 0.045


@pytest.mark.parametrize("world", ["100 x 20", "100 x 10, 5 categories"])
def test_the_histograms_ability_intervals_cover_in_a_small_sample(world):
    def trial(data, truth):
        return marginal.ability_errors(irt.fit_histogram, "eap", data)

    assert mean_of(trial, WORLDS[world], 12).coverage > 0.9


# Plain maximum likelihood gets the longer test, since on five items a slope can run away.
@pytest.mark.parametrize(("world", "prior"), [("1,000 x 5", "auto"), ("1,000 x 20", None)])
def test_the_histogram_gives_every_item_its_errors(world, prior):
    for seed in range(4):
        table = irt.fit_histogram(WORLDS[world].draw(seed)[1], prior=prior).item_table()
        assert (table[["slope_se", "difficulty_se"]] > 0).all(axis=None)


def test_accuracy_on_a_mixture_of_thousands_needs_little_memory():
    means = np.random.default_rng(0).normal(0, 0.8, 4000)
    items = irt.Logistic(np.linspace(-2, 2, 80), 1.3)
    tracemalloc.start()
    found = irt.accuracy(irt.Model(items, irt.dirichlet.NormalMixture(1, means, 0.6)), 50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert found == pytest.approx(irt.accuracy(irt.Model(items), 50), abs=0.003)


def test_the_log_likelihood_of_a_fit_with_groups_is_the_fits_own():
    data = WORLDS["200 x 30, unequal booklets"].draw(1)[1]
    fit = irt.fit_2pl(data, groups="booklet")
    assert irt.log_likelihood(fit.model, data) == pytest.approx(fit.log_likelihood, abs=0.02)
    assert irt.log_likelihood(fit.model, data, groups=None) < fit.log_likelihood - 1


def test_the_table_tells_a_sound_test_from_a_liberal_one_and_from_a_refusal():
    def refuses(data):
        raise ValueError("Too few persons.")

    checks = [
        Check("sound", lambda data, rng: {"false_alarms": np.mean(rng.random(200) < 0.05)}),
        Check("liberal", lambda data, rng: {"false_alarms": float(rng.random() < 0.5)}),
        Check("refuses", refuses),
    ]
    table = calibrate("small", WORLDS["100 x 5"], checks, seed=1, most=96, workers=1)
    assert table.verdict.tolist() == ["meets", "misses", "withheld"]
    assert table.refusal.iloc[2] == "Too few persons."


def test_the_stored_table_has_every_cell_and_every_test_has_its_power():
    stored = pd.read_csv(STORED)
    cells = [
        (check.name, name)
        for check in CHECKS
        for name, world in WORLDS.items()
        if check.applies(replace(world, kind=check.kind))
    ]
    assert list(zip(stored.check, stored.world, strict=True)) == cells
    power = stored.query("measure == 'false_alarms'").groupby("check").power.max()
    assert (power > 2 * 0.08).all()  # under every model, well above any rate of false alarms
    assert (power.groupby(power.index.str.split(":").str[0]).max() > 0.5).all()
