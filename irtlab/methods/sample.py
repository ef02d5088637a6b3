"""The checks that every method makes on its data, and the categories that it then fits."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.base import Array
from ..core.likelihood import blocks
from ..core.matching import categories_of
from ..core.messages import DataWarning, listing, warn
from ..core.responses import MISSING, Data, Responses, as_responses
from .grouping import ScoreGroups, group_by_score

MAX_CATEGORIES = 30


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
        return np.count_nonzero(self.counts, axis=1) > 1

    @cached_property
    def size(self) -> int:
        """The number of persons with at least one answer."""
        return int(np.count_nonzero(self.data.answered))

    @cached_property
    def deviations(self) -> Array:
        """Each category less its item's mean category, in the shape of ``counts``."""
        k = np.arange(self.counts.shape[1])
        return k - (self.counts @ k / self.counts.sum(axis=1))[:, None]

    @cached_property
    def item_rest_sums(self) -> tuple[Array, Array, Array]:
        """Sums over each item's takers: of item times item, item times rest, and rest times rest.

        The item is its deviation from its mean, and the rest is the sum of the other deviations.
        """
        booklets, booklet = self.data.booklets
        given, means = booklets.astype(float), -self.deviations[:, 0]
        totals, products = -(given @ means)[booklet], np.zeros(len(means))
        for rows in blocks(*self.categories.shape):
            answers = self.categories[rows].clip(0, MAX_CATEGORIES).astype(float)
            totals[rows] += answers @ np.ones(len(means))
            products += totals[rows] @ answers
        products -= means * (np.bincount(booklet, totals) @ given)
        own = (self.counts * self.deviations**2).sum(axis=1)
        rest = np.bincount(booklet, totals**2) @ given - 2 * products + own
        return own, products - own, np.maximum(rest, 0)

    def score_groups(self) -> ScoreGroups:
        """Group all rows, empty ones too, by booklet and by the sum of their categories."""
        return group_by_score(self.data.booklets[1], np.maximum(self.categories, 0).sum(axis=1))

    def directions(self) -> Array:
        """For each item, 1 if it seems to rise with most others and -1 if it seems to fall.

        These are the signs of the leading eigenvector of the items' sums of products.
        """
        products = np.zeros((len(self.counts), len(self.counts)))
        for rows in blocks(*self.categories.shape):
            residuals = self.categories[rows] + self.deviations[:, 0].astype(np.float32)
            residuals *= self.categories[rows] != MISSING
            products += residuals.T @ residuals
        np.fill_diagonal(products, 0)
        scale = (np.abs(products).sum(axis=0) + 1e-9) ** -0.5  # so that small booklets count too
        signs = np.sign(np.linalg.eigh(products * scale * scale[:, None])[1][:, -1]) * self.varying
        return np.where(signs * (signs.sum() + 0.5) < 0, -1, 1)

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

    def flag_reversed(self) -> None:
        """Flag items that clearly fall as the rest score rises, for methods that fit no slope."""
        own, products, rest = self.item_rest_sums
        clearly = products < -2 * np.sqrt(own * rest / self.counts.sum(axis=1)) - 1e-6
        self.flag(np.flatnonzero(clearly), "reversed", REVERSED)


REVERSED = "Able persons score lower there. Check the key or the coding; nothing was flipped."


def prepare(data: Data, min_items: int = 2, min_persons: int = 5) -> Sample:
    """Refuse data that cannot be fitted, and flag what limits the fit."""
    data = as_responses(data)
    tally = np.array(
        [
            (data.values == s).sum(axis=0, dtype=np.int32)
            for s in range(max(data.values.max(), 0) + 1)
        ],
        dtype=np.intp,
    ).T
    n_categories = np.count_nonzero(tally, axis=1)
    if (n_categories == 0).any():
        raise ValueError(
            f"Nobody was given {listing(data.items[n_categories == 0])}. Leave it out."
        )
    if (many := n_categories > MAX_CATEGORIES).any():
        raise ValueError(
            f"There are over {MAX_CATEGORIES} different scores on {listing(data.items[many])}. "
            "Leave out totals and ids, or merge scores into fewer categories."
        )
    scores = np.argsort(tally == 0, axis=1, kind="stable")[:, : n_categories.max()]
    counts = np.take_along_axis(tally, scores, axis=1)
    scores = np.where(counts > 0, scores, MISSING)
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
    _check_links(sample)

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
        np.flatnonzero(scores.max(axis=1) - scores[:, 0] >= n_categories),
        "unused category",
        "The scores that occur are fitted as neighbouring categories and keep their values. If one "
        "of them is a code for a missing answer, replace it with NaN.",
    )
    sample.flag(
        _identical(sample),
        "identical answers",
        "Each has a twin with the same score for every person. Check for a copied column.",
    )
    return sample


def _check_links(sample: Sample) -> None:
    """Items are on one scale only if a chain of shared booklets joins them."""
    booklets = sample.data.booklets[0][:, sample.varying]
    reached = booklets[booklets.sum(axis=1).argmax()]
    while (grown := booklets[booklets[:, reached].any(axis=1)].any(axis=0)).sum() > reached.sum():
        reached = grown
    if not reached.all():
        names = sample.data.items[sample.varying]
        raise ValueError(
            f"No booklet links {listing(names[~reached])} to {listing(names[reached])}, so they "
            "cannot be put on one scale. Fit them separately, or add persons who took both."
        )


def _identical(sample: Sample) -> list[int]:
    """Positions of identical items. Most are told apart by their counts alone."""
    by_counts, by_answers = defaultdict(list), defaultdict(list)
    for i in np.flatnonzero(sample.varying):
        by_counts[sample.counts[i].tobytes()].append(i)
    for i in (i for group in by_counts.values() if len(group) > 1 for i in group):
        by_answers[sample.categories[:, i].tobytes()].append(i)
    return sorted(int(i) for group in by_answers.values() if len(group) > 1 for i in group)
