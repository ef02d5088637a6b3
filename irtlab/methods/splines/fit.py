"""Fit spline curves: maximise the penalised likelihood, choose the penalty anew, and repeat."""

from functools import partial
from typing import Any

import numpy as np

from ...core.base import finite, whole
from ...core.logistic import PartialCredit
from ...core.messages import ConvergenceWarning, rounds
from ...core.model import Model
from ...core.populations import Normal
from ...core.responses import Data
from ...core.tabulated import OptionCurves, Tabulated
from ...theory.scoring import log_likelihood
from ..fit import LikelihoodFit
from ..kernel.monotone import make_monotone
from ..marginal.acceleration import QuasiNewton
from ..marginal.em import MAX_CYCLES, em
from ..marginal.estimation import estimate
from ..marginal.result import MarginalFit
from .basis import BASIS, BENDS, KNOTS
from .objective import SplineObjective, SplinePoint
from .options import by_option
from .smoothness import Penalty

MAX_ROUNDS = 30
SETTLED = 0.02  #: the penalty has settled when a round moves the effective parameters by this share
TOLERANCE = 1e-5  #: of log-likelihood for each person
GRID = np.linspace(KNOTS[0], KNOTS[-1], 251)


class SplineFit(LikelihoodFit):
    """A fit of spline item curves.

    In the item table, ``slope`` is that of the straight part of the item's log-odds, ``difficulty``
    is where its mean score first crosses the middle of its range, ``smoothness`` is the weight on
    its roughness, and ``bends`` is the effective number of parameters that it spends on bending.
    ``n_parameters`` is an effective number too, and ``log_likelihood`` is that of the fitted model
    as a whole, which is not what was maximised.
    """

    def __init__(
        self,
        point: SplinePoint,
        penalty: Penalty,
        labels: list[list[Any]] | None,
        monotone: bool,
        converged: bool,
    ) -> None:
        objective, sample = point.objective, point.objective.sample
        mean, sd = objective.family.moments(point.shape, objective.z)
        table = np.exp(objective.log_curves(point.coefficients, BASIS(GRID))).T
        if monotone:
            density = objective.family.density(point.shape, GRID)[0]
            persons = np.outer(sample.counts.sum(axis=1), density / density.sum())
            table = np.stack(list(map(make_monotone, table.swapaxes(0, 1), persons)), axis=1)
        items = Tabulated((GRID - mean) / sd, table, names=sample.data.items, scores=sample.scores)
        if labels is not None:
            items, self.likelihood = OptionCurves(items, labels), "options' marginal"
        model = Model(items, objective.family.population(point.shape, Normal(), 1))

        effective = penalty.effective(point)
        shape_parameters = np.linalg.solve(
            point.population_information, point.outer_gradients
        ).trace()
        size = round(effective.sum() + shape_parameters)
        estimates = {
            "difficulty": items.difficulty,
            "slope": point.coefficients[:, 0, 1] * sd,
            "smoothness": penalty.weights[:, 0],
            "bends": effective[:, :, BENDS].sum(axis=(1, 2)),
        }
        self._columns = {name: np.where(sample.varying, x, np.nan) for name, x in estimates.items()}
        name = "Monotone splines" if monotone else "Splines"
        super().__init__(name, sample, model, log_likelihood(model, sample.data), size, converged)

    def _item_columns(self) -> dict[str, Any]:
        return self._columns


def fit_splines(
    data: Data,
    smoothness: float | None = None,
    *,
    options: bool = True,
    monotone: bool = False,
    groups: Any = "auto",
    max_cycles: int = MAX_CYCLES,
) -> SplineFit:
    """Fit smooth item curves of any shape. The fit's ``abilities()`` are the optimal scores.

    Each item's log-odds are cubic splines, with a penalty on their roughness. A heavy penalty
    leaves the 2PL, or the nominal model for an item with more than two categories. Where
    :func:`fit_2pl` would steady the slopes with a prior, as in a small class, so does this.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores, with NaN for not administered.
    smoothness : float, optional
        The weight of the penalty: 0.01 lets curves wiggle, and 10,000 makes them logistic. By
        default the data choose a weight for each item.
    options : bool
        Whether each option, and a blank, gets a curve of its own where the data hold the options
        chosen. Two persons with the same right answers may then get different scores.
    monotone : bool
        Repair the fitted curves by isotonic regression, so that a right answer or an extra mark
        never lowers an EAP. Wrong options have no order, so they are then not told apart. The
        item table's ``slope`` and ``bends``, and ``n_parameters``, are those before the repair.
    groups : str or list, optional
        As for :func:`fit_2pl`. The model keeps only the groups' pooled population.
    max_cycles : int
        The fit warns, and is marked as not converged, if it needs more EM cycles than this.

    Notes
    -----
    The idea is that of Ramsay and Wiberg (2017) and Ramsay, Li and Wiberg (2020), but the algorithm
    is not theirs and will not reproduce their numbers. They alternate between fitting curves to
    estimated abilities and estimating abilities by maximum likelihood, on a scale from 0 to 100.
    Here each item's curves maximise a penalised marginal likelihood in which ability is integrated
    out and the other items are held at their 2PL fit, so no curve is fitted to abilities that it
    helped to estimate. The data choose the penalty, and a score is a posterior mean. The population
    is a normal one that may bend a little, standardised to mean 0 and SD 1. Curves far out in its
    tails are extrapolations, so prefer the default EAP to ML.

    Examples
    --------
    >>> import irtlab as irt
    >>> irt.fit_splines(irt.datasets.lsat7()).abilities().shape
    (1000, 3)
    """
    if smoothness is not None and not 1e-4 <= finite("smoothness", smoothness).item() <= 1e8:
        raise ValueError(f"smoothness must be from 0.0001 to 1e8, or None, not {smoothness}.")
    max_cycles = whole("max_cycles", max_cycles, 1)
    # The 2PL fit, which also flags reversed and runaway items.
    line = MarginalFit(estimate(data, "2pl", groups, whole_scale=False))
    sample, labels = line.sample, None
    if options and not monotone and sample.data.options is not None:
        sample, labels = by_option(sample)

    assert isinstance(line.model.items, PartialCredit)
    mean, sd = line.model.population.mean, line.model.population.sd
    each = [model.population for model in line.models.values()]
    objective = SplineObjective(
        sample,
        line.model.items.rescaled(-mean / sd, 1 / sd),
        line.groups,
        [Normal((group.mean - mean) / sd, group.sd / sd) for group in each],
    )
    penalty = Penalty(len(sample.scores), sample.scores.shape[1] - 1, smoothness)
    x = objective.start
    if line.has_prior:
        penalty.keep_prior(SplinePoint(objective, penalty.precision, penalty.centre, x))
    before, settled = np.inf, False
    for _ in rounds(MAX_ROUNDS, "Choosing the smoothness"):
        e_step = partial(SplinePoint, objective, penalty.precision, penalty.centre)
        m_step = QuasiNewton(SplinePoint.m_step)
        point, status, _ = em(e_step(x), e_step, m_step, max_cycles, TOLERANCE * sample.size)
        effective = penalty.effective(point).sum(axis=(1, 2))
        settled = (
            status == "converged" and np.abs(effective - before).sum() < SETTLED * effective.sum()
        )
        if settled or status != "converged":
            break
        before, x = effective, point.x
        penalty.update(point)
    if not settled:
        advice = "Raise max_cycles, or give a smoothness."
        sample.note(f"The spline curves had not converged. {advice}", ConvergenceWarning)
    return SplineFit(point, penalty, labels, monotone, settled and line.converged)
