import csv
import warnings

import numpy as np
import pandas as pd
import pytest
from exam_files import IDS, KEY, LAYOUTS, NAMES, SCORES, as_csv

import irtlab as irt
from irtlab.command import main
from irtlab.report import check_items, precision


@pytest.fixture(scope="module")
def swesat():
    return irt.datasets.swesat()


@pytest.fixture
def exam(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "exam.csv"
    path.write_text(as_csv(LAYOUTS["options"][0]()), encoding="utf-8")
    return path


def simulated(persons, n_items=12, **arguments):
    model = irt.Model(irt.Logistic(difficulty=np.linspace(-1.5, 1.5, n_items), slope=1.5))
    return irt.simulate(model, persons, rng=1, **arguments)


def test_a_changed_key_is_found_and_the_true_key_raises_no_alarm(swesat):
    assert not check_items(swesat)["finding"].isin(["mis-keyed", "reversed"]).any()
    changed = list(swesat.items[::16])
    wrong = {
        item: next(o for o in swesat.options[item].cat.categories if o not in swesat.key[item])
        for item in changed
    }
    found = check_items(irt.Responses.from_options(swesat.options, swesat.key | wrong))
    assert list(found.index[found["finding"] == "mis-keyed"]) == changed
    assert found.loc[changed, "likelier_key"].tolist() == [str(swesat.key[i][0]) for i in changed]


def test_a_wrong_key_on_an_item_that_everybody_solved():
    options = (
        pd.DataFrame(np.where(simulated(20).values, "A", "B")).add_prefix("q").assign(easy="C")
    )
    report = irt.make_report(irt.Responses.from_options(options, dict.fromkeys(options, "A")))
    assert report.items.loc["easy", "likelier_key"] == "C" and "20 of 20 chose C" in report.html


def test_weak_reversed_and_constant_items_are_named():
    scores = simulated(600).scores.set_axis(list("abcdefghijkl"), axis=1)
    scores = scores.assign(f=1 - scores["f"], coin=np.arange(600) % 2, gift=1)
    found = check_items(irt.Responses(scores))["finding"]
    assert found[found != ""].to_dict() == {"f": "reversed", "coin": "weak", "gift": "constant"}


def test_the_figures_for_a_cut_match_a_simulation():
    model = irt.Model(irt.Logistic(difficulty=np.linspace(-1, 1, 20)))
    data = irt.simulate(model, 100_000, rng=1)
    true = irt.expected_score(model.items, data.background["ability"])
    table = precision.by_score(model, 12)
    seen = pd.Series(true >= 12).groupby(data.sum_scores.to_numpy()).mean()
    np.testing.assert_allclose(table["deserves"], seen, atol=0.02)
    overall = table["error"] ** 2 @ irt.marginal_score_distribution(model)
    assert overall == pytest.approx(irt.score_variance(model).error)
    doubtful = [s for s, p in seen.items() if (1 - p if s >= 12 else p) >= 0.1]
    sums = data.sum_scores.to_numpy()
    assert sorted(set(sums[precision.decide(model, table, sums, sums >= 12, 12).close])) == doubtful


def test_a_full_report_states_what_the_package_computes():
    data = simulated(400)
    report, fit = irt.make_report(data, cut=7), irt.fit_rasch(data)
    assert f"is {irt.alpha(data):.4f}" in report.html
    assert f"Consistency is {irt.consistency(fit.model, 7):.0%}" in report.html
    assert "lead to the same conclusions" in report.html  # the model is true here
    np.testing.assert_allclose(report.scores["ability"], fit.abilities()["estimate"])
    assert report.html.count("<svg") == 12 + 2


def test_rare_free_answers_are_pooled():
    options = pd.DataFrame(np.where(simulated(30).values, "A", "B")).add_prefix("q")
    options["q0"] = ["A"] * 15 + ["oxygen"] * 3 + [f"guess {i}" for i in range(12)]
    page = irt.make_report(irt.Responses.from_options(options, dict.fromkeys(options, "A"))).html
    assert "oxygen" in page and "(other)</th><td>40%" in page and "guess " not in page


def test_the_model_is_described_by_what_it_allows():
    items = irt.Logistic(difficulty=np.zeros(8), slope=np.linspace(0.3, 3, 8))
    page = irt.make_report(irt.simulate(irt.Model(items), 290, rng=1), kind="exam").html
    assert "differ in difficulty and in discrimination." in page
    assert "differ only in difficulty." in irt.make_report(simulated(30), kind="exam").html


def test_a_small_class_is_told_so():
    page = irt.make_report(simulated(25)).html
    assert "A sample of 25 is small" in page and "lower half" in page and "not run" in page


def test_booklets_get_abilities_and_no_alpha_or_cut():
    given = (np.arange(150)[:, None] + np.arange(12)) % 3 > 0
    given[5] = False
    with pytest.warns(irt.DataWarning, match="cut was not applied"):
        report = irt.make_report(simulated(150, administered=given), cut=4)
    assert "booklet design" in report.html and "Cronbach" not in report.html
    assert report.scores["ability"].isna().tolist() == [row == 5 for row in range(150)]


def test_a_cut_is_in_the_marks_of_the_file():
    table = pd.DataFrame(SCORES / 2).add_prefix("q")
    report = irt.make_report(table, cut=2.5)
    assert f"{(SCORES.sum(axis=1) >= 5).sum()} of 8 people pass" in report.html
    np.testing.assert_array_equal(report.scores["sum_score"], table.sum(axis=1))
    with pytest.raises(ValueError, match="from 0 to 3"):
        irt.make_report(table, cut=4)


@pytest.mark.parametrize(
    "scores", [np.ones((6, 4)), np.eye(6), SCORES[:3], SCORES[:, :2], SCORES * 3 + 1]
)
def test_awkward_data_still_get_a_report(scores):
    page = irt.make_report(scores, cut=1).html
    assert "nan" not in page.lower().split() and page.count('id="item-') == scores.shape[1]


def test_numbered_options_without_a_key_get_a_caution():
    assert "make it again with the key" in irt.make_report(SCORES + 1).html
    assert "make it again with the key" not in irt.make_report(SCORES).html


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_page_names_nobody(tmp_path, layout):
    rows, arguments = LAYOUTS[layout]
    (tmp_path / "exam.csv").write_text(as_csv(rows()), encoding="utf-8")
    report = irt.make_report(tmp_path / "exam.csv", **arguments)
    assert not any(word in report.html for word in [*NAMES, "Gray", "031", "@example.org"])
    assert list(report.scores.index) == IDS


def test_the_command_writes_scores_in_input_order(exam, capsys):
    assert main(["report", "exam.csv", "--cut", "4", "--scores", "s.csv", "-o", "r.html"]) == 0
    scores = pd.read_csv("s.csv", dtype={"id": str})
    assert scores["id"].tolist() == IDS
    assert scores["sum_score"].tolist() == SCORES.sum(axis=1).tolist()
    assert scores["ability"].rank().equals(scores["sum_score"].rank())
    assert "8 persons and 6 items" in capsys.readouterr().out
    assert sorted(path.name for path in exam.parent.iterdir()) == ["exam.csv", "r.html", "s.csv"]


def test_text_stays_text(exam):
    header, _, *rows = LAYOUTS["options"][0]()
    header[2], rows[0][0], rows[1][0], rows[2][2] = 'q1 <b onclick="x">', "=1+1", "@A1", "<i>"
    exam.write_text(as_csv([header, *rows]), encoding="utf-8")
    with pytest.warns(irt.DataWarning, match="single letter"):
        report = irt.make_report(exam, KEY, title="</title><u>")
    assert not any(tag in report.html for tag in ["<b onclick", "<i> ", "<u>", "<script"])
    assert "q1 &lt;b onclick=&#34;x&#34;&gt;" in report.html and "&lt;i&gt;" in report.html
    report.save("r.html", "s.csv")
    with (exam.parent / "s.csv").open() as file:
        assert [row[0] for row in csv.reader(file)][1:4] == ["'=1+1", "'@A1", "013"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "exam.csv"], "also an input"),
        (["--scores", "./link.csv"], "also an input"),
        (["--key", "key.txt", "-o", "key.txt"], "also an input"),
        (["-o", "same", "--scores", "same"], "the other output"),
        (["--scores", "absent/s.csv"], "no folder"),
        (["--cut", "99"], "--cut is the lowest passing sum score, from 0 to 6"),
        (["--key", "AB"], "--key has 2 answers"),
    ],
)
def test_a_failed_run_changes_no_file(exam, capsys, arguments, message):
    (exam.parent / "link.csv").hardlink_to(exam)
    (exam.parent / "key.txt").write_text(KEY)
    before = {path: path.read_bytes() for path in exam.parent.iterdir()}
    assert main(["report", "exam.csv", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in exam.parent.iterdir()} == before


def test_a_full_disk_leaves_the_old_report(exam, monkeypatch):
    report, write = irt.make_report(exam), type(exam).write_bytes
    (exam.parent / "r.html").write_text("old")

    def fail_on_scores(path, content):
        write(path, content[:10])
        if content.startswith(b"id,"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(exam), "write_bytes", fail_on_scores)
    with pytest.raises(OSError, match="s.csv"):
        report.save("r.html", "s.csv")
    assert sorted(path.name for path in exam.parent.iterdir()) == ["exam.csv", "r.html"]
    assert (exam.parent / "r.html").read_text() == "old"
    with pytest.raises(ValueError, match="also an input"):
        report.save(exam)


def test_messages_of_the_command_name_its_flags(exam, capsys):
    exam.write_text("a1,a2\n" + "1,2\n3,4\n5,1\n" * 9 + "7,2\n")
    assert main(["report", "exam.csv"]) == 2
    assert "--missing 7, or set --missing none" in capsys.readouterr().err
    with warnings.catch_warnings(action="error"):
        assert main(["report", "exam.csv", "--missing", "7"]) == 0


@pytest.mark.browser
def test_the_page_fits_a_phone_asks_for_nothing_and_works_in_a_frame(browser):
    report, page, requests = irt.make_report(simulated(400), cut=7), browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.set_content(report.html)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_content(report._repr_html_())
    assert page.frame_locator("iframe").locator(".card").count() == 12
    assert not requests
