"""What a check is, and the standard that it is held to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import irtlab as irt
from irtlab.core.base import Array

from .worlds import World

#: The least and the most that each measure's mean may be.
STANDARD = {"false_alarms": (0.0, 0.08), "coverage": (0.9, 1.0), "bias": (-0.03, 0.03)}
#: ``power`` is the rate of alarms once the data are spoilt, and ``withheld`` the share of p-values
#: or intervals that the function declined to give. Those count in no other measure.
MEASURES = [*STANDARD, "power", "withheld"]
Result = dict[str, float]


@dataclass(frozen=True)
class Check:
    """One of the package's claims, and how to try it on a data set whose truth is known."""

    name: str
    #: Takes ``data`` and, if it names them, ``truth`` and ``rng``. Returns some of the measures.
    trial: Callable[..., Result]
    kind: str = "2pl"  #: the items under which the claim should hold
    applies: Callable[[World], bool] = lambda world: world.normal
    cost: int = 1  #: a check that takes this many times as long gets that many fewer replications

    @property
    def description(self) -> str:
        """The trial's docstring, which the book shows to readers."""
        return " ".join(str(getattr(self.trial, "func", self.trial).__doc__).split())


@lru_cache(8)
def fitted(method: Callable[[irt.Responses], Any], data: irt.Responses) -> Any:
    """A fit that several checks of one data set share."""
    return method(data)


def alarms(p_values: Any, measure: str = "false_alarms") -> Result:
    """The share of these 5% tests that reject. One that is withheld has no power."""
    p = np.ravel(p_values).astype(float)
    if measure == "power":
        return {"power": float(np.mean(p < 0.05))}
    return _share(measure, p < 0.05, np.isnan(p))


def covers(lower: Any, upper: Any, true: Any) -> Result:
    """The share of these intervals that hold the true value."""
    lower, upper, true = (np.asarray(each, dtype=float) for each in (lower, upper, true))
    return _share("coverage", (lower <= true) & (true <= upper), np.isnan(lower + upper + true))


def within_errors(estimate: Any, se: Any, true: Any) -> Result:
    """The coverage of an estimate plus and minus 1.96 standard errors."""
    return covers(estimate - 1.96 * se, estimate + 1.96 * se, true)


def _share(measure: str, hits: Array, withheld: Array) -> Result:
    given = {} if withheld.all() else {measure: float(hits[~withheld].mean())}
    return given | {"withheld": float(withheld.mean())}
