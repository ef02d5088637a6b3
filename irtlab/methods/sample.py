"""The checks that every method makes on its data, and the categories that it then fits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..core.base import Array
from ..core.matching import categories_of
from ..core.messages import DataWarning, listing, warn
from ..core.responses import MAX_SCORE, MISSING, Data, Responses, as_responses
from .directions import ItemRest
from .grouping import ScoreGroups, group_by_score

MAX_CATEGORIES = 30
EVIDENCE = 1.645  #: standard errors: a one-sided test at 5%


@dataclass
class Sample:
    """Responses made ready for fitting.

    An item's categories are the scores that somebody got on it, in order. So ratings coded 0 to 4
    and 1 to 5 give the same fit, and each keeps its own scores.
    """

    data: Responses
    scores: Array  #: what each category earns, shape (items, categories), -1 for padding
    counts: Array  #: how many persons are in each category, in the same shape
    categories: Array  #: each response's category, shape (persons, items), -1 for missing
    notes: list[str] = field(default_factory=list)
    item_notes: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def varying(self) -> Array:
        """Which items have more than one category."""
        return np.count_nonzero(self.scores != MISSING, axis=1) > 1

    @cached_property
    def size(self) -> int:
        """The number of persons with at least one answer."""
        return int(np.count_nonzero(self.data.answered))

    @cached_property
    def longest(self) -> int:
        """The most items that any person answered."""
        return int(self.data.answered.max())

    @cached_property
    def deviations(self) -> Array:
        """Each category less its item's mean category, in the shape of ``counts``."""
        k = np.arange(self.counts.shape[1])
        return k - (self.counts @ k / self.counts.sum(axis=1))[:, None]

    @cached_property
    def rest(self) -> ItemRest:
        """How each item varies with the rest of the test."""
        return ItemRest(self.categories, self.counts, self.deviations, *self.data.booklets)

    @cached_property
    def directions(self) -> Array:
        """For each item, -1 if there is evidence that it falls while most others rise, else 1."""
        return self.rest.directions()

    def score_groups(self) -> ScoreGroups:
        """Group all rows, empty ones too, by booklet and by the sum of their categories."""
        return group_by_score(self.data.booklets[1], np.maximum(self.categories, 0).sum(axis=1))

    def note(self, message: str, category: type[Warning] = DataWarning) -> None:
        """Warn of something, and keep the message for the fit's ``notes``."""
        self.notes.append(message)
        warn(message, category)

    def flag(
        self, positions: Iterable[int], label: str, advice: str, kind: type[Warning] = DataWarning
    ) -> None:
        """Warn of the items at these positions, if any, and label them for the item table."""
        positions = list(positions)
        for position in positions:
            self.item_notes[position].append(label)
        if positions:
            self.note(
                f"{label.capitalize()}: {listing(self.data.items[positions])}. {advice}", kind
            )

    def flag_reversed(self, slopes: Array | None = None) -> None:
        """Flag items that clearly fall as the others rise, and have a negative slope if any."""
        signs = None if slopes is None else np.where(slopes < 0, -1, 1)
        falling = (self.rest.evidence(signs) < -EVIDENCE) & (signs is None or signs < 0)
        self.flag(np.flatnonzero(falling), "reversed", REVERSED)


REVERSED = "Able persons score lower there. Check the key or the coding; nothing was flipped."


def prepare(
    data: Data,
    min_items: int = 2,
    min_persons: int = 5,
    *,
    whole_scale: bool = False,
    bank: Mapping[Any, Array] | None = None,
) -> Sample:
    """Refuse data that cannot be fitted, and flag what limits the fit.

    With ``whole_scale``, every score of a declared scale is a category, even if nobody got it.
    ``bank`` holds, by name, the category scores of items that are on one scale already.
    """
    data = as_responses(data)
    counted = np.zeros((len(data.items), MAX_SCORE + 1), dtype=np.intp)
    for score in range(data.values.max() + 1):
        counted[:, score] = (data.values == score).sum(axis=0, dtype=np.int32)
    n_categories = np.count_nonzero(counted, axis=1)
    if (n_categories == 0).any():
        raise ValueError(
            f"Nobody was given {listing(data.items[n_categories == 0])}. Leave it out."
        )
    if (many := n_categories > MAX_CATEGORIES).any():
        raise ValueError(
            f"There are over {MAX_CATEGORIES} different scores on {listing(data.items[many])}. "
            "Leave out totals and ids, or merge scores into fewer categories."
        )
    banked = data.items.isin(list(bank)) if bank else np.zeros(len(data.items), dtype=bool)
    scores = _category_scores(data, counted > 0, whole_scale, bank or {})
    counts = np.take_along_axis(counted, scores, axis=1) * (scores != MISSING)
    sample = Sample(data, scores, counts, categories_of(data, np.arange(len(scores)), scores))

    if sample.size < min_persons:
        raise ValueError(
            f"This method needs at least {min_persons} persons with answers, not {sample.size}."
        )
    if sample.varying.sum() < min_items:
        constant = data.items[~sample.varying]
        raise ValueError(
            f"This method needs at least {min_items} items whose scores vary, "
            f"not {sample.varying.sum()}"
            + (f": everybody has the same score on {listing(constant)}." if len(constant) else ".")
        )
    _check_links(sample, banked)

    if sample.size < len(data):
        empty = listing(data.persons[data.answered == 0], "row")
        sample.note(f"There are no answers in {empty}. Empty rows are kept and change no estimate.")
    sample.flag(
        np.flatnonzero(~sample.varying),
        "constant",
        "Everybody has the same score there, which counts in the sum score but says nothing about "
        "ability and gives no parameters.",
    )
    sample.flag(
        np.flatnonzero(~banked & (scores.max(axis=1) - scores[:, 0] >= (scores >= 0).sum(axis=1))),
        "unused category",
        "The scores that occur are fitted as neighbouring categories and keep their values. If one "
        "of them is a code for a missing answer, replace it with NaN.",
    )
    twins = _twins(sample)
    sample.flag(
        twins[0],
        "identical answers",
        "Each has a twin with the same score for every person. Check for a copied column.",
    )
    sample.flag(
        twins[1],
        "mirrored answers",
        "Each has a twin with exactly the opposite score for every person, so the two are one item "
        "counted twice. Leave one out.",
    )
    return sample


def _category_scores(
    data: Responses, seen: Array, whole_scale: bool, bank: Mapping[Any, Array]
) -> Array:
    """What each item's categories earn, padded with -1, given which scores were ``seen`` on it."""
    for item, (low, high) in data.scale.items() if whole_scale else ():
        row = seen[data.items.get_loc(item)]
        # A constant item has no curves, and one that earns all or nothing has no steps between.
        if high - low < MAX_CATEGORIES and row.sum() > 1 and row[low + 1 : high].any():
            row[low : high + 1] = True
    scores = np.argsort(~seen, axis=1, kind="stable")
    scores[np.arange(MAX_SCORE + 1) >= seen.sum(axis=1, keepdims=True)] = MISSING
    for item, row in bank.items():
        scores[data.items.get_loc(item)] = np.append(row, [MISSING] * (MAX_SCORE + 1 - len(row)))
    return scores[:, (scores != MISSING).any(axis=0)]


def _check_links(sample: Sample, banked: Array) -> None:
    """Items are on one scale only if a chain of shared booklets, or a bank, joins them."""
    booklets = np.vstack([sample.data.booklets[0], banked])[:, sample.varying]
    reached = booklets[booklets.sum(axis=1).argmax()]
    while (grown := booklets[booklets[:, reached].any(axis=1)].any(axis=0)).sum() > reached.sum():
        reached = grown
    if not reached.all():
        names = sample.data.items[sample.varying]
        raise ValueError(
            f"No booklet links {listing(names[~reached])} to {listing(names[reached])}, so they "
            "cannot be put on one scale. Fit them separately, or add persons who took both."
        )


def _twins(sample: Sample) -> tuple[list[int], list[int]]:
    """Positions of the items that copy another, and of those that mirror another.

    Most are told apart by their counts alone. In a small class two items can agree by luck, so a
    twin counts only if its answers could have been dealt out in many ways.
    """
    counts, varying = sample.counts, np.flatnonzero(sample.varying)
    log_ways = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
    by_counts = defaultdict(list)
    for i in varying[log_ways[varying] > np.log(100 * len(varying) ** 2)]:
        by_counts[np.sort(counts[i]).tobytes()].append(i)
    copies, mirrors = [], []
    for alike in (group for group in by_counts.values() if len(group) > 1):
        columns = Counter(sample.categories[:, i].tobytes() for i in alike)
        for i in alike:
            answers, top = sample.categories[:, i], int((sample.scores[i] != MISSING).sum()) - 1
            copies += [int(i)] * (columns[answers.tobytes()] > 1)
            mirror = np.where(answers == MISSING, answers, top - answers)
            mirrors += [int(i)] * (mirror.tobytes() in columns)
    return sorted(copies), sorted(mirrors)
