"""The options that people chose, as the categories to be fitted."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.responses import MISSING
from ..kernel.options import chosen_options
from ..sample import Sample

MAX_OPTIONS = 12  #: an item with more different answers than this is not multiple choice


def by_option(sample: Sample) -> tuple[Sample, list[list[Any]]]:
    """The sample with a category for each option that was chosen, and the options' labels.

    A blank is an option too, labelled None. An item keeps its scores as its categories if it is
    constant, if it has too many options, or if its options do not decide its score.
    """
    categories, labels = sample.categories.copy(), []
    scores = np.full((len(sample.scores), max(MAX_OPTIONS, sample.scores.shape[1])), MISSING)
    counts = np.zeros(scores.shape, dtype=int)
    for i in range(len(scores)):
        names, chosen, earned = chosen_options(sample, i, blank_last=False)
        if sample.varying[i] and len(names) <= MAX_OPTIONS and earned is not None:
            categories[:, i], scores[i, : len(names)] = chosen, earned
            counts[i, : len(names)] = np.bincount(chosen[chosen != MISSING])
            labels.append(names)
        else:
            real = np.flatnonzero(sample.counts[i])
            labels.append([("score", int(score)) for score in sample.scores[i, real]])
            scores[i, real], counts[i, real] = sample.scores[i, real], sample.counts[i, real]
    most = max(map(len, labels))
    scores, counts = scores[:, :most], counts[:, :most]
    return replace(sample, scores=scores, counts=counts, categories=categories), labels
