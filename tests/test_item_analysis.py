"""Classical statistics, against R, against their definitions, and on careless input."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irtlab as irt
from calibration.checks.classical import alpha_interval
from calibration.worlds import WORLDS

DEXTER = json.loads((Path(__file__).parent / "reference" / "dexter.json").read_text())
RELIABILITIES = [irt.alpha, irt.lambda2, irt.standard_error_of_measurement]


@pytest.fixture
def ratings():
    return irt.datasets.verbal_aggression().scores


def plain_alpha(x):
    n = x.shape[1]
    return n / (n - 1) * (1 - x.var(axis=0).sum() / x.sum(axis=1).var())


def test_alpha_matches_dexter_and_is_a_float_with_an_interval(ratings):
    alpha = irt.alpha(ratings)
    assert alpha == pytest.approx(DEXTER["alpha"], abs=1e-6)
    assert isinstance(alpha, float)
    assert irt.alpha(ratings, level=0.99).low < alpha.low < alpha < alpha.high < 1
    assert repr(pickle.loads(pickle.dumps(alpha))) == "0.888 (95% interval 0.864 to 0.907)"


@pytest.mark.parametrize(
    ("persons", "items"),
    [
        (50, irt.Logistic(np.linspace(-2, 2, 10))),
        (200, irt.Logistic(np.linspace(0, 2, 6), slope=np.linspace(0.4, 2.5, 6))),
        (100, irt.PartialCredit([[0.5, 1, 2]] * 4 + [[0.0]] * 4, slope=1.5)),
    ],
)
def test_the_interval_covers_the_populations_alpha_95_times_in_100(persons, items):
    model = irt.Model(items)
    own = sum(irt.score_variance(irt.Model(items.select([i]))).observed for i in items.names)
    truth = len(items) / (len(items) - 1) * (1 - own / irt.score_variance(model).observed)
    samples = np.split(irt.simulate(model, 1000 * persons, rng=1).values, 1000)
    covered = [alpha.low < truth < alpha.high for alpha in map(irt.alpha, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.021)  # three standard errors


def test_item_statistics_follow_their_definitions(ratings):
    table = irt.item_analysis(ratings)
    for item in ratings:
        rest = ratings.drop(columns=item)
        assert table.item_rest[item] == pytest.approx(ratings[item].corr(rest.sum(axis=1)))
        assert table.alpha_if_dropped[item] == pytest.approx(plain_alpha(rest.to_numpy()))
    assert np.allclose(table.difficulty, ratings.mean() / 2)
    assert np.allclose(table.sd, ratings.std())


def test_lambda2_is_above_alpha_and_equals_it_for_two_items(ratings):
    assert irt.alpha(ratings) < irt.lambda2(ratings) < 1
    assert irt.lambda2(ratings.iloc[:, :2]) == pytest.approx(irt.alpha(ratings.iloc[:, :2]))


def test_lambda2_and_the_standard_error_are_close_to_the_truth():
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, 20), slope=np.tile([0.4, 2], 10)))
    data = irt.simulate(model, 20_000, rng=1)
    assert irt.lambda2(data) == pytest.approx(irt.reliability(model), abs=0.008)
    error = irt.standard_error_of_measurement(data, irt.reliability(model))
    assert error**2 == pytest.approx(irt.score_variance(model).error, rel=0.03)


def test_spearman_brown_gives_the_reliability_of_a_repeated_test():
    short, long = (irt.reliability(irt.Model(irt.Logistic([-1, 0, 2] * k))) for k in (2, 6))
    assert irt.spearman_brown(short, 3) == pytest.approx(long)
    assert irt.spearman_brown(long, [1 / 3, 1]) == pytest.approx([short, long])


def test_empty_rows_order_and_coding_change_nothing(ratings):
    before = ratings.copy()
    other = (ratings + 1).reindex(range(330)).sample(frac=1, random_state=1).iloc[:, ::-1]
    for statistic in RELIABILITIES:
        assert statistic(other) == pytest.approx(statistic(ratings))
    assert irt.alpha(other).low == pytest.approx(irt.alpha(ratings).low)
    tables = [irt.item_analysis(x).drop(columns="mean") for x in (ratings, other)]
    pd.testing.assert_frame_equal(tables[0], tables[1].iloc[::-1])
    pd.testing.assert_frame_equal(ratings, before)


def test_reversed_and_constant_items_are_named_and_counted_as_given(ratings):
    given = ratings.assign(S1DoCurse=2 - ratings.S1DoCurse, S1DoScold=1)
    notes = irt.item_analysis(given).note
    assert notes[notes != ""].to_dict() == {"S1DoCurse": "reversed", "S1DoScold": "constant"}
    assert irt.alpha(given) == pytest.approx(plain_alpha(given.to_numpy()))


def test_booklets_get_item_statistics_but_no_single_alpha(ratings):
    split = ratings.copy()
    split.iloc[::2, :6] = split.iloc[1::2, -6:] = np.nan
    for statistic in RELIABILITIES:
        with pytest.raises(ValueError, match="different sets of items.*ability_reliability"):
            statistic(split)
    assert irt.alpha(split.iloc[::2]) == pytest.approx(irt.alpha(ratings.iloc[::2, 6:]))
    table = irt.item_analysis(split)
    assert table.persons.tolist() == [158] * 6 + [316] * 12 + [158] * 6
    assert (table.item_rest - irt.item_analysis(ratings).item_rest).abs().mean() < 0.05


def test_a_few_skipped_questions_leave_alpha_as_it_was():
    scores = irt.datasets.phq9().scores
    for row in range(25):
        scores.iloc[200 * row, row % 9] = np.nan
    for statistic in RELIABILITIES:
        assert statistic(scores) == pytest.approx(statistic(scores.dropna()), rel=0.005)
    assert irt.item_analysis(scores).alpha_if_dropped.notna().all()


def test_with_scattered_gaps_the_interval_covers_the_whole_tests_alpha():
    world, covered = WORLDS["100 x 20, 15% gaps"], []
    for truth, data in map(world.draw, range(400)):
        covered.append(alpha_interval(data, truth)["coverage"])
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)


def test_distractors_are_matched_by_label_and_blanks_are_shown():
    first = pd.Categorical([9, 9, 1, 3, None], categories=[1, 3, 5, 9])
    options = pd.DataFrame({"a": first, "b": [3, 3, 3, 1, 1], "c": [1] * 5})
    table = irt.distractor_table(irt.Responses.from_options(options, {"a": 9, "b": 3, "c": 5}))
    assert table.loc["a"].persons.to_dict() == {1: 1, 3: 1, 5: 0, 9: 2, "(blank)": 1}
    assert table.index[table.key].tolist() == [("a", 9), ("b", 3), ("c", 5)]
    assert table.loc["b"].mean_rest.tolist() == pytest.approx([0, 2 / 3])


def test_the_keys_row_repeats_the_item_analysis():
    data = irt.datasets.swesat()
    keys, items = irt.distractor_table(data).query("key"), irt.item_analysis(data)
    assert np.allclose(keys[["share", "correlation"]], items[["difficulty", "item_rest"]])


def test_the_smallest_tables_give_limits_and_not_errors():
    twins = irt.alpha([[0, 0], [1, 1], [0, 0], [1, 1]])
    assert (twins, twins.low, twins.high) == pytest.approx((1, 1, 1))
    assert irt.alpha([[0, 0], [0, 0], [1, 0]]).low == -np.inf
    assert irt.item_analysis([[1, 0]]).difficulty.tolist() == [1, 0]
    assert irt.item_analysis([[1, np.nan], [0, np.nan]]).note[1] == "not administered"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: irt.alpha([[0, 1], [1, 0], [0, 1]]), "same sum score"),
        (lambda: irt.lambda2([[0], [1], [1]]), "2 items"),
        (lambda: irt.alpha([[0, 1]] * 3, level=95), "such as 0.95"),
        (lambda: irt.spearman_brown(1.2, 2), "from 0 to 1"),
        (lambda: irt.spearman_brown(0.8, 0), "above 0"),
    ],
)
def test_refusals_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()
