"""Items held at known parameters, which put new items and a new population on their scale."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.base import Array
from ...core.messages import listing
from ...core.model import Model
from ...core.parametric import Parametric
from ...theory.scoring import posterior_moments
from ..item_models import ItemModel
from ..sample import Sample


def fixed_items(fixed: Any, names: pd.Index) -> Parametric:
    """Those of the user's items, or of their model's or fit's, that are among ``names``."""
    fixed = getattr(fixed, "model", fixed)
    items = fixed.items if isinstance(fixed, Model) else fixed
    if not isinstance(items, Parametric):
        raise ValueError(
            f"fixed needs items with a formula, like fit.model.items, not {type(items).__name__}."
        )
    usable = items.names[(items.n_categories > 1) & (items.slope != 0)]
    if not names.isin(usable).any():
        raise ValueError(
            f"fixed has {listing(items.names)}, but the data have {listing(names)}. Give the "
            "items that are common to both the same names."
        )
    return items.select(names[names.isin(usable)])


def orient(sample: Sample, items: Parametric) -> None:
    """Let the bank, and not the majority of items, say which way the scale runs."""
    held, signs = sample.data.items.isin(items.names), np.sign(items.slope).astype(int)
    directions = sample.directions * (-1 if sample.directions[held] @ signs < 0 else 1)
    directions[held] = signs
    sample.directions = directions


class Bank:
    """The fixed items' values, and roughly where the new persons stand on their scale.

    The estimator works on the scale ``(ability - origin) / unit``, whatever units the bank uses.
    """

    def __init__(self, items: Parametric, model: ItemModel) -> None:
        self.held = model.sample.data.items.isin(items.names)
        values = model.values(items)
        if values is None:
            raise ValueError(
                f"The fixed items are not of the kind that this fit estimates ({model.name}). "
                "Fit the model that they came from."
            )
        self.values = np.zeros(model.exists.shape)
        self.values[:, self.held] = values
        self.values = self._tied(model, self.values)

        categories = model.sample.categories[:, self.held]
        categories = categories[(categories >= 0).any(axis=1)]
        categories = categories[:: 1 + len(categories) // 5000]
        self.origin = float(np.median(items.difficulty))
        self.unit = float(1 / np.median(np.abs(items.slope)))
        for _ in range(5):  # a few cycles of EM for the population alone
            standard = model.items(model.rescaled(self.values, self.origin, self.unit))
            means, errors = posterior_moments(Model(standard.select(items.names)), categories)
            self.origin += self.unit * means.mean()
            self.unit *= np.sqrt(means.var() + np.mean(errors**2))

    def into(self, model: ItemModel, start: Array) -> Array:
        """These starting values, with the bank's in place of those that it fixes."""
        values = np.where(self.held, model.rescaled(self.values, self.origin, self.unit), start)
        return self._tied(model, values)

    def _tied(self, model: ItemModel, values: Array) -> Array:
        """A fixed item fixes whatever is tied to it."""
        tied = np.array([[row.tied] for row in model.rows])
        return np.where(tied, values[:, self.held][:, :1], values) * model.exists
