"""What the report says of keys, distractors and traits, as rates over many simulated classes."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlab as irt
from irtlab.report import check_items
from irtlab.report.options import likelier_keys, offered, unused_distractors
from irtlab.report.traits import find_traits

LETTERS = np.array(list("ABCD"))
ITEMS = [f"q{i}" for i in range(1, 21)]


def sit(rng, persons, difficulty=-0.7, guessing=0.2):
    """A class's letters on a new exam of 20 items, and its key. By default 70% are right."""
    slope, hardness = rng.uniform(0.8, 1.8, 20), rng.normal(difficulty, 0.9, 20)
    chance = guessing + (1 - guessing) * expit(slope * (rng.normal(size=(persons, 1)) - hardness))
    key = rng.integers(4, size=20)
    slips = rng.integers(1, 4, chance.shape) * (rng.random(chance.shape) > chance)
    return LETTERS[(key + slips) % 4], key


def scored(chosen, key):
    table = pd.DataFrame(chosen, columns=ITEMS)
    return irt.Responses.from_options(table, dict(zip(ITEMS, LETTERS[key % 4], strict=True)))


def options(chosen, key):
    """The options as the report's rules see them. It is quicker than a distractor table."""
    right, picked = chosen == LETTERS[key % 4], chosen[:, :, None] == LETTERS
    rest = right.sum(axis=1, keepdims=True) - right
    products = (picked * (rest - rest.mean(axis=0))[:, :, None]).mean(axis=0)
    correlation = products / np.maximum(picked.std(axis=0) * rest.std(axis=0)[:, None], 1e-9)
    columns = {"key": np.arange(4) == key[:, None] % 4, "persons": picked.sum(axis=0)}
    table = pd.DataFrame(
        {name: values.ravel() for name, values in (columns | {"correlation": correlation}).items()},
        pd.MultiIndex.from_product([ITEMS, LETTERS], names=["item", "option"]),
    )
    return offered(table[table["key"] | (table["persons"] > 0)], ITEMS)


def words(report):
    """The text that a reader of the page sees or hears."""
    body = report.html.partition("<body>")[2]
    return " ".join([re.sub(r"<[^>]*>", "", body), *re.findall(r'aria-label="([^"]*)"', body)])


def summary(report):
    return re.sub(r"<[^>]*>", "", re.search(r'(?s)<ul class="summary">.*?</ul>', report.html)[0])


def test_the_rates_below_are_those_of_the_report():
    rng, doubted = np.random.default_rng(0), 0
    for _ in range(10):
        chosen, key = sit(rng, 25)
        key[:3] += 1
        found = check_items(scored(chosen, key)).query("finding == 'mis-keyed'")["likelier_key"]
        assert found.to_dict() == likelier_keys(options(chosen, key))
        doubted += len(found)
    assert doubted > 15


def test_most_wrong_keys_are_found_in_a_class_of_25():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        chosen, key = sit(rng, 25)
        typed = key + (np.arange(20) == 0) * rng.integers(1, 4)
        found.append(likelier_keys(options(chosen, typed)).get("q1") == LETTERS[key[0]])
    assert np.mean(found) >= 0.85


@pytest.mark.parametrize(
    ("persons", "difficulty", "guessing"),
    [(25, -0.7, 0.2), (25, 0, 0.2), (25, 0, 0), (10, -0.7, 0.2), (18, -0.7, 0.2), (100, 0, 0.2)],
)
def test_sound_exams_seldom_raise_an_alarm_or_list_a_distractor(persons, difficulty, guessing):
    rng = np.random.default_rng(0)
    exams = [options(*sit(rng, persons, difficulty, guessing)) for _ in range(300)]
    assert np.mean([bool(likelier_keys(exam)) for exam in exams]) < 0.05
    assert np.mean([any(unused_distractors(exam).values()) for exam in exams]) < 0.05


def test_a_glaring_key_is_doubted_even_if_the_best_students_chose_it():
    chosen, key = sit(np.random.default_rng(0), 25)
    order = np.argsort(-(chosen == LETTERS[key]).sum(axis=1))
    chosen[order, 0], key[0] = [*"AA", *"CD" * 3, "C", *"B" * 16], 0
    assert check_items(scored(chosen, key))["likelier_key"]["q1"] == "B"


def test_a_distractor_that_nobody_picks_is_listed_in_a_large_class():
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        chosen, key = sit(rng, 200, difficulty=0)
        dead = LETTERS[(key[0] + 1) % 4]
        chosen[chosen[:, 0] == dead, 0] = LETTERS[(key[0] + 2) % 4]
        found.append(unused_distractors(options(chosen, key))["q1"] == (dead,))
    assert np.mean(found) >= 0.9
    assert f"q1 ({dead})" in words(irt.make_report(scored(chosen, key)))


def test_only_a_large_class_gets_an_all_clear():
    chosen, key = sit(np.random.default_rng(0), 150)
    large, small = (words(irt.make_report(scored(rows, key))) for rows in (chosen, chosen[:25]))
    for clear in "No item shows clear signs of a wrong key", "None drew under":
        assert clear in large and clear not in small
    assert "Proofread the key" in small and "No item is clearly" not in small


def rate(rng, persons, loadings, correlation=0.0):
    """Ratings from 1 to 5. `loadings` has a row for each trait."""
    loadings = np.atleast_2d(loadings)
    between = np.where(np.eye(len(loadings)), 1, correlation)
    traits = rng.multivariate_normal(np.zeros(len(loadings)), between, persons)
    noise = rng.normal(size=(persons, loadings.shape[1])) * np.sqrt(1 - (loadings**2).sum(axis=0))
    centres = rng.uniform(2.5, 3.8, loadings.shape[1])
    ratings = (centres + 1.1 * (traits @ loadings + noise)).round().clip(1, 5)
    return pd.DataFrame(ratings, columns=ITEMS[: loadings.shape[1]])


def two_traits(signs=1):
    return np.kron(np.eye(2), np.full(5, 0.7)) * signs


@pytest.mark.parametrize("reversed_items", [[], [4], [1, 4, 7], [1, 3, 5, 7, 9]])
def test_the_list_of_what_to_reverse_is_right(reversed_items):
    rng, right = np.random.default_rng(0), []
    signs = np.where(np.isin(range(10), reversed_items), -1, 1)
    for _ in range(30):
        found = check_items(rate(rng, 60, rng.uniform(0.55, 0.8, 10) * signs))["finding"]
        right.append(list(np.flatnonzero(found == "reversed")) == reversed_items)
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize("persons", [20, 60, 300, 3000])
def test_one_trait_is_seldom_split(persons):
    rng = np.random.default_rng(0)
    found = [find_traits(rate(rng, persons, rng.uniform(0.3, 0.85, 12))) for _ in range(100)]
    assert np.mean([traits is not None and traits["trait"].max() > 1 for traits in found]) < 0.05


def test_two_traits_are_told_apart_each_with_its_reversed_items():
    rng, signs = np.random.default_rng(0), np.array([1, -1, 1, 1, -1, -1, 1, 1, 1, 1])
    found = [find_traits(rate(rng, 150, two_traits(signs), 0.3)) for _ in range(100)]
    truth = np.c_[np.repeat([1, 2], 5), signs]
    assert np.mean([np.array_equal(f[["trait", "direction"]], truth) for f in found]) >= 0.9


def test_reversed_items_that_form_their_own_group_are_still_listed():
    traits = find_traits(rate(np.random.default_rng(0), 1000, two_traits(), -0.55))
    assert traits["direction"].tolist() == [1] * 5 + [-1] * 5


@pytest.mark.parametrize(("persons", "cut"), [(30, None), (320, 30)])
def test_a_questionnaire_gets_its_own_words(persons, cut):
    table = rate(np.random.default_rng(0), persons, [0.8, -0.8, 0.8, 0.8, -0.8, *[0.7] * 4, 0])
    report = irt.make_report(table, scale=(1, 5), cut=cut)
    exam_words = r"(?i)\b(pass\w*|fail|weak\w*|strong\w*|right|abilit\w+|key|marks|students?)\b"
    assert not re.findall(exam_words, words(report))
    assert "Reverse q2 and q5" in summary(report) and "--reverse q2,q5" in words(report)
    mended = irt.make_report(table, scale=(1, 5), reverse=["q2", "q5"])
    assert "reversed" not in set(mended.items["finding"]) and "traits" not in summary(mended)


def test_several_traits_are_named_on_the_page():
    report = irt.make_report(rate(np.random.default_rng(0), 150, two_traits()), scale=(1, 5))
    assert "2 different traits" in summary(report) and "2 different traits" in repr(report)
    assert "q6, q7, q8, q9 and q10" in words(report)


def test_the_kind_can_be_declared_where_the_data_cannot_tell():
    table = (rate(np.random.default_rng(0), 40, [0.7] * 6) > 3).astype(int)
    neutral, exam, survey = (
        words(irt.make_report(table, kind=kind)) for kind in (None, "exam", "questionnaire")
    )
    assert "--kind questionnaire" in neutral and "--kind" not in exam + survey
    assert "% right" in exam and "% right" not in neutral + survey
    with pytest.raises(ValueError, match="kind"):
        irt.make_report(table, kind="quiz")


def test_the_summary_names_its_items_in_plain_words():
    chosen, key = sit(np.random.default_rng(0), 400)
    scores = scored(chosen, key).scores
    scores = scores.assign(q3=1 - scores["q3"], q9=np.arange(400) % 2)
    text = summary(irt.make_report(irt.Responses(scores), cut=12, kind="exam"))
    assert "Look at q3" in text and "q9 says little" in text
    assert not re.findall("standard error|discriminat|consistency|accuracy|alpha|flexible", text)
