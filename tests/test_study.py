"""The simulation runner, its measures and its summaries."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irtlab as irt
from irtlab import study
from irtlab.command import main
from irtlab.study.measures import BIAS_POINTS, bias_curve

CONDITIONS = {
    "normal": study.Condition(n_items=8, n_persons=150),
    "wide": study.Condition(irt.Normal(0, 2), n_items=8, n_persons=150),
}
METHODS = {
    "sum score": study.METHODS["sum score"],
    "noisy": lambda data, rng: data.sum_scores + rng.normal(size=len(data)),
    "2PL": irt.fit_2pl,
}


@pytest.fixture(scope="module")
def results():
    return study.run(CONDITIONS, METHODS, 3, seed=5)


@pytest.fixture
def saved(tmp_path):
    study.run(CONDITIONS, METHODS, 2, seed=5, path=tmp_path / "results.csv")
    return tmp_path / "results.csv"


def test_sheather_jones_agrees_with_r():
    abilities = np.loadtxt(Path(__file__).parent / "reference/simulated_bimodal_abilities.txt")
    assert study.sheather_jones(abilities) == pytest.approx(0.14296, abs=2e-5)  # stats::bw.SJ
    assert study.sheather_jones(7 - 3 * abilities) == pytest.approx(3 * 0.14296, abs=2e-4)


def test_density_and_ise_agree_with_exact_values():
    values, grid = np.random.default_rng(1).normal(size=300), np.linspace(-6, 6, 1000)
    exact = stats.norm.pdf(grid[:, None], values, 0.3).mean(axis=1)
    np.testing.assert_allclose(study.density(values, grid, 0.3), exact, atol=2e-4)
    unit_normals_one_apart = (1 - np.exp(-1 / 4)) / np.sqrt(np.pi)
    assert study.ise([0], [1], (1, 1)) == pytest.approx(unit_normals_one_apart, rel=1e-3)


def test_bias_curve_follows_a_line_and_stops_with_the_data():
    truth = np.linspace(-1.6, 3, 200)
    expected = np.where(BIAS_POINTS > -1.6, -0.2 * BIAS_POINTS, np.nan)
    np.testing.assert_allclose(bias_curve(truth, 0.8 * truth), expected, atol=1e-9)


def test_ties_share_the_last_places():
    np.testing.assert_allclose(study.admitted([1, 4, 4, 4, 7], 0.4), [0, 1 / 3, 1 / 3, 1 / 3, 1])


def test_measures_agree_with_a_direct_computation(results):
    _, data = CONDITIONS["wide"].draw(study.stream(5, 2, "wide"))
    theta, sums = data.background["ability"], data.sum_scores
    row = results.set_index(["condition", "method", "replication"]).loc["wide", "sum score", 2]
    z, true = stats.zscore(sums), stats.zscore(theta)
    line = stats.linregress(z, true)
    expected = {
        "spearman": stats.spearmanr(sums, theta).statistic,
        "mae": np.mean(abs(z - true)),
        "mae_regressed": np.mean(abs(line.slope * z + line.intercept - true)),
        "mae_unlinked": np.mean(abs(sums - theta)),
        "ise": study.ise(z, true),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


def test_the_true_model_has_no_model_error_on_any_scale():
    def stretched(data, truth):
        return irt.Model(truth.items.rescaled(1, 3), irt.Normal(1, 3))

    methods = {"oracle": study.METHODS["oracle"], "stretched": stretched}
    rows = study.run({"normal": study.Condition()}, methods, 1)
    errors = rows.filter(like="_error")
    assert errors.shape == (2, 4) and (errors.abs() < 0.002).all(axis=None)
    assert rows["mae"][0] == pytest.approx(rows["mae"][1], abs=1e-4)
    assert rows["mae_unlinked"][1] > 3 * rows["mae_unlinked"][0]


def test_the_papers_items_and_populations_are_as_described():
    items = study.logistic_items(3000, np.random.default_rng(0))
    slopes = stats.truncnorm(-1.5, np.inf, 1.7, 0.8)
    assert items.slope.min() > 0.5 and stats.kstest(items.slope, slopes.cdf).pvalue > 0.01
    assert stats.kstest(items.difficulty, stats.norm(0, 1.2).cdf).pvalue > 0.01
    for name, sd in {"normal": 1, "skewed": 1, "bimodal": np.sqrt(1.25)}.items():
        population = study.PAPER.conditions[name].population
        assert (population.mean, population.sd) == pytest.approx((0, sd), abs=1e-4)


def test_a_row_does_not_depend_on_what_else_is_run(results):
    alone = study.run({"wide": CONDITIONS["wide"]}, {"noisy": METHODS["noisy"]}, 2, seed=5)
    among = results.query("condition == 'wide' and method == 'noisy' and replication < 3")
    pd.testing.assert_frame_equal(alone, among.reset_index(drop=True), check_exact=True)
    assert results["mae"].is_unique


def test_any_number_of_workers_gives_the_same_results(results):
    pd.testing.assert_frame_equal(study.run(CONDITIONS, METHODS, 3, 5, workers=2), results)


def test_the_same_call_runs_on_a_dask_cluster(results):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        found = study.run(CONDITIONS, METHODS, 3, seed=5)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    pd.testing.assert_frame_equal(found, results)


def test_a_run_killed_halfway_and_resumed_equals_an_uninterrupted_one(tmp_path):
    killed, whole = tmp_path / "killed.csv", tmp_path / "whole.csv"
    command = ["study", "--replications", "12", "--methods", "sum score", "2PL", "--workers", "1"]
    program = "from irtlab.command import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, *command, "-o", killed]) as process:
        while process.poll() is None:
            if killed.exists() and killed.read_bytes().count(b"\n") > 30:
                process.kill()
            time.sleep(0.005)
    assert 30 < killed.read_bytes().count(b"\n") < 73
    assert main([*command, "-o", str(killed)]) == main([*command, "-o", str(whole)]) == 0
    assert killed.read_bytes() == whole.read_bytes()


def test_resuming_redoes_a_torn_row_and_keeps_the_rest(saved, results):
    os.truncate(saved, saved.stat().st_size - 40)
    calls = []
    counted = METHODS | {"2PL": lambda data: calls.append(1) or irt.fit_2pl(data)}
    pd.testing.assert_frame_equal(study.run(CONDITIONS, counted, 3, 5, path=saved), results)
    assert len(calls) == 2 + 1 + 2  # the checks, the torn row, and the third replications


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 6}, "its seed is 5, not 6"),
        ({"replications": 1}, "no replication 2"),
        ({"methods": {"2PL": irt.fit_2pl}}, "no replication 1 of 'noisy'"),
        ({"methods": METHODS | {"2PL": irt.fit_rasch}}, "'2PL' in 'normal' now gives other"),
        ({"conditions": CONDITIONS | {"wide": CONDITIONS["normal"]}}, "'wide' now gives other"),
    ],
)
def test_a_file_made_with_other_settings_is_refused_and_left_alone(saved, change, reason):
    before = saved.read_bytes()
    settings = {"conditions": CONDITIONS, "methods": METHODS, "replications": 2, "seed": 5}
    with pytest.raises(ValueError, match=f"other settings: .*{reason}"):
        study.run(**settings | change, path=saved)
    assert saved.read_bytes() == before


def test_the_command_refuses_a_file_that_is_not_a_study(tmp_path, capsys):
    (marks := tmp_path / "marks.csv").write_text("name,mark")
    assert main(["study", "-o", str(marks)]) == 2
    assert "does not hold a study's results" in capsys.readouterr().err
    assert marks.read_text() == "name,mark"
    assert main(["study", "--methods", "4PL", "-o", str(tmp_path / "new.csv")]) == 2
    assert "Try 'sum score'" in capsys.readouterr().err


def test_a_method_that_failed_can_be_mended_or_dropped(tmp_path, results):
    mended, dropped = tmp_path / "mended.csv", tmp_path / "dropped.csv"
    for path in (mended, dropped):
        broken = study.run(CONDITIONS, METHODS | {"2PL": lambda data: 1 / 0}, 3, 5, path=path)
        assert (broken.status == "failed").sum() == 6
    pd.testing.assert_frame_equal(study.run(CONDITIONS, METHODS, 3, 5, path=mended), results)
    others = {name: METHODS[name] for name in ("sum score", "noisy")}
    kept = study.run(CONDITIONS, others, 3, 5, path=dropped)
    pd.testing.assert_frame_equal(kept, results.query("method != '2PL'").reset_index(drop=True))


def test_rows_that_failed_by_accident_are_tried_again(tmp_path, results):
    outages = iter([False, True, False, True, True, False])
    flaky = METHODS | {"2PL": lambda data: 1 / 0 if next(outages, False) else irt.fit_2pl(data)}
    first = study.run(CONDITIONS, flaky, 3, 5, path=tmp_path / "results.csv")
    assert (first.status == "failed").sum() == 3
    again = study.run(CONDITIONS, flaky, 3, 5, path=tmp_path / "results.csv")
    pd.testing.assert_frame_equal(again, results)


def test_a_study_may_have_its_own_measures(tmp_path):
    methods = {
        "honest": lambda data: {"r": data.sum_scores.corr(data.background["ability"])},
        "misspelt": lambda data: {"R": 1},
    }
    for replications in (2, 3):
        table = study.run(
            CONDITIONS, methods, replications, path=tmp_path / "r.csv", measures=["r"]
        )
    assert table.query("method == 'honest'").r.between(0.6, 1).sum() == 6
    assert table.query("method == 'misspelt'").error.str.contains(r"among \['r'\]").all()
    assert study.summarise(table, "r").failed.tolist() == [0, 3, 0, 3]
    with pytest.raises(ValueError, match="different names"):
        study.run(CONDITIONS, methods, 1, measures=["seed"])


def test_failures_are_recorded_and_counted(tmp_path):
    def broken(data):
        raise RuntimeError("no luck,\ntoday")

    methods = {
        "broken": broken,
        "blank": lambda data: np.full(len(data), np.nan),
        "peeking": lambda data: data.background["ability"],
        "hurried": partial(irt.fit_2pl, max_cycles=1),
    }
    for _ in range(2):  # and they survive a resumption
        rows = study.run({"normal": CONDITIONS["normal"]}, methods, 2, path=tmp_path / "rows.csv")
    assert rows["error"][0] == "RuntimeError: no luck, today"
    summary = study.summarise(rows)
    assert list(summary["failed"]) == [2, 2, 2, 0]
    assert list(summary["unconverged"]) == [0, 0, 0, 2]
    assert list(summary["mae"].notna()) == [False, False, False, True]


def test_a_constant_item_is_counted_and_stops_no_method():
    def items(size, rng):
        return irt.Logistic(np.append(np.linspace(-1, 1, size - 1), 30))

    methods = {name: study.PAPER.methods[name] for name in ("sum score", "2PL", "oracle")}
    rows = study.run({"one": study.Condition(items=items, n_items=8, n_persons=300)}, methods, 1)
    assert (rows["constant_items"] == 1).all() and (rows["status"] == "ok").all()


def test_summaries_and_paired_differences():
    rows = pd.DataFrame(
        {
            "condition": "c",
            "method": ["a"] * 4 + ["b"] * 4,
            "replication": [1, 2, 3, 4, 4, 3, 2, 1],
            "mae": [1, 2, 3, 9, np.nan, 3.3, 2.2, 1.1],
            "status": ["ok"] * 4 + ["failed"] + ["ok"] * 3,
        }
    )
    assert list(study.summarise(rows, "mae").loc["c", "b"]) == pytest.approx(
        [2.2, 1.1 / np.sqrt(3), 4, 0, 1]
    )
    paired = study.differences(rows, "a", "mae")
    assert list(paired.loc["c", "b"]) == pytest.approx([0.2, 0.1 / np.sqrt(3), 3])
    percent = study.differences(rows, "a", "mae", percent=True)
    assert list(percent.loc["c", "b"]) == pytest.approx([10, 0, 3])
    assert study.with_errors(paired, "mae", 2).loc["b", "c"] == "0.20 ± 0.06"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replications": 0}, "replications"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"methods": [irt.fit_2pl]}, "dictionary"),
        ({"conditions": {"normal": irt.Normal()}}, "must be a Condition"),
        ({"path": "results.xlsx"}, "must end in .csv"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        study.run(**{"conditions": CONDITIONS, "methods": METHODS, "replications": 1} | change)


def test_plots_draw_the_numbers_that_they_are_given(results):
    summary, (first, second, third, fourth) = study.summarise(results), irt.plots.panels(2, 2)
    dots = irt.plots.method_means(summary, "wide", ax=first).collections[-1].get_offsets()
    np.testing.assert_allclose(dots[:, 0], summary.loc["wide", "mae"])
    curve = irt.plots.bias_curves(results, ax=second).lines[0].get_ydata()
    assert curve[5] == pytest.approx(results.query("method == 'sum score'")["bias_+0.0"].mean())
    x, y = irt.plots.score_densities(results[["mae"]], 0.1, ax=third).lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=1e-3)
    grid = irt.plots.number_grid(pd.DataFrame([[0.5, np.nan], [2, 1]]), 1, ax=fourth)
    assert [text.get_text() for text in grid.texts] == ["0.5", "2.0", "1.0"]
    plt.close("all")
