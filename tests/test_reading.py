import random
import re
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exam_files import ANSWERS, IDS, ITEMS, KEY, LAYOUTS, NAMES, SCORES, as_csv

import irtlab as irt
from irtlab.reading import limits


@pytest.fixture
def read(tmp_path):
    def read(content, name="exam.csv", **arguments):
        path = tmp_path / name
        if name.endswith(".xlsx") and not isinstance(content, bytes):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(path)
        else:
            content = as_csv(content) if isinstance(content, list) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return irt.read_responses(path, **arguments)

    return read


def rows_of(layout):
    return LAYOUTS[layout][0]()


def unkeyed():
    header, _, *rows = rows_of("options")
    return [header, *rows]


def assert_is_the_exam(data):
    np.testing.assert_array_equal(data.scores, SCORES)
    assert list(data.persons) == IDS


def edited(rows, change):
    return [[change(str(cell)) for cell in row] for row in rows]


SAVES = {
    "plain": as_csv,
    "semicolons and decimal commas": lambda rows: as_csv(
        edited(rows, lambda cell: re.sub(r"(\d)\.(\d)", r"\1,\2", cell)), ";"
    ),
    "tabs in UTF-16": lambda rows: as_csv(rows, "\t").encode("utf-16"),
    "Windows": lambda rows: as_csv(rows).replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "old Mac": lambda rows: as_csv(rows).replace("\n", "\r"),
    "lower case": lambda rows: as_csv(edited(rows, str.lower)),
    "upper case": lambda rows: as_csv(edited(rows, str.upper)),
    "spaces": lambda rows: as_csv(edited(rows, lambda cell: f" {cell} ")),
    "title": lambda rows: as_csv([["Statistics 101, spring exam"], [], *rows]),
    "empty rows": lambda rows: as_csv([*rows[:5], [], *rows[5:], [""] * len(rows[0]), []]),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_however_it_is_saved(read, layout, save):
    assert_is_the_exam(read(SAVES[save](rows_of(layout)), **LAYOUTS[layout][1]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_in_a_workbook_and_no_note_names_a_person(read, layout):
    data = read(rows_of(layout), "exam.xlsx", **LAYOUTS[layout][1])
    assert_is_the_exam(data)
    assert not any(word in " ".join(data.notes) for word in [*NAMES, *IDS, "example.org"])


@pytest.mark.parametrize(
    "key",
    [KEY, "b a d c a b", "B,A,D,C,A,B", "BAD CAB", list(KEY), pd.Series(list(KEY), ITEMS)]
    + [dict(zip(names, KEY[::-1], strict=True)) for names in (ITEMS[::-1], range(6, 0, -1))],
)
def test_keys_as_values(read, key):
    assert_is_the_exam(read(unkeyed(), key=key))


@pytest.mark.parametrize(
    "rows",
    [
        [["Item", "Key"], *zip(ITEMS[::-1], KEY[::-1], strict=True)],
        [["Answer", "Topic", "Question"], *zip(KEY, "xxxyyy", ITEMS, strict=True)],
        list(zip(ITEMS, KEY, strict=True)),
        [ITEMS, KEY],
        [[KEY]],
        list(KEY),
    ],
)
def test_key_files(read, tmp_path, rows):
    (tmp_path / "key.csv").write_text(as_csv(rows))
    assert_is_the_exam(read(unkeyed(), key=tmp_path / "key.csv"))


@pytest.mark.parametrize("both", ["B|C", "B/C", "b or c", "B, C", "BC", ["B", "C"]])
def test_two_right_answers(read, both):
    data = read(unkeyed(), key=[both, *KEY[1:]])
    assert data.key["q1"] == ("B", "C")
    assert data.scores["q1"].tolist() == [answers[0] in "BC" for answers in ANSWERS]


def test_unlabelled_key_line_needs_an_argument(read):
    lines = "\n".join([KEY, *ANSWERS]).replace("-", " ")
    with pytest.raises(ValueError, match="first-row"):
        read(lines)
    np.testing.assert_array_equal(read(lines, key="first-row").scores, SCORES)


@pytest.mark.parametrize("form", ["{i}{a}", "Ann Lee {i}   {a}", "{i},{a}", "{i}\t{a}"])
def test_answer_strings_after_ids(read, form):
    data = read(
        "\n".join(form.format(i=i, a=a) for i, a in zip(IDS, ANSWERS, strict=True)), key=KEY
    )
    np.testing.assert_array_equal(data.scores, SCORES)
    assert [person[-3:] for person in data.persons] == IDS


def test_options_are_matched_by_label(read):
    data = read("q1,q2\n1,9\n3,9.0\n5,1\n9,3\n", key=[5, 9])
    assert data.scores.to_numpy().tolist() == [[0, 1], [0, 1], [1, 0], [0, 0]]
    assert data.options["q1"].tolist() == ["1", "3", "5", "9"]


def test_answer_text_that_looks_missing_or_differs_in_case(read):
    rows = "id,q1,q2\n1,None,Aa\n2,Na,AA\n3,NA,aa\n"
    with pytest.raises(ValueError, match="match_case"):
        read(rows, key=["None", "Aa"])
    data = read(rows, key=["None", "Aa"], match_case=True)
    assert data.scores.sum(axis=1).tolist() == [2, 0, 0]
    assert data.options["q1"].isna().tolist() == [False, False, True]


def ratings(top=5):
    values = np.random.default_rng(1).integers(1, top + 1, (40, 4))
    return pd.DataFrame(values, columns=["calm", "tense", "happy", "tired"])


def test_ratings_keep_their_codes_and_reverse_on_request(read):
    table = ratings()
    data = read(table.assign(age=range(20, 60), Gender=1).to_csv(), scale=(1, 5), reverse=["Tense"])
    np.testing.assert_array_equal(data.scores, table.assign(tense=6 - table["tense"]))
    words = np.array(["", "never", "rarely", "sometimes", "often", "always"])
    in_words = table.map(words.__getitem__).to_csv(index=False)
    np.testing.assert_array_equal(read(in_words, levels=words[1:]).scores, table - 1)


def test_missing_codes_are_never_silently_scores():
    table = ratings(3).set_axis(ITEMS[:4], axis=1)
    table.iloc[0, :2] = 7, 9
    with pytest.raises(ValueError, match=r"missing=\[7, 9\]"):
        irt.read_responses(table)
    assert irt.read_responses(table, missing=[]).scores.iloc[0, 1] == 9
    assert irt.read_responses(table, missing=[9]).scores.iloc[0, 0] == 7
    assert irt.read_responses(table, max_marks=10).totals[1] == table.iloc[0].sum()
    for many in pd.concat([table] * 20, ignore_index=True), table.replace([7, 9], -99):
        with pytest.warns(irt.DataWarning, match="9 as no answer"):
            assert irt.read_responses(many).scores.iloc[0].isna().sum() == 2


def test_omitted_absent_and_not_administered_stay_apart(read):
    data = read("id,q1,q2,q3\n1,A,,C\n2,,,\n3,A,B,C\n", key="ABC")
    np.testing.assert_array_equal(data.scores, [[1, 0, 1], [np.nan] * 3, [1, 1, 1]])
    data = read("id,item,resp\n1,a,A\n1,b,\n2,a,A\n3,a,B\n3,b,B\n", key={"a": "A", "b": "B"})
    np.testing.assert_array_equal(data.scores, [[1, 0], [1, np.nan], [0, 1]])
    assert len(read("q1,q2\n1,0\n,\n0,1\n")) == 3


def test_columns_and_rows_that_are_not_items_or_persons(read):
    header, *rows = rows_of("marks")
    rows = [[*row, p % 2, p] for p, row in enumerate(rows)]
    means = ["", "", "", *SCORES.mean(axis=0).round(2), "", "", ""]
    extras = [["Max", "", "", *[1] * 6, 6, "", ""], means, ["Printed on Monday"]]
    assert_is_the_exam(read([[*header, "BOOKID", "seat"], *rows, *extras]))
    unnamed = pd.DataFrame(SCORES, columns=list("uvwxyz")).assign(all=SCORES.sum(axis=1))
    assert list(irt.read_responses(unnamed).items) == list("uvwxyz")


def test_a_word_in_a_title_does_not_drop_an_item(read):
    items = ["Q1: Mean", "Q2: Weight", "Q3", "Q4 Time", "Q5", "Q6"]
    rows = [[p, 20 + p % 3, *s.astype(int)] for p, s in enumerate(SCORES)]
    assert list(read([["id", "What is your age?", *items], *rows]).items) == items
    data = read("Name,1,2,3\nAnn,1,2,3\nBo,1,2,2\nCy,2,2,3\n", key="123")
    assert data.sum_scores.to_dict() == {"Ann": 3, "Bo": 2, "Cy": 2}


MARKS = ["1,0,1,1", "0,0,1,0", "1,1,1,1", "0,1,0,0", "1,1,0,1", "0,0,0,1", "1,0,1,0"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Unnamed: 0,Unnamed: 0.1,V1,V2,V3,V4", "{i},{i},{marks}"),
        ("...1,1,2,3,4", "{i},{marks}"),
        ("#,1,2,3,4,/4,100%", "{i},{marks},{total},{percent}"),
        ("Roll,Q1,Q2,Q3,Q4,Total,Set", "{i},{marks},{total},{group}"),
        (",q1,q2,q3,q4,Sum,", "{i},{marks},{total},{percent}"),
        ("Kennung,Geschlecht,Brüche,Prozente,Dreisatz,Flächen", "{i},{group},{marks}"),
        ("id,q1,q2,q3,q4,Score,hw1,hw2", "{i},{marks},{total},{group},{group}"),
        ("Name,A1,A2,A3,A4\nFull marks,1,1,1,1", "n{i},{marks}"),
    ],
)
def test_indexes_totals_and_background_under_odd_headers(read, header, row):
    totals = [marks.count("1") for marks in MARKS]
    lines = [
        row.format(i=i, marks=marks, total=total, percent=25 * total, group=i % 2 + 1)
        for i, (marks, total) in enumerate(zip(MARKS, totals, strict=True))
    ]
    assert read("\n".join([header, *lines])).sum_scores.tolist() == totals


def test_a_subtotal_that_few_rows_show_is_asked_about(read):
    lines = [f"{i},{marks},{marks.count('1')},{i % 2}" for i, marks in enumerate(MARKS)]
    with pytest.raises(ValueError, match="whether to count arithmetic"):
        read("\n".join(["id,add,subtract,times,divide,arithmetic,angles", *lines]))


def test_a_total_in_a_long_table_is_not_an_item(read):
    data = read("id,item,resp\n1,a,1\n1,b,1\n1,Total,2\n2,a,0\n2,b,1\n2,Total,1\n")
    assert data.sum_scores.tolist() == [2, 1]


def test_padded_ids_a_foreign_key_row_and_a_numbered_key(read, tmp_path):
    data = read(",Tunnus,q1,q2\n0,007,1,0\n1,008,1,1\n2,010,0,0\n")
    assert list(data.persons) == ["007", "008", "010"]
    (tmp_path / "key.txt").write_text("1. A\n2. B\n")
    for key in None, tmp_path / "key.txt":
        data = read("Name,F1,F2\nLösung,A,B\nAnn,A,B\nBo,A,C\n", key=key)
        assert data.sum_scores.to_dict() == {"Ann": 2, "Bo": 1}


def test_typed_letters_and_stray_answers(read):
    with pytest.warns(irt.DataWarning, match="other than a single letter"):
        data = read("id,q1,q2\n1,a),(B)\n2,A.,AB\n3,C,b\n", key="AB")
    assert data.sum_scores.tolist() == [2, 1, 1]


def test_a_matrix_without_a_header(read):
    np.testing.assert_array_equal(read(SCORES.astype(int).tolist()).scores, SCORES)


def test_moodle_attempts_and_fractions(read):
    rows = rows_of("moodle")
    with pytest.warns(irt.DataWarning, match="first attempt"):
        assert_is_the_exam(read(rows))
    for attempt in "last", "best":
        assert read(rows, attempt=attempt).sum_scores["012"] == 6
    assert len(read(rows, attempt="all")) == 9
    rows[2][-3:], rows[2][6] = ("0.33", "0.67", "Requires grading"), "Not yet graded"
    with pytest.warns(irt.DataWarning, match="graded"):
        data = read(rows, attempt="first")
    np.testing.assert_array_equal(data.marks.iloc[0], [1, 1, 1, 0.33, 0.67, np.nan])
    assert data.unit == pytest.approx(0.01)
    assert data.select(rows=[0, 1]).unit == data.unit


def test_exports_give_options_and_can_be_marked_again(read):
    rows = rows_of("canvas")
    assert read(rows, attempt="first").key["902: Which suits case 2?"] == ("mean",)
    data = read(rows, attempt="first", key={902: "mode"})
    assert data.scores.iloc[:, 1].tolist() == [answers[1] == "C" for answers in ANSWERS]
    rows[3][6:8] = "", ""  # drawn from a question group, and not shown
    with pytest.raises(ValueError, match="Row 4 has 5 for score.* add up to 4"):
        read(rows, attempt="first")
    assert np.isnan(read(rows, attempt="first", total=False).scores.iloc[1, 0])


def test_workbook_sheets_and_ids_formatted_with_zeros(tmp_path):
    book = openpyxl.Workbook()
    for row in unkeyed():
        book.active.append([int(row[0]) if row[0].isdigit() else row[0], *row[1:]])
        book.active.cell(book.active.max_row, 1).number_format = "000"
    book.create_sheet("Key").append(list(KEY))
    book.create_sheet("Notes").append(["Marked on Monday"])
    book.save(tmp_path / "exam.xlsx")
    assert_is_the_exam(irt.read_responses(tmp_path / "exam.xlsx"))
    book.copy_worksheet(book.active)
    book.save(tmp_path / "exam.xlsx")
    with pytest.raises(ValueError, match="sheet="):
        irt.read_responses(tmp_path / "exam.xlsx")
    assert_is_the_exam(irt.read_responses(tmp_path / "exam.xlsx", sheet="sheet copy"))


def test_spss_with_its_own_missing_codes(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = pd.DataFrame(SCORES, columns=ITEMS).assign(id=IDS)
    table.iloc[0, 0] = 2
    pyreadstat.write_sav(table, str(tmp_path / "exam.sav"), missing_ranges={"q1": [2]})
    data = irt.read_responses(tmp_path / "exam.sav")
    assert list(data.persons) == IDS
    np.testing.assert_array_equal(data.scores, table[ITEMS].replace(2, np.nan))


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", {}, "empty"),
        ("id,q1,q2\n", {}, "no rows"),
        ("id,q1,q2\n1,A,B\n2,A,C\n", {}, "key="),
        ("id,q1,q2\n1,A,B\n2,A,C\n", {"key": "ABC"}, "3 answers, but there are 2"),
        ("id,q1,q2\n1,A,B\n2,A,C\n", {"key": {"q1": "A"}}, "no answer for q2"),
        ("id,q1,q2\n1,A,B\n2,A,C\n", {"key": {"q1": "A", "q3": "B"}}, "q3"),
        ("id,q1,q2\n1,1,0\n2,0,1\n", {"key": "AB"}, "file's labels"),
        ("id,q1,q2\n1,A,\n2,,B\n", {"key": "AB"}, "blank='wrong'"),
        ("id,q1,q2\n7,1,0\n7,0,1\n", {}, "attempt="),
        ("id,q1,q1\n7,1,0\n8,0,1\n", {}, "headed 'q1'"),
        ("id,q1,q2\n7,1,0\n8,0\n9,1,1\n", {}, "Row 3 has fewer"),
        ("id,q1,q2\n7,1,0\n8,0,1,1\n9,1,1\n", {}, "Row 3 has 4"),
        ("id,q1,q2\n7,1,0\n8,0,-1\n", {}, "Row 3, column q2.*missing="),
        ("id,item,resp\n1,a,1\n1,a,0\n", {}, "attempt="),
        ("KEY ABCD\n1 ABCD\n2 ABD\n3 ABCC\n", {}, "Line 3"),
        ("Name,q1,q2\nMax,5,9\nAnn,5,6\nBo,3,8\n", {}, "person='Name'"),
        ("item,Ann,Bo\nq1,1,0\nq2,0,1\nq3,1,1\n", {}, "Transpose"),
        ('id,name,q1\n1,"Ann,1\n2,Bo,0\n3,"Cy,1\n4,Di,1\n', {}, "quotation mark"),
        ("10110 01101\n11100 01111\n00110 00001\n", {}, "blocks"),
        ("q1,q2,q3,q4,q5,q6,q7\n1,0,1,1,0,1,8\n0,1,1,1,1,0,9\n", {}, "column q7"),
        ("id,q1,q2\n7,1,0\n", {"attempt": "worst"}, "first, last, best, all"),
    ],
)
def test_refusals_name_the_cause(read, content, arguments, message):
    with pytest.raises(ValueError, match=message):
        read(content, **arguments)


def test_a_file_past_a_limit_is_refused(read, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(ValueError, match="250,000,000 bytes"):
        irt.read_responses(tmp_path / "huge.csv")
    with pytest.raises(ValueError, match="columns"):
        read([["q"] * (limits.COLUMNS + 1)] * 2, delimiter=",")
    with pytest.raises(ValueError, match="cells"):  # one wide row would pad all the others
        read([["q"] * 16_000, *[[1]] * 4_000], delimiter=",")
    with pytest.raises(ValueError, match="3,000 items"):
        read([["id", "item", "resp"], *([i, i, 1] for i in range(3_001))])


def test_a_workbook_that_unpacks_to_far_more_than_its_size(read, tmp_path):
    read(rows_of("marks"), "exam.xlsx")
    path = tmp_path / "exam.xlsx"
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as sheet,
    ):
        for _ in range(50):
            sheet.write(b" " * 10**6)
    assert path.stat().st_size < 10**6
    with pytest.raises(ValueError, match="unpacked"):
        irt.read_responses(path)


def test_a_workbook_with_a_cell_in_the_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1"] = book.active["A900000"] = 1
    book.save(tmp_path / "exam.xlsx")
    with pytest.raises(ValueError, match="too large"):
        irt.read_responses(tmp_path / "exam.xlsx")


def damaged(rows, rng):
    """Change cells, rows and bytes at random."""
    junk = ["", "-", '"', "9", "-1", "0.5", "1e+99", "KEY", "id", "item", "Total", "A|", "é\n", "ß"]
    rows = [list(row) for row in rows]
    for _ in range(rng.randint(1, 4)):
        row, at = rng.choice(rows), rng.randrange(len(rows[0]))
        match rng.randrange(6):
            case 0:
                rows = rows[: rng.randint(1, len(rows))]
            case 1:
                rows.insert(rng.randrange(len(rows)), list(row))
            case 2:
                rows = [row[:at] + row[at + 1 :] or [""] for row in rows]
            case 3:
                cell = rng.choice(junk)
                rows[1:] = [[*row[:at], cell, *row[at + 1 :]] for row in rows[1:]]
            case _:
                row[at : at + 1] = [rng.choice(junk)]
    raw = bytearray(as_csv(rows).encode())
    if rng.random() < 0.2:
        raw[rng.randrange(len(raw))] = rng.randrange(256)
    return bytes(raw)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_files_are_read_or_refused_in_our_own_words(read, layout):
    rng = random.Random(layout)
    for _ in range(15):
        try:
            with warnings.catch_warnings(action="ignore", category=irt.DataWarning):
                data = read(damaged(rows_of(layout), rng), **LAYOUTS[layout][1])
        except ValueError as error:
            assert re.search(r"\.$", str(error))
        else:
            assert data.persons.is_unique and len(data.background) == len(data)


@pytest.mark.parametrize("name", ["exam.xlsx", "exam.xls", "exam.sav"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(ValueError, match="cannot be opened|pyreadstat"):
        read(b"id,q1\n1,0\n", name)
