"""Print the calibration table, or part of it, and store it with the book if asked."""

import argparse
from itertools import product

import pandas as pd

from .checks import CHECKS
from .table import MOST, STORED, calibrate
from .worlds import WORLDS

KEY = ["check", "world"]

parser = argparse.ArgumentParser("python -m calibration", description=__doc__)
for what in ("checks", "worlds"):
    parser.add_argument(f"--{what}", nargs="+", default=[""], help="those whose names hold this")
parser.add_argument("--seed", type=int, default=2027)
parser.add_argument(
    "--most", type=int, default=MOST, help="a doubtful cell's share of replications"
)
parser.add_argument("--workers", type=int, default=-1)
parser.add_argument("--store", action="store_true", help=f"renew these cells in {STORED.name}")
args = parser.parse_args()

checks = [check for check in CHECKS if any(part in check.name for part in args.checks)]
names = [name for name in WORLDS if any(part in name for part in args.worlds)]
if not checks or not names:
    parser.error("No check or no world has such a name.")
if args.store:
    described = pd.Series({check.name: check.description for check in CHECKS}, name="what")
    described.rename_axis("check").to_csv(STORED.with_stem("calibration_checks"))
for name in names:
    cells = calibrate(name, WORLDS[name], checks, args.seed, args.most, args.workers)
    if cells.empty:
        continue
    cells = cells.set_index(KEY)
    shown = cells.assign(refusal=cells["refusal"].fillna("").str[:50])
    print(shown.to_string(float_format="{:.3f}".format, na_rep=""), flush=True)
    if args.store:
        if STORED.exists():
            stored = pd.read_csv(STORED, index_col=KEY)
            cells = pd.concat([stored.drop(cells.index, errors="ignore"), cells])
        order = [cell for cell in product((c.name for c in CHECKS), WORLDS) if cell in cells.index]
        cells.reindex(order).to_csv(STORED, float_format="%.4f")
