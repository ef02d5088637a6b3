"""Did the takers of different booklets come from one population? (chapter 3)

Booklets handed out at random need one population. So does a test that routes persons by their own
answers: the likelihood already holds all that the routing used, and groups would bias it. But
classes or years that differ need a population each. The items that booklets share tell which it is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, xlogy

from ..core.base import Array
from ..core.booklets import find_booklets
from ..core.groups import Groups, one_group
from ..core.likelihood import blocks
from ..core.responses import MISSING
from .sample import Sample

MATTERS = 0.05  #: in SDs of ability: how far the items' takers must differ for groups to be fitted
#: If two booklets' scores on their shared items overlap by less than these, the test was routed, or
#: may have been routed loosely. With more overlap, routing cannot be told from a small gap.
ROUTED, DOUBTFUL = 0.1, 0.7
CLEARLY = 7.0  #: a lead in log-likelihood that routing has by luck in about 1% of unequal groups


class Design(NamedTuple):
    """The groups that the booklets call for, and why."""

    groups: Groups
    finding: str = ""
    routing_gain: float | None = None  #: if given, ``routing_explains`` must still be asked
    routed: bool = False


def find_design(sample: Sample, level: float = 0.05) -> Design:
    """One population, or one for each booklet if a test at this level shows that they differ."""
    one = one_group(sample.data)
    if (found := find_booklets(sample.data)) is None:
        return Design(one)
    booklets, member = found
    takers, totals, z = _compare(sample, booklets, member)
    pairs = int(np.count_nonzero(np.triu(z)))
    differ = np.abs(z) > -ndtri(level / 2 / max(pairs, 1))  # Bonferroni
    if not differ.any() or _displacement(sample, takers, totals) < MATTERS:
        return Design(one, f"{len(booklets)}, whose takers seem alike, so one population")

    sizes = np.bincount(member)
    g, h = np.unravel_index(np.argmax(differ * z**2 * (1 / sizes + 1 / sizes[:, None])), z.shape)
    shared, rows = booklets[g] & booklets[h], np.isin(member, [g, h]) & (sample.data.answered > 0)
    answers, second = np.maximum(sample.categories[rows][:, shared], 0), member[rows] == h
    overlap = _overlap(answers, second)
    if overlap < ROUTED:
        finding = f"{len(booklets)}, assigned by earlier answers, so one population"
        return Design(one, finding, routed=True)
    labels = [f"booklet {number}" for number in range(1, len(booklets) + 1)]
    finding = f"{len(booklets)}, whose takers differ on the shared items, so a population for each"
    gain = _routing_gain(answers.sum(axis=1), second) if overlap < DOUBTFUL else None
    return Design(Groups(sample.data, labels, member), finding, gain)


def routing_explains(design: Design, together: float, apart: float) -> bool:
    """Whether loose routing explains the answers and the booklets better than unequal groups do.

    ``together`` and ``apart`` are the log-likelihoods with one population and with one for each.
    """
    assert design.routing_gain is not None
    return together + design.routing_gain > apart - (len(design.groups.labels) - 1) + CLEARLY


def _compare(sample: Sample, booklets: Array, member: Array) -> tuple[Array, Array, Array]:
    """By booklet and item, the takers and the sum of their deviations from the item's mean; and
    for each two booklets, the z statistic of their difference on the items that they share.
    """
    (takers, totals), squares = np.zeros((2, *booklets.shape)), np.zeros((len(booklets),) * 2)
    signs, answered = sample.directions, sample.data.answered > 0
    for g, items in enumerate(booklets):
        answers = sample.categories[(member == g) & answered][:, items]
        for rows in blocks(*answers.shape):
            given = answers[rows] != MISSING
            deviations = (answers[rows] + sample.deviations[items, 0]) * given * signs[items]
            takers[g, items] += given.sum(axis=0)
            totals[g, items] += deviations.sum(axis=0)
            squares[g] += ((deviations @ booklets[:, items].T) ** 2).sum(axis=0)
    sizes = np.bincount(member, answered)[:, None]
    means = totals @ booklets.T / sizes  # of g's persons, on the items that g shares with h
    within = squares - sizes * means**2
    variance = (within + within.T) / (sizes + sizes.T - 2) * (1 / sizes + 1 / sizes.T)
    return takers, totals, (means - means.T) / np.sqrt(np.abs(variance) + 1e-12)


def _displacement(sample: Sample, takers: Array, totals: Array) -> float:
    """The SD, over the items, of their takers' mean ability. One population would take it for 0.

    The booklets' means come from a least-squares fit of answer = booklet's effect + item's effect.
    """
    share = takers / np.maximum(takers.sum(axis=0), 1)
    equations = np.diag(takers.sum(axis=1)) - share @ takers.T
    effects = np.linalg.lstsq(equations, totals.sum(axis=1), rcond=1e-9)[0]
    products = sample.rest.sums(sample.directions)[1] @ sample.directions
    covariance = products / (sample.data.answered @ (sample.data.answered - 1))
    return float(np.std(effects @ share) / np.sqrt(max(covariance, 1e-9)))


def _overlap(answers: Array, second: Array) -> float:
    """The least sum of the two booklets' shares that fall on the wrong side of a cut.

    It is 1 if their scores are alike, and 0 if a cut tells them apart. Tests route by the sum score
    or by a weighted one, whose weights a regression finds if there are persons enough.
    """
    scores = [answers.sum(axis=1)]
    if len(answers) > 20 * answers.shape[1]:
        centred = answers - answers.mean(axis=0)
        scores.append(centred @ np.linalg.lstsq(centred.T @ centred, second @ centred)[0])
    gaps = []
    for score in scores:
        place = np.unique(score.round(9), return_inverse=True)[1]
        gaps.append(np.bincount(place, second / second.sum() - ~second / (~second).sum()).cumsum())
    return float(1 - np.abs(np.concatenate(gaps)).max())


def _routing_gain(score: Array, second: Array) -> float:
    """The log-likelihood gained by predicting the booklet from the score, less what luck gains."""
    table = np.array([np.bincount(score, second), np.bincount(score, ~second)])
    table = table[:, table.any(axis=0)]
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(score)
    return float(xlogy(table, table / independent).sum() - (table.shape[1] - 1) / 2)
