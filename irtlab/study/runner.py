"""Run every replication of a design in parallel, saving each as it ends."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ..core.base import whole
from ..core.messages import progress
from .conditions import Condition
from .measures import MEASURES
from .replication import Method, replicate
from .results import AFTER, BEFORE, Key, Layout, in_order, keys_of

#: A recomputed row may differ by this much. Optimisers stop about 1e-4 apart on different machines.
ROUNDING = 1e-3


def run(
    conditions: Mapping[str, Condition],
    methods: Mapping[str, Method],
    replications: int,
    seed: int = 0,
    *,
    path: str | Path | None = None,
    workers: int | None = None,
    measures: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Try each method on the same simulated data sets, and measure it against the truth.

    Parameters
    ----------
    conditions : mapping of name to Condition
    methods : mapping of name to function
        A method takes the responses and returns a fit, a model, an :class:`Estimate`, or a score
        for each person. If it has an argument called ``rng`` it is given a Generator, and if it
        has one called ``truth`` it is given the true model.
    replications : int
        The number of data sets in each condition.
    seed : int
        A row depends only on this, its replication, and its condition and method with their names.
    path : str or Path, optional
        A CSV file that receives the rows as they come. The same call resumes from it, as does a
        call with more replications, conditions or methods. Rows that failed are tried again, or
        dropped if their method is. Other settings are refused.
    workers : int, optional
        The number of processes, or -1 for one on each core. By default one, unless
        ``joblib.parallel_config`` says otherwise, as it does for a Dask cluster.
    measures : list of str, optional
        Your own measures, in place of the usual ones. Each method then returns a dictionary of some
        of them, and its responses hold the true abilities in ``.background["ability"]``.

    Returns
    -------
    DataFrame
        A row for each condition, method and replication. Its ``status`` is "ok", "unconverged" or
        "failed", and a failed row has the ``error`` in place of measures.

    Examples
    --------
    >>> import irtlab as irt
    >>> results = run({"short": Condition(n_items=10)}, {"2PL": irt.fit_2pl}, replications=2)
    >>> list(results["status"])
    ['ok', 'ok']
    """
    _check_design(conditions, methods, workers)
    layout = Layout(MEASURES if measures is None else _own_measures(measures))
    numbers = range(1, whole("replications", replications, 1) + 1)
    seed, plan = whole("seed", seed, 0), list(product(conditions, methods, numbers))

    def compute(keys: Iterable[Key], label: str) -> Iterator[str]:
        """The lines for these keys, a data set at a time, in the order that they finish."""
        tasks: dict[tuple[int, str], dict[str, Method]] = {}
        for name, method, number in sorted(keys, key=lambda key: key[2]):
            tasks.setdefault((number, name), {})[method] = methods[method]
        finished = Parallel(workers, return_as="generator_unordered")(
            delayed(replicate)(name, conditions[name], chosen, number, seed, measures)
            for (number, name), chosen in tasks.items()
        )
        return map(layout.lines, progress(finished, label, len(tasks)))

    if path is None:
        return in_order(layout.table(compute(plan, "Replications")), plan)

    path = Path(path)
    saved = layout.read(path)
    done = saved[saved["status"] != "failed"]  # a failed row holds no result to lose
    _check_plan(path, saved, done, plan, seed)
    first = done.sort_values("status", key=lambda status: status != "ok", kind="stable")
    first = first.drop_duplicates(["condition", "method"])
    again = layout.table(compute(keys_of(first), "Checking the saved rows"))
    _check_values(path, first, in_order(again, keys_of(first)), layout.measures)

    layout.write(path, done)
    known = set(keys_of(done))
    with path.open("a", encoding="utf-8", newline="") as file:
        for lines in compute((key for key in plan if key not in known), "Replications"):
            file.write(lines)
            file.flush()
    results = in_order(layout.read(path), plan)
    layout.write(path, results)
    return results


def _own_measures(measures: Sequence[str]) -> Sequence[str]:
    names = [*BEFORE, *measures, *AFTER]
    if isinstance(measures, str) or len(set(names)) < len(names):
        raise ValueError(
            f"measures must be a list of different names, other than {', '.join(BEFORE + AFTER)}."
        )
    return measures


def _check_design(conditions: Any, methods: Any, workers: Any) -> None:
    if not isinstance(conditions, Mapping) or not conditions:
        raise ValueError('conditions must be a dictionary, such as {"normal": Condition()}.')
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dictionary, such as {"2PL": irtlab.fit_2pl}.')
    for name in (*conditions, *methods):
        if not isinstance(name, str) or not name or not name.isprintable():
            raise ValueError(f"The name {name!r} must be one line of text.")
    for name, condition in conditions.items():
        if not isinstance(condition, Condition):
            raise ValueError(f"The condition {name!r} must be a Condition(population, ...).")
        _ = condition.nodes  # found once here, and not again by every worker
    for name, method in methods.items():
        if not callable(method):
            raise ValueError(f"The method {name!r} must be a function of the responses.")
    if workers not in (None, -1):
        whole("workers", workers, 1)


def _check_plan(
    path: Path, saved: pd.DataFrame, done: pd.DataFrame, plan: list[Key], seed: int
) -> None:
    if others := set(saved["seed"]) - {seed}:
        raise _refusal(path, f"its seed is {others.pop()}, not {seed}")
    if extra := set(keys_of(done)) - set(plan):
        name, method, number = min(extra)
        raise _refusal(path, f"this run has no replication {number} of {method!r} in {name!r}")


def _check_values(
    path: Path, saved: pd.DataFrame, again: pd.DataFrame, measures: list[str]
) -> None:
    """A name says nothing of what a function does, so a saved row of each kind is recomputed."""
    same = np.isclose(saved[measures], again[measures], 0, ROUNDING, equal_nan=True).all(axis=1)
    if not same.all():
        name, method, _ = keys_of(saved)[same.argmin()]
        reason = f"{method!r} in {name!r} now gives other results (or draws without its rng)"
        raise _refusal(path, reason)


def _refusal(path: Path, reason: str) -> ValueError:
    return ValueError(
        f"{path} was made with other settings: {reason}. Restore them, or choose another file."
    )
