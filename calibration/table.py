"""Run the checks on the study runner, with more replications where the verdict is in doubt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from irtlab import study

from .check import MEASURES, STANDARD, Check
from .worlds import World

STORED = Path(__file__).parents[1] / "book" / "results" / "calibration.csv"
FIRST, MOST = 12, 384  #: replications
ANSWERS = 4_000_000  #: a large world gets as many replications as hold this many answers,
FEWEST = 96  #: but at least this many


def calibrate(
    name: str, world: World, checks: Sequence[Check], seed: int, most: int, workers: int
) -> pd.DataFrame:
    """A row for each check in one world. Rounds of new data sets double the replications.

    A check goes on while its mean is within two errors of the standard, until it has had its share
    of replications. One that seems to miss gets four times its share, since luck is then the
    likeliest cause.
    """
    most = min(most, max(ANSWERS // (world.n_persons * world.n_items), FEWEST))
    checks = [check for check in checks if check.applies(replace(world, kind=check.kind))]
    results, done, table = [], 0, pd.DataFrame()
    while checks:
        more = max(done, FIRST)
        for kind in sorted({check.kind for check in checks}):
            trials = {check.name: check.trial for check in checks if check.kind == kind}
            settings = {f"{name} after {done}": replace(world, kind=kind)}
            results.append(
                study.run(settings, trials, more, seed, workers=workers, measures=MEASURES)
            )
        done, table = done + more, _summary(pd.concat(results))
        shares = table["verdict"].map({"meets, narrowly": 1, "misses, narrowly": 4}).fillna(0)
        checks = [c for c in checks if done < shares[c.name] * most / c.cost]
    return table.assign(world=name).reset_index()


def _summary(results: pd.DataFrame) -> pd.DataFrame:
    rows = {name: _cell(cell) for name, cell in results.groupby("method", sort=False)}
    return pd.DataFrame(rows.values(), pd.Index(rows, name="check"))


def _cell(rows: pd.DataFrame) -> dict[str, object]:
    """The mean of the measure that the standard judges, its Monte Carlo error, and the verdict.

    A function that refuses the data withholds all that it would have given.
    """
    refusals = rows["error"].dropna()
    if len(crashes := refusals[~refusals.str.startswith("ValueError")]):
        raise RuntimeError(f"{rows['method'].iloc[0]} crashed: {crashes.iloc[0]}")
    withheld = rows["withheld"].fillna(rows["error"].notna().astype(float)).mean()
    cell = {"power": rows["power"].mean(), "withheld": withheld, "replications": len(rows)}
    cell["refusal"] = refusals.iloc[0].removeprefix("ValueError: ") if len(refusals) else None
    for measure, (least, most) in STANDARD.items():
        if len(values := rows[measure].dropna()):
            mean, se = float(values.mean()), _error(values, measure)
            margin = min(
                np.inf if least == 0 else mean - least, np.inf if most == 1 else most - mean
            )
            verdict = ("meets" if margin >= 0 else "misses") + ", narrowly" * (abs(margin) < 2 * se)
            return {"measure": measure, "mean": mean, "se": se, "verdict": verdict} | cell
    return {"measure": None, "mean": np.nan, "se": np.nan, "verdict": "withheld"} | cell


def _error(values: pd.Series, measure: str) -> float:
    """A run of all zeros or all ones is no proof, so yes/no outcomes get at least the error that
    a rate at the standard's limit has.
    """
    sd = values.std() if len(values) > 1 else 1.0
    if measure != "bias" and values.isin([0, 1]).all():
        sd = max(sd, np.sqrt(0.08 * 0.92))
    return float(sd / np.sqrt(len(values)))
