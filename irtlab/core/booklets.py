"""Did people take one test and skip a few items, or take different booklets?"""

import numpy as np

from .base import Array
from .responses import Responses

FEWEST = 10  #: persons with exactly the same items who make a booklet
MOST_BOOKLETS = 100
MOST_OF = 0.6  #: whoever has this share of a booklet's items, and no others, merely skipped some


def took_the_whole(data: Responses) -> bool:
    """Whether all the items that anyone took make one test, of which some persons skipped parts.

    If there are booklets, one of them must be the whole. If not, persons must on average have
    answered most of it, and somebody must have answered each two items.
    """
    patterns, pattern = data.booklets
    taken = patterns.any(axis=0)
    if (found := find_booklets(data)) is not None:
        return bool(found[0][:, taken].all(axis=1).any())
    sizes, given = np.bincount(pattern) * patterns.any(axis=1), patterns[:, taken]
    if sizes @ given.sum(axis=1) < MOST_OF * taken.sum() * sizes.sum():
        return False
    return len(given) == 1 or bool((given.T.astype(np.float32) @ given).all())


def find_booklets(data: Responses) -> tuple[Array, Array] | None:
    """The booklets, in the order of their items, and each person's; None if gaps are just gaps."""
    patterns, pattern = data.booklets
    if len(patterns) == 1:
        return None
    sizes = np.bincount(pattern) * patterns.any(axis=1)
    found = _frequent(patterns, sizes)
    if found is None:  # skipped questions may hide booklets: fill in all that an answer allows
        given = patterns.astype(np.float32)
        if (apart := given.T @ given == 0).any():
            filled = given @ apart.astype(np.float32) == 0
            if sizes @ patterns.sum(axis=1) > MOST_OF * (sizes @ filled.sum(axis=1)):
                filled, among = np.unique(filled, axis=0, return_inverse=True)
                found = _frequent(filled, np.bincount(among.ravel(), sizes))
                pattern = among.ravel()[pattern]
    return None if found is None or len(found[0]) < 2 else (found[0], found[1][pattern])


def _frequent(patterns: Array, sizes: Array) -> tuple[Array, Array] | None:
    """The few patterns that nearly all others fit into, and the one that each fits best."""
    total = sizes.sum()
    frequent = np.flatnonzero(sizes >= max(FEWEST, total / MOST_BOOKLETS))
    rate = sizes @ patterns / total
    by_chance = total * np.where(patterns[frequent], rate, 1 - rate).prod(axis=1)
    frequent = frequent[(sizes[frequent] > 2 * by_chance) | (sizes[frequent] == sizes.max())]
    kept: list[Array] = []
    for items in sorted(patterns[frequent], key=np.sum, reverse=True):
        if not any(
            (items <= other).all() and items.sum() >= MOST_OF * other.sum() for other in kept
        ):
            kept.append(items)
    if not kept:
        return None
    booklets = np.array(sorted(kept, key=np.ndarray.tobytes, reverse=True))
    outside = patterns.astype(np.float32) @ ~booklets.T
    best = np.argmin(outside * (patterns.shape[1] + 1) + booklets.sum(axis=1), axis=1)
    return (booklets, best) if sizes @ (outside.min(axis=1) == 0) >= 0.9 * total else None
