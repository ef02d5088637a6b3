"""From the user's arguments to a maximum: groups, fixed items, and whether a prior is due."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ...core.base import one_of, whole
from ...core.groups import Groups, one_group, read_groups
from ...core.messages import listing
from ...core.responses import MISSING, Data, as_responses
from ..booklets import Design, find_design, routing_explains
from ..fit import information_criteria
from ..item_models import ITEM_MODELS
from ..priors import Prior
from ..sample import prepare
from .acceleration import distinct_sheets, fast_e_step, fast_em
from .bank import Bank, fixed_items, orient
from .em import MAX_CYCLES, Expectation, Result, item_derivatives
from .families import NormalFamily
from .iterate import Iterate
from .parameters import Inverse
from .problem import Problem

#: The slopes' standard error as a share of their size. Maximum likelihood is well determined below
#: the first figure, and up to the second if the slopes differ by more than their errors explain.
PRECISE, LOOSEST = 0.18, 0.25
TOO_LITTLE = "the data say too little about the slopes"
NO_PEAK = "the likelihood alone has no peak"

Maximum: TypeAlias = Result[Expectation]
#: Sets out from the fit with a normal population, and gives fits with others, by their size.
Search: TypeAlias = Callable[[Maximum], dict[int, Maximum]]


@dataclass(frozen=True)
class Estimate:
    """A maximum for each size of population tried, the size chosen, and how they came about."""

    candidates: dict[int, Maximum]
    size: int
    bank: Bank | None
    why_prior: str  #: empty if the model's priors were not used
    booklets: str  #: what was found of the booklets, if there are any

    @property
    def chosen(self) -> Maximum:
        return self.candidates[self.size]


def estimate(
    data: Data,
    items: str,
    groups: Any = "auto",
    fixed: Any = None,
    prior: str | None = "auto",
    max_cycles: int = MAX_CYCLES,
    *,
    priors: dict[str, Prior | None] | None = None,
    whole_scale: bool = True,
    search: Search = lambda normal: {0: normal},
    size: int | None = None,
) -> Estimate:
    """Maximise the likelihood where it is well determined, and otherwise the posterior.

    The first six arguments are those of ``fit_2pl`` and ``fit_davidian``. ``priors`` replace the
    model's own, by the name of the row. Of the fits that ``search`` gives, the one of this ``size``
    is chosen, or else the one with the lowest Hannan-Quinn criterion.
    """
    max_cycles = whole("max_cycles", max_cycles, 1)
    if prior not in ("auto", "always", None):
        raise ValueError(f'prior must be "auto", "always" or None, not {prior!r}.')
    # Only a prior can place a category that nobody chose.
    start, bank, design = set_up(
        data, items, groups, fixed, priors or {}, whole_scale and bool(prior)
    )

    def finish(normal: Maximum, why_prior: str = "") -> Estimate:
        candidates = search(normal)
        best = min(candidates, key=lambda size: _criteria(candidates[size])["hq"])
        return Estimate(candidates, best if size is None else size, bank, why_prior, design.finding)

    def with_prior(why: str) -> Estimate:
        return finish(fast_em(_steadied(start), max_cycles), why)

    if prior is None:
        return finish(fast_em(start, max_cycles))
    if prior == "always":
        return with_prior("it was asked for")
    sample, e_step = start.problem.model.sample, fast_e_step(start)
    if ((sample.counts == 0) & (sample.scores != MISSING))[~start.problem.fixed].any():
        return with_prior("nobody chose some categories of the declared scale")
    if slope_error(first := e_step(start)) > 1.5 * LOOSEST:  # no need to try
        return with_prior(TOO_LITTLE)
    normal = fast_em(first, max_cycles, expect=e_step)
    if _ran_away(normal):
        return with_prior(NO_PEAK)
    if not _well_determined(normal.found):
        return with_prior(TOO_LITTLE)
    result = finish(normal)
    return with_prior(NO_PEAK) if _ran_away(result.chosen) else result


def set_up(
    data: Data,
    items: str,
    groups: Any = "auto",
    fixed: Any = None,
    priors: Mapping[str, Prior | None] = {},
    whole_scale: bool = False,
) -> tuple[Iterate, Bank | None, Design]:
    """Check the arguments, and give the start of maximum likelihood with normal populations."""
    kind = ITEM_MODELS[one_of("items", items, ITEM_MODELS)]
    by_booklet = isinstance(groups, str) and groups == "auto"
    given = None if by_booklet or groups is None else read_groups(data, groups)
    data = given.data if given else as_responses(data)
    held = None if fixed is None else fixed_items(fixed, data.items)
    banked = {} if held is None else dict(zip(held.names, held.scores, strict=True))
    sample = prepare(data, kind.min_items, whole_scale=whole_scale, bank=banked)
    if held is not None:
        orient(sample, held)
    design = find_design(sample) if by_booklet else Design(given or one_group(data))
    _check_sizes(design.groups)

    model = kind(sample)
    bank = None if held is None else Bank(held, model)
    values = bank.into(model, model.start()) if bank else model.start()
    is_fixed = bank.held if bank else np.zeros(len(data.items), dtype=bool)

    def start(groups: Groups) -> Iterate:
        sheets = distinct_sheets(model, groups)
        problem = Problem(model, NormalFamily(), groups, sheets, is_fixed, False, priors)
        return Iterate.start(problem, values, np.zeros((2, len(sheets))))

    if design.routing_gain is not None:
        rivals = [fast_em(_steadied(start(each))) for each in (one_group(data), design.groups)]
        if routing_explains(design, *(rival.found.log_likelihood for rival in rivals)):
            raise ValueError(
                "The answers to the shared items partly decide which booklet a person took, so the "
                "data cannot tell a routed test from unequal groups. If persons were routed by "
                "their own answers, give groups=None. If the booklets went to different classes or "
                "years, give groups= a column or a label for each person."
            )
    return start(design.groups), bank, design


def _steadied(start: Iterate) -> Iterate:
    return Iterate(replace(start.problem, steadied=True), start.x, start.nodes)


def _well_determined(found: Expectation) -> bool:
    slopes, error = np.abs(found.at.values[0, found.at.problem.model.exists[0]]), slope_error(found)
    return error < np.clip(slopes.std(ddof=1) / slopes.mean() / np.sqrt(2), PRECISE, LOOSEST)


def slope_error(found: Expectation) -> float:
    """Roughly the slopes' standard error, as a share of the typical slope.

    It is what it would be if abilities were known, divided by the reliability of the EAPs.
    """
    at, problem = found.at, found.at.problem
    free = problem.item_table.numbers[0] >= 0
    if not free.any():
        return 0.0
    variances = Inverse(problem.item_table, item_derivatives(found)[1]).diagonal()[0, free]
    reliability = found.outer_gradients[:, 0, 0].sum() / problem.model.sample.size
    return float(np.sqrt(variances.mean()) / np.abs(at.values[0, free]).mean() / reliability)


def _check_sizes(groups: Groups) -> None:
    if small := [label for label, n in zip(groups.labels, groups.sizes, strict=True) if n < 2]:
        raise ValueError(
            "A mean and an SD need at least 2 persons with answers, which "
            f"{listing(small, 'group')} cannot give. Merge small groups."
        )


def _ran_away(result: Maximum) -> bool:
    return bool(result.found.at.runaway_items.any() or result.found.at.runaway_groups.any())


def converged(result: Maximum) -> bool:
    """Whether the loop settled at a peak, and not against a bound."""
    return result.status == "converged" and not _ran_away(result)


def _criteria(result: Maximum) -> dict[str, Any]:
    problem, log_likelihood = result.found.at.problem, result.found.log_likelihood
    return information_criteria(log_likelihood, problem.n_parameters, problem.model.sample.size)


def candidate_table(candidates: dict[int, Maximum], name: str) -> pd.DataFrame:
    """The log-likelihood and information criteria of several fits to the same data."""
    rows = [_criteria(result) | {"converged": converged(result)} for result in candidates.values()]
    return pd.DataFrame(rows, index=pd.Index(candidates, name=name))
