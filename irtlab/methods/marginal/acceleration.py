"""Three ways to reach the maximum of ``em`` sooner. None of them changes where it is.

Parameter expansion and a memory of past steps improve the M-step, and are here. The weighted score
shortens the E-step, and is in ``weighted_score``. Chapter 3 describes all three.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base import Array
from ...core.groups import Groups
from ..item_models import ItemModel
from .em import (
    MAX_CYCLES,
    TOLERANCE,
    Expectation,
    Result,
    e_step,
    em,
    m_step,
    population_derivatives,
)
from .iterate import Iterate
from .parameters import Newton, newton
from .problem import Sheets
from .weighted_score import WeightedScoreStep

MEMORY = 12
SHORT_TEST = 16  #: with more answers a person than this, few answer sheets are the same


def fast_em(
    start: Iterate | Expectation,
    max_cycles: int = MAX_CYCLES,
    tolerance: float = TOLERANCE,
    expect: Callable[[Iterate], Expectation] | None = None,
) -> Result[Expectation]:
    """Run ``em`` with every acceleration that suits, or with a ``fast_e_step`` already made."""
    at = start.at if isinstance(start, Expectation) else start
    expect = expect or fast_e_step(at)
    found = start if isinstance(start, Expectation) else expect(at)
    # Many histograms fit almost equally well. Short steps without memory stop at the same one every
    # time, where longer ones would let rounding decide.
    maximise = QuasiNewton(expanded_m_step) if at.problem.family.slides else expanded_m_step
    return em(found, expect, maximise, max_cycles, tolerance)


def fast_e_step(at: Iterate) -> Callable[[Iterate], Expectation]:
    """The quickest E-step for this iterate's problem."""
    return WeightedScoreStep(at) if at.problem.model.sufficient else e_step


def distinct_sheets(model: ItemModel, groups: Groups) -> list[Sheets]:
    """Each group's answer sheets, with one row for persons who must have the same posterior."""
    sample, sheets = model.sample, []
    booklet, answered = sample.data.booklets[1], sample.data.answered
    alike = None
    if model.sufficient and model.rows[0].tied:  # one slope: the sum score is all that counts
        alike = sample.score_groups().group
    elif answered.sum() <= SHORT_TEST * sample.size:
        alike = np.ascontiguousarray(sample.categories).view(f"V{len(sample.scores)}").ravel()
    for group in range(len(groups.labels)):
        rows = np.flatnonzero((groups.member == group) & (answered > 0))
        copies = np.ones(len(rows))
        if alike is not None:
            _, first, number = np.unique(alike[rows], return_index=True, return_counts=True)
            rows, copies = rows[first], number.astype(float)
        sheets.append(Sheets(sample.categories[rows], copies, booklet[rows]))
    return sheets


def expanded_m_step(found: Expectation) -> Newton:
    """The M-step with parameter expansion (Liu, Rubin and Wu, 1998).

    The reference group's mean and SD take a step like any other group's. They set the scale, so
    that step is handed to the items and the other groups, which move the opposite way. Without it
    the scale drifts for hundreds of cycles.
    """
    at, problem = found.at, found.at.problem
    both = m_step(found, _longer_population_step)
    if problem.fixed.any() or not problem.family.slides:
        return both
    reference = at.values.size + np.array([0, len(problem.sheets)])  # its two places in x
    groups = np.zeros((2, *at.population.shape))
    groups[0, 0], groups[1, 0], groups[1, 1] = -1, -at.population[0], -1
    moves = both.allowed(np.hstack([at.shift_and_stretch.reshape(2, -1), groups.reshape(2, -1)]))
    moves[:, reference] = 0

    def solve(gradient: Array) -> Array:
        expanded = gradient.copy()
        expanded[reference] = moves @ gradient
        step = both.solve(expanded)
        step += step[reference] @ moves
        step[reference] = 0
        return step

    both.gradient[reference] = 0
    return both._replace(solve=solve)


def _longer_population_step(found: Expectation) -> Newton:
    """Every group's step, the reference's too, with the curvature of the persons' own gradients.

    That of the expected counts overstates what the data know, and makes the steps too short.
    """
    at, problem = found.at, found.at.problem
    gradient, complete = population_derivatives(found)
    damping = problem.family.damping  # the prior's curvature, part of ``complete``, counts whole
    curvature = found.outer_gradients + damping * complete
    curvature += (1 - damping) * at.prior.population_curvature
    curvature += 1e-7 * np.einsum("gmm->g", complete)[:, None, None] * np.eye(len(gradient))
    table = problem.population_table
    if problem.family.slides:
        table = replace(table, own=np.ones_like(table.own))
    return newton(table, at.population, gradient, curvature)


class QuasiNewton:
    """An M-step with a memory, which corrects each step by how the gradient changed along the last.

    This is the limited-memory BFGS method with the EM step in place of the gradient (Jamshidian and
    Jennrich, 1997). It is written out because scipy's version takes no such starting step, and
    without one needs ten times the E-steps.
    """

    def __init__(self, m_step: Callable[[Any], Newton]) -> None:
        self.m_step = m_step
        self.memory: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
        self.last: tuple[Array, float, Array] | None = None

    def __call__(self, found: Any) -> Newton:
        plain = self.m_step(found)
        self._remember(found.at.x, found.log_posterior, plain.gradient)
        if not self.memory:
            return plain
        return plain._replace(solve=lambda gradient: self._two_loops(plain, gradient))

    def _remember(self, x: Array, log_posterior: float, gradient: Array) -> None:
        """On a parabola, the mean of two gradients gives the gain between them. Where it does not,
        or where the last step failed, the memory misleads and is wiped.
        """
        if self.last is not None:
            s, y = x - self.last[0], self.last[2] - gradient
            surprise = log_posterior - self.last[1] - s @ (gradient + y / 2)
            if s.any() and abs(surprise) < 0.03 * (s @ y) + 1e-6:
                self.memory.append((s, y))
            else:
                self.memory.clear()
        self.last = x, log_posterior, gradient

    def _two_loops(self, plain: Newton, gradient: Array) -> Array:
        """The two-loop recursion, over past steps s and the falls y of the gradient along them."""
        steps, falls = np.array(self.memory).swapaxes(0, 1)
        pairs = zip(plain.allowed(steps), falls, strict=True)
        usable, alphas = [(s, y, sy) for s, y in pairs if (sy := s @ y) > 0], []
        for s, y, sy in reversed(usable):
            alphas.append(s @ gradient / sy)
            gradient = gradient - alphas[-1] * y
        step = plain.solve(gradient)
        for s, y, sy in usable:
            step += (alphas.pop() - y @ step / sy) * s
        return step
