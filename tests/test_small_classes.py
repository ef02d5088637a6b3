"""The default prior, the direction of the scale, and declared scales, as rates over many seeds."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from references import data_set

import irtlab as irt

pytestmark = pytest.mark.filterwarnings("ignore::irtlab.DataWarning")


def one_class(seed, persons, n_items=20, guessing=0.0, categories=2):
    rng = np.random.default_rng([seed, persons])
    b, slope = rng.normal(0, 1, n_items), rng.lognormal(0.2, 0.3, n_items)
    items = irt.Logistic(b, slope, guessing)
    if categories > 2:
        items = irt.Graded(b[:, None] + np.linspace(-1.5, 1.5, categories - 1), 1.4 * slope)
    return irt.simulate(irt.Model(items), persons, rng)


def flagged(fit, label="reversed"):
    return [i for i, notes in sorted(fit.sample.item_notes.items()) if label in notes]


def assert_meets_the_standard(fit, classes):
    rows = []
    for data in classes:
        result, truth = fit(data), data.background.ability
        persons = result.abilities()
        gain = persons.estimate.corr(truth) - data.sum_scores.corr(truth)
        covered = np.mean(abs(persons.estimate - truth) < 1.96 * persons.se)
        rows.append([result.converged, gain, covered, bool(flagged(result))])
    converged, gain, covered, called_reversed = np.mean(rows, axis=0)
    assert converged >= 0.99
    assert gain > -0.005
    assert covered >= 0.9
    assert called_reversed < 0.1


@pytest.mark.parametrize(("persons", "n_items"), [(15, 20), (25, 20), (25, 6), (200, 10)])
def test_the_2pl_in_a_small_class(persons, n_items):
    classes = (one_class(seed, persons, n_items) for seed in range(150))
    assert_meets_the_standard(irt.fit_2pl, classes)


@pytest.mark.parametrize("fit", [irt.fit_2pl, irt.fit_graded])
def test_ratings_in_a_small_class(fit):
    assert_meets_the_standard(fit, (one_class(seed, 25, 6, categories=5) for seed in range(100)))


@pytest.mark.parametrize("persons", [100, 300])
@pytest.mark.parametrize(
    ("fit", "classes"),
    [
        (irt.fit_3pl, 60),
        (partial(irt.fit_davidian, degree=2, items="3pl", starts=30), 20),
        (partial(irt.fit_ramsay, knots=2, items="3pl"), 20),
        (partial(irt.fit_histogram, items="3pl"), 20),
    ],
    ids=["normal", "davidian", "ramsay", "histogram"],
)
def test_the_3pl_in_a_small_sample(fit, classes, persons):
    assert_meets_the_standard(fit, (one_class(s, persons, guessing=0.2) for s in range(classes)))


def test_intervals_for_items_cover_under_the_prior():
    covered = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        items = irt.Logistic(rng.normal(0, 1, 12), rng.lognormal(0.2, 0.3, 12))
        table = irt.fit_2pl(irt.simulate(irt.Model(items), 40, rng)).item_table().dropna()
        for name in "slope", "difficulty":
            miss = abs(table[name] - getattr(items, name)[table.index])
            covered.append(np.mean(miss < 1.96 * table[f"{name}_se"]))
    assert min(np.mean(covered[::2]), np.mean(covered[1::2])) >= 0.9


@pytest.mark.parametrize(("persons", "falls", "named"), [(25, 0.55, 0.45), (100, 0.9, 0.9)])
def test_a_miskeyed_item_still_shows(persons, falls, named):
    found = []
    for seed in range(150):
        scores = one_class(seed, persons).scores
        scores[0] = 1 - scores[0]
        fit = irt.fit_2pl(scores)
        found.append([fit.model.items.slope[0] < 0, 0 in flagged(fit)])
    assert (np.mean(found, axis=0) > [falls, named]).all()


def test_a_questionnaire_with_many_items_unreversed():
    right = []
    for seed in range(60):
        scores = one_class(seed, 25, 10, categories=5).scores
        scores.iloc[:, :4] = 4 - scores.iloc[:, :4]
        right.append(np.mean((irt.fit_graded(scores).model.items.slope < 0) == (np.arange(10) < 4)))
    assert np.mean(right) > 0.95


@pytest.mark.filterwarnings("ignore::irtlab.ConvergenceWarning")
@pytest.mark.parametrize("prior", ["auto", None])
@pytest.mark.parametrize(
    ("fit", "slopes", "guessing"),
    [(irt.fit_2pl, [0.6, 0.6, -3, 0.6, 0.6], 0), (irt.fit_3pl, [1, 1, 0, 1, 1, 1, 1, 1], 0.2)],
)
def test_one_item_never_outvotes_the_rest(fit, slopes, guessing, prior):
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, len(slopes)), slopes, guessing))
    for seed in range(25):
        result = fit(irt.simulate(model, 1000, seed), prior=prior)
        assert (np.delete(result.model.items.slope, 2) > 0).all()
        assert set(flagged(result)) <= {2}


@pytest.mark.filterwarnings("ignore::irtlab.ConvergenceWarning")
@pytest.mark.parametrize("persons", [60, 500])
@pytest.mark.parametrize("fit", [irt.fit_rasch, irt.fit_2pl, irt.fit_3pl])
def test_a_mirrored_copy_is_named_as_the_cause(fit, persons):
    model = irt.Model(irt.Logistic(np.linspace(-1, 1, 7), 1.3))
    for seed in range(15):
        scores = irt.simulate(model, persons, seed).scores
        result = fit(scores.assign(mirror=1 - scores[3]))
        assert result.notes[0].startswith("Mirrored answers: items 3, mirror")
        assert not any("max_cycles" in note for note in result.notes)


def test_items_that_agree_by_luck_are_no_twins():
    fits = [irt.fit_rasch(one_class(seed, 12)) for seed in range(100)]
    twins = [flagged(fit, "identical answers") + flagged(fit, "mirrored answers") for fit in fits]
    assert np.mean(list(map(bool, twins))) < 0.03


def test_the_summary_and_compare_tell_of_a_prior():
    data = one_class(0, 60)
    steadied, plain = irt.fit_2pl(data), irt.fit_2pl(data, prior=None)
    assert "prior: added, because the data say too little" in repr(steadied)
    assert "prior" not in repr(plain)
    table = irt.compare(irt.fit_rasch(data, prior=None), steadied, plain)
    assert table.prior.tolist() == [False, True, False]
    assert table.parameters.is_monotonic_increasing and table.parameters.is_unique
    assert table.log_likelihood.is_monotonic_increasing
    assert steadied.log_likelihood == pytest.approx(
        irt.log_likelihood(steadied.model, data), abs=1e-4
    )
    with pytest.raises(ValueError, match='prior must be "auto", "always" or None'):
        irt.fit_2pl(data, prior=True)


def test_aic_under_a_prior_estimates_the_fit_to_a_new_class():
    """AIC stands for minus twice the log-likelihood of as many new persons."""
    misses = []
    for seed in range(60):
        data = one_class(seed, 2050, 12)
        fit = irt.fit_2pl(data.select(slice(50)))
        new = irt.log_likelihood(fit.model, data.select(slice(50, None))) / 40
        misses.append(fit.criteria()["aic"] + 2 * new)
    assert abs(np.mean(misses)) < 3 * np.std(misses) / np.sqrt(60)


def test_a_large_sample_hardly_feels_the_prior():
    fits = [irt.fit_2pl(data_set("swesat"), prior=prior) for prior in ("auto", "always")]
    assert [fit.has_prior for fit in fits] == [False, True]
    assert_allclose(*(fit.model.items.slope for fit in fits), atol=0.03)


def marked_classes(seed):
    data = one_class(seed, 50, 6, categories=11)
    return irt.Responses(data.scores[:25], scale=(0, 10)), data.select(slice(25, None))


@pytest.mark.parametrize(
    ("fit", "classes"),
    [
        (irt.fit_rasch, 40),
        (irt.fit_2pl, 40),
        (irt.fit_graded, 40),
        (partial(irt.fit_2pl, prior=None), 20),
        (irt.fit_kernel, 20),
        (irt.fit_splines, 5),
    ],
)
@pytest.mark.filterwarnings("ignore::irtlab.ConvergenceWarning")
def test_a_model_from_one_class_scores_the_next_on_a_declared_scale(fit, classes):
    agreement = []
    for seed in range(classes):
        first, second = marked_classes(seed)
        estimates = irt.abilities(fit(first).model, second.scores).estimate
        agreement.append(estimates.corr(second.background.ability))
    assert np.mean(agreement) > 0.8


@pytest.mark.parametrize("fit", [irt.fit_rasch, irt.fit_2pl, irt.fit_graded])
def test_every_declared_mark_is_a_category_and_counts_for_more_than_the_one_below(fit):
    first, _ = marked_classes(0)
    model = fit(first).model
    assert (model.items.n_categories == 11).all()
    sheets = pd.DataFrame(np.full((11, 6), 5)).T.copy()
    sheets.loc[0] = range(11)
    assert (np.diff(irt.abilities(model, sheets.T).estimate) > 0).all()


def test_scores_off_the_scale_or_on_none_are_refused():
    first, second = marked_classes(0)
    with pytest.raises(ValueError, match="declare their scale"):
        irt.abilities(irt.fit_2pl(first.scores).model, second)
    with pytest.raises(ValueError, match="has the score 11"):
        irt.abilities(irt.fit_kernel(first).model, [[11] * 6])
    with pytest.raises(ValueError, match="but its scale is 1 to 10"):
        irt.Responses(first.scores, scale=(1, 10))


def test_a_score_without_a_category_counts_as_the_nearest_and_says_so():
    scores = one_class(0, 200, 5, categories=4).scores
    items = irt.fit_conditional(irt.Responses(scores, scale=(0, 5))).model.items.select([0, 1])
    with pytest.warns(irt.DataWarning, match="item 1 did not occur"):
        found = irt.abilities(irt.Model(items), [[2, 5], [2, 3]])
    assert found.estimate[0] == found.estimate[1]
