"""What the options that people chose say about an item's key and its distractors."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr

from ..core.base import Array
from ..theory.item_analysis import BLANK

OTHER = "(other)"
GLARING = (0.1, 0.6)  # a key that draws less than the first, while another answer draws the second
LEAD = 1.4  # the lead by which a distractor must win the vote, with 25 persons and 20 items
FOR_ALL_CLEAR = 100  # with fewer persons, finding nothing is no reason to think that all is well
RARE = 0.02  # a distractor with a smaller share does next to nothing
CHANCE = 0.05  # the share of sound exams in which chance alone may list a distractor as unused


class Offered(NamedTuple):
    """One item's options, without the blanks and the pooled rare answers."""

    labels: Array
    key: Array
    counts: Array
    correlations: Array
    persons: int  #: all who were given the item


def offered(options: pd.DataFrame, keyed: list[str]) -> dict[str, Offered]:
    """Split the rows of `irtlab.distractor_table` by item."""
    labels = options.index.get_level_values("option").to_numpy(object)
    key, counts, r = (
        options[name].fillna(0).to_numpy() for name in ("key", "persons", "correlation")
    )
    real, found = (labels != BLANK) & (labels != OTHER), {}
    positions = options.groupby(level="item", sort=False).indices
    for item in keyed:
        rows = np.asarray(positions[item])
        own = rows[real[rows]]
        found[item] = Offered(labels[own], key[own], counts[own], r[own], counts[rows].sum())
    return found


def likelier_keys(items: dict[str, Offered]) -> dict[str, str]:
    """For each item whose key is in doubt, give the distractor that behaves like the right answer.

    The constants here and below were set by simulation, and the tests hold them to their rates.
    """
    wins = sum(own.key[own.counts.argmax()] for own in items.values()) / max(len(items), 1)
    popularity = max(4 * (wins - 2 / 3), 0.2)  # worth little if other keys are often outvoted too
    lead = LEAD + np.log(max(len(items) / 20, 1)) / 4  # more items give chance more tries
    rivals = {i: _rival(own, popularity, lead) for i, own in items.items() if not own.key.all()}
    return {item: rival for item, rival in rivals.items() if rival is not None}


def _rival(own: Offered, popularity: float, lead: float) -> str | None:
    """Give a distractor that nearly all chose, that wins a vote, or that rises as the key falls.

    A vote weighs `base` plus the voter's rest score in standard units, so an option gains by being
    popular and by drawing the stronger people. Popularity is most of what a small class can show.
    It counts for less in a large one, where a hard item's tempting distractor can be told from its
    key. The lead must be longer in a tiny class, and in a huge one, where any quirk is significant.
    """
    root, share, key = np.sqrt(own.persons), own.counts / own.persons, own.key
    z, rivals = own.correlations * root, own.labels[~key]
    z_key = z[key].max()
    glaring = share[key].sum() < GLARING[0] and share.max() > GLARING[1]
    if glaring and own.persons >= 10 and z_key < 3:
        return str(own.labels[share.argmax()])
    base = popularity * 5 / root
    votes = (base * share * root + z * np.sqrt(share * (1 - share))) / np.sqrt(1 + base**2)
    if votes[~key].max() - votes[key].sum() > lead + max(np.log(5 / root), (root - 5) / 12):
        return str(rivals[votes[~key].argmax()])
    if z_key < -1.5 and z[~key].max() > max(2, z_key + 4.5):
        return str(rivals[z[~key].argmax()])
    return None


def unused_distractors(items: dict[str, Offered]) -> dict[str, tuple[str, ...]]:
    """By item, the distractors that hardly anybody chose, where chance would not explain it.

    Only those who were wrong could choose one. The test is whether it drew too few of them for an
    even split between the item's distractors, allowing for how many the whole exam has.
    """
    seen = Counter(label for own in items.values() for label in _popular(own) if len(label) == 1)
    usual = {label for label, count in seen.items() if count > len(items) / 2}
    distractors = {item: _distractors(own, usual) for item, own in items.items()}
    level = CHANCE / max(sum(map(len, distractors.values())), 1)
    return {
        item: tuple(
            label
            for label, count in sorted(counts.items())
            if count < RARE * items[item].persons
            and bdtr(count, sum(counts.values()), 1 / len(counts)) < level
        )
        for item, counts in distractors.items()
    }


def _popular(own: Offered) -> set[str]:
    return set(own.labels[own.counts >= RARE * own.persons])


def _distractors(own: Offered, usual: set[str]) -> dict[str, int]:
    """Count the distractors. Letters that most items offer were on offer, and stray ones not."""
    counts, labels = dict(zip(own.labels, own.counts.tolist(), strict=True)), set(own.labels)
    if all(len(label) == 1 for label in labels) and usual & labels:
        labels = usual | _popular(own)
    return {label: counts.get(label, 0) for label in labels - set(own.labels[own.key])}
