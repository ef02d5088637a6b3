"""Totals, passes and close calls are exact, and reach the scores file as they are."""

import csv
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from test_groups import two_booklets

import irtlab as irt
from irtlab.command import main
from irtlab.report.flags import READING, as_flags, from_flag


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def essays(rng, theta, tops=(25, 25, 25, 25), step=0.5):
    shares = 0.58 + 0.14 * theta[:, None] + 0.11 * rng.normal(size=(len(theta), len(tops)))
    marks = (shares.clip(0, 1) * tops / step).round() * step
    return pd.DataFrame(marks.round(6), columns=[f"q{i + 1}" for i in range(len(tops))])


def a_class(persons=30, **how):
    rng = np.random.default_rng(0)
    return essays(rng, rng.normal(size=persons), **how)


@pytest.mark.parametrize(("step", "shift"), [(0.5, 0), (0.001, 0), (0.25, -12)])
def test_totals_and_passes_use_the_exact_marks(step, shift):
    table = a_class(60, step=step) + shift
    totals = table.sum(axis=1).round(6)
    cut = totals.sort_values().iloc[10]  # somebody is exactly on it
    report = irt.make_report(table, cut=cut, missing=[])
    report.save("r.html", "s.csv")
    saved = pd.read_csv("s.csv")
    assert saved["sum_score"].tolist() == totals.tolist()
    assert saved["passed"].tolist() == (totals >= cut).tolist()
    assert saved["too_close"][totals == cut].all() and not saved["too_close"][totals.idxmax()]
    np.testing.assert_allclose(report.items["mean"], table.mean())
    alpha = 4 / 3 * (1 - table.var().sum() / totals.var())
    assert f"alpha) is {alpha:.2f}" in report.html
    error = saved["sum_score_error"][totals == cut].iloc[0]
    assert f"standard error at the cut is {round(error, 1):g} marks" in report.html


def test_a_total_just_short_of_the_cut_fails_and_is_pointed_out():
    table = a_class()
    table.iloc[0] = [12.5, 12.5, 12.5, 12.497]
    with pytest.warns(irt.DataWarning, match=r"in 1 of the totals.*cut=49\.99"):
        assert not irt.make_report(table, cut=50).scores["passed"].iloc[0]


@pytest.mark.parametrize("persons", [24, 100])
def test_essays_in_half_marks_get_honest_errors_and_close_calls(persons):
    rng, classes = np.random.default_rng(0), []
    for _ in range(600 // persons):
        theta = rng.normal(size=persons)
        true = essays(rng, theta.repeat(200)).sum(axis=1).to_numpy().reshape(-1, 200).mean(axis=1)
        scores = irt.make_report(essays(rng, theta), cut=50, max_marks=25).scores
        classes.append(scores.assign(true=true))
    scores = pd.concat(classes)
    within = (scores["sum_score"] - scores["true"]).abs() < scores["sum_score_error"]
    wrong = scores["passed"] != (scores["true"] >= 50)
    assert 0.6 < within.mean() < 0.76
    assert wrong[~scores["too_close"]].mean() < 0.05 and wrong[scores["too_close"]].mean() > 0.15


def test_an_item_with_many_marks_gets_one_line_a_short_table_and_its_maximum():
    page = irt.make_report(a_class(120), max_marks=25).html
    card = page.partition('id="item-1"')[2].partition("</section>")[0]
    assert card.count("<polyline") == 1 and card.count('scope="row"') == 5 and "out of 25" in card
    assert "out of" not in irt.make_report(a_class(120)).html.partition("Totals run")[2][:60]


def test_an_item_that_outweighs_the_rest_gets_a_caution():
    assert "too small" in irt.make_report(a_class(tops=(10, 10, 10, 60))).html
    assert "too small" not in irt.make_report(a_class()).html


def test_the_absent_have_no_outcome_and_those_who_skipped_have_one():
    table = a_class(tops=[5] * 10, step=1)
    for row in range(20):
        table.iloc[row, [row % 10, row % 3]] = np.nan
    table.iloc[25] = np.nan
    totals = table.sum(axis=1, min_count=1)
    report = irt.make_report(irt.Responses(table), cut=25)
    assert f"{(totals >= 25).sum()} of 29 people pass" in report.html
    assert report.scores.iloc[25].drop("answered").isna().all()
    assert report.scores.drop(index=25).notna().all(axis=None)
    present = irt.make_report(irt.Responses(table.drop(index=25)), cut=25)
    pd.testing.assert_frame_equal(report.scores.drop(index=25), present.scores, atol=1e-4)
    pd.testing.assert_frame_equal(report.items, present.items)


def test_two_forms_that_share_most_items_are_booklets_but_running_out_of_time_is_not():
    table = a_class(40, tops=[5] * 12, step=1)
    table.iloc[:20, -2:] = np.nan
    assert "of 40 people pass" in irt.make_report(irt.Responses(table), cut=25).html
    table.iloc[20:, :2] = np.nan
    with pytest.warns(irt.DataWarning, match="cut was not applied"):
        assert "passed" not in irt.make_report(irt.Responses(table), cut=25).scores


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".XLSX"])
def test_names_reach_the_scores_as_text_and_never_the_page(suffix):
    names = ['=HYPERLINK("x")', "+Zoë", "#N/A", *(f"Pupil {c}" for c in "abcdefghijklmnopq")]
    ids = ["=1+1", *(f"{i:04}" for i in range(1, 20))]
    pd.DataFrame({"ID": ids, "Name": names}).join(a_class(20)).to_csv("exam.csv", index=False)
    flags = ["--person", "ID", "--cut", "50"]  # so odd a first row is otherwise asked about
    assert main(["report", "exam.csv", *flags, "--scores", f"s{suffix}"]) == 0
    if suffix.lower() == ".xlsx":
        cells = list(openpyxl.load_workbook(f"s{suffix}").active.rows)
        assert {tuple(cell.data_type for cell in row) for row in cells[1:]} == {tuple("ssnnnnnbb")}
        header, *rows = [[cell.value for cell in row] for row in cells]
    else:
        with Path(f"s{suffix}").open(encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file, delimiter="," if suffix == ".csv" else "\t")
        ids[0], names[:2] = f"'{ids[0]}", [f"'{name}" for name in names[:2]]
    assert header[:3] == ["id", "name", "sum_score"] and header[-2:] == ["passed", "too_close"]
    assert [row[0] for row in rows] == ids and [row[1] for row in rows] == names
    page = irt.make_report("exam.csv", cut=50).html
    assert "--scores" in page and not any(word in page for word in ["Pupil", "Zoë", "0013"])


def test_a_workbook_takes_any_id():
    table = a_class(tops=[5] * 4, step=1).rename(index={0: "a\x07b"})
    irt.make_report(irt.Responses(table)).save("r.html", "s.xlsx")
    saved = pd.read_excel("s.xlsx", engine="openpyxl")
    assert list(saved) == ["id", "sum_score", "ability", "se", "answered"]
    assert saved["id"][0] == "a\N{REPLACEMENT CHARACTER}b"


@pytest.mark.parametrize("output", [["--scores", "s.xls"], ["--scores", "s.ods"], ["-o", "r.pdf"]])
def test_a_suffix_that_cannot_be_written_is_refused(tmp_path, capsys, output):
    a_class().to_csv("exam.csv", index=False)
    assert main(["report", "exam.csv", *output]) == 2
    assert "End its name in" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["exam.csv"]


def test_every_argument_of_the_reader_has_a_flag():
    arguments = set(irt.read_responses.__kwdefaults__)
    assert arguments == {*READING, "match_case"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("items", ["Q 1", "bored, often", "it's [x]", 'a "b"', "$HOME"]),
        ("missing", []),
        ("missing", ["-9", "99"]),
        ("scale", (-2, 2)),
        ("scale", {"q1": (1, 5), "q 2": (-3, 3)}),
        ("weights", [1, 0.5]),
        ("max_marks", {"Essay": 20}),
        ("total", False),
        ("total", "Sum (of 20)"),
        ("header", 0),
    ],
)
def test_an_argument_in_a_message_can_be_pasted_as_a_flag(name, value):
    before, flag, *rest, after = shlex.split(as_flags(f"Set {name}={value!r} now."))
    flag, _, joined = flag.partition("=")
    assert (before, flag, after) == ("Set", f"--{name}".replace("_", "-"), "now.")
    assert from_flag(name, *(rest or [joined])) == value


def test_the_command_takes_the_facts_of_a_test(capsys):
    table = a_class(tops=[5] * 4, step=1)
    table.to_csv("exam.csv", index=False)
    facts = ["--items", "2:4", "--max-marks", "5", "--weights", "q4=2.5", "--scores", "s.csv"]
    assert main(["report", "exam.csv", *facts]) == 0
    assert pd.read_csv("s.csv")["sum_score"].tolist() == (table @ [0, 1, 1, 2.5]).tolist()
    assert main(["report", "exam.csv", "--scale", "five"]) == 2
    assert "--scale cannot be 'five'" in capsys.readouterr().err


def test_the_page_tells_of_unequal_groups_and_of_booklets_that_it_cannot_judge():
    page = irt.make_report(irt.Responses(two_booklets(0, gap=0.5)[0])).html
    gap = re.search(r"are ([\d.]+) standard deviations apart", page)[1]
    assert float(gap) == pytest.approx(0.5, abs=0.15)  # three standard errors
    assert "deviations apart" not in irt.make_report(irt.Responses(two_booklets(0)[0])).html
    loose = irt.make_report(irt.Responses(two_booklets(0, routing_noise=2, common=10)[0]))
    assert "cannot tell a routed test" in loose.html and loose.scores["ability"].isna().all()
