"""Running the chains, putting their draws on one scale, and deciding when there are enough."""

from collections.abc import Callable
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd

from ...core.base import Array
from ...core.messages import progress
from .state import State

MAX_R_HAT, MIN_ESS = 1.01, 400  # the advice of Vehtari et al. (2021)
STAGES = (400, 800, 1_600, 3_200, 6_400)  # draws a chain, when their number is left open
FORCED = 25  # the first warm-up sweeps accept every Newton proposal


def run_chains(
    state: State, sweep: Callable[..., State], free_slopes: bool, draws: int | None, warmup: int
) -> tuple[State, pd.DataFrame]:
    """Repeat ``sweep``. Return the draws, a sweep's chains side by side, and their diagnostics."""
    chains, kept = len(state.means), []
    stages = (draws,) if draws else STAGES
    sweeps = islice(count(1 - warmup), warmup + stages[-1])
    for done in progress(sweeps, "Sampling", draws and warmup + draws):
        state = sweep(state, force=done <= min(FORCED - warmup, 0))
        if done > 0:
            kept.append(state)
        if done in stages:
            posterior = identified(stack(kept), free_slopes)
            table = diagnose(traces(posterior, chains, free_slopes))
            if not unsettled(table).any():
                break
    return posterior, table


def stack(states: list[State]) -> State:
    """Join states, giving the shorter populations extra components of no weight."""
    width = max(state.weights.shape[1] for state in states)
    fields = {}
    for name in vars(states[0]):
        parts = [getattr(state, name) for state in states]
        if name in ("weights", "means", "sds"):
            filler = float(name == "sds" and states[0].is_mixture)
            parts = [np.hstack([p, np.full((len(p), width - p.shape[1]), filler)]) for p in parts]
        fields[name] = np.concatenate(parts)
    return State(**fields)


def difficulties(state: State) -> Array:
    """Return the mean of each item's steps."""
    return state.intercepts.mean(axis=2, where=np.isfinite(state.intercepts)) / state.slopes


def identified(state: State, free_slopes: bool) -> State:
    """Centre the difficulties on 0 or, with free slopes, standardise the population."""
    mean, sd = state.moments()
    if free_slopes:
        state.rescale(-mean, 1 / sd)
    else:
        state.rescale(-difficulties(state).mean(axis=1), np.ones(len(sd)))
    return state


def traces(state: State, chains: int, free_slopes: bool) -> dict[tuple[str, Any], Array]:
    """Return each monitored quantity by chain and draw, under its kind and its name or position."""
    found: dict[Any, Array] = {("difficulty", i): b for i, b in enumerate(difficulties(state).T)}
    if free_slopes:
        found |= {("slope", i): values for i, values in enumerate(state.slopes.T)}
    else:
        found["population", "mean"], found["population", "sd"] = state.moments()
    found["process", "clusters"] = state.clusters
    if np.ptp(state.concentration) > 0:
        found["process", "concentration"] = state.concentration
    return {name: values.reshape(-1, chains).T for name, values in found.items()}


def diagnose(found: dict[tuple[str, Any], Array]) -> pd.DataFrame:
    """Return the mean, SD, rank-normalised R-hat and bulk effective sample size of each trace."""
    from arviz_stats.base import array_stats  # slow to load

    values = np.array(list(found.values()))
    with np.errstate(invalid="ignore", divide="ignore"):  # one cluster throughout has no R-hat
        columns = {"r_hat": array_stats.rhat(values), "ess": array_stats.ess(values)}
    summary = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2))}
    return pd.DataFrame(summary | columns, pd.MultiIndex.from_tuples(found, names=["kind", "name"]))


def unsettled(table: pd.DataFrame) -> Array:
    """Mark the rows that fall short. The rows about the process itself do not count."""
    good = (table["r_hat"] < MAX_R_HAT) & (table["ess"] >= MIN_ESS)
    return ~good.to_numpy() & (table.index.get_level_values("kind") != "process")
