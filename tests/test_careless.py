"""What careless users do, tried on every method. Each case has gone wrong in some IRT program."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlab as irt

pytestmark = pytest.mark.filterwarnings(
    "ignore::irtlab.DataWarning", "ignore::irtlab.ConvergenceWarning"
)

SHORT_RUN = {"chains": 2, "draws": 40, "warmup": 30, "rng": 1}
METHODS = {
    "rasch": irt.fit_rasch,
    "2pl": irt.fit_2pl,
    "3pl": irt.fit_3pl,
    "graded": irt.fit_graded,
    "conditional": irt.fit_conditional,
    "kernel": irt.fit_kernel,
    "monotone": partial(irt.fit_kernel, monotone=True),
    "splines": irt.fit_splines,
    "davidian": partial(irt.fit_davidian, degree=2, starts=30),
    "histogram": partial(irt.fit_histogram, nodes=21),
    "ramsay": partial(irt.fit_ramsay, knots=2),
    "dp rasch": partial(irt.fit_dp_rasch, **SHORT_RUN),
    "dp 2pl": partial(irt.fit_dp_2pl, **SHORT_RUN),
}
FREE_SLOPES = ["2pl", "3pl", "graded", "davidian", "histogram", "ramsay", "dp 2pl"]
NAMES = [f"q{i:02}" for i in range(10)]
RIGHT_WRONG = irt.Logistic(np.linspace(-1, 1, 10), 1.5, names=NAMES)
SCORES = irt.simulate(irt.Model(RIGHT_WRONG), 300, rng=1).scores
RATING = irt.PartialCredit([np.linspace(-1, 1, 4) + b for b in (-0.4, -0.2, 0, 0.2, 0.4)])
RATINGS = irt.simulate(irt.Model(RATING), 300, rng=2).scores

every_method = pytest.mark.parametrize("method", METHODS)


@cache
def plain(method):
    return METHODS[method](SCORES)


def assert_same_people(found, expected):
    assert_allclose(found[["estimate", "se"]], expected[["estimate", "se"]], atol=2e-3)


def warned(function, *arguments):
    """The result, and the text of the warnings that the user saw."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        return function(*arguments), " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("scoring", ["eap", "map", "ml", "wle"])
def test_1400_answers_from_one_person(scoring):
    items, grid = irt.Logistic(np.linspace(-2, 2, 1400), 1.3, 0.1), np.linspace(-4, 4, 81)
    for kind in (items, irt.Tabulated(grid, items.expected_scores(grid))):
        sheet = irt.simulate(irt.Model(kind), [0.7], rng=0)
        person = irt.abilities(irt.Model(kind), sheet, scoring).iloc[0]
        assert 0.03 < person.se < 0.1
        assert abs(person.estimate - 0.7) < 3 * person.se


@every_method
def test_empty_rows_are_kept_and_flagged_and_change_nothing(method):
    fit, message = warned(METHODS[method], SCORES.reindex(["top", *SCORES.index, "end"]))
    assert "rows top, end" in message
    people = fit.abilities()
    assert list(people.index[people.answered == 0]) == ["top", "end"]
    assert_same_people(people.iloc[1:-1], plain(method).abilities())
    assert_allclose(
        fit.model.items.probabilities(0.5), plain(method).model.items.probabilities(0.5), atol=1e-6
    )


@every_method
def test_shuffled_rows_and_columns_give_the_same_results_in_input_order(method):
    shuffled = SCORES.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    fit, expected = METHODS[method](shuffled), plain(method)
    assert fit.abilities().index.equals(shuffled.index)
    assert list(fit.item_table().index) == list(shuffled.columns)
    assert_same_people(fit.abilities().sort_index(), expected.abilities())
    new = irt.abilities(expected.model, shuffled).sort_index()
    assert_same_people(new, irt.abilities(expected.model, SCORES))


@every_method
def test_ratings_from_0_or_1_or_with_an_unused_category(method):
    expected, from_one = METHODS[method](RATINGS), METHODS[method](RATINGS + 1)
    assert_same_people(from_one.abilities(), expected.abilities())
    assert from_one.model.items.scores[0].tolist() == [1, 2, 3, 4, 5]
    assert irt.consistency(from_one.model, 15) == pytest.approx(irt.consistency(expected.model, 10))

    fit, message = warned(METHODS[method], RATINGS.replace({2: {4: 5}}))
    assert "Unused category: item 2" in message
    assert fit.model.items.scores[2].tolist() == [0, 1, 2, 3, 5]
    assert_same_people(fit.abilities(), expected.abilities())


@every_method
def test_odd_option_labels_and_a_distractor_that_nobody_chose(method):
    wrong = np.random.default_rng(0).choice([1, 9], SCORES.shape)
    options = pd.DataFrame(np.where(SCORES == 1, 5, wrong), columns=NAMES)
    data = irt.Responses.from_options(options, dict.fromkeys(NAMES, 5))
    assert data.scores.equals(SCORES)
    assert (
        METHODS[method](data).abilities().estimate.corr(plain(method).abilities().estimate) > 0.98
    )


@every_method
def test_all_right_or_all_wrong(method):
    model, sheets = plain(method).model, [[0] * 10, [1] * 10]
    ml, message = warned(irt.abilities, model, sheets, "ml")
    assert ml.estimate.tolist() == [-np.inf, np.inf]
    assert "infinite" in message
    for scoring in ("eap", "wle"):
        found = irt.abilities(model, sheets, scoring)
        assert np.isfinite(found.to_numpy()).all()
        assert found.estimate[0] < -0.5 < 0.5 < found.estimate[1]


@every_method
def test_a_reversed_item_is_named_and_not_flipped(method):
    fit, message = warned(METHODS[method], SCORES.assign(q04=1 - SCORES.q04))
    assert "Reversed: item q04" in message
    assert "reversed" in fit.item_table().note["q04"]
    if method in FREE_SLOPES:
        assert list(fit.item_table().query("slope < 0").index) == ["q04"]


def test_alpha_is_computed_as_given():
    given = SCORES.assign(q04=1 - SCORES.q04)
    expected = 10 / 9 * (1 - given.var().sum() / given.sum(axis=1).var())
    assert float(irt.alpha(given)) == pytest.approx(expected)


@every_method
def test_a_constant_item_is_named_and_counts_only_in_the_sum(method):
    fit, message = warned(METHODS[method], SCORES.assign(gift=1))
    assert "Constant: item gift" in message
    assert fit.item_table().note["gift"] == "constant"
    assert_same_people(fit.abilities(), plain(method).abilities())
    assert irt.consistency(fit.model, 6) == pytest.approx(
        irt.consistency(plain(method).model, 5), abs=1e-3
    )


@every_method
@pytest.mark.parametrize(
    "data",
    [SCORES.assign(copy=SCORES.q05), SCORES[:20], SCORES[["q03", "q06"]]],
    ids=["twins", "20 persons", "2 items"],
)
def test_thin_or_copied_data_give_a_flagged_result_or_a_reason(method, data):
    try:
        fit, message = warned(METHODS[method], data)
    except ValueError as refusal:
        assert data.shape[1] == 2 and "at least" in str(refusal)
        return
    assert np.isfinite(fit.abilities().to_numpy()).all()
    assert 0 <= irt.reliability(fit.model) <= 1
    if "copy" in data:
        assert "items q05, copy" in message
    if method in FREE_SLOPES:
        table = fit.item_table()
        assert table.note[table.slope.abs() > 9].str.contains("runaway").all()


@pytest.mark.parametrize("method", [name for name in FREE_SLOPES if name != "dp 2pl"])
def test_without_a_prior_the_slopes_of_twins_run_away_and_are_named(method):
    fit, message = warned(partial(METHODS[method], prior=None), SCORES.assign(copy=SCORES.q05))
    table = fit.item_table()
    assert {"q05", "copy"} <= set(table.index[table.slope > 9])
    assert table.note[table.slope > 9].str.contains("runaway").all()
    assert not fit.converged and "Runaway slope" in message


@every_method
def test_a_third_of_the_sample_at_the_floor(method):
    data = SCORES.copy()
    data.iloc[::3] = 0
    people = METHODS[method](data).abilities()
    assert np.isfinite(people.to_numpy()).all()
    assert (people.estimate.groupby([data[name] for name in NAMES]).nunique() == 1).all()


@every_method
def test_cuts_out_of_range_and_unknown_methods(method):
    fit = plain(method)
    assert_allclose([irt.consistency(fit.model, cut) for cut in (-1, 11)], 1)
    assert_allclose([irt.accuracy(fit.model, cut) for cut in (-1, 11)], 1)
    with pytest.raises(ValueError, match="one of 'eap'"):
        fit.abilities("best")


def test_a_negative_bandwidth():
    with pytest.raises(ValueError, match='"silverman", "cv", a number above 0'):
        irt.fit_kernel(SCORES, bandwidth=-0.3)


@every_method
def test_data_that_cannot_be_fitted_are_refused_with_the_cause(method):
    apart = SCORES.copy()
    apart.iloc[:150, :6] = apart.iloc[150:, 6:] = np.nan
    for data, message in [
        (apart, "No booklet links items q06, q07, q08, q09"),
        (SCORES.assign(q02=SCORES.q02 / 2), "Item q02 has the value 0.5 in row"),
        (SCORES.assign(q02=np.nan), "Nobody was given item q02"),
        (SCORES[:2], "at least 5 persons"),
        (SCORES[["q01"]], "items whose scores vary"),
    ]:
        with pytest.raises(ValueError, match=message):
            METHODS[method](data)


@every_method
def test_no_method_changes_its_input(method):
    array = SCORES.to_numpy().copy()
    array[::7, 0] = np.nan
    before = array.copy()
    fit = METHODS[method](array)
    fit.item_table(), fit.abilities(), irt.plausible_values(fit.model, array, rng=0)
    assert np.array_equal(array, before, equal_nan=True)
    assert array.flags.writeable
