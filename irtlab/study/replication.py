"""One replication: draw a data set, give it to each method, and write a row for each."""

import inspect
import warnings
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..core.model import Model
from ..core.responses import Responses
from ..methods.fit import Fit
from ..theory.scoring import abilities
from .conditions import Condition
from .measures import Estimate, Yardstick

Method: TypeAlias = Callable[..., Any]


def stream(seed: int, replication: int, *names: str) -> np.random.Generator:
    """Random numbers that depend on these labels alone, and not on what else is run, or when."""
    key = (replication, *(zlib.crc32(name.encode()) for name in names))
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def replicate(
    name: str,
    condition: Condition,
    methods: Mapping[str, Method],
    replication: int,
    seed: int,
    measures: Sequence[str] | None = None,
) -> list[dict[str, Any]]:
    """The rows of one replication of one condition. A method that fails gets a row too."""
    truth, data = condition.draw(stream(seed, replication, name))
    if measures is None:
        yardstick = Yardstick(Model(truth.items, condition.nodes), data)
        data = Responses(data.scores)  # without the true abilities
    constant = np.count_nonzero(data.scores.nunique() < 2)
    rows = []
    for label, method in methods.items():
        row = {"condition": name, "method": label, "replication": replication, "seed": seed}
        offered = {"rng": stream(seed, replication, name, label), "truth": truth}
        wanted = {
            key: offered[key] for key in offered.keys() & inspect.signature(method).parameters
        }
        try:
            with warnings.catch_warnings(action="ignore"):  # the row says what went wrong
                result = method(data, **wanted)
                if measures is None:
                    estimate = _as_estimate(result, data)
                    found, converged = yardstick.measure(estimate), estimate.converged
                else:
                    found, converged = _declared(result, measures), True
                row |= {key: round(float(x), 5) + 0.0 for key, x in found.items()}
            row["parameters"] = getattr(result, "n_parameters", None)
            row["status"] = "ok" if converged else "unconverged"
        except Exception as error:
            message = " ".join(f"{type(error).__name__}: {error}".split())
            row |= {"status": "failed", "error": message}
        rows.append(row | {"constant_items": constant})
    return rows


def _declared(result: Any, measures: Sequence[str]) -> dict[str, float]:
    if not isinstance(result, Mapping) or not set(result) <= set(measures):
        raise ValueError(f"The method must return a dictionary with keys among {list(measures)}.")
    return dict(result)


def _as_estimate(result: Any, data: Responses) -> Estimate:
    if isinstance(result, Fit):
        converged = getattr(result, "converged", True)
        return Estimate(result.abilities()["estimate"], result.model, converged)
    if isinstance(result, Model):
        return Estimate(abilities(result, data)["estimate"], result)
    return result if isinstance(result, Estimate) else Estimate(result)
