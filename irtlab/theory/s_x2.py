"""S-X2 (Orlando and Thissen, 2000): an item's answers against the model's, at each sum score."""

from collections.abc import Iterator

import numpy as np

from ..core.base import Array
from ..core.messages import progress
from .evidence import Evidence
from .scores import convolve

SMALLEST_CELL = 1.0  #: cells are merged until each expects this many persons


def s_x2(evidence: Evidence) -> Array:
    """Each item's statistic and its number of free cells. Everybody must have every answer."""
    scores, probabilities = evidence.items.scores, evidence.curves.T
    answers, results = evidence.categories.T.copy(), np.empty((2, len(scores)))
    totals = sum(earned[answer] for earned, answer in zip(scores, answers, strict=True))
    others = _without_each(evidence.pooled[None], probabilities, scores, np.arange(len(scores)))
    for i, rest in progress(others, "Items", len(scores)):
        joint = np.zeros((len(rest) + scores[i].max(), scores.shape[1]))
        for k, score in enumerate(scores[i, : evidence.items.n_categories[i]]):
            joint[score : score + len(rest), k] = rest @ probabilities[:, i, k]
        cells = totals * scores.shape[1] + answers[i]
        observed = np.bincount(cells, minlength=joint.size).reshape(joint.shape)
        chances = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
        results[:, i] = _chi_square(observed, chances * observed.sum(axis=1, keepdims=True))
    return results


def _without_each(
    outside: Array, probabilities: Array, scores: Array, positions: Array
) -> Iterator[tuple[int, Array]]:
    """Each item, with the joint distribution of its rest score (rows) and ability (columns).

    ``outside`` is that of the items not in ``positions``. Halving shares most of the work.
    """
    if len(positions) == 1:
        yield positions[0], outside
        return
    first, second = np.array_split(positions, 2)
    for kept, added in ((first, second), (second, first)):
        part = convolve(probabilities[:, added], scores[added]).T
        wider = np.zeros((len(outside) + len(part) - 1, outside.shape[1]))
        for score, chance in enumerate(part):
            wider[score : score + len(outside)] += chance * outside
        yield from _without_each(wider, probabilities, scores, kept)


def _chi_square(observed: Array, expected: Array) -> tuple[float, int]:
    """Pearson's statistic and its free cells, merging sparse score groups and then categories."""
    open_rows = np.count_nonzero(expected, axis=1) > 1  # a zero or perfect score fixes the answer
    table = np.stack([observed, expected], axis=-1)[open_rows]
    statistic, free = 0.0, 0
    for group in _merged(table, needed=2):
        cells = np.reshape(_merged(group[:, None], needed=1), (-1, 2))
        statistic += ((cells[:, 0] - cells[:, 1]) ** 2 / cells[:, 1]).sum()
        free += len(cells) - 1
    return statistic, free


def _merged(rows: Array, needed: int) -> list[Array]:
    """Add up neighbouring rows of (observed, expected) until ``needed`` cells of each are full."""
    groups, pile = [], np.zeros(rows.shape[1:])
    for row in rows:
        pile = pile + row
        if np.count_nonzero(pile[:, 1] >= SMALLEST_CELL) >= needed:
            groups.append(pile)
            pile = np.zeros(row.shape)
    return [*groups[:-1], groups[-1] + pile] if groups else []
