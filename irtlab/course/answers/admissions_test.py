"""Answers for the chapter "An admissions test"."""

import numpy as np
from numpy.typing import ArrayLike

from ...datasets import swesat
from ...methods.kernel import fit_kernel
from ...study import admitted
from ..checks import Answer


def lots() -> Answer:
    total = swesat().sum_scores
    cut = total.nlargest(400).min()
    chance = admitted(total, 400 / len(total))[total == cut][0]
    mistakes = {
        "That is the chance of losing the draw.": 1 - chance,
        "That is the share of all candidates admitted. Count only those tied.": 400 / len(total),
        "That is the cut itself. How many places are left for those who scored it?": cut,
    }
    return Answer(chance, mistakes, tolerance=0.005)


def weakest() -> Answer:
    data = swesat()
    total, eap = data.sum_scores, fit_kernel(data, corrected=False).abilities()["estimate"]

    def changes(first: ArrayLike, second: ArrayLike) -> float:
        share = 100 / len(data)
        return np.maximum(admitted(first, share) - admitted(second, share), 0).sum()

    mistakes = {
        "That is for the 100 strongest. Reverse both scores.": changes(total, eap),
        "That counts those who leave and those who enter. Count one.": 2 * changes(-total, -eap),
    }
    return Answer(changes(-total, -eap), mistakes, tolerance=0.5)
