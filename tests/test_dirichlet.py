"""The Dirichlet process prior, and the fits built on it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import irtlab as irt
from irtlab.methods import dirichlet
from irtlab.methods.dirichlet import diagnostics

ITEMS = irt.Logistic(np.linspace(-2, 2, 20))
BIMODAL = irt.Mixture([irt.Normal(-1.2, 0.5), irt.Normal(1.3, 0.5)], [0.6, 0.4])
TRUTH = irt.Model(ITEMS, BIMODAL)
FITTERS = {
    "atoms": irt.fit_dp_rasch,
    "mixture": lambda data, **given: irt.fit_dp_rasch(data, mixture=True, **given),
    "2PL": irt.fit_dp_2pl,
}
every_fitter = pytest.mark.parametrize("fitter", FITTERS.values(), ids=FITTERS)


def brief(fitter, data, draws=15, warmup=20, **given):
    """A run too short to converge, which has to say so."""
    with pytest.warns(Warning) as caught:
        fit = fitter(data, chains=2, warmup=warmup, draws=draws, rng=1, **given)
    assert {w.category for w in caught} <= {irt.ConvergenceWarning, irt.DataWarning}
    assert not fit.converged and any("not settled" in note for note in fit.notes)
    return fit


@pytest.fixture(scope="module")
def small():
    return irt.simulate(TRUTH, 150, rng=1).scores.iloc[:, ::3].add_prefix("q")


@pytest.fixture(scope="module")
def recovered():
    return irt.fit_dp_rasch(irt.simulate(TRUTH, 3000, rng=2), mixture=True, rng=1)


def test_both_constructions_give_the_same_clusters():
    rng = np.random.default_rng(1)
    by_tables = [dirichlet.chinese_restaurant(3, 40, rng).max() + 1 for _ in range(500)]
    by_sticks = [
        len(set(dirichlet.draw_population(3, rng=rng).sample(40, rng))) for _ in range(500)
    ]
    exact = sum(3 / (3 + seated) for seated in range(40))
    assert dirichlet.expected_clusters(3, 40) == pytest.approx(exact)
    for counts in (by_tables, by_sticks):
        assert np.mean(counts) == pytest.approx(exact, abs=3 * stats.sem(counts))


def test_the_weight_of_a_set_has_a_beta_distribution():
    rng = np.random.default_rng(2)
    below = [dirichlet.draw_population(5, stats.uniform(), rng=rng).cdf(0.3) for _ in range(600)]
    assert stats.kstest(below, stats.beta(1.5, 3.5).cdf).pvalue > 0.001


def test_normal_mixture_agrees_with_the_general_mixture():
    ours, theta = dirichlet.NormalMixture([3, 2], [-1.2, 1.3], 0.5), np.linspace(-3, 3, 7)
    np.testing.assert_allclose(ours.pdf(theta), BIMODAL.pdf(theta))
    np.testing.assert_allclose(ours.cdf(theta), BIMODAL.cdf(theta))
    assert irt.reliability(irt.Model(ITEMS, ours)) == pytest.approx(irt.reliability(TRUTH))
    assert stats.kstest(ours.sample(20_000, 1), BIMODAL.cdf).pvalue > 0.001


@pytest.mark.parametrize(("name", "mixture"), [("DPrasch", False), ("DPMrasch", True)])
def test_agrees_with_dppackage(name, mixture):
    """DPpackage 1.1-7.4, whose difficulties have a Monte Carlo error of about 0.01."""
    reference = json.loads((Path(__file__).parent / "reference" / "dppackage.json").read_text())
    data = (irt.datasets.verbal_aggression().scores[reference["items"]] > 0).astype(int)
    fit, theirs = irt.fit_dp_rasch(data, mixture=mixture, rng=1), reference[name]
    assert fit.converged and fit.truncation_error < 0.1
    table = fit.item_table()
    # Items with equal totals have the same posterior, so such pairs of estimates are pooled.
    pooled = (
        pd.Series(theirs["difficulty_mean"], data.columns).groupby(data.sum()).transform("mean")
    )
    np.testing.assert_allclose(table["difficulty"], pooled, atol=0.03)
    np.testing.assert_allclose(table["difficulty_se"], theirs["difficulty_sd"], rtol=0.1)
    by_score = fit.abilities()["estimate"].groupby(data.sum(axis=1)).first()
    np.testing.assert_allclose(by_score[3:22], theirs["ability_mean"][3:22], atol=0.1)


def test_recovers_items_and_population(recovered):
    table = recovered.item_table()
    assert recovered.converged
    assert ((table["difficulty"] - ITEMS.difficulty).abs() < 4 * table["difficulty_se"]).all()
    for kind, widest in [("pdf", 0.2), ("cdf", 0.08)]:
        band = recovered.population_band([-1.2, 0, 1.3], kind)
        width = band["upper"] - band["lower"]  # about four posterior SDs
        assert ((getattr(BIMODAL, kind)(band.index) - band["mean"]).abs() < width).all()
        assert width.max() < widest
    reliabilities = recovered.posterior(irt.reliability, 60)
    assert abs(reliabilities.mean() - irt.reliability(TRUTH)) < 4 * reliabilities.std() < 0.02
    assert recovered.trace("population", "sd").mean() == pytest.approx(BIMODAL.sd, abs=0.08)


def test_person_summaries_match_the_true_model(recovered):
    found, true = recovered.abilities(), recovered.data.background["ability"]
    assert true.between(found["lower"], found["upper"]).mean() == pytest.approx(0.95, abs=0.015)
    for method in ("eap", "map"):
        ours = recovered.abilities(method)["estimate"]
        assert (ours - irt.abilities(TRUTH, recovered.data, method)["estimate"]).abs().mean() < 0.07
        plugged_in = irt.abilities(recovered.model, recovered.data, method)["estimate"]
        assert (ours - plugged_in).abs().mean() < 0.01


def test_predictive_check_passes_the_truth_and_catches_unequal_slopes(recovered):
    def item_total(data):
        return data.scores.corrwith(data.sum_scores).std()

    check = recovered.predictive_check(draws=40, rng=1)
    assert check["observed"].sum() == 3000
    assert check["observed"].between(check["lower"], check["upper"]).mean() > 0.85
    uneven = irt.Model(irt.Logistic([0.0] * 8, slope=[0.3, 2.5] * 4))
    fit = brief(irt.fit_dp_rasch, irt.simulate(uneven, 500, rng=1))
    assert fit.predictive_check(item_total, draws=20, rng=1)["p"].item() == 0


@pytest.mark.parametrize("name", FITTERS)
def test_recovers_partial_credit_items_from_booklets(name):
    rng = np.random.default_rng(3)
    slopes = np.tile([0.8, 1.3, 1.8], 4) if name == "2PL" else 1.0
    steps = [[b - 0.6, b + 0.6] if i % 2 else [b] for i, b in enumerate(np.linspace(-1, 1, 12))]
    items = irt.PartialCredit(steps, slopes)
    given = np.arange(12) % 4 != rng.integers(4, size=(1200, 1))
    population = irt.Mixture([irt.Normal(-0.8, 0.6), irt.Normal(0.8, 0.6)])
    data = irt.simulate(irt.Model(items, population), 1200, rng, administered=given)
    table = brief(FITTERS[name], data, draws=100).item_table()
    for column, true in [("step_1", items.steps[:, 0]), ("step_2", items.steps[:, 1])]:
        assert ((table[column] - true) / table[f"{column}_se"]).abs().max() < 3.5
    assert ((table["slope"] - slopes).abs() <= 3.5 * table["slope_se"]).all()
    assert table["step_2"].isna().tolist() == [True, False] * 6


@every_fitter
def test_order_coding_and_empty_rows_change_nothing(fitter, small):
    before = small.copy()
    fit = brief(fitter, small)
    pd.testing.assert_frame_equal(small, before)
    changed = (small + 1).reindex([*small.index, 900, 901]).sample(frac=1, random_state=1)
    changed = changed.iloc[:, ::-1].assign(easy=changed["q0"] * 0 + 1)
    other = brief(fitter, changed)
    assert other.abilities().index.equals(changed.index)
    assert other.item_table().loc["easy", "note"] == "constant"
    assert any("Empty rows" in note for note in other.notes)
    columns = ["estimate", "se", "lower", "upper"]
    pd.testing.assert_frame_equal(
        other.abilities().loc[small.index, columns],
        fit.abilities()[columns],
        check_index_type=False,
    )
    pd.testing.assert_frame_equal(other.item_table().loc[small.columns], fit.item_table())
    nobody = other.abilities().loc[900]
    assert nobody["estimate"] == pytest.approx(other.model.population.mean, abs=0.01)
    assert 0 < irt.reliability(other.model) < 1


@every_fitter
def test_floor_twins_and_reversal_give_finite_flagged_results(fitter):
    data = irt.simulate(TRUTH, 600, rng=4).scores
    data.iloc[:200], data.iloc[200] = 0, 1
    data[9], data[20] = 1 - data[9], data[10]
    fit = brief(fitter, data)
    notes = fit.item_table()["note"]
    assert notes[9] == "reversed" and notes[10] == notes[20] == "identical answers"
    assert (fit.model.items.slope[9] < 0) == (fitter is irt.fit_dp_2pl)
    for method in ("eap", "map", "wle"):
        assert np.isfinite(fit.abilities(method)).all(axis=None)
        assert fit.abilities(method)["estimate"][:200].nunique() == 1


@pytest.mark.parametrize(
    ("name", "persons", "length"),
    [("atoms", 20, 2), ("mixture", 20, 2), ("2PL", 20, 3), ("atoms", 12, 1400), ("2PL", 12, 1400)],
)
def test_tiny_samples_and_long_tests(name, persons, length):
    data = irt.simulate(irt.Model(irt.Logistic(np.linspace(-1, 1, length))), persons, rng=5)
    fit = brief(FITTERS[name], data, draws=10, warmup=10)
    assert np.isfinite(fit.abilities()).all(axis=None)
    assert fit.abilities()["estimate"].corr(data.scores @ fit.model.items.slope) > 0.95


@every_fitter
def test_noise_is_not_reliable(fitter):
    """The estimate cannot be negative, so it averages about 0.015, with an SD of 0.012."""
    noise = [np.random.default_rng(seed).integers(2, size=(2000, 10)) for seed in range(3)]
    fits = [brief(fitter, data, draws=40, warmup=100) for data in noise]
    assert np.mean([irt.reliability(fit.model) for fit in fits]) < 0.06
    assert np.mean([fit.posterior(irt.reliability, 20).min() for fit in fits]) < 0.04


@every_fitter
@pytest.mark.parametrize("sd", [0.4, 5])
def test_the_spread_of_the_population_is_learnt(fitter, sd):
    truth = irt.Model(irt.Logistic(sd * np.linspace(-1, 1, 20)), irt.Normal(0, sd))
    data = irt.simulate(truth, 1500, rng=6)
    fit = brief(fitter, data, draws=40, warmup=100)
    assert irt.reliability(fit.model) == pytest.approx(float(irt.alpha(data)), abs=0.04)
    assert fit.model.population.sd * fit.model.items.slope.mean() == pytest.approx(sd, rel=0.2)


@every_fitter
def test_diagnostics_follow_what_is_reported_in_the_order_of_the_data(fitter):
    data = irt.datasets.verbal_aggression().scores.iloc[:, [5, 0, 9, 2]].replace(2, 3)
    fit = brief(fitter, data)
    rows, table = fit.diagnostics, fit.item_table()
    for kind in ("difficulty", "step_1", "step_2"):
        assert list(rows.loc[kind].index) == list(data.columns)
        np.testing.assert_allclose(rows.loc[kind, "sd"], table[f"{kind}_se"])
    reliabilities = fit.posterior(irt.reliability).reshape(-1, 2).T
    np.testing.assert_allclose(fit.trace("reliability", "4 items"), reliabilities, atol=0.005)
    for kind in ["cdf", "pdf"][: 1 + fit.model.population.continuous]:
        theta = rows.loc[kind].index.to_numpy(float)
        drawn = fit.posterior(lambda model, k=kind, x=theta: getattr(model.population, k)(x))
        assert len(theta) > 5
        np.testing.assert_allclose(rows.loc[kind, "mean"], drawn.mean(axis=0))
        np.testing.assert_allclose(fit.population_band(theta, kind)["mean"], drawn.mean(axis=0))


def test_a_band_that_has_not_settled_is_not_called_converged():
    data = irt.simulate(irt.Model(ITEMS), 60, rng=7)

    def stuck(draws):  # one chain disagrees about the CDF, and about nothing else
        return {("cdf", 0.0): draws.cdf(np.zeros(1))[:, 0] + (np.arange(len(draws.sds)) % 4 == 0)}

    with pytest.MonkeyPatch.context() as patch, pytest.warns(irt.ConvergenceWarning) as caught:
        patch.setattr(diagnostics, "band_traces", stuck)
        fit = irt.fit_dp_rasch(data, rng=1)
    assert not fit.converged and fit.summary()["converged"] == "NO"
    assert "Only the population's band is in doubt. Try draws=" in str(caught[0].message)
    assert fit.trace("cdf", 0.0).shape[1] < 6400  # it was not waited for


def test_the_mean_of_the_mixtures_is_small_and_faithful(recovered):
    population, theta = recovered.model.population, np.linspace(-4, 4, 33)
    assert len(population.weights) < 600
    band = recovered.population_band(theta)
    np.testing.assert_allclose(population.cdf(theta), band["mean"], atol=1e-3)


def test_priors_are_obeyed(small):
    published = dirichlet.Prior(concentration=(0.001, 0.001), base_sd=1, base_limit=1)
    for model in brief(irt.fit_dp_rasch, small, prior=published).models():
        assert np.ptp(model.population.nodes) <= 2
    few, many = (
        brief(irt.fit_dp_rasch, small, prior=dirichlet.Prior(concentration)).diagnostics
        for concentration in (0.5, 20)
    )
    assert 3 * few.loc[("process", "clusters"), "mean"] < many.loc[("process", "clusters"), "mean"]
    assert ("process", "concentration") not in few.index


def test_a_short_truncation_is_reported(small):
    fit = brief(irt.fit_dp_rasch, small, prior=dirichlet.Prior(20), truncation=2)
    assert fit.truncation_error > 0.5 and "Raise truncation" in repr(fit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: irt.fit_dp_rasch(x, chains=1), "chains"),
        (lambda x: irt.fit_dp_rasch(x, draws=0.5), "draws"),
        (lambda x: irt.fit_dp_rasch(x, prior=2), "Prior"),
        (lambda x: irt.fit_dp_2pl(x.iloc[:, :2]), "at least 3 items"),
        (lambda x: dirichlet.Prior(concentration=-1), "concentration"),
        (lambda x: dirichlet.Prior(concentration=(1, 2, 3)), "shape, rate"),
        (lambda x: dirichlet.Prior(base_limit=0), "base_limit"),
        (lambda x: dirichlet.stick_breaking(0), "concentration"),
        (lambda x: dirichlet.draw_population(1, sd=-1), "sd"),
        (lambda x: brief(irt.fit_dp_rasch, x).abilities("median"), "'eap', 'map'"),
        (lambda x: brief(irt.fit_dp_rasch, x).abilities(level=95), "level"),
        (lambda x: brief(irt.fit_dp_rasch, x).population_band([0], "pdf"), "use cdf"),
    ],
)
def test_bad_arguments_are_named(call, message, small):
    with pytest.raises(ValueError, match=message):
        call(small)


def test_plots_draw_what_the_fit_holds(recovered):
    def drawn(plot, *given, **more):
        ax = Figure().subplots()
        assert plot(*given, ax=ax, **more) is ax
        return ax

    ax = drawn(irt.plots.population_band, recovered, theta=[-1, 0, 1])
    density = recovered.model.population.pdf([-1, 0, 1])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), density, atol=1e-3)
    ax = drawn(irt.plots.chain_traces, recovered, "difficulty", 3)
    mean = np.mean([line.get_ydata() for line in ax.lines])
    assert len(ax.lines) == 4 and mean == pytest.approx(recovered.model.items.difficulty[3])
    ax = drawn(irt.plots.predictive_check, recovered.predictive_check(draws=3, rng=1))
    assert ax.lines[0].get_ydata().sum() == 3000
    ax = drawn(irt.plots.sticks, [0.5, 0.3, 0.2])
    starts = [path.vertices[:, 0].min() for path in ax.collections[0].get_paths()]
    assert starts == pytest.approx([0, 0.5, 0.8])
