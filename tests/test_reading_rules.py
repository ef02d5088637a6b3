"""A sheet gives its exact totals, or a refusal that says how to go on."""

import ast
import re
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exam_files import as_csv
from random_sheets import make_sheet

import irtlab as irt

SHEETS, EXPORTS = (Path(__file__).parent / "cases" / name for name in ("sheets", "exports"))
NAMES = [f"{a} {b}" for a in ("Ada", "Bo", "Cy", "Di") for b in ("Ash", "Dale", "Eng")]
MARKS = np.random.default_rng(3).binomial([4, 6, 5, 10], np.linspace(0.15, 0.9, 12)[:, None])
SUMS = MARKS.sum(axis=1)


@pytest.fixture
def read(tmp_path):
    def read(content, **arguments):
        path = tmp_path / "exam.csv"
        path.write_text(content if isinstance(content, str) else as_csv(content), "utf-8")
        return irt.read_responses(path, **arguments)

    return read


def sheet(header, row="{name},{a},{b},{c},{d}", above="", below=""):
    """The same twelve persons' marks, laid out by a template."""
    lines = [
        row.format(
            name=name,
            i=i + 1,
            a=a,
            b=b,
            c=c,
            d=d,
            ab=a + b,
            cd=c + d,
            t=t,
            p=4 * t,
            twice=2 * t,
            g=i % 3 + 1,
        )
        for i, (name, (a, b, c, d), t) in enumerate(zip(NAMES, MARKS, SUMS, strict=True))
    ]
    return "\n".join(filter(None, [header, above, *lines, below])) + "\n"


def offered(error):
    return [ast.literal_eval(found) for found in re.findall(r"items=(\[.*?\])", str(error))]


@pytest.mark.parametrize(
    ("name", "items", "cut", "passes"),
    [("essay", 6, 15, 14), ("skipped_questions", 10, 25, 12), ("half_marks_of_60", 4, 0, 60)],
)
def test_sheets_with_their_own_total(name, items, cut, passes):
    exam = irt.read_responses(SHEETS / f"{name}.csv")
    assert exam.totals.tolist() == pd.read_csv(SHEETS / f"{name}.csv")["Total"].tolist()
    assert exam.marks.notna().all(axis=None) and len(exam.items) == items
    assert (exam.totals >= cut).sum() == passes and not exam.ratings


def test_points_in_the_key_are_weights():
    exam = irt.read_responses(SHEETS / "weighted.csv", SHEETS / "weighted_key.csv")
    assert exam.max_marks.sum() == 21 and (exam.totals >= 13).sum() == 25
    plain = irt.read_responses(SHEETS / "weighted.csv", SHEETS / "weighted_key.csv", weights=1)
    assert (plain.totals >= 13).sum() == 12


def test_a_row_of_maxima_declares_the_scale():
    exam = irt.read_responses(SHEETS / "max_row.csv")
    assert len(exam) == 18 and exam.max_marks.sum() == 50
    assert exam.select(items=["Q1", "Q2"]).scale == {"Q1": (0, 5), "Q2": (0, 5)}
    assert irt.read_responses(SHEETS / "essay.csv").scale == {}


def test_an_absent_person_has_no_score():
    exam = irt.read_responses(SHEETS / "absent.csv", "ABCBDBBDDCBCACCDDDBA")
    assert list(exam.persons[exam.totals.isna()]) == ["S006"]
    assert exam.marks.loc["S006"].isna().all() and exam.options.loc["S006"].isna().all()


def test_the_options_behind_a_wrong_key():
    exam = irt.read_responses(SHEETS / "wrong_key.csv", "AABCBCDDBACDCDBADABC")
    assert (exam.options["Q8"] == "B").sum() == 21 and exam.marks["Q8"].sum() == 1


def test_statements_are_reversed_by_position_on_the_declared_scale():
    path = SHEETS / "statements.csv"
    table = pd.read_csv(path, index_col="ID")
    assert list(irt.read_responses(path).items) == list(table.columns)
    with pytest.raises(ValueError, match=r"scale=\(1, 5\)"):
        irt.read_responses(path, reverse=[5])
    exam = irt.read_responses(path, scale=(1, 5), reverse=[5])
    assert exam.marks.iloc[:, 4].tolist() == (6 - table.iloc[:, 4]).tolist()
    assert exam.ratings and set(exam.scale.values()) == {(1, 5)}


def test_no_person_becomes_an_item():
    exam = irt.read_responses(SHEETS / "no_header.csv")
    assert exam.marks.shape == (18, 6) and exam.totals["S001"] == 15
    assert "S001" not in " ".join([*exam.items, *exam.notes])
    with pytest.raises(ValueError, match="Transpose"):
        irt.read_responses(SHEETS / "students_in_columns.csv")


@pytest.mark.parametrize(
    ("name", "total", "items"),
    [
        ("moodle_custom_numbers.csv", "Grade/6.00", "Q. 1,Q. 2a,Q. 2b,Q. 3,Q. 4.1,Q. 4.2"),
        ("moodle_grade_items.csv", "Grade/6.00", "Q. 1,Q. 2,"),
        ("moodle_escaped_negative.csv", "Grade/6.00", "Q. 1,Q. 2,"),
        ("moodle_responses.csv", "Grade/6.00", "Response 1,Response 2,"),
        ("moodle_responses_only.csv", "Grade/6.00", "Response 1,Response 2,"),
        ("msforms.xlsx", "Total points", "Which gas do plants take in?,What is 7"),
        ("gradescope_titles.csv", "Total Score", "1: Limits (1.0 pts),2: Sum rule"),
        ("zipgrade_two_versions.csv", "Earned Points", "Q1,Q2,"),
        ("canvas_new_quizzes.csv", "OverallScore", "Which gas do plants take in?,What is 7"),
    ],
)
def test_exports_add_up_to_their_totals(name, total, items):
    opened = partial(pd.read_excel, engine="openpyxl") if name.endswith("xlsx") else pd.read_csv
    table = opened(EXPORTS / name, dtype=str)
    expected = table[total][table[total] != "-"].str.lstrip("'").astype(float)
    exam = irt.read_responses(EXPORTS / name)
    np.testing.assert_array_equal(exam.totals, expected)
    assert exam.totals.count() == 60 and exam.max_marks.tolist() == [1] * 6
    assert ",".join(exam.items).startswith(items) and exam.names.iloc[0] == "F0 L0"
    np.testing.assert_allclose(
        exam.offset + exam.unit * exam.scores.sum(axis=1)[:60], expected[:60]
    )
    if "responses" in name:
        assert set(exam.key.values()) == {("option A",)}
        again = irt.read_responses(EXPORTS / name, key=["option A"] * 6)
        assert again.totals.equals(exam.totals)


def test_rows_added_below_an_export(read):
    content = (EXPORTS / "gradescope_titles.csv").read_text()
    exam = read(content + "Total,,,,200,,,,,,,,40,30,30,30,40,30\n\nChecked on Monday\n")
    assert len(exam) == 61 and exam.totals.max() == 6


def test_thirds_that_moodle_shows_as_033():
    exam = irt.read_responses(EXPORTS / "moodle_rescaled_30.csv")
    assert (exam.totals >= 5).sum() == 33 and exam.max_marks.sum() == pytest.approx(10)
    assert exam.unit == pytest.approx(1 / 3) and set(exam.scale.values()) == {(0, 1)}


def test_rounded_marks_with_no_common_unit_follow_the_grade(read):
    marks = np.random.default_rng(0).random((20, 5))
    header = ["Email address", "Grade/5.00", *(f"Q. {i} /1.00" for i in range(1, 6))]
    rows = [[f"s{i}@example.org", m.sum().round(2), *m.round(2)] for i, m in enumerate(marks)]
    assert read([header, *rows]).totals.tolist() == marks.sum(axis=1).round(2).tolist()


def test_attempts_in_french():
    with pytest.warns(irt.DataWarning, match="first attempt"):
        exam = irt.read_responses(EXPORTS / "moodle_french_attempts.csv")
    table = pd.read_csv(EXPORTS / "moodle_french_attempts.csv", decimal=",")
    grades = table.groupby("Adresse de courriel")["Note/6,00"]
    assert exam.totals.to_dict() == grades.first().to_dict() and len(exam) == 20
    best = irt.read_responses(EXPORTS / "moodle_french_attempts.csv", attempt="best")
    assert best.totals.to_dict() == grades.max().to_dict()


@pytest.mark.parametrize("name", ["qualtrics_2016.csv", "qualtrics_short_statements.csv"])
def test_qualtrics_ratings(name):
    exam = irt.read_responses(EXPORTS / name)
    np.testing.assert_array_equal(exam.marks, pd.read_csv(EXPORTS / name, skiprows=2).iloc[:, -6:])
    assert exam.ratings and exam.persons[0] == "R_00000"


def test_qualtrics_with_numbered_metadata(read):
    about = ["ResponseID", "ResponseSet", "Name", "Status", "StartDate", "Finished"]
    rows = [
        [f"R_{i}", "Default", "Anonymous", 0, "2013-05-01", 1, *m, i % 2, -1]
        for i, m in enumerate(MARKS)
    ]
    header = [*(f"V{i}" for i in range(1, 7)), "Q1", "Q2", "Q3", "Q4", "Q5", "LocationAccuracy"]
    texts = [*about, "Pace", "Labs", "Books", "Talks", "What is your gender?", "LocationAccuracy"]
    exam = read([header, texts, *rows], missing=[])
    assert exam.totals.to_dict() == {f"R_{i}": total for i, total in enumerate(SUMS)}


def test_blackboard_is_refused_by_name_with_a_way_on():
    with pytest.raises(ValueError, match="Blackboard") as refusal:
        irt.read_responses(EXPORTS / "blackboard.csv")
    exam = irt.read_responses(EXPORTS / "blackboard.csv", items=offered(refusal.value)[0])
    table = pd.read_csv(EXPORTS / "blackboard.csv")
    np.testing.assert_array_equal(exam.marks, table.filter(like="Auto Score"))


Q = "Name,Q1,Q2,Q3,Q4"
ROW = "{name},{a},{b},{c},{d}"
MEANS = ",".join(map(str, MARKS.mean(axis=0).round(1)))
PLAIN = {
    "total, percentage and grade": sheet(Q + ",Total,%,Grade", ROW + ",{t},{p}%,{g}"),
    "a percentage alone": sheet("Name,Q1,Q2,Q3,Essay,Percent", ROW + ",{p}"),
    "a total in another language": sheet("Nimi,Q1,Q2,Q3,Essee,Yhteensä", ROW + ",{t}"),
    "a total first": sheet("Name,Total,Q1,Q2,Q3,Essay", "{name},{t},{a},{b},{c},{d}"),
    "a total as a fraction": sheet("Name,Q1,Q2,Q3,Essay,Total", ROW + ",{t}/25"),
    "items with background's names": sheet("Name,Time,Age,Mean,Class,Total", ROW + ",{t}"),
    "subtotals": sheet("Name,Q1,Q2,A,Q3,Q4,B,Total", "{name},{a},{b},{ab},{c},{d},{cd},{t}"),
    "subtotals alone": sheet(Q + ",Part 1,Part 2", ROW + ",{ab},{cd}"),
    "two called total": sheet("Name,Q1,Q2,Total,Q3,Q4,Total", "{name},{a},{b},{ab},{c},{d},{cd}"),
    "a total and a final": sheet(
        "Name,Q1,Q2,Total,Oral,Essay,Final", "{name},{a},{b},{ab},{c},{d},{t}"
    ),
    "a counter and a class": sheet("No.,Name,Class,Q1,Q2,Q3,Q4", "{i},{name},{g},{a},{b},{c},{d}"),
    "a school type": sheet("Type,Q1,Q2,Q3,Q4", "SUM,{a},{b},{c},{d}"),
    "a school type last": sheet("Q1,Q2,Q3,Q4,Type", "{a},{b},{c},{d},SUM"),
    "a percentage twice the total": sheet(Q + ",Total,%", ROW + ",{t},{twice}"),
    "parts under questions": sheet("Name,Q1,,Q2,", above=",a,b,a,b"),
    "parts under repeats": sheet("Name,Q1,Q1,Q2,Q2", above=",a,b,a,b"),
    "numbers under sections": sheet("Name,Section A,,Section B,,Total", ROW + ",{t}", ",1,2,1,2,"),
    "sections above": sheet(",Reading,,Writing,", above="Name,1,2,1,2"),
    "topics under numbers": sheet(Q, above="Topic,Ratio,Area,Graphs,Proof"),
    "a title that fills a row": sheet("Class,7B,Date,3 May,Room 4", above=Q),
    "means in another language": sheet(Q, below=f"Keskiarvo,{MEANS}"),
    "summaries": sheet(
        Q,
        below=f",,,,\nClass average,{MEANS}\n% correct,50,61,40,55"
        "\nMin,0,0,0,1\nMax,4,6,5,10\nPass mark,12,,,",
    ),
    "lettered parts": sheet("Name,Part A,Part B,Part C,Part D"),
    "a comment on a question": sheet("Name,Q1,Q1 comment,Q2,Q3,Q4", "{name},{a},good,{b},{c},{d}"),
    "a remark below": sheet(Q, below=",,,,\nMarked on Monday,,,,"),
}
OUT_OF = {
    "in the header": sheet("Name,Q1 (4),Q2 /6,Q3 [7 marks],Essay (out of 10)"),
    "in a row": sheet("Name,Q1,Q2,Q3,Essay", above="Out of,4,6,7,10"),
    "in a row called Max": sheet(Q, above="Max,4,6,7,10"),
    "in a row called Total": sheet(Q, above="Total marks,4,6,7,10"),
    "in a row with no label": sheet(Q, above=",4,6,7,10"),
    "after slashes": sheet(Q, above=",/4,/6,/7,/10"),
    "above the header": sheet("Marks available,4,6,7,10", above=Q),
    "below, beside the highest": sheet(Q, below="Highest,4,6,5,10\nPossible,4,6,7,10"),
}


@pytest.mark.parametrize("name", [*PLAIN, *OUT_OF])
def test_sheets_that_need_no_argument(read, name):
    exam = read((PLAIN | OUT_OF)[name])
    np.testing.assert_array_equal(exam.marks, MARKS)
    assert name in PLAIN or exam.max_marks.tolist() == [4, 6, 7, 10]


@pytest.mark.parametrize(
    "content",
    [
        sheet("Name,Q1,Q2,Q3,Essay"),
        sheet(Q + ",Set", ROW + ",{g}"),
        sheet(Q + ",Q4_time", ROW + ",{g}"),
        sheet(Q + ",hw1,hw2", ROW + ",{g},{a}"),
        sheet(Q + ",", ROW + ",{g}"),
        sheet("Name,Ratio,Area,Graphs,Proof,Absences", ROW + ",{g}"),
        sheet("Name,Ratio,Area,Graphs,Proof,Bus", ROW + ",{g}"),
        sheet("Name,Pace,Books,Teacher,Labs"),
        sheet(Q + ",Total", ROW + ",{ab}"),
    ],
)
def test_an_ambiguous_column_gets_the_items_to_paste(read, content):
    with pytest.raises(ValueError, match="items=") as refusal:
        read(content)
    readings = [read(content, items=items, missing=[]) for items in offered(refusal.value)]
    assert len(readings) == 2 and sum(e.totals.tolist() == list(SUMS) for e in readings) == 1


@pytest.mark.parametrize("total", ["Total", "Yhteensä"])
def test_a_total_that_does_not_add_up_is_refused(read, total):
    lines = sheet(f"{Q},{total}", ROW + ",{t}").splitlines()
    lines[5] += "0"
    message = f"Row 6 has {SUMS[4]}0 .* add up to {SUMS[4]} " if total == "Total" else "items="
    with pytest.raises(ValueError, match=message):
        read("\n".join(lines))
    assert read("\n".join(lines), items="Q1:Q4", total=False).totals.tolist() == list(SUMS)


def test_every_row_of_a_long_file_is_checked():
    table = pd.DataFrame(np.tile(MARKS, (100, 1))).add_prefix("q")
    table["total"] = table.sum(axis=1) + (table.index == 1001)
    with pytest.raises(ValueError, match="Row 1003 has"):
        irt.read_responses(table)


def test_the_total_is_checked_before_what_the_caller_asks_for(read):
    content = sheet(Q + ",Total", ROW + ",{t}")
    assert read(content, items=[2, 3]).totals.tolist() == list(MARKS[:, :2].sum(axis=1))
    assert read(content, weights={"Q4": 2}).totals.tolist() == list(SUMS + MARKS[:, 3])
    assert read(content, scale=(0, 10), reverse="Q4").marks["Q4"].tolist() == list(10 - MARKS[:, 3])
    with pytest.raises(ValueError, match="counts Total beside"):
        read(content, items="Q1:Total")
    with pytest.raises(ValueError, match="takes in Name"):
        read(content, items="1:4")


def test_a_total_made_after_reversal_or_in_another_unit():
    table = pd.DataFrame(MARKS).add_prefix("q")
    mirrored = table.assign(total=SUMS - 2 * MARKS[:, 3] + 10)
    with pytest.raises(ValueError, match="reverse="):
        irt.read_responses(mirrored)
    exam = irt.read_responses(mirrored, scale=(0, 10), reverse=["q3"])
    assert exam.totals.tolist() == mirrored["total"].tolist()
    with pytest.raises(ValueError, match="4 times the sum"):
        irt.read_responses(table.assign(total=4 * SUMS))
    assert irt.read_responses(table.assign(total=4 * SUMS), weights=4).totals.max() == 4 * max(SUMS)


def test_weights_apply_as_the_total_shows(read):
    shares = MARKS / [4, 6, 5, 10] @ [10, 20, 30, 40]
    rows = [[name, *m, round(t, 1)] for name, m, t in zip(NAMES, MARKS, shares, strict=True)]
    top = [
        [*Q.split(","), "Total"],
        ["Out of", 4, 6, 5, 10, ""],
        ["Weight", "10%", "20%", "30%", "40%", ""],
    ]
    exam = read([*top, *rows])
    np.testing.assert_allclose(exam.totals, shares)
    assert exam.max_marks.sum() == 100
    with pytest.raises(ValueError, match="weights=1"):
        read([row[:-1] for row in [*top, *rows]])


def test_options_with_an_essay_beside_them(read):
    chosen = np.random.default_rng(0).choice(list("AB"), (12, 3))
    totals = (chosen == "A") @ [1, 1, 2] + MARKS[:, 3]
    rows = [[n, *c, m[3], t] for n, c, m, t in zip(NAMES, chosen, MARKS, totals, strict=True)]
    top = [
        ["Name", "Q1", "Q2", "Q3", "Essay", "Total"],
        ["Key", *"AAA", "", ""],
        ["Points", 1, 1, 2, 10, 14],
    ]
    exam = read([*top, *rows])
    assert exam.totals.tolist() == list(totals) and exam.max_marks.sum() == 14
    with pytest.raises(ValueError, match="add up to"):
        read([*top[:2], *rows])
    with pytest.warns(irt.DataWarning, match="does not give the file's own totals"):
        assert read([*top, *rows], key="BAA").marks["Q1"].tolist() == list(chosen[:, 0] == "B")
    with pytest.raises(ValueError, match="whether to count Essay"):
        read([row[:-1] for row in [top[0], *rows]], key="AAA")


@pytest.mark.parametrize(
    "row", ["Ed Fox,abs,,,,,", "Ed Fox,,,,,0,", "Ed Fox,0,0,0,0,0,Absent", "Ed Fox,absent"]
)
def test_ways_to_write_an_absence(read, row):
    exam = read(sheet(Q + ",Total,Notes", ROW + ",{t},", above=row))
    np.testing.assert_array_equal(exam.totals, [np.nan, *SUMS])


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (sheet(Q, below="Average in May,2,3,3,6"), {}, "Row 14 may not"),
        (sheet(Q, above="Erreichbar,4,6,7,10"), {}, "Row 2 may not be a person"),
        (sheet(Q, below="Snitt,2,3,3,5"), {}, "Row 14 may not be a person"),
        (sheet(Q, below="Class Success,55%,52%,61%,49%"), {}, "Row 14 may not be a person"),
        (as_csv([["Name", *NAMES], *([j, *MARKS[:, j]] for j in range(4))]), {}, "Transpose"),
        (sheet(Q, below=",2,3,3,6"), {}, "Row 14 may not be a person"),
        (sheet(Q, below="\nBoundaries,,,,\nA,20,,,"), {}, "Row 16 may not be a person"),
        (sheet(Q, above="Out of,4,6,5,5"), {}, "column Q4: .* outside the item's marks of 0 to 5"),
        (sheet(Q, "{name},{a},{b},{c},{d}/10"), {}, "whether to count Q4"),
        (sheet("Name,Ratio,Area,Graphs,Proof", ROW + " pts"), {}, "whether to count Proof"),
        ("id,q2,q1\n1,A,B\n2,B,B\n", {"key": "AB"}, "not in the order of their numbers"),
        (sheet(Q), {"scale": (1, 5)}, "outside the item's marks of 1 to 5"),
        (sheet(Q), {"scale": 5}, "a lowest and a highest"),
        (sheet(Q), {"weights": [1, 2]}, "2 values, but there are 4 items"),
        (sheet(Q), {"max_marks": {"Q9": 2}}, "max_marks= names Q9"),
        ("id,q1,q2\n1,A,B\n2,moved away,\n3,B,B\n", {"key": "AB"}, "Row 3, column q1.*missing="),
        ("Name,Ada,Bo,Cy\nRatio,1,2,3\nArea,2,2,0\nTotal,3,4,3\n", {}, "Transpose"),
    ],
)
def test_refusals_say_how_to_go_on(read, content, arguments, message):
    with pytest.raises(ValueError, match=message):
        read(content, **arguments)


def test_persons_whose_names_are_labels(read):
    rows = [
        [name, *m]
        for name, m in zip(["Ada", "Max", "Min", "Sum", "Mark", "Max B", "Bo"], MARKS, strict=False)
    ]
    assert read([Q.split(","), *rows]).totals.tolist() == list(SUMS[:7])


def test_names_in_two_columns(read):
    exam = read("Surname,First name,q1,q2\nAsh,Ada,1,0\nDale,Bo,1,1\n")
    assert exam.names.tolist() == ["Ada Ash", "Bo Dale"]
    assert exam.select([1]).names.tolist() == ["Bo Dale"]
    assert read("id,q1,q2\n1,1,0\n2,1,1\n").names is None


def test_fine_marks_are_pooled_for_models_only():
    rng = np.random.default_rng(0)
    marks = rng.binomial(50, rng.uniform(0.1, 0.95, (300, 1)), (300, 4)) / 2
    exam = irt.read_responses(pd.DataFrame(marks).add_prefix("essay"), max_marks=25)
    np.testing.assert_array_equal(exam.totals, marks.sum(axis=1))
    assert exam.scores.nunique().max() <= 30 and exam.pooled == list(exam.items)
    error = exam.offset + exam.unit * exam.scores.sum(axis=1) - exam.totals
    assert error.abs().max() <= 2 and abs(error.mean()) < 0.1
    assert exam.select(slice(20)).scores.equals(exam.scores[:20])
    with pytest.warns(irt.DataWarning, match="Use .totals"):
        assert exam.sum_scores.max() > exam.totals.max()


def test_tenths_reach_the_pass_mark():
    exam = irt.read_responses(pd.DataFrame({"q1": [0.1, 0.7], "q2": [0.7, 0.1], "q3": [0, 0.2]}))
    assert exam.totals.tolist() == [0.8, 1.0]


def test_dataframes_keep_their_types_levels_and_rows():
    ticks = pd.DataFrame(MARKS > 2, columns=["Loses", "LosesTime", "Wins", "Draws"]).astype(
        "boolean"
    )
    ticks.iloc[-2:] = pd.NA
    index = pd.MultiIndex.from_product([[1, 2], range(6)], names=["school", "pupil"])
    for table in ticks, ticks.set_axis(index), ticks.assign(age=np.arange(12) / 2 + 9):
        exam = irt.read_responses(table)
        np.testing.assert_array_equal(exam.marks, ticks.astype(float))
    assert exam.background["age"].tolist() == table["age"].tolist()
    exam = irt.read_responses(ticks.set_axis(index))
    assert exam.persons.equals(index) and exam.background["school"].sum() == 18
    levels = pd.MultiIndex.from_product([["A", "B"], [1, 2]])
    assert list(irt.read_responses(ticks.set_axis(levels, axis=1)).items) == [
        "A 1",
        "A 2",
        "B 1",
        "B 2",
    ]
    assert irt.read_responses(ticks[:3], key=[False] * 4).totals.tolist() == list(
        (MARKS[:3] <= 2).sum(axis=1)
    )


@pytest.mark.parametrize(
    ("saved", "named", "names"),
    [
        ("utf-8", None, ["丽", "秀李", "静杨", "李勇杰", "静婧黄", "Ann"]),
        ("utf-8", None, ["Łukasz", "李Ann", "Bo Li", "Ann"]),
        ("cp1252", None, ["Søren", "Núñez", "Zoë"]),
        ("utf-8-sig", "utf-8-sig", ["Zoë", "Bo"]),
        ("utf-8-sig", "utf-8", ["Zoë", "Bo"]),
        ("cp1251", "cp1251", ["Иван", "Ольга"]),
        ("cp1251", None, ["Иванов", "Ольга", "Смирнов"]),
        ("cp932", "cp932", ["佐藤", "たなか", "鈴木"]),
    ],
)
def test_encodings(tmp_path, saved, named, names):
    rows = [["id", "name", "q1", "q2"], *([i, name, 1, 0] for i, name in enumerate(names))]
    (tmp_path / "exam.csv").write_bytes(as_csv(rows).encode(saved))
    assert irt.read_responses(tmp_path / "exam.csv", encoding=named).names.tolist() == names
    for wrong in "ascii", "no such":
        with pytest.raises(ValueError, match=f"not text in {wrong}"):
            irt.read_responses(tmp_path / "exam.csv", encoding=wrong)


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_sheets_give_their_totals_or_a_refusal(read, first):
    refused = 0
    for seed in range(first, first + 50):
        made = make_sheet(seed)
        try:
            with warnings.catch_warnings(action="ignore", category=irt.DataWarning):
                exam = read(made.rows, **made.arguments)
        except ValueError as error:
            assert re.search(r"\w=", str(error)), seed
            refused += 1
        else:
            np.testing.assert_allclose(exam.totals, made.totals, err_msg=f"seed {seed}")
            assert len(exam.items) == len(made.items), seed
    assert refused < 17  # so that refusing everything cannot pass


@pytest.mark.parametrize("step", [0.25, 1])
def test_a_count_in_any_language_is_not_added_to_unnumbered_marks(read, step):
    header, asked = ["Alumno", "Ortografía", "Gramática", "Lectura", "Redacción", "Faltas"], []

    def asks(rows):
        try:
            read(rows)
        except ValueError as error:
            return "items=" in str(error)
        return False

    for seed in range(20):
        rng = np.random.default_rng(seed)
        marks = (rng.normal(0.55, 0.25, (24, 1)) + rng.normal(0, 0.12, (24, 4))).clip(0, 1)
        marks = np.round(marks * [4, 5, 4, 5] / step) * step
        rows = [[f"A{i:03}", *map("{:g}".format, row)] for i, row in enumerate(marks)]
        counted = [[*row, str(rng.integers(4))] for row in rows]  # not quite the marks' range
        asked.append([asks([header[:-1], *rows]), asks([header, *counted])])
    clean, with_count = np.mean(asked, axis=0)
    assert clean <= 0.15  # a column that happens to run from 1 to 3 may be a code for a group
    assert with_count >= (1 if step < 1 else 0.6)


def test_an_ordinary_id_vouches_for_an_unusual_name_at_the_edge(read):
    marks = np.random.default_rng(0).integers(0, 6, (15, 4))
    names = ["Mary-Ann van der O'Neil", *(f"Pupil {c}x" for c in "ABCDEFGHIJKLMN")]
    rows = [[f"S{i:03}", names[i], *map(str, row)] for i, row in enumerate(marks)]
    exam = read([["ID", "Name", "Q1", "Q2", "Q3", "Q4"], *rows])
    np.testing.assert_allclose(exam.totals, marks.sum(axis=1))
