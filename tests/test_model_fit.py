"""Overall fit agrees with R, and its test and its interval hold."""

import numpy as np
import pandas as pd
import pytest
from fit_samples import ELEVEN, GRADED, MODEL, at_most, checked
from references import data_set, values

import irtlab as irt

MIRT = {key: row for key, row in values("overall_fit").items() if key != "about"}


@pytest.mark.parametrize("key", MIRT)
def test_matches_mirt(key):
    name, method = key.split()
    data = data_set(name)
    found = irt.model_fit(getattr(irt, f"fit_{method}")(data, prior=None), data)
    for label, value in MIRT[key].items():
        room = 0.003 if label.startswith("rmsea_") else 1e-4  # our interval may be wider
        assert found[label] == pytest.approx(value, rel=1e-4, abs=room)


@pytest.mark.parametrize(
    ("model", "size", "design", "fit"),
    [
        (MODEL, 25, "complete", irt.fit_2pl),
        (MODEL, 100, "gaps", irt.fit_2pl),
        (MODEL, 500, "unequal", irt.fit_2pl),
        (MODEL, 500, "routed", irt.fit_2pl),
        (GRADED, 500, "complete", irt.fit_graded),
        (ELEVEN, 25, "complete", irt.fit_rasch),
    ],
)
def test_a_true_model_passes(model, size, design, fit):
    table = pd.DataFrame(checked(irt.model_fit, model, size, 40, design, fit))
    assert table.p_value.notna().all()
    assert (table.p_value < 0.05).mean() < at_most(40)
    assert (table.statistic / table.df).mean() == pytest.approx(0.97, abs=0.3)
    assert table.rmsea_high.isna().all() == (design in ("unequal", "routed"))


@pytest.mark.parametrize("design", ["complete", "gaps", "unequal", "routed"])
def test_two_abilities_are_rejected(design):
    results = checked(irt.model_fit, MODEL, 2000, 5, design, correlation=0.3)
    assert max(result.p_value for result in results) < 0.05


@pytest.mark.parametrize("design", ["complete", "gaps"])
def test_the_interval_holds_the_rmsea_of_a_wrong_model(design):
    (true,) = checked(irt.model_fit, GRADED, 50_000, 1, fit=irt.fit_graded, correlation=0.5)
    table = pd.DataFrame(checked(irt.model_fit, GRADED, 500, 80, design, irt.fit_graded, 0.5))
    assert ((table.rmsea_low < true.rmsea) & (true.rmsea < table.rmsea_high)).mean() > 0.75
    assert table.srmsr.mean() == pytest.approx(true.srmsr, rel=0.2)


def test_too_many_items_are_refused():
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, 110)))
    with pytest.raises(ValueError, match="limit of 6,000"):
        irt.model_fit(model, irt.simulate(model, 50, rng=1))


def test_nine_persons_get_only_the_srmsr():
    with pytest.warns(irt.DataWarning, match="too few persons"):
        result = irt.model_fit(MODEL, irt.simulate(MODEL, 9, rng=1))
    assert result.dropna().index.tolist() == ["srmsr"]


def test_the_statistic_keeps_its_spread_when_most_answers_are_missing():
    given = np.random.default_rng(1).random((600, 12)) < 0.25
    samples = (irt.simulate(MODEL, 600, seed, administered=given) for seed in range(2, 42))
    with pytest.warns(irt.DataWarning, match="no interval"):
        table = pd.DataFrame([irt.model_fit(MODEL, data) for data in samples])
    assert np.std((table.statistic - table.df) / np.sqrt(2 * table.df)) < 1.5
