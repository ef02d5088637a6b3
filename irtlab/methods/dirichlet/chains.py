"""Running the chains, putting their draws on one scale, and deciding when there are enough."""

from itertools import count, islice

import numpy as np
import pandas as pd
from numpy.random import Generator

from ...core.messages import progress
from .diagnostics import MIN_ESS, Monitor, Traces, diagnose, only_the_band, unsettled
from .sampler import nodes_and_weights, sweep
from .state import Prior, State

STAGES = (400, 800, 1_600, 3_200, 6_400)  # draws a chain, when their number is left open
FORCED = 25  # the first warm-up sweeps accept every Newton proposal


def run_chains(
    state: State,
    monitor: Monitor,
    prior: Prior,
    draws: int | None,
    warmup: int,
    truncation: int,
    rng: Generator,
) -> tuple[State, Traces, pd.DataFrame]:
    """Repeat ``sweep``. Return the draws, a sweep's chains side by side, and their diagnostics."""
    groups, kept, reliabilities = monitor.groups, [], []
    stages = (draws,) if draws else STAGES
    sweeps = islice(count(1 - warmup), warmup + stages[-1])
    for done in progress(sweeps, "Sampling", draws and warmup + draws):
        state = sweep(state, groups, prior, truncation, rng, done <= min(FORCED - warmup, 0))
        if done > 0:
            kept.append(state)
            reliabilities.append(monitor.reliability(state, *nodes_and_weights(state, prior)))
        if done in stages:
            posterior = identified(stack(kept), groups.free_slopes)
            traces = monitor.traces(posterior, np.array(reliabilities))
            table = diagnose(traces)
            if not worth_more(unsettled(table), stages[-1] / done):
                break
    return posterior, traces, table


def worth_more(short: pd.DataFrame, factor: float) -> bool:
    """Whether to go on for these unsettled rows, if the run can grow by this factor.

    A band that even the longest run would leave unsettled is not waited for.
    """
    return not only_the_band(short) or short["ess"].min() * factor >= MIN_ESS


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


def identified(state: State, free_slopes: bool) -> State:
    """Standardise the population or, for Rasch items, give logits with a mean difficulty of 0."""
    mean, sd = state.moments()
    if free_slopes:
        state.rescale(-mean, 1 / sd)
    else:
        state.rescale(-state.difficulties().mean(axis=1), state.scale)
    return state
