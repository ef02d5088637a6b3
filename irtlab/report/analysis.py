"""Everything that a report says, computed before any of it is put into words."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.base import finite
from ..core.messages import listing, quietly, warn
from ..core.responses import MISSING, Responses
from ..methods.kernel import KernelFit, fit_kernel
from ..methods.marginal.result import MarginalFit
from ..theory.item_analysis import Alpha, alpha_of_table
from ..theory.scores import reliability
from . import models, precision
from .items import Findings, examine, is_one_test, with_short_options
from .marks import EXACT, Kind, Marks, marks_of

NOISE = 0.2  # below this reliability the model hardly tells persons apart, so a cut is not judged
ROUNDING = 0.005  # a total this near the cut looks the same when it is shown with two decimals


@dataclass
class Analysis:
    """Totals, errors and the cut are in marks. A part is None where the data cannot support it."""

    data: Responses
    marks: Marks
    labelled: Responses  #: the data, with the short options that the page shows
    findings: Findings
    size: int  #: how many persons took a typical item
    complete: int  #: how many persons have a mark on every item
    totals: pd.Series | None = None  #: of all who have one, unless they took different booklets
    cut: float | None = None
    passed: pd.Series | None = None  #: for the same persons as the totals
    alpha: Alpha | None = None
    fit: MarginalFit | None = None
    no_fit: str = ""  #: why there is no model
    abilities: pd.DataFrame | None = None
    curves: KernelFit | None = None
    errors: pd.Series | None = None  #: by sum score, in the model's points
    decision: precision.Decision | None = None
    methods: models.Comparison | None = None

    def error_at(self, totals: pd.Series | float) -> np.ndarray:
        """The standard error of these totals."""
        if self.errors is None:
            return np.full(np.shape(totals), np.nan)
        return precision.at(self.errors, self.marks.points(totals)) * self.marks.unit


def analyse(data: Responses, cut: float | None, kind: Kind | None = None) -> Analysis:
    """Analyse an exam or a questionnaire, with the cut given in the marks of its file."""
    persons = np.count_nonzero(data.answered)
    if persons < 3 or len(data.items) < 2:
        raise ValueError(
            "A report needs at least 3 persons with answers and 2 items, "
            f"not {persons} and {len(data.items)}."
        )
    if (unseen := (data.values == MISSING).all(axis=0)).any():
        raise ValueError(f"Nobody has a score on {listing(data.items[unseen])}. Leave it out.")
    marks, one_test = marks_of(data, kind), is_one_test(data)
    if cut is not None:
        cut = _checked_cut(cut, marks, one_test)
    complete = data.answered == len(data.items)

    with quietly():  # the report says the same things in its own words
        labelled = with_short_options(data, marks)
        findings, size = examine(labelled, marks), models.answers_per_item(data)
        result = Analysis(data, marks, labelled, findings, size, int(complete.sum()))
        if one_test:
            result.totals, result.cut = marks.totals[data.answered > 0], cut
            result.passed = None if cut is None else result.totals >= cut - EXACT
            enough = complete.sum() >= max(3, min(persons / 2, 30))
            if enough and np.ptp(marks.totals[complete]) > EXACT:
                result.alpha = alpha_of_table(marks.table.to_numpy(float)[complete])
        try:
            result.fit = models.choose_model(data)
        except ValueError as error:
            result.no_fit = str(error)
        else:
            _add_model(result, result.fit)
    return result


def score_table(analysis: Analysis) -> pd.DataFrame:
    """A row for each person, in input order. One who was absent has no score and no outcome."""
    data, marks = analysis.data, analysis.marks
    present = data.answered > 0
    table = marks.totals.rename("sum_score").to_frame()
    table = table.assign(ability=np.nan, se=np.nan, answered=data.answered)
    if analysis.abilities is not None:
        table.loc[present, ["ability", "se"]] = analysis.abilities.to_numpy()
    if analysis.passed is None:
        return table
    table["sum_score_error"] = analysis.error_at(marks.totals)
    close = None if analysis.decision is None else analysis.decision.close
    for name, values in ("passed", analysis.passed.to_numpy()), ("too_close", close):
        table[name] = pd.array([None] * len(table), dtype="boolean")
        if values is not None:
            table.loc[present, name] = values
    if marks.names is not None:
        table.insert(0, "name", marks.names.to_numpy())
    return table


def _checked_cut(given: float, marks: Marks, one_test: bool) -> float | None:
    cut, least, most = finite("cut", given).item(), min(marks.lowest.sum(), 0), marks.highest.sum()
    if not least <= cut <= most + EXACT:
        raise ValueError(
            f"cut= is the lowest passing sum score, from {least:g} to {most:g}, not {cut:g}."
            + " If the items are worth more, give max_marks=." * (not marks.declared.all())
        )
    if not one_test:
        warn(
            "The cut was not applied: people took different items, so their totals differ in kind. "
            "If the gaps are questions that they skipped, set blank='wrong'."
        )
        return None
    near = marks.totals[marks.totals.between(cut - ROUNDING, cut - EXACT)]
    if len(near):
        warn(
            f"The cut of {cut:g} is missed by less than {ROUNDING} in {len(near):,} of the totals. "
            f"If they should reach it, set cut={math.floor(near.min() * 1e4) / 1e4:.10g}."
        )
    return cut


def _add_model(result: Analysis, fit: MarginalFit) -> None:
    marks, cut = result.marks, None
    result.abilities = fit.abilities()[["estimate", "se"]][result.data.answered > 0]
    if result.size >= models.FOR_CURVES:
        result.curves = fit_kernel(result.labelled, ranking="rest", groups=fit.groups.member)
    if result.totals is not None:
        cut = None if result.cut is None else math.ceil(marks.points(result.cut - EXACT))
        test = models.whole_test(fit)
        table = precision.by_score(test, cut)
        result.errors = table["error"]
        if cut is not None and reliability(test) >= NOISE:
            points, passed = marks.points(result.totals), np.asarray(result.passed)
            result.decision = precision.decide(test, table, points, passed, cut)
    if result.curves is not None and result.size >= models.FOR_SHAPE:
        result.methods = models.compare_methods(fit, result.curves, cut, result.totals is not None)
