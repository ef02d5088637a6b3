"""The worlds that a study simulates: a population, a way to draw items, and the sizes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

from ..core.base import Seed, whole
from ..core.items import Items
from ..core.logistic import Logistic
from ..core.model import Model, simulate
from ..core.populations import Discrete, Mixture, Normal, as_population
from ..core.responses import Responses
from ..core.tabulated import Tabulated

GRID = np.linspace(-6, 6, 241)


def logistic_items(size: int, rng: np.random.Generator) -> Logistic:
    """The paper's items: slopes from Normal(1.7, 0.8) above 0.5, difficulties Normal(0, 1.2)."""
    lowest = (0.5 - 1.7) / 0.8
    slope = stats.truncnorm.ppf(rng.random(size), lowest, np.inf, loc=1.7, scale=0.8)
    return Logistic(rng.normal(0, 1.2, size), slope)


def guessing_items(size: int, rng: np.random.Generator) -> Logistic:
    """The paper's items, with one chance in five of a lucky guess."""
    items = logistic_items(size, rng)
    return Logistic(items.difficulty, items.slope, guessing=0.2)


def plateau_items(size: int, rng: np.random.Generator) -> Tabulated:
    """Curves that rise in two steep steps, two units apart, and rest between them."""
    items, plateau = logistic_items(size, rng), rng.uniform(0.25, 0.75, size)
    above = GRID[:, None] - items.difficulty
    first, second = expit(2 * items.slope * (above + 1)), expit(2 * items.slope * (above - 1))
    return Tabulated(GRID, plateau * first + (1 - plateau) * second)


def dip_items(size: int, rng: np.random.Generator) -> Tabulated:
    """Every third curve loses up to 60% of its height one unit above its difficulty."""
    items = logistic_items(size, rng)
    dip = np.exp(-(((GRID[:, None] - items.difficulty - 1) / 0.4) ** 2) / 2)
    depth = 0.6 * (np.arange(size) % 3 == 0)
    return Tabulated(GRID, items.expected_scores(GRID) * (1 - depth * dip))


@dataclass(frozen=True)
class Condition:
    """One cell of a simulation design. Each replication draws new items and new persons.

    Parameters
    ----------
    population : Population or scipy distribution
    items : callable
        Takes the number of items and a Generator, and returns items.
    n_items, n_persons : int

    Examples
    --------
    >>> truth, data = Condition(Normal(0, 2), n_items=10).draw(rng=1)
    >>> data
    Responses of 1,000 persons to 10 items
    """

    population: Any = Normal()
    items: Callable[[int, np.random.Generator], Items] = logistic_items
    n_items: int = 25
    n_persons: int = 1000

    def __post_init__(self) -> None:
        whole("n_items", self.n_items, 1)
        whole("n_persons", self.n_persons, 10)
        object.__setattr__(self, "population", as_population(self.population))
        if not callable(self.items):
            raise ValueError("items must be a function, such as lambda size, rng: my_items.")

    def draw(self, rng: Seed = None) -> tuple[Model, Responses]:
        """A true model and its responses, with the abilities in ``.background["ability"]``."""
        rng = np.random.default_rng(rng)
        truth = Model(self.items(self.n_items, rng), self.population)
        return truth, simulate(truth, self.n_persons, rng)

    @cached_property
    def nodes(self) -> Discrete:
        """The population on fixed nodes, which saves finding them in every replication."""
        return Discrete(*self.population.quadrature(0.05))


def _standardised(family: Any, *shape: float) -> Any:
    mean, sd = family.mean(*shape), family.std(*shape)
    return family(*shape, loc=-mean / sd, scale=1 / sd)


#: The conditions of Franco, Wiberg and Bastos (2023). A skew-normal's skewness stays under 1, so
#: their 1.57 is read as its shape parameter.
PAPER_CONDITIONS = {
    "normal": Condition(),
    "skewed": Condition(_standardised(stats.skewnorm, 1.57)),
    "bimodal": Condition(Mixture([Normal(-1, 0.5), Normal(1, 0.5)])),
}

#: The other reading of the skewed population: 0 and 1 are its location and scale.
CHOICE_CONDITIONS = PAPER_CONDITIONS | {"unstandardised": Condition(stats.skewnorm(1.57))}

#: Five populations with 2PL items, and three other kinds of curve with a normal population.
WORLDS = {
    "normal": Condition(),
    "heavy tails": Condition(_standardised(stats.t, 4)),
    "bounded": Condition(_standardised(stats.beta, 1, 1)),
    "strong skew": Condition(_standardised(stats.gamma, 4 / 1.57**2)),  # its skewness is 1.57
    "mixture": Condition(Mixture([Normal(-0.5, 0.4), Normal(1.5, 0.6)], [0.75, 0.25])),
    "guessing": Condition(items=guessing_items),
    "plateaus": Condition(items=plateau_items),
    "dip": Condition(items=dip_items),
}
_SIZES: dict[str, dict[str, Any]] = {
    "10 items": {"n_items": 10},
    "60 items": {"n_items": 60},
    "250 persons": {"n_persons": 250},
    "4000 persons": {"n_persons": 4000},
}

#: Four of those worlds, with other numbers of items or persons.
RESIZED_WORLDS = {
    f"{world}/{label}": replace(WORLDS[world], **size)
    for world in ("normal", "strong skew", "guessing", "plateaus")
    for label, size in _SIZES.items()
}
