"""The Dirichlet process by itself (chapter 9): stick-breaking, the Chinese restaurant, mixtures."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, ndtr

from ...core.base import Array, Seed, finite, whole
from ...core.populations import REACH, Discrete, Normal, Population, as_population

MAX_CONCENTRATION = 10_000


def break_sticks(fractions: Array) -> Array:
    """The weights ``w_q = v_q prod_{r < q} (1 - v_r)`` of fractions v, along the last axis."""
    weights = fractions.copy()
    weights[..., 1:] *= np.cumprod(1 - fractions[..., :-1], axis=-1)
    return weights


def stick_breaking(concentration: float, sticks: int | None = None, rng: Seed = None) -> Array:
    """Draw the weights of a Dirichlet process (Sethuraman, 1994).

    Parameters
    ----------
    concentration : float
        Each break takes a Beta(1, concentration) fraction of what is left.
    sticks : int, optional
        The number of weights. The last takes all that is left, so they sum to 1. By default there
        are enough for that remainder to be about a millionth.
    rng : int or Generator, optional
    """
    concentration = _checked(concentration)
    if sticks is None:
        sticks = 2 + int(np.log(1e6) / np.log1p(1 / concentration))
    uniforms = np.random.default_rng(rng).random(whole("sticks", sticks, 1) - 1)
    # Inverting the beta CDF makes one seed give comparable draws at every concentration.
    return break_sticks(np.append(1 - uniforms ** (1 / concentration), 1))


def draw_population(
    concentration: float, base: Any = None, sd: float = 0.0, rng: Seed = None
) -> Population:
    """Draw one population from a Dirichlet process, or from a mixture of normals built on one.

    Parameters
    ----------
    concentration : float
        The larger it is, the closer draws are to the base distribution.
    base : Population or scipy distribution, optional
        Where the atoms come from. Standard normal by default.
    sd : float
        If above 0, each atom is spread into a normal distribution with this SD.
    rng : int or Generator, optional
    """
    for_weights, for_atoms = np.random.default_rng(rng).spawn(2)
    weights = stick_breaking(concentration, rng=for_weights)
    atoms = (Normal() if base is None else as_population(base)).sample(len(weights), for_atoms)
    return Discrete(atoms, weights) if sd == 0 else NormalMixture(weights, atoms, sd)


def chinese_restaurant(concentration: float, customers: int, rng: Seed = None) -> Array:
    """Seat customers one by one, and return each one's table, numbered from 0 as they open.

    A customer who finds N others opens a table with probability ``alpha / (alpha + N)``, and
    otherwise joins one of the N at random (Blackwell and MacQueen, 1973).
    """
    concentration, customers = _checked(concentration), whole("customers", customers, 1)
    tickets = np.random.default_rng(rng).random(customers) * (np.arange(customers) + concentration)
    tables, opened = np.empty(customers, dtype=np.intp), 0
    for seated, ticket in enumerate(tickets):
        if ticket < seated:
            tables[seated] = tables[int(ticket)]
        else:
            tables[seated], opened = opened, opened + 1
    return tables


def expected_clusters(concentration: float, persons: ArrayLike) -> Array:
    """The mean number of different abilities among this many persons, under the prior."""
    concentration = _checked(concentration)
    if np.any(np.asarray(persons) < 0):
        raise ValueError("persons must not be negative.")
    return concentration * (digamma(concentration + np.asarray(persons)) - digamma(concentration))


class NormalMixture(Population):
    """A mixture of normals, integrated on one grid however many components it has.

    Parameters
    ----------
    weights, means : array
        The components' relative sizes and their means.
    sds : float or array
        One SD for all components, or one for each.
    """

    def __init__(self, weights: ArrayLike, means: ArrayLike, sds: ArrayLike) -> None:
        parts = finite("weights", weights), finite("means", means), finite("sds", sds)
        sizes, self.means, self.sds = np.broadcast_arrays(*parts)
        if (sizes < 0).any() or not sizes.any() or (self.sds <= 0).any():
            raise ValueError("Each sd must be above 0, and weights neither negative nor all zero.")
        self.weights = sizes / sizes.sum()

    def quadrature(self, spacing: float = 0.1) -> tuple[Array, Array]:
        # A light component needs less reach: stop where its density falls below the normal's edge.
        reach = self.sds * np.sqrt(np.maximum(REACH**2 + 2 * np.log(self.weights + 1e-300), 0))
        low, high = (self.means - reach)[reach > 0].min(), (self.means + reach)[reach > 0].max()
        nodes = np.arange(low, high, min(spacing, self.sds.min()))
        density = self.pdf(nodes)
        return nodes, density / density.sum()

    def pdf(self, theta: ArrayLike) -> Array:
        return np.exp(-(self._z(theta) ** 2) / 2) @ (self.weights / self.sds) / np.sqrt(2 * np.pi)

    def cdf(self, theta: ArrayLike) -> Array:
        return ndtr(self._z(theta)) @ self.weights

    def sample(self, size: int, rng: Seed = None) -> Array:
        rng = np.random.default_rng(rng)
        component = rng.choice(len(self.weights), size, p=self.weights)
        return rng.normal(self.means[component], self.sds[component])

    def _z(self, theta: ArrayLike) -> Array:
        return (np.asarray(theta)[..., None] - self.means) / self.sds


def _checked(concentration: float) -> float:
    if np.ndim(concentration) or not 0 < concentration <= MAX_CONCENTRATION:
        raise ValueError(
            f"concentration must be a number above 0 and at most {MAX_CONCENTRATION:,}, "
            f"not {concentration!r}."
        )
    return float(concentration)
