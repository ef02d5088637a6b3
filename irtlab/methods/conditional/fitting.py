"""Maximise the conditional likelihood, then find the normal population that suits the items."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

from ...core.base import Array, whole
from ...core.likelihood import blocks, posterior, weighted_score_table
from ...core.logistic import PartialCredit
from ...core.messages import ConvergenceWarning, listing, quietly, rounds
from ...core.model import Model
from ...core.populations import Normal
from ...core.responses import Data
from ..booklets import find_design, routing_explains
from ..fit import LikelihoodFit, item_columns
from ..parametric import fit_rasch
from ..sample import Sample, prepare
from .likelihood import ConditionalLikelihood

SD_LIMITS = (0.01, 20.0)


def fit_conditional(
    data: Data, *, check_routing: bool = True, max_cycles: int = 100
) -> "ConditionalFit":
    """Fit the Rasch or partial credit model by conditional maximum likelihood.

    Given a person's sum score, their pattern of answers does not depend on their ability. So the
    difficulties, which are centred on 0, need no assumption about the population. The model's
    normal population is estimated afterwards, with the items held fixed.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores, with NaN for not administered.
    check_routing : bool
        Booklets may go to groups of any ability, but must not be chosen by a person's own answers.
        A test that seems routed is refused. Give False if you know that it was not.
    max_cycles : int
        The fit warns, and is marked as not converged, if it needs more Newton steps than this.

    Raises
    ------
    ValueError
        If the data leave some difficulty infinite or undetermined. The message names the items.
        And if the test was routed, which makes some patterns with a given sum score impossible.

    Examples
    --------
    >>> import irtlab as irt
    >>> irt.fit_conditional(irt.datasets.lsat7()).model.items.difficulty.round(2)
    array([-0.54,  0.54, -0.13,  0.81, -0.67])
    """
    max_cycles, sample = whole("max_cycles", max_cycles, 1), prepare(data)
    if check_routing and _routed(sample):
        raise ValueError(
            "Earlier answers seem to decide which booklet a person took. Conditional ML would then "
            "misplace the booklets' items. Use fit_rasch(data, groups=None), which routing does "
            "not bias. If the booklets went to different classes, give check_routing=False."
        )
    likelihood = ConditionalLikelihood(sample)
    _check_existence(sample, likelihood)
    sample.flag_reversed()
    values, value, converged = _maximise(likelihood, max_cycles)
    if not converged:
        message = f"The fit had not converged after {max_cycles} cycles. Raise max_cycles."
        sample.note(message, ConvergenceWarning)
    return ConditionalFit(sample, likelihood, values, value, converged)


class ConditionalFit(LikelihoodFit):
    """A fit by conditional maximum likelihood. Its errors are those of centred difficulties."""

    likelihood = "conditional"

    def __init__(
        self,
        sample: Sample,
        likelihood: ConditionalLikelihood,
        values: Array,
        value: float,
        converged: bool,
    ) -> None:
        self._likelihood, self._values, size = likelihood, values, len(sample.scores)
        items = PartialCredit.from_intercepts(
            np.ones(size),
            likelihood.intercepts(values),
            np.zeros(size),
            sample.scores,
            sample.data.items,
        )
        items = items.rescaled(-float(np.nanmean(items.difficulty)), 1)
        population = _normal_population(items, likelihood)
        if not SD_LIMITS[0] * 2 < population.sd < SD_LIMITS[1] / 2:
            sample.note(
                f"The population's SD came out as {population.sd:.2g}: these items do not measure "
                "how persons differ. Check for reversed items, or add persons or items."
            )
        model = Model(items, population)
        super().__init__("Conditional Rasch", sample, model, value, len(values) - 1, converged)

    @cached_property
    def _errors(self) -> dict[str, Array]:
        """Steps and difficulties are linear in the intercepts, so their errors follow exactly."""
        likelihood = self._likelihood
        information = likelihood.at(self._values, information=True).information
        factor, _ = _factorise(information, likelihood)
        root = np.linalg.inv(np.triu(factor))  # the covariance is root @ root.T
        steps = -root
        steps[likelihood.category > 1] += root[np.flatnonzero(likelihood.category > 1) - 1]
        varying = likelihood.highest > 0
        difficulty = np.add.reduceat(steps, np.flatnonzero(likelihood.category == 1))
        difficulty /= likelihood.highest[varying, None]
        centre = difficulty.mean(axis=0)
        by_item, by_step = np.full(len(varying), np.nan), np.full(likelihood.real.shape, np.nan)
        by_item[varying] = np.linalg.norm(difficulty - centre, axis=1)
        by_step[likelihood.real] = np.linalg.norm(steps - centre, axis=1)
        errors = {"difficulty": by_item, "slope": by_item * 0}
        return errors | {f"step_{k}": column for k, column in enumerate(by_step.T, start=1)}

    def _item_columns(self) -> dict[str, Any]:
        assert isinstance(self.model.items, PartialCredit)
        columns = {}
        for name, estimates in item_columns(self.model.items).items():
            columns[name], columns[f"{name}_se"] = estimates, self._errors[name]
        return columns


def _routed(sample: Sample) -> bool:
    design = find_design(sample)
    if design.routing_gain is None:
        return design.routed
    with quietly():
        rivals = [fit_rasch(sample.data, groups=each) for each in (None, design.groups.member)]
    return routing_explains(design, *(rival.log_likelihood for rival in rivals))


def _check_existence(sample: Sample, likelihood: ConditionalLikelihood) -> None:
    """Refuse data in which some steps are never seen to be harder, or easier, than the others.

    Draw an arrow from one step to a step of another item if somebody stopped just after the first
    and just short of the second. The estimate exists if arrows lead from every step to every
    other. For right/wrong items it exists only then (Fischer, 1981). Partial credit steps can also
    be pinned down several at a time, which a trial fit reveals.
    """
    item, category = likelihood.item, likelihood.category.astype(np.int8)
    arrows = np.zeros((len(item), len(item)), dtype=np.float32)
    for rows in blocks(len(sample.categories), len(item)):
        answers = sample.categories[rows][:, item]
        took, missed = (np.asarray(answers == k, np.float32) for k in (category, category - 1))
        arrows += (took.T @ missed) * (item[:, None] != item)
        n_parts, part = connected_components(arrows > 0, connection="strong")
        if n_parts == 1:
            return
    if likelihood.highest.max() > 1 and _has_maximum(likelihood):
        return
    apart = sample.data.items[np.unique(item[part != np.bincount(part).argmax()])]
    raise ValueError(
        f"Conditional ML has no finite estimate for {listing(apart)}. Among persons whose score is "
        "neither zero nor perfect, some score there is always or never reached ahead of those on "
        "the other items. Leave those items out, merge rare categories, or use fit_rasch."
    )


def _has_maximum(likelihood: ConditionalLikelihood) -> bool:
    """Whether Newton's method settles where every direction but the common shift is curved."""
    if not likelihood.counts[likelihood.item, likelihood.category].all():
        return False
    try:
        values, _, settled = _maximise(likelihood, max_cycles=25)
    except np.linalg.LinAlgError:  # the likelihood is flat in some direction
        return False
    curvatures = np.linalg.eigvalsh(likelihood.at(values, information=True).information)
    return settled and curvatures[1] > 1e-6


def _factorise(information: Array, likelihood: ConditionalLikelihood) -> tuple[Array, bool]:
    """Shifting all steps alike changes nothing, so give that one direction some curvature."""
    shift = likelihood.category / np.linalg.norm(likelihood.category)
    return cho_factor(information + information.diagonal().mean() * np.outer(shift, shift))


def _maximise(likelihood: ConditionalLikelihood, max_cycles: int) -> tuple[Array, float, bool]:
    """Newton's method, which keeps its costly Hessian for as long as the steps shrink quickly."""
    log_counts = np.log(likelihood.counts + 0.5)
    values = (log_counts[:, 1:] - log_counts[:, :1])[likelihood.real]
    found, previous = likelihood.at(values, information=True), np.inf
    for _ in rounds(max_cycles, "Fitting"):
        if found.information.size:
            factor = _factorise(found.information, likelihood)
        step = cho_solve(factor, found.gradient)
        length = np.abs(step).max()
        if length < 1e-7:
            return values + step, found.value, True
        step, stale = step * min(1, 3 / length), length > previous / 4
        while (trial := likelihood.at(values + step, stale)).value < found.value - 1e-6:
            step, stale = step / 2, True
        values, found, previous = values + step, trial, np.inf if stale else length
    return values, found.value, False


def _normal_population(items: PartialCredit, likelihood: ConditionalLikelihood) -> Normal:
    """The mean and SD of greatest marginal likelihood. Sum scores are all that this needs."""
    k = np.arange(items.scores.shape[1])
    persons = likelihood.size @ np.take(likelihood.booklets.any(axis=1), likelihood.booklet)

    def loss(parameters: Array) -> tuple[float, Array]:
        mean, sd = parameters[0], np.exp(parameters[1])
        nodes, weights = Model(items, Normal(mean, sd)).quadrature()
        log_curves = items.log_curves(nodes)
        item_means = np.tensordot(k, np.exp(log_curves), axes=1)
        value, gradient = 0.0, np.zeros(len(nodes))
        for rows in blocks(len(likelihood.size), len(nodes)):
            size, score = likelihood.size[rows], likelihood.score[rows, None]
            given = likelihood.booklets[likelihood.booklet[rows]].astype(float)
            table = weighted_score_table(score[:, 0], given, log_curves, nodes)
            posteriors, log_marginal = posterior(table, weights)
            value += float(size @ log_marginal)
            gradient += size @ (posteriors * (score - given @ item_means))
        return -value / persons, -np.array([gradient.sum(), gradient @ (nodes - mean)]) / persons

    limits, precision = [(-50, 50), np.log(SD_LIMITS)], {"ftol": 1e-12, "gtol": 1e-6}
    found = minimize(loss, [0, 0], jac=True, method="L-BFGS-B", bounds=limits, options=precision)
    return Normal(found.x[0], np.exp(found.x[1]))
