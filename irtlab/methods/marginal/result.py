"""The result of a marginal fit: the maximum, put on a standard scale and checked."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.base import Array
from ...core.groups import GroupModel
from ...core.messages import ConvergenceWarning, listing, warn
from ...core.model import Model
from ...core.populations import Normal
from ...theory.scoring import moments
from ..as_taken import booklets_as_taken
from ..fit import LikelihoodFit
from .errors import Errors
from .estimation import Estimate, converged
from .iterate import Iterate


class MarginalFit(LikelihoodFit):
    """A fit by marginal maximum likelihood, or by the posterior's mode if ``has_prior``.

    Attributes
    ----------
    model : Model
        With groups, its population pools theirs, so that equal answers get equal scores.
    models : dict of Model
        The same items with each group's own population, by the group's label.
    has_prior : bool
        Whether a prior steadied the items. The summary says why.
    history : array
        The log-likelihood, plus the log of any prior, at the start and after each EM cycle.
    """

    def __init__(self, estimate: Estimate, method: str | None = None) -> None:
        found, status, history = estimate.chosen
        at, problem = found.at, found.at.problem
        self._estimate, self._at, self._errors = estimate, at, Errors(found)
        self.history, self.has_prior = np.array(history), bool(problem.item_table.priors)
        self._direction = 1 if estimate.bank else _majority(at.values[0, problem.model.exists[0]])

        items = problem.model.items(self._values(at))
        populations = {
            label: problem.family.population(shape, Normal(mean, sd), self._direction)
            for label, shape, mean, sd in zip(
                problem.groups.labels, at.population[2:].T, *self._moments(at), strict=True
            )
        }
        self.groups = problem.groups
        self.models = {label: Model(items, each) for label, each in populations.items()}
        model = self.models[problem.groups.labels[0]]
        if len(populations) > 1:
            model = GroupModel(items, populations, problem.groups)
        self._flag(model, items.slope, status)
        super().__init__(
            method or problem.model.name,
            problem.model.sample,
            model,
            found.log_likelihood,
            problem.n_parameters,
            converged(estimate.chosen),
        )
        if len(populations) > 1:
            for g, own in enumerate(self.models.values()):
                own.booklets = booklets_as_taken(own, self.sample, self.groups.member == g)

    def group_table(self) -> pd.DataFrame:
        """A row for each group: its ``persons``, and its ``mean`` and ``sd`` with their errors.

        The first group is the reference, whose mean is 0, unless fixed items set the scale.
        """
        groups, (mean, sd) = self.groups, self._moments(self._at)
        mean_se, sd_se = self._errors.of_groups(self._moments)
        columns = {"mean": mean, "mean_se": mean_se, "sd": sd, "sd_se": sd_se}
        index = pd.Index(groups.labels, name="group")
        return pd.DataFrame({"persons": groups.sizes} | columns, index=index)

    def summary(self) -> dict[str, str]:
        facts, estimate, problem = super().summary(), self._estimate, self._at.problem
        if problem.model.name != self.method:
            facts["items"] += f" ({problem.model.name})"
        if problem.fixed.any():
            facts["items"] += f", of which {problem.fixed.sum()} fixed"
        if estimate.booklets:
            facts["booklets"] = estimate.booklets
        if len(self.models) > 1:
            shown = [f"{label} ({m.population.mean:.2f})" for label, m in self.models.items()]
            facts["means"] = listing(shown, "group")
        if estimate.why_prior:
            facts["prior"] = f"added, because {estimate.why_prior}; prior=None turns it off"
        elif self.has_prior:
            facts["prior"] = f"yours, on {' and '.join(problem.priors)}"
        return facts

    @property
    def effective_parameters(self) -> float:
        """The number of parameters that the data settle, which under a prior is not all of them."""
        if not self.has_prior:
            return self.n_parameters
        return self.n_parameters - float(np.clip(self._errors.spent_by_prior, 0, self.n_parameters))

    def _scale(self, at: Iterate) -> tuple[float, float]:
        """The origin and the unit of the scale that is reported."""
        if bank := self._estimate.bank:
            return -bank.origin / bank.unit, 1 / bank.unit
        mean, sd = moments(at.weights, at.nodes)[:, 0]
        return mean, self._direction * at.problem.model.unit(at.values, sd)

    def _values(self, at: Iterate) -> Array:
        values, bank = at.problem.model.rescaled(at.values, *self._scale(at)), self._estimate.bank
        return np.where(bank.held, bank.values, values) if bank else values

    def _moments(self, at: Iterate) -> Array:
        (origin, unit), (means, sds) = self._scale(at), moments(at.weights, at.nodes)
        return np.array([(means - origin) / unit + 0.0, sds / abs(unit)])

    def _flag(self, model: Model, slopes: Array, status: str) -> None:
        at, problem = self._at, self._at.problem
        sample, turn_on = problem.model.sample, "" if problem.steadied else "allow a prior, or "
        sample.flag(
            np.flatnonzero(at.runaway_items),
            "runaway slope",
            "The likelihood keeps rising as the curve steepens, so the fit has not converged. This "
            f"comes of copied items, very rare answers or too few persons: {turn_on}leave those "
            "items out, or fit a simpler model.",
            ConvergenceWarning,
        )
        if at.runaway_groups.any():
            labels = [problem.groups.labels[g] for g in np.flatnonzero(at.runaway_groups)]
            sample.note(
                f"The mean or SD of {listing(labels, 'group')} has run away, so the fit has not "
                f"converged. A group is too small or too alike: {turn_on}merge it.",
                ConvergenceWarning,
            )
        sample.flag_reversed(None if problem.model.rows[0].tied else slopes)
        if model.population.sd * np.abs(slopes).max() < 0.01:
            sample.note("The items have nothing in common, so the SD of ability is about 0.")
        cycles = len(self.history) - 1
        if status == "out of cycles":
            message = f"The fit had not converged after {cycles} cycles. Raise max_cycles, or fit"
            sample.note(f"{message} a simpler model.", ConvergenceWarning)
        elif status == "stalled" and not at.runaway_items.any():
            sample.note(
                "The fit stalled short of a peak, and more cycles would not help. Look for items "
                "that repeat each other, or fit a simpler model.",
                ConvergenceWarning,
            )

    @cached_property
    def _item_errors(self) -> Array:
        model = self._at.problem.model
        return self._errors.of_items(
            lambda at: np.array([*model.columns(self._values(at)).values()])
        )

    def _item_columns(self) -> dict[str, Any]:
        columns, unknown = {}, np.zeros(len(self.data.items), dtype=bool)
        estimates = self._at.problem.model.columns(self._values(self._at))
        for (name, values), errors in zip(estimates.items(), self._item_errors, strict=True):
            columns[name], columns[f"{name}_se"] = (
                values,
                np.where(np.isnan(values), np.nan, errors),
            )
            unknown |= np.isfinite(values) & np.isnan(errors)
        if unknown.any():
            warn(
                f"Some standard errors of {listing(self.data.items[unknown])} are NaN, because "
                "the likelihood has no clear peak there. Fit a simpler model, or add persons."
            )
        return columns


def _majority(slopes: Array) -> int:
    """The likelihood cannot tell up from down, so the items vote. A nearly flat item has only part
    of a vote, and none has more than one.
    """
    typical = np.median(np.abs(slopes))
    return -1 if slopes.clip(-typical, typical).sum() < 0 else 1
