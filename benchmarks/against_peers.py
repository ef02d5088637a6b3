"""irtlab beside its peers, on the same data in the same run."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import ROOT, load
from timing import best_time

import irtlab as irt

SMALL, SWESAT, MATHS = "1,000 x 25", "SweSAT, 5,000 x 80", "maths, 1,401 x 28"
PHQ = "PHQ-9, 5,068 x 9"
HERE, PYTHON = Path(__file__).parent, ROOT / ".venv-peers/bin/python"
PEERS = {
    "theta-irt": [PYTHON, HERE / "peers.py", "theta-irt"],
    "Python mirt": [PYTHON, HERE / "peers.py", "mirt"],
    "girth": [PYTHON, HERE / "peers.py", "girth"],
    "R mirt": ["Rscript", HERE / "peers.R", "mirt"],
    "TAM": ["Rscript", HERE / "peers.R", "TAM"],
}
PARTIAL_CREDIT = ["Python mirt", "R mirt", "TAM"]
QUICK = ["theta-irt", "Python mirt", "R mirt"]
JOBS = {
    ("2pl", SMALL): list(PEERS),
    ("2pl", SWESAT): list(PEERS),
    ("2pl", "50,000 x 80"): ["theta-irt", "Python mirt"],
    ("rasch", SMALL): list(PEERS),
    ("rasch", SWESAT): list(PEERS),
    ("3pl", SMALL): QUICK,
    ("3pl", "guessing 0.2, 2,000 x 40"): QUICK,
    ("3pl", SWESAT): QUICK,
    ("rasch", MATHS): PARTIAL_CREDIT,
    ("2pl", MATHS): PARTIAL_CREDIT,
    ("2pl", "12 booklets, 5,000 x 60"): [*QUICK, "TAM"],
    ("graded", PHQ): ["Python mirt", "R mirt"],
    ("groups", PHQ): ["Python mirt", "R mirt"],
    ("errors", SMALL): QUICK,
    ("errors", SWESAT): QUICK,
    ("eap", SWESAT): QUICK,
    ("wle", SWESAT): ["Python mirt", "TAM"],
    ("wle", SMALL): PARTIAL_CREDIT,
    ("davidian", SMALL): ["R mirt"],
    ("davidian", SWESAT): ["R mirt"],
    ("2pl", "30 x 12"): QUICK,
    ("2pl", "1,000 x 500"): QUICK,
    ("2pl", "80% missing, 3,000 x 60"): QUICK,
}
TASKS = {
    "rasch": "Rasch",
    "2pl": "2PL",
    "3pl": "3PL",
    "graded": "Graded",
    "groups": "Graded, two groups",
    "errors": "2PL with standard errors",
    "eap": "EAP scores",
    "wle": "WLE scores",
    "davidian": "Davidian, all degrees",
}

# KernSmoothIRT 6.4 and DPpackage 1.1-7.4 are no longer easy to install. These figures were measured
# on a two-core machine on which R mirt took YARDSTICK seconds for the 2PL at 1,000 x 25.
YARDSTICK, KERNEL_SECONDS, BANDWIDTH_SECONDS = 1.9, 2.9, 2.1
DRAWS_A_SECOND = {False: 0.4, True: 1.3}


def ours(task, scores):
    """The call to time, which starts from a plain array and returns the log-likelihood."""
    if task in ("eap", "wle"):
        model = irt.fit_2pl(scores).model
        return lambda: (irt.abilities(model, scores, task), np.nan)[1]

    if task == "groups":
        return lambda: irt.fit_graded(scores[:, :-1], groups=scores[:, -1]).log_likelihood

    def call():
        fit = getattr(irt, "fit_2pl" if task == "errors" else f"fit_{task}")(scores)
        if task == "errors":
            fit.item_table()
        return fit.degrees.log_likelihood.max() if task == "davidian" else fit.log_likelihood

    return call


def measure(extra_files):
    """A row for each job and package, and the versions of the peers that could be run."""
    jobs = dict(JOBS)
    for path in extra_files:
        jobs["2pl", path] = PARTIAL_CREDIT if load(path).values.max() > 1 else QUICK
    rows, versions = [], {}
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for task, name in jobs:
            scores = load(name).scores.to_numpy()
            if task == "groups":  # the last column is each person's group
                scores = np.column_stack([scores, load(name).background["gender"] == "M"])
            rows.append((task, name, "irtlab", *best_time(ours(task, scores))))
            files[task, name] = f"{folder}/{len(files)}.csv"
            np.savetxt(files[task, name], scores, fmt="%g", delimiter=",")
        for peer, command in PEERS.items():
            if not shutil.which(command[0]):
                print(f"Skipping {peer}: {command[0]} was not found.", file=sys.stderr)
                continue
            print(f"Timing {peer}", file=sys.stderr)
            its_jobs = [job for job, peers in jobs.items() if peer in peers]
            arguments = [part for task, name in its_jobs for part in (task, files[task, name])]
            output = subprocess.check_output([*command, *arguments], text=True)
            versions[peer], *lines = map(str.strip, output.splitlines())
            for job, line in zip(its_jobs, lines, strict=True):
                rows.append((*job, peer, *map(float, line.split())))
    return pd.DataFrame(rows, columns=["task", "input", "package", "seconds", "height"]), versions


def ratio(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def table(results):
    """Each job's time, with the ratio and the log-likelihood of the peers that matter most."""
    rows = []
    for (task, name), times in results.groupby(["task", "input"], sort=False):
        times = times.set_index("package")
        seconds, height = times.loc["irtlab", ["seconds", "height"]]
        cells = {}
        for peer, row in times.drop("irtlab").iterrows():
            cells[peer] = f"{'over ' * bool(np.isinf(row.height))}{ratio(row.seconds / seconds)}x"
            if np.isfinite(row.height):
                cells[peer] += f" ({row.height - height:+,.1f})"
        row = {"Work": TASKS[task], "Data": Path(name).stem if name.endswith(".csv") else name}
        row |= {"irtlab, ms": f"{1000 * seconds:,.1f}"}
        row |= {"Log-likelihood": "" if np.isnan(height) else f"{height:,.1f}"}
        rows.append(row | {peer: cells.get(peer, "") for peer in PEERS})
    return rows


def derived(results):
    """Kernel smoothing and the samplers, against peers whose times are carried by the yardstick."""
    yardstick = results.query("task == '2pl' and input == @SMALL and package == 'R mirt'").seconds
    pace = yardstick.mean() / YARDSTICK  # NaN without R
    rows = []
    for work, name, call, peer_seconds in [
        (
            "Kernel curves and scores",
            SWESAT,
            lambda x: irt.fit_kernel(x).abilities(),
            KERNEL_SECONDS,
        ),
        ("Cross-validated bandwidths", SMALL, lambda x: irt.fit_kernel(x, "cv"), BANDWIDTH_SECONDS),
    ]:
        seconds, _ = best_time(lambda call=call, name=name: call(load(name).values))
        rows.append(
            (work, name, f"{1000 * seconds:.1f} ms", "KernSmoothIRT", pace * peer_seconds / seconds)
        )
    for mixture, work, peer in [
        (False, "Dirichlet process", "DPrasch"),
        (True, "Mixture", "DPMrasch"),
    ]:
        for name in (SMALL, "50,000 x 25"):
            seconds, fit = best_time(
                lambda m=mixture, n=name: irt.fit_dp_rasch(load(n), mixture=m, rng=1)
            )
            checks = fit.diagnostics.drop("process")
            rate = checks.ess.min() / seconds
            result = f"{rate:.0f} effective draws/s; {checks.ess.min():.0f} in all, "
            result += f"R-hat {checks.r_hat.max():.3f}"
            rows.append(
                (
                    work,
                    name,
                    result,
                    peer,
                    rate * pace / DRAWS_A_SECOND[mixture] if name == SMALL else np.nan,
                )
            )
    return [
        {
            "Work": work,
            "Data": name,
            "irtlab": result,
            "Ratio (derived)": "" if np.isnan(ratio) else f"{ratio:,.0f}x {peer}",
        }
        for work, name, result, peer, ratio in rows
    ]
