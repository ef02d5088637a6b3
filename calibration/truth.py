"""What a fit should find in a simulated data set."""

import numpy as np

import irtlab as irt
from irtlab.core.base import Array
from irtlab.core.model import Booklet
from irtlab.study import standardise


def on_scale_of(model: irt.Model, data: irt.Responses) -> Array:
    """The true abilities, with the mean and the SD of the fitted population."""
    return model.population.mean + model.population.sd * standardise(data.background["ability"])


def true_tests(truth: irt.Model, data: irt.Responses) -> irt.Model:
    """The true model, which knows each booklet's items and its takers' true abilities."""
    if data.background["booklet"].nunique() == 1:
        return truth
    model, booklets = irt.Model(truth.items, truth.population), []
    for rows in data.background.groupby("booklet").indices.values():
        items = truth.items.select(data.scores.iloc[rows].dropna(axis=1).columns)
        takers = irt.Discrete(data.background["ability"].iloc[rows].round(2))
        booklets.append(Booklet(len(rows) / len(data), irt.Model(items, takers)))
    model.booklets = tuple(booklets)
    return model


def usual_cut(truth: irt.Model) -> int:
    """The sum score that about 30% reach, on the first booklet if there are several."""
    below = irt.marginal_score_distribution(truth.as_taken()[0].model).cumsum()
    return max(int(np.searchsorted(below, 0.7)), 1)
