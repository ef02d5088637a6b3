"""Make a report: analyse the exam, lay out its charts, and fill in the template."""

import html
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ..core.responses import Data, as_responses
from ..reading import read_responses
from ..reading.keys import names_a_file
from . import figures, items, models, options, precision
from .analysis import Analysis, analyse, score_table
from .cards import cards
from .flags import as_flags
from .marks import Kind
from .saving import check_outputs, scores_file, write_together

File = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Report:
    """A report on one exam. As the last line of a notebook cell, it shows itself.

    Attributes
    ----------
    html : str
        The page, which needs no other file and names no person.
    items : DataFrame
        `irtlab.item_analysis` in marks, with each item's ``finding`` ("mis-keyed", "reversed",
        "weak", "constant" or ""), its ``key``, the ``likelier_key``, its ``unused`` distractors,
        its ``max_marks``, and the number of its ``trait`` (always 1 in an exam).
    scores : DataFrame
        Each person's exact ``sum_score``, ``ability``, its error ``se``, and the items
        ``answered``. A cut adds ``sum_score_error`` in marks, ``passed``, ``too_close``, and the
        ``name`` if the file had names. A person who was absent has no score and no outcome.
    """

    html: str
    items: pd.DataFrame
    scores: pd.DataFrame
    inputs: tuple[Path, ...] = ()

    def save(self, path: File, scores: File | None = None) -> None:
        """Write the page and, if `scores` names a .csv, .tsv or .xlsx file, the scores."""
        page, table = Path(path).expanduser(), None if scores is None else Path(scores).expanduser()
        check_outputs(page, table, self.inputs)
        files = {page: self.html.encode(errors="replace")}
        if table is not None:
            files[table] = scores_file(self.scores, table.suffix)
        write_together(files)

    def __repr__(self) -> str:
        lines = [f"Report on {len(self.scores):,} persons and {len(self.items):,} items"]
        for finding, advice in ("mis-keyed", "may be mis-keyed"), ("reversed", "runs backwards"):
            for item, row in self.items[self.items["finding"] == finding].iterrows():
                keys = f": keyed {row['key']}, likelier {row['likelier_key']}"
                lines.append(f"- {item} {advice}{keys if row['likelier_key'] else ''}")
        if (traits := self.items["trait"].nunique()) > 1:
            lines.append(f"- The items seem to measure {traits} different traits")
        if "passed" in self.scores:
            passed, close = self.scores["passed"], self.scores["too_close"]
            doubt = f"; too close to call: {close.sum():,}" if close.count() else ""
            lines.append(f"- {passed.sum():,} of {passed.count():,} reach the cut{doubt}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles to itself, and the base keeps its links inside the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="Exam report" sandbox srcdoc="{html.escape(page)}" '
            'style="width:100%;height:40em;border:1px solid #bbb"></iframe>'
        )


def make_report(
    data: File | Data,
    key: Any = None,
    *,
    cut: float | None = None,
    kind: Kind | None = None,
    title: str | None = None,
    **reading: Any,
) -> Report:
    """Report on an exam or a questionnaire in plain language, with methods that suit its size.

    Parameters
    ----------
    data : path, DataFrame, Responses or array
        A file or a DataFrame is read by `irtlab.read_responses`.
    key, **reading
        The key, and any other argument of `irtlab.read_responses`.
    cut : float, optional
        The lowest passing sum score, in the marks that the file uses. A blank adds nothing to a
        total, and does not take its person out of the count.
    kind : {"exam", "questionnaire"}, optional
        Which words and advice to give; it changes no score. By default ratings make a
        questionnaire, and a key, fractions or unequal maxima make an exam. Where nothing tells, the
        page says so and keeps to neutral words.
    title : str, optional
        By default the file's name.

    Examples
    --------
    >>> import irtlab as irt
    >>> report = make_report(irt.datasets.lsat7(), cut=4)
    >>> report.save("report.html", scores="scores.xlsx")  # doctest: +SKIP
    """
    files = [
        Path(f).expanduser().absolute()
        for f in (data, key)
        if isinstance(f, os.PathLike) or (isinstance(f, str) and (f is data or names_a_file(f)))
    ]
    if isinstance(data, str | os.PathLike):
        title = title or Path(data).stem
    if isinstance(data, str | os.PathLike | pd.DataFrame):
        data = read_responses(data, key, **reading)
    elif key is not None or reading:
        raise ValueError("These responses are already scored, so leave out how to read them.")
    analysis = analyse(as_responses(data), cut, kind)
    title = title or f"{analysis.marks.kind} report".strip().capitalize()
    page = _render(analysis, title, cut)
    return Report(page, analysis.findings.items, score_table(analysis), tuple(files))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irtlab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # optimising the templates takes longer than it saves
    )
    environment.filters |= {
        "percent": lambda share: f"{share:.0%}",
        "count": lambda count: f"{int(count):,}",
        "fixed": _fixed,
        "marks": _marks,
        "as_flags": as_flags,
    }
    return environment.get_template("report.html")


def _render(analysis: Analysis, title: str, cut: float | None) -> str:
    data = analysis.data
    page = _template().render(
        **vars(analysis),
        **_score_charts(analysis),
        title=title,
        given_cut=cut,
        persons=np.count_nonzero(data.answered),
        booklets=int(data.booklets[0].any(axis=1).sum()),
        share_taken=data.answered[data.answered > 0].mean() / len(data.items),
        error_at=analysis.error_at,
        to_reverse=_to_reverse(analysis),
        dominant=_dominant_item(analysis),
        models=models,
        cards=list(cards(analysis)),
        rules=vars(models) | vars(items) | vars(options) | vars(precision),
        frame=figures,
    )
    return re.sub(r"\n\s+", "\n", page.strip())


def _fixed(value: float, digits: int = 2) -> str:
    text = f"{round(value, digits) + 0:.{digits}f}" if np.isfinite(value) else "\N{EN DASH}"
    return text.replace("-", "\N{MINUS SIGN}")


def _marks(value: float, digits: int = 4) -> str:
    """Round to these decimals, or to more where that would leave under two figures."""
    size = abs(float(value))
    digits = max(digits, 1 - int(np.floor(np.log10(size)))) if size > 1e-6 else digits
    return f"{round(float(value), digits) + 0:,.10g}".replace("-", "\N{MINUS SIGN}")


def _to_reverse(analysis: Analysis) -> list[str | int]:
    """The items that run backwards: by name or, where names are long to type, by position."""
    names = analysis.data.items.astype(str)
    found = np.flatnonzero(analysis.findings.items["finding"] == "reversed")
    if names.str.isdigit().any() or names[found].str.fullmatch(r"[\w.]{1,20}").all():
        return list(names[found])
    return [int(position) + 1 for position in found]


def _dominant_item(analysis: Analysis) -> str | None:
    """Any item that has most of the variance, so that the others cannot check its error."""
    variances = analysis.findings.items["sd"].fillna(0) ** 2
    if len(variances) > 2 and variances.max() > 0.6 * variances.sum():
        return str(variances.idxmax())
    return None


def _score_charts(analysis: Analysis) -> dict[str, Any]:
    """The distribution and the error: of sum scores or, where booklets differ, of abilities."""
    distribution = error = None
    if (totals := analysis.totals) is not None:
        distribution = figures.histogram(totals, "Total", analysis.marks.unit, analysis.cut)
        if analysis.errors is not None:
            seen = pd.Series(np.linspace(totals.min(), totals.max(), 41))
            error = figures.error_curve(seen, analysis.error_at(seen), "Total", analysis.cut)
    elif (scored := analysis.abilities) is not None:
        across = "Ability" if analysis.marks.kind == "exam" else "Level"
        distribution = figures.histogram(scored["estimate"], across, None, None)
        means = scored.groupby(np.ceil(scored["estimate"].rank(pct=True).to_numpy() * 12)).mean()
        error = figures.error_curve(means["estimate"], means["se"], across, None)
    return {"distribution": distribution, "error": error}
