"""The tests and the samples on which every check is tried."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import irtlab as irt
from irtlab.core.base import Array, Seed
from irtlab.core.items import Items
from irtlab.study import Condition
from irtlab.study.conditions import WORLDS as STUDY_WORLDS

GAP = 0.8  #: between the mean abilities of unequal booklets, in SDs


@dataclass(frozen=True)
class World(Condition):
    """A condition whose items are drawn around a typical slope, and may not all be given.

    With booklets, everybody takes the first third of the items, and then the easier or the harder
    half of the rest. ``background["booklet"]`` says which.
    """

    categories: int = 2
    slope: float = 1.3
    difficulty: float = 0.0  #: the items' mean; a high one puts many persons on the floor
    design: str = "complete"  #: or "gaps", "random", "unequal" or "routed"
    kind: str = "2pl"  #: or "rasch", "3pl" or "graded"; each check says which is true for it

    @property
    def normal(self) -> bool:
        """Whether each group's population is normal."""
        return isinstance(self.population, irt.Normal)

    @property
    def booklets(self) -> bool:
        return self.design in ("random", "unequal", "routed")

    def draw(self, rng: Seed = None) -> tuple[irt.Model, irt.Responses]:
        rng = np.random.default_rng(rng)
        truth, size = irt.Model(self._items(rng), self.population), self.n_persons
        theta, second = self.population.sample(size, rng), np.arange(size) % 2 == 1
        if self.design == "unequal":
            theta = theta + GAP * second
            truth = irt.Model(truth.items, irt.Mixture([irt.Normal(), irt.Normal(GAP)]))
        scores = irt.simulate(truth, theta, rng).scores.to_numpy(float, copy=True)
        common = self.n_items // 3
        if self.design == "routed":
            first_stage = scores[:, :common].sum(axis=1)
            second = first_stage > np.median(first_stage)
        if self.booklets:
            harder = (common + self.n_items) // 2
            scores[second, common:harder] = scores[~second, harder:] = np.nan
        if self.design == "gaps":
            scores[rng.random(scores.shape) < 0.15] = np.nan
        background = pd.DataFrame({"ability": theta, "booklet": 1 + second * self.booklets})
        return truth, irt.Responses(scores, background=background)

    def _items(self, rng: np.random.Generator) -> Items:
        size, steps = self.n_items, self.categories - 1
        places = self.difficulty + rng.normal(0, 0.8 if steps == 1 else 0.4, size)
        if self.booklets:
            places[size // 3 :].sort()
        spread: Array | float = 1.0 if self.kind == "rasch" else rng.lognormal(0, 0.25, size)
        slopes = self.slope * spread
        if steps == 1:
            return irt.Logistic(places, slopes, guessing=0.2 * (self.kind == "3pl"))
        reach = 1.5 - self.difficulty / 2
        table = places[:, None] + np.linspace(-reach, reach, steps)
        if self.kind == "graded":
            return irt.Graded(table, 1.5 * slopes)
        return irt.PartialCredit(table, slopes)


def _world(persons: int, items: int, note: str = "", **settings: object) -> tuple[str, World]:
    world = World(n_persons=persons, n_items=items, **settings)  # type: ignore[arg-type]
    return f"{persons:,} x {items}" + (note and f", {note}"), world


WORLDS = dict(
    [
        _world(25, 20),
        _world(100, 20),
        _world(1000, 20),
        _world(50_000, 20),
        _world(100, 5),
        _world(1000, 5),
        _world(25, 80),
        _world(2000, 80),
        _world(25, 10, "11 categories", categories=11, slope=0.6),
        _world(1000, 10, "11 categories", categories=11, slope=0.6),
        _world(100, 10, "5 categories", categories=5, slope=1.0),
        _world(2000, 9, "4 categories, floor", categories=4, slope=1.5, difficulty=1.6),
        _world(2000, 20, "coin flips", slope=0.0),
        _world(25, 10, "weak", slope=0.6),
        _world(100, 10, "weak", slope=0.6),
        _world(1000, 10, "weak", slope=0.6),
        _world(1000, 20, "strong", slope=2.5),
        _world(1000, 20, "skewed", population=STUDY_WORLDS["strong skew"].population),
        _world(100, 20, "15% gaps", design="gaps"),
        _world(1000, 20, "15% gaps", design="gaps"),
        _world(2000, 30, "random booklets", design="random"),
        _world(200, 30, "unequal booklets", design="unequal"),
        _world(2000, 30, "unequal booklets", design="unequal"),
        _world(2000, 30, "routed", design="routed"),
    ]
)
