"""Persons with one booklet and one sum score, whom the Rasch family cannot tell apart."""

from typing import NamedTuple

import numpy as np

from ..core.base import Array


class ScoreGroups(NamedTuple):
    """Groups of persons, in order of booklet and then of score."""

    group: Array  #: each person's group
    first: Array  #: each group's first person
    sizes: Array  #: each group's number of persons
    booklet: Array  #: each group's booklet
    score: Array  #: each group's score


def group_by_score(booklet: Array, score: Array) -> ScoreGroups:
    """Group persons by their booklet and their score, both whole numbers from 0."""
    keys = booklet * (score.max() + 1) + score
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return ScoreGroups(group, first, np.bincount(group), booklet[first], score[first])
