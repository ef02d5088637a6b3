"""The tests that people took, where a model's items are a pool that nobody took whole."""

import numpy as np

from ..core.base import Array
from ..core.booklets import find_booklets, took_the_whole
from ..core.likelihood import posteriors
from ..core.model import Booklet, Model
from ..core.populations import Discrete
from .sample import Sample


def booklets_as_taken(
    model: Model, sample: Sample, among: Array | bool = True
) -> tuple[Booklet, ...] | None:
    """What ``Model.booklets`` holds, for the persons marked ``among``.

    A booklet's population is the mean posterior of its takers. That is right whether they were
    chosen by lot, by class or by their own answers.
    """
    if took_the_whole(sample.data):
        return ()
    if (found := find_booklets(sample.data)) is None:
        return None
    (booklets, member), counted = found, among & (sample.data.answered > 0)
    nodes, weights = model.quadrature()
    items, categories = model.items.observe(sample.data)
    log_curves, result = items.log_curves(nodes), []
    for number in np.unique(member[counted]):
        given, takers = np.flatnonzero(booklets[number]), counted & (member == number)
        parts = posteriors(categories[takers][:, given], log_curves[:, given], weights)
        population = Discrete(nodes, sum(r.sum(axis=0) for _, r, _ in parts))
        test = Model(model.items.take(given), population)
        result.append(Booklet(float(takers.sum() / counted.sum()), test))
    return tuple(result)
