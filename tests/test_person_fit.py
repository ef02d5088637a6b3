"""Person fit flags few honest persons, and many careless ones."""

import numpy as np
import pandas as pd
import pytest
from fit_samples import ELEVEN, GRADED, MODEL, checked

import irtlab as irt

FIVE = irt.Model(MODEL.items.select([0, 3, 4, 7, 11]))


@pytest.mark.parametrize(
    ("model", "design", "fit"),
    [
        (FIVE, "complete", irt.fit_2pl),
        (MODEL, "gaps", irt.fit_2pl),
        (MODEL, "routed", irt.fit_2pl),
        (MODEL, "unequal", irt.fit_2pl),
        (ELEVEN, "complete", irt.fit_2pl),
        (GRADED, "complete", irt.fit_graded),
    ],
)
def test_few_honest_persons_are_flagged(model, design, fit):
    table = pd.concat(checked(irt.person_fit, model, 1000, 10, design, fit))
    assert 0.01 < (table.p_value < 0.05).mean() < 0.07


def test_the_statistic_is_snijders_formula():
    sheet, items = np.array([1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0, 1]), MODEL.items
    p = items.expected_scores(irt.abilities(MODEL, [sheet]).estimate)[0]
    logit, variance = np.log(p / (1 - p)), p * (1 - p)
    weight = logit - items.slope * (variance * items.slope @ logit) / (variance @ items.slope**2)
    wanted = (sheet - p) @ weight / np.sqrt(variance @ weight**2)
    assert irt.person_fit(MODEL, [sheet]).statistic[0] == pytest.approx(wanted)


def test_coin_flippers_are_found_on_a_long_test():
    model = irt.Model(irt.Logistic(np.linspace(-2, 2, 40), 1.3))
    flips = np.random.default_rng(1).integers(2, size=(200, 40))
    assert (irt.person_fit(model, flips).p_value < 0.05).mean() > 0.9


def test_rows_keep_their_order_and_those_with_nothing_to_judge_are_named():
    sheets = [[0, 0, 0, 0, 1], [np.nan] * 5, [1, 0, 1, 1, 0], [1, *[np.nan] * 4]]
    with pytest.warns(irt.DataWarning, match="rows c, a"):
        table = irt.person_fit(FIVE, pd.DataFrame(sheets, list("dcba"), FIVE.items.names))
    assert table.index.tolist() == list("dcba") and table.answered.tolist() == [5, 0, 5, 1]
    assert table.p_value["d"] < 0.05 < table.p_value["b"]
