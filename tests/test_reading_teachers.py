"""Sheets with odd rows, scoring rules and penalties give their totals or say how to go on."""

import numpy as np
import pandas as pd
import pytest

import irtlab as irt

FIRST = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lou"]
NAMES = [f"{name} Ash" for name in FIRST]
MARKS = np.random.default_rng(1).integers(10, 20, (12, 4))
SUMS, LATE = MARKS.sum(axis=1), np.array([0, 0, 2, 0, 5, 0, 1, 0, 0, 2, 0, 0])
HEAD = "Name,Q1,Q2,Q3,Q4"


def lines(*more, names=NAMES, marks=MARKS):
    return [",".join(map(str, row)) for row in zip(names, *marks.T, *more, strict=True)]


ROWS = lines()


@pytest.fixture
def read(tmp_path):
    def read(*rows, **arguments):
        width = max(row.count(",") for row in rows)
        padded = [row + "," * (width - row.count(",")) for row in rows]
        (tmp_path / "exam.csv").write_text("\n".join(padded) + "\n", "utf-8")
        return irt.read_responses(tmp_path / "exam.csv", **arguments)

    return read


@pytest.mark.parametrize(
    "rows",
    [
        ["Kerroin,1,2,1,3", *ROWS],
        ["Peso Relativo,1,2,1,3", *ROWS],
        ["Weging,10,20,30,40", *lines(names=FIRST, marks=MARKS * 2)],
        ["Waga,1,2,1,3", *lines(names=FIRST)],
        [*lines(names=FIRST), "Maks,20,20,20,20"],
        [*ROWS, "Media Classe," + ",".join(map(str, MARKS.mean(axis=0).round().astype(int)))],
        [*ROWS[:6], "Mrs Smith", HEAD, *ROWS[6:]],
        [*ROWS, "Soglia,12,12,12,12"],
        [*ROWS, "Vorig jaar,12,17,11,15"],
        [*ROWS, "Snitt,14,15,13,15", "Högst,19,18,17,19"],
        [*ROWS[:6], "Snitt,14,15,13,15", "", HEAD, *ROWS[6:]],
        [*ROWS[:6], "Period 2", *ROWS[6:]],
        [*ROWS[:6], "", "Blue Group", *ROWS[6:]],
        [*ROWS, "Lowest quiz is dropped"],
        [*ROWS, "," + ",".join(map(str, MARKS.sum(axis=0)))],
    ],
)
def test_an_odd_row_is_asked_about(read, rows):
    with pytest.raises(ValueError, match="may not be a person.*person='Name'"):
        read(HEAD, *rows)


@pytest.mark.parametrize("name", ["Mary-Jane O'Neil", "Jan van der Berg", "ZOË LI", "Al B."])
def test_an_unusual_name_is_a_person(read, name):
    exam = read(HEAD, *lines(names=[name, *NAMES[1:]]), "Sam Roe")
    np.testing.assert_array_equal(exam.totals, [*SUMS, np.nan])


def test_coefficients_are_weights(read):
    with pytest.raises(ValueError, match=r"weights=\[1.0, 2.0, 1.0, 3.0\]"):
        read(HEAD, "Coef.,1,2,1,3", *ROWS)
    exam = read(HEAD, "Coef.,1,2,1,3", *ROWS, weights=[1, 2, 1, 3])
    assert exam.totals.tolist() == list(MARKS @ [1, 2, 1, 3])


@pytest.mark.parametrize(
    "rows",
    [
        [HEAD, *ROWS, "", "Lowest quiz is dropped"],
        [HEAD, *ROWS, "", "Best 3 of 4"],
        [HEAD, *ROWS, "", "Huonoin tulos jätetään pois"],
        [HEAD, *ROWS, "", "去掉一个最低分再求和"],
        [HEAD, *ROWS, "", "Q4 zählt zweifach"],
        [HEAD + ",,Lowest is dropped", *ROWS],
        [HEAD + ",Notes", ROWS[0] + ",late -10%", *ROWS[1:]],
        ["Las dos notas más bajas se eliminan", HEAD, *ROWS],
        ["Q4 counts double", HEAD, *ROWS],
        ["Late work loses 10%", HEAD, *ROWS],
        ["Toets 2 (laagste cijfer telt niet mee)", HEAD, *ROWS],
        ["Prov 2", "Sämsta uppgiften räknas inte", HEAD, *ROWS],
        ["Kerroin,1,2,1,3", HEAD, *ROWS],
        [HEAD + " (x2)", *ROWS],
        [HEAD, ROWS[0] + ",,drop the lowest", *ROWS[1:]],
    ],
)
def test_a_possible_rule_is_refused_without_a_total(read, rows):
    with pytest.raises(ValueError, match="may say how the marks are counted.*total=False"):
        read(*rows)
    assert read(*rows, total=False).totals.tolist() == list(SUMS)


def test_text_that_a_total_settles_or_that_is_a_title(read):
    exam = read("Late work by Zed loses 10%", HEAD + ",Total", *lines(SUMS))
    assert "not applied" in " ".join(exam.notes) and "Zed" not in " ".join(exam.notes)
    assert len(read("Year 9 end of term science test", "Sat 12 March", HEAD, *ROWS)) == 12


@pytest.mark.parametrize("between", [["", "Class 10B", HEAD], ["Klasse 7b", HEAD], ["", "Set 2"]])
def test_a_heading_between_tables_is_no_person(read, between):
    exam = read("Class 10A", HEAD, *ROWS[:6], *between, *ROWS[6:])
    assert exam.totals.tolist() == list(SUMS)


def test_two_papers_of_one_class_are_not_twice_the_persons(read):
    with pytest.raises(ValueError, match="attempt="):
        read(HEAD, *ROWS, "", HEAD, *ROWS)


def test_a_nine_on_the_longest_question_is_a_mark(read):
    marks = np.c_[MARKS[:, :3] % 4, [9, 7, 6, 5, 4, 7, 3, 5, 6, 2, 4, 5]]
    assert read(HEAD, *lines(marks=marks)).totals.tolist() == list(marks.sum(axis=1))


def test_a_penalty_is_subtracted(read):
    net = list(SUMS - LATE)
    assert read(HEAD + ",Abzug,Total", *lines(LATE, net)).totals.tolist() == net
    with pytest.raises(ValueError, match="weights={'its name': -1}"):
        read(HEAD + ",Late", *lines(LATE))
    exam = read(HEAD + ",Late /5", *lines(LATE), weights={"Late": -1})
    assert exam.totals.tolist() == net and exam.max_marks.iloc[-1] == 0
    both = HEAD + ",Total,Late,Final", *lines(SUMS, LATE, net)
    with pytest.raises(ValueError, match="total='Final' or total='Total'"):
        read(*both)
    assert read(*both, total="Final").totals.tolist() == net


def test_halves_and_a_score_out_of_forty(read):
    halves = np.array([[f"{x // 2 or ''}{'½' * (x % 2)}" for x in row] for row in MARKS - 9])
    totals = (SUMS - 36) / 2
    rows = HEAD + ",Score", *lines([f"{total:g}/40" for total in totals], marks=halves)
    assert read(*rows).totals.tolist() == list(totals)
    with pytest.raises(ValueError, match="add up to"):
        read(*rows, levels=["0", "½", "1", "1½", "2", "2½", "3", "3½", "4", "4½", "5"])


def test_ids_under_an_empty_corner_are_not_maxima(read):
    rows = [f"{i + 1}," + ",".join(map(str, row)) for i, row in enumerate(MARKS)]
    with pytest.raises(ValueError, match="transpose"):
        read(",20231,20232,20233,20234", *rows)


def test_maxima_labelled_as_a_key(read):
    with pytest.raises(ValueError, match="label it 'Maximum'"):
        read(HEAD, "Answer key,20,20,20,20", *ROWS)


def test_an_unlabelled_row_that_equals_the_sums_is_not_dropped():
    table = pd.DataFrame({f"q{i}": [0, 1, 1, 0, 1, 3] for i in range(1, 4)})
    with pytest.raises(ValueError, match="Row 7 may not be a person.*person="):
        irt.read_responses(table)
    assert len(irt.read_responses(table.assign(id=list("uvwxyz")), person="id")) == 6


def test_a_column_to_reverse_is_an_item(read):
    rows = "Name,Pace,Books,Teacher,Labs", *lines(marks=MARKS % 5 + 1)
    assert len(read(*rows, reverse="Teacher", scale=(1, 5)).items) == 4
    with pytest.raises(ValueError, match="levels=.*scale="):
        read("Name,Q1,Q2", "Ada,Agree,Disagree", "Bo,Agree,Agree")
