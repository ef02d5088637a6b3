"""The command's outcome on sheets and exports that are easy to misread."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irtlab.command import main

SHEETS, EXPORTS = (Path(__file__).parent / "cases" / name for name in ("sheets", "exports"))


@pytest.fixture
def report(tmp_path):
    """Run the command, and give the page's text and the scores, or None if the file is refused."""

    def run(file, *arguments):
        page, scores = tmp_path / "r.html", tmp_path / "s.csv"
        command = ["report", file, *arguments, "-o", page, "--scores", scores]
        if main(list(map(str, command))):
            return None
        text = re.sub(r"<[^>]*>", "", page.read_text(encoding="utf-8").partition("<body>")[2])
        return html.unescape(text), pd.read_csv(scores, index_col="id")

    return run


@pytest.mark.parametrize(
    ("file", "arguments", "passed", "persons"),
    [
        (SHEETS / "essay.csv", ["--cut", 15], 14, 24),
        (SHEETS / "weighted.csv", ["--key", SHEETS / "weighted_key.csv", "--cut", 13], 25, 40),
        (SHEETS / "skipped_questions.csv", ["--cut", 25], 12, 18),
        (EXPORTS / "moodle_rescaled_30.csv", ["--cut", 5], 33, 60),
    ],
)
def test_pass_counts(report, file, arguments, passed, persons):
    text, scores = report(file, *arguments)
    assert f"{passed} of {persons} people pass" in text
    assert (scores["passed"].sum(), scores["passed"].count()) == (passed, persons)
    assert f"{scores['too_close'].sum()} people are too close to call" in text


@pytest.mark.parametrize(
    ("file", "arguments", "most"),
    [
        (SHEETS / "weighted.csv", ["--key", SHEETS / "weighted_key.csv"], 21),
        (SHEETS / "max_row.csv", [], 50),
        (EXPORTS / "moodle_rescaled_30.csv", [], 10),
    ],
)
def test_what_a_test_is_out_of(report, file, arguments, most):
    assert f" out of {most}, with a mean" in report(file, *arguments)[0]


@pytest.mark.parametrize(
    ("file", "total", "cut"),
    [
        (SHEETS / "half_marks_of_60.csv", "Total", 50),
        (EXPORTS / "moodle_escaped_negative.csv", "Grade/6.00", 2.25),
    ],
)
def test_fine_and_negative_marks_keep_their_totals_and_get_errors(report, file, total, cut):
    text, scores = report(file, "--cut", cut)
    totals = pd.read_csv(file, dtype=str)[total].head(60).str.lstrip("'").astype(float)
    assert scores["sum_score"].tolist() == totals.tolist()
    assert scores["passed"].tolist() == (totals >= cut).tolist()
    assert (scores["sum_score_error"] > 0).all() and 0 < scores["too_close"].sum() < 60
    assert "standard error at the cut" in text and "--kind" not in text


def test_an_absent_student_has_no_score(report):
    text, scores = report(SHEETS / "absent.csv", "--key", "ABCBDBBDDCBCACCDDDBA", "--cut", 10)
    assert scores.loc["S006"].drop("answered").isna().all() and "of 17 people pass" in text


def test_the_wrong_key_is_found(report):
    text, _ = report(SHEETS / "wrong_key.csv", "--key", "AABCBCDDBACDCDBADABC")
    assert "Check the key of Q8 before" in text and "21 of 25 chose B, and 1 chose the key" in text


def test_the_advice_on_reversing_can_be_pasted(report):
    text, before = report(SHEETS / "statements.csv")
    assert "--reverse 5" in text and "--scale 1,5" in text and "pass" not in text.lower()
    text, after = report(SHEETS / "statements.csv", "--reverse", "5", "--scale", "1,5")
    fifth = pd.read_csv(SHEETS / "statements.csv").iloc[:, 5].to_numpy()
    assert (after["sum_score"] == before["sum_score"] - fifth + (6 - fifth)).all()
    assert "--reverse" not in text


def test_the_items_in_a_refusal_can_be_pasted(report, tmp_path, capsys):
    table = pd.read_csv(SHEETS / "essay.csv")
    sheet = table.drop(columns="Total").rename(columns={"Essay": "Essay, part 'A'"})
    sheet.to_csv(tmp_path / "exam.csv", index=False)
    assert report(tmp_path / "exam.csv") is None
    offers = re.findall(r"--items ((?:'[^']*'|\"'\"|[\w:,]*\w)+)", capsys.readouterr().err)
    totals = [report(tmp_path / "exam.csv", "--items", *shlex.split(o))[1] for o in offers]
    assert table["Total"].tolist() in [scores["sum_score"].tolist() for scores in totals]


def test_no_id_reaches_the_page_without_a_header(report):
    text, scores = report(SHEETS / "no_header.csv")
    assert len(scores) == 18 and not re.search(r"S0\d\d", text)


def test_students_in_columns_get_no_page(report):
    assert report(SHEETS / "students_in_columns.csv") is None


@pytest.mark.parametrize("file", ["gradescope_titles.csv", "msforms.xlsx", "moodle_responses.csv"])
def test_an_exports_names_are_in_the_scores_alone(report, file):
    text, scores = report(EXPORTS / file, "--cut", 3)
    assert scores["name"].notna().all()
    assert not any(name in text for name in scores["name"])


@pytest.mark.parametrize("ids", [[f"S{i:03}" for i in range(12)], range(20231, 20243)])
@pytest.mark.parametrize(
    "items", [range(1, 7), ["Algebra", "Essay", "Lab", "Oral", "Proofs", "Graphs"]]
)
def test_students_in_columns_under_an_empty_corner_get_no_page(report, tmp_path, ids, items):
    marks = np.random.default_rng(0).integers(0, 6, (6, 12))
    pd.DataFrame(marks, items, ids).to_csv(tmp_path / "exam.csv")
    assert report(tmp_path / "exam.csv") is None
