"""Score tests: would the likelihood rise if the model could bend in some new direction?

A person's *gradient* in that direction, which statisticians call her score, averages 0 if the model
holds. A test adds up the gradients, and asks if the sum is too far from 0. Two things are needed.

- Fitting has used up the part of the gradients that the model's own parameters explain. So that
  part is regressed out, as in Neyman's C(alpha) test, which suits estimates under a prior too.
- The sum's variance comes from *twins*: simulated persons, each with the items of a real one and an
  ability from her posterior. Twins are plentiful even when real persons are few.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial.legendre import legvander

from ..core.base import Array
from ..core.parametric import Parametric
from ..core.responses import MISSING
from .evidence import Evidence, draw_nodes, posterior_means

TWINS = 4_000  #: for a typical item
DEGREE = 4  #: of the polynomials by which a curve or a population may bend

#: Takes some persons' answers and posteriors, and gives a row of gradients for each.
Gradients = Callable[[Array, Array], Array]


def bends(evidence: Evidence) -> Array:
    """Polynomials in the percentile rank of each node, shape (degrees from 0, nodes)."""
    order = np.argsort(evidence.nodes)
    rank = np.empty(len(order))
    rank[order] = evidence.pooled[order].cumsum() - evidence.pooled[order] / 2
    return legvander(2 * rank - 1, DEGREE).T


class ScoreTest:
    """Gradients of the real persons and of their twins, less what the model's parameters explain.

    Those parameters are each population's place, spread and shape, and those of the items at the
    positions ``fitted``.
    """

    def __init__(self, evidence: Evidence, gradients: Gradients, fitted: Array) -> None:
        self.evidence, self.gradients, self.fitted = evidence, gradients, fitted
        self.size = int(TWINS / max(evidence.given.mean(), 0.05))
        self._twins = _twins(evidence, self.size)

        z = evidence.nodes - evidence.pooled @ evidence.nodes
        z /= np.sqrt(evidence.pooled @ z**2) + 1e-12
        self._shapes = np.vstack([z, z**2, bends(evidence)[1:]]).T
        self._table = np.zeros((0, *evidence.curves[:, fitted].shape))
        if len(fitted) and isinstance(items := evidence.items, Parametric):
            # A common slope does the work of the population's spread, which is there already.
            self._table = items.take(fitted).log_gradients(evidence.nodes)[items.common_slope :]

        information, shared, squares = np.zeros((3, 1))
        for new, own in self._gradients(*self._twins):
            information, shared = information + own.T @ own, shared + own.T @ new
            squares = squares + np.einsum("pa,pa->a", new, new)
        # One unit of information more keeps the parameters that the data leave open in their place.
        inverse = np.linalg.inv(information + self.size / len(evidence) * np.eye(len(information)))
        self._regression = inverse @ shared
        explained = (self._regression * (2 * shared - information @ self._regression)).sum(axis=0)
        #: What turns a sum of squares over the twins into one over the real persons.
        self.share = len(evidence) / (self.size - (inverse * information).sum())
        #: The variance of each gradient's sum over the real persons, if the model holds.
        self.variances = self.share * (squares - explained)

    def persons(self) -> Iterator[Array]:
        """The real persons' gradients, in blocks of rows."""
        parts = self._gradients(self.evidence.categories, self.evidence.member)
        return (new - own @ self._regression for new, own in parts)

    def twins(self) -> Iterator[Array]:
        """The twins' gradients, in blocks of rows."""
        return (new - own @ self._regression for new, own in self._gradients(*self._twins))

    def _gradients(self, categories: Array, member: Array) -> Iterator[tuple[Array, Array]]:
        """In the new directions, and by the model's own parameters."""
        centres = self.evidence.weights @ self._shapes
        for rows, r in self.evidence.posteriors(categories, member):
            by_population = np.zeros((len(r), *centres.shape))
            by_population[np.arange(len(r)), member[rows]] = (
                r @ self._shapes - centres[member[rows]]
            )
            by_items = posterior_means(self._table, categories[rows][:, self.fitted], r)
            own = np.hstack([by_population.reshape(len(r), -1), by_items.reshape(len(r), -1)])
            yield self.gradients(categories[rows], r), own


def _twins(evidence: Evidence, size: int) -> tuple[Array, Array]:
    """The twins' answers and their groups."""
    real, rng = np.arange(size) * len(evidence) // size, np.random.default_rng(0)
    theirs, member = evidence.categories[real], evidence.member[real]
    node = np.concatenate([draw_nodes(r, rng) for _, r in evidence.posteriors(theirs, member)])
    answers = evidence.answers(node, rng)
    # Answers to the items that everybody took may have chosen the rest. So a twin gets the items of
    # a person who did as well as she did on those, and is as able.
    common = evidence.given.all(axis=0)
    persons, twins = (
        np.lexsort([node, x[:, common].sum(axis=1), member]) for x in (theirs, answers)
    )
    return np.where(theirs[persons] == MISSING, MISSING, answers[twins]), member[twins]
