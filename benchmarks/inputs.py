"""The data that the benchmark runs on."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import irtlab as irt

ROOT = Path(__file__).parents[1]


def simulated(persons, items, share_given=1.0, booklets=0, guessing=0.0):
    """Answers that are complete, missing at random, or in booklets of a third of the items."""
    rng = np.random.default_rng(2024)
    difficulty, slope = rng.normal(0, 1, items), rng.lognormal(0.1, 0.3, items)
    model = irt.Model(irt.Logistic(difficulty, slope, guessing))
    given = None
    if booklets:
        block = np.arange(items) * booklets // items
        given = (block - rng.integers(booklets, size=(persons, 1))) % booklets < booklets // 3
    elif share_given < 1:
        given = rng.random((persons, items)) < share_given
    return irt.simulate(model, persons, rng, administered=given)


INPUTS = {
    "1,000 x 25": lambda: irt.Responses(
        pd.read_csv(ROOT / "tests/reference/simulated_bimodal.csv")
    ),
    "SweSAT, 5,000 x 80": irt.datasets.swesat,
    "50,000 x 25": lambda: simulated(50_000, 25),
    "50,000 x 80": lambda: simulated(50_000, 80),
    "500,000 x 80": lambda: simulated(500_000, 80),
    "maths, 1,401 x 28": irt.datasets.national_maths,
    "PHQ-9, 5,068 x 9": irt.datasets.phq9,
    "12 booklets, 5,000 x 60": lambda: simulated(5000, 60, booklets=12),
    "guessing 0.2, 2,000 x 40": lambda: simulated(2000, 40, guessing=0.2),
    "30 x 12": lambda: simulated(30, 12),
    "1,000 x 500": lambda: simulated(1000, 500),
    "80% missing, 3,000 x 60": lambda: simulated(3000, 60, share_given=0.2),
}


@cache
def load(name):
    """An input by name, or a CSV file of scores by its path."""
    return INPUTS[name]() if name in INPUTS else irt.Responses(pd.read_csv(name))
