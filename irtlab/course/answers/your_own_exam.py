"""Answers to the coding exercises of "Your own exam"."""

import numpy as np

from ... import datasets
from ...core.responses import Responses
from ..checks import Answer


def ratings() -> Answer:
    given = np.array([[4, 2, 5], [2, 0, 1], [5, 1, 4]])  # 0 stands for no answer
    mirrored = given.copy()
    mirrored[:, 1] = 6 - given[:, 1]
    right = np.where(given > 0, mirrored, 0)
    mistakes = {
        "The item tense runs the other way. Name it in reverse=, and give scale=.": given.sum(
            axis=1
        ),
        "The 0 is no rating. Name it in missing=, and start the scale at 1.": np.where(
            [False, True, False], 5 - given, given
        ).sum(axis=1),
    }
    return Answer(right.sum(axis=1), mistakes)


def two_answers() -> Answer:
    swesat = datasets.swesat()
    assert swesat.options is not None and swesat.key is not None
    options, key = swesat.options, swesat.key

    def passing(labels: tuple[str, ...]) -> int:
        return int((Responses.from_options(options, key | {"q66": labels}).sum_scores >= 40).sum())

    mistakes = {
        "That is everybody who passes. Subtract those who passed before.": passing(("C", "E")),
        "That replaces C by E. Accept both.": passing(("E",)) - passing(("C",)),
    }
    return Answer(passing(("C", "E")) - passing(("C",)), mistakes)


def class_size() -> Answer:
    def persons(z: float) -> float:
        return float(np.ceil((z / 0.15) ** 2))

    mistakes = {"That finds the item only half of the time. Allow for the 90%.": persons(2)}
    return Answer(persons(2 + 1.2816), mistakes, tolerance=2)
