"""What each item shows, and which items to look at first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.base import Array
from ..core.responses import Data, Responses, as_responses
from ..theory.item_analysis import BLANK, distractor_table, item_analysis, rest_scores
from .marks import Kind, Marks, marks_of
from .options import OTHER, likelier_keys, offered, unused_distractors
from .traits import find_traits

MOST_OPTIONS = 8
BANDS = 5  # an item with more marks than MOST_OPTIONS is tabled in this many ranges
WEAK = 0.1  # an item-rest correlation below this adds little to the test
MOST_SKIPPED = 0.2  # a person who lacks a larger share of the items did more than skip a few
ALIKE = 0.7  # the share of persons who must have had the whole test for totals to be compared


@dataclass(frozen=True)
class Findings:
    """A row for each item, and a row for each of its options."""

    items: pd.DataFrame  #: item_analysis in marks, with the columns that `Report.items` lists
    options: pd.DataFrame  #: distractor_table, with the counts in the lower and upper half
    agreement: pd.Series  #: the correlation by which each item was judged


def is_one_test(data: Responses) -> bool:
    """Say whether people took the same test and skipped a few items, or took different booklets."""
    booklets, booklet = data.booklets
    sizes = np.bincount(booklet) * booklets.any(axis=1)
    lacking, n = (~booklets).sum(axis=1), len(data.items)
    common = sizes >= max(5, sizes.sum() / 10)
    by_design = common & (lacking >= 2) & ~common[lacking == 0].any()
    skipped_a_few = (lacking <= max(MOST_SKIPPED * n, n > 3)) & ~by_design
    return bool(sizes[skipped_a_few].sum() >= ALIKE * sizes.sum())


def with_short_options(data: Responses, marks: Marks) -> Responses:
    """Give every item a few text labels: its commonest options or, if it has no key, its marks."""
    labels: dict[Any, Any] = {}
    key = {}
    keys = {} if data.options is None or marks.kind == "questionnaire" else data.key or {}
    for item in data.items:
        if data.options is not None and item in keys:
            key[item] = tuple(map(str, keys[item]))
            labels[item] = _commonest(data.options[item], key[item])
        else:
            labels[item] = _in_bands(marks.table[item].to_numpy(float).round(8))
    return Responses(data.scores, options=pd.DataFrame(labels, index=data.persons), key=key)


def examine(data: Responses, marks: Marks) -> Findings:
    """Judge each item of responses that came from `with_short_options`."""
    assert data.key is not None
    items, options = item_analysis(data).drop(columns="note"), _with_halves(data)
    items["mean"], items["sd"] = marks.table.mean().to_numpy(), marks.table.std().to_numpy()
    if marks.declared.all() or marks.unit != 1 or marks.offset:
        reached = (items["mean"] - marks.lowest) / (marks.highest - marks.lowest)
        items["difficulty"] = reached.to_numpy()
    keyed = offered(options, [item for item in data.key if items["persons"][item]])
    likelier = likelier_keys(keyed)
    unused = unused_distractors({i: own for i, own in keyed.items() if i not in likelier})

    root, agreement = np.sqrt(items["persons"]), items["item_rest"]
    backwards, trait = agreement * root < -2, pd.Series(1, items.index)
    traits = find_traits(marks.table) if marks.kind != "exam" and is_one_test(data) else None
    if traits is not None:
        traits = traits.reindex(items.index)
        backwards = (traits["direction"] < 0) & (traits["agreement"] * root > 1.64)
        agreement, trait = traits["agreement"] * traits["direction"], traits["trait"].fillna(1)
    conditions = {
        "mis-keyed": items.index.isin(list(likelier)),
        "constant": ~(items["sd"] > 1e-9),
        "reversed": backwards,
        # In a small class, a low correlation must also be clearly short of a good one.
        "weak": agreement < np.minimum(WEAK, 0.3 - 1.64 / root),
    }
    items = items.assign(
        finding=np.select(list(conditions.values()), list(conditions), ""),
        key=[" or ".join(map(str, data.key.get(item, ()))) for item in data.items],
        likelier_key=[likelier.get(item, "") for item in data.items],
        unused=pd.Series([unused.get(item, ()) for item in data.items], items.index, object),
        max_marks=marks.highest.to_numpy(),
        trait=trait.astype(int),
    )
    return Findings(items, options, agreement)


def check_items(data: Data, *, kind: Kind | None = None) -> pd.DataFrame:
    """Give a report's table of items by itself, which is quick since it needs no model."""
    data = as_responses(data)
    marks = marks_of(data, kind)
    return examine(with_short_options(data, marks), marks).items


def share_of_best(scores: Array, count: float) -> Array:
    """Each person's share of a place among the best `count`: those who tie share what is left."""
    _, group, sizes = np.unique(scores.round(9), return_inverse=True, return_counts=True)
    above = len(scores) - sizes.cumsum()
    return np.clip((count - above) / sizes, 0, 1)[group]


def _with_halves(data: Responses) -> pd.DataFrame:
    """The distractor table, with how many chose each option in the lower and the upper half."""
    assert data.options is not None
    options, in_upper = distractor_table(data), {}
    for item, (given, _, _, rest) in zip(data.items, rest_scores(data), strict=True):
        chosen = pd.Categorical(data.options[item])
        counts = np.bincount(chosen.codes[given] + 1, share_of_best(rest, len(rest) / 2))
        for label, count in zip([BLANK, *chosen.categories], counts, strict=False):
            in_upper[item, label] = count
    upper = np.array([in_upper.get(row, 0.0) for row in options.index])
    return options.assign(lower=options["persons"] - upper, upper=upper)


def _commonest(options: pd.Series, key: tuple[str, ...]) -> "pd.Categorical[str]":
    """Label the options as text. Where there are many, pool all but the commonest and the key."""
    chosen = pd.Categorical(options).rename_categories(str)
    if len(chosen.categories) <= MOST_OPTIONS:
        return chosen
    answers = pd.Series(chosen, dtype=object)
    counts = answers.value_counts()
    shown = {*counts.index[counts > 1][: MOST_OPTIONS - 1], *key}
    return pd.Categorical(answers.where(answers.isin(shown) | answers.isna(), OTHER))


def _in_bands(marks: Array) -> "pd.Categorical[str]":
    """Label each mark by itself or, where there are many, by the range that it falls in."""
    codes, values = pd.factorize(marks, sort=True)
    band = np.arange(len(values))
    if len(values) > MOST_OPTIONS:
        band = np.minimum((values - values[0]) / np.ptp(values) * BANDS, BANDS - 1).astype(int)
        band = pd.factorize(band)[0]
    ends = [values[band == number][[0, -1]] + 0 for number in np.unique(band)]
    for digits in 4, 17:  # more digits only if two labels would be the same
        labels = [" to ".join(dict.fromkeys(f"{x:.{digits}g}" for x in pair)) for pair in ends]
        if len(set(labels)) == len(labels):
            break
    return pd.Categorical.from_codes(np.append(band, -1)[codes], pd.Index(labels))
