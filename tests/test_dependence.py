"""Q3, the test of each pair and the eigenvalues find what one ability leaves out, and no more."""

import numpy as np
import pytest
from fit_samples import MODEL, at_most, checked, sample

import irtlab as irt


def test_q3_is_the_correlation_of_residuals_and_finds_a_dependent_pair():
    scores = sample(MODEL, 1000, 1, "routed")[0]
    scores.loc[:600, 6] = scores.loc[:600, 5]
    residuals = scores - MODEL.items.expected_scores(irt.abilities(MODEL, scores).estimate)
    table, pairs = irt.q3(MODEL, scores), irt.local_dependence(MODEL, scores)
    assert np.allclose(table, residuals.corr().mask(np.eye(12, dtype=bool)), equal_nan=True)
    assert pairs.index[0] == (5, 6) and len(pairs) == 66 - 16
    assert pairs.p_value.iloc[0] < 0.001 and pairs.q3.iloc[0] == table.loc[5, 6]


@pytest.mark.parametrize(("size", "design"), [(100, "complete"), (600, "routed")])
def test_few_samples_have_any_pair_flagged(size, design):
    tables = checked(irt.local_dependence, MODEL, size, 60, design)
    assert np.mean([table.p_value.min() < 0.05 for table in tables]) < at_most(60)
    assert np.std([table.z for table in tables]) == pytest.approx(0.95, abs=0.1)


def test_a_dependent_pair_is_found_among_100_persons():
    found = 0
    for seed in range(20):
        scores = sample(MODEL, 100, seed)[0]
        scores.loc[:60, 1] = scores.loc[:60, 0]
        found += irt.local_dependence(irt.fit_2pl(scores), scores).p_value[0, 1] < 0.05
    assert found >= 12


def test_too_many_pairs_are_refused():
    model = irt.Model(irt.Logistic(np.zeros(201)))
    with pytest.raises(ValueError, match="up to 200 items"):
        irt.local_dependence(model, irt.simulate(model, 10, rng=1))


def second_trait(fit, scores):
    second = irt.dimensionality(fit, scores).loc[2]
    return second.observed > second.limit


@pytest.mark.parametrize("design", ["complete", "gaps", "unequal", "routed"])
def test_dimensionality_tells_two_abilities_from_one(design):
    assert np.mean(checked(second_trait, MODEL, 1000, 40, design)) < at_most(40)
    assert np.mean(checked(second_trait, MODEL, 3000, 8, design, correlation=0.2)) > 0.6


def test_the_limit_narrows_past_5000_persons(monkeypatch):
    data = irt.simulate(MODEL, 30_000, rng=1)
    scaled = irt.dimensionality(MODEL, data, draws=39)
    monkeypatch.setattr("irtlab.theory.dimensionality.MOST_SIMULATED", 30_000)
    full = irt.dimensionality(MODEL, data, draws=39)
    assert np.allclose(scaled.expected[1:], full.expected[1:], atol=0.006)
    widths = [(table.limit - table.expected).mean() for table in (scaled, full)]
    assert widths[0] == pytest.approx(widths[1], rel=0.35)  # unscaled, it is 2.4 times as wide
