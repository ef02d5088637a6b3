"""The prior of the semiparametric model, and one position of its Markov chains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...core.base import Array
from ...core.logistic import log_partial_credit, reaching_steps

# A mixture's prior is stated in a unit of ability whose length, in logits, is learnt. That length
# is the scale tau. Its prior is exponential with mean 1, which allows it to be next to nothing.
SLOPE_SD = 0.5  # free slopes are tau times Normal(1, 0.5^2), and Rasch slopes are tau itself
PRECISION_SHAPE, PRECISION_RATE = 3.0, 4.0  # 1 / variance of a normal component is Gamma(3, 4)
SMALLEST_SD = 0.5  # that prior gives a narrower component a probability of 0.00002


@dataclass(frozen=True)
class Prior:
    """What is believed before the responses are seen.

    Parameters
    ----------
    concentration : float or (float, float)
        A fixed concentration, or the shape and rate of its gamma prior.
    base_sd : float
        SD of the base distribution, a normal centred on zero from which atoms (or the means
        of normal components) are drawn. For atoms it is in logits. A mixture also learns a scale,
        which multiplies the means and the SDs of all its components, and so this SD too.
    base_limit : float
        The base distribution is truncated to ``-base_limit .. base_limit``, in the same unit.
    difficulty_sd : float
        SD of the normal prior of each difficulty or step (times the slope, in the 2PL).

    Examples
    --------
    The priors of Franco, Wiberg and Bastos (2023), with a standard normal base:

    >>> prior = Prior(concentration=(0.001, 0.001), base_sd=1, base_limit=3)
    """

    concentration: float | tuple[float, float] = (2.0, 1.0)
    base_sd: float = 2.0
    base_limit: float = np.inf
    difficulty_sd: float = 5.0

    def __post_init__(self) -> None:
        if np.shape(self.concentration) not in [(), (2,)]:
            raise ValueError("concentration must be one number, or a gamma prior's (shape, rate).")
        for name in ("concentration", "base_sd", "difficulty_sd"):
            value = np.asarray(getattr(self, name), dtype=float)
            if not np.all((value > 0) & np.isfinite(value)):
                raise ValueError(f"{name} must be positive and finite, not {getattr(self, name)}.")
        if not self.base_limit > 0:
            raise ValueError(f"base_limit must be positive, not {self.base_limit}.")

    def draw_means(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draw atoms, or the means of components, from the base distribution."""
        tail = ndtr(-self.base_limit / self.base_sd)
        return self.base_sd * ndtri(rng.uniform(tail, 1 - tail, shape))

    def draw_sds(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draw the SDs of normal components from the base distribution."""
        precisions = rng.standard_gamma(PRECISION_SHAPE, shape) / PRECISION_RATE
        return np.maximum(precisions**-0.5, SMALLEST_SD)


@dataclass
class State:
    """Several complete models side by side: the first axis runs over chains, or over draws.

    The log-odds of reaching step k of item i, against stopping just below it, is
    ``slopes[:, i] * ability - intercepts[:, i, k]``. For Rasch items that intercept is b_i.
    """

    slopes: Array  # chains, items
    intercepts: Array  # chains, items, steps; infinite where an item has no such step
    weights: Array  # chains, components
    means: Array  # chains, components
    sds: Array  # chains, components; zero when the components are atoms
    scale: Array  # chains: tau, the logits in one unit of ability; 1 for atoms
    concentration: Array  # chains
    clusters: Array  # chains: the number of components that hold somebody
    leftover: Array  # chains: the weight lumped on the last stick

    def __getitem__(self, rows: slice | Array) -> "State":
        return State(**{name: value[rows] for name, value in vars(self).items()})

    @property
    def is_mixture(self) -> bool:
        """Whether the components are normal distributions rather than atoms."""
        return bool(self.sds[0, 0] > 0)

    def moments(self) -> tuple[Array, Array]:
        """Return the mean and the SD of each population."""
        mean = (self.weights * self.means).sum(axis=1)
        squares = (self.means - mean[:, None]) ** 2 + self.sds**2
        return mean, np.sqrt((self.weights * squares).sum(axis=1))

    def difficulties(self) -> Array:
        """Return the mean of each item's steps."""
        return self.intercepts.mean(axis=2, where=np.isfinite(self.intercepts)) / self.slopes

    def cdf(self, theta: Array) -> Array:
        """Return the share at or below each ability, by chain and ability."""
        below = (
            ndtr((x - self.means) / self.sds) if self.is_mixture else self.means <= x for x in theta
        )
        return np.column_stack([np.vecdot(self.weights, share) for share in below])

    def pdf(self, theta: Array) -> Array:
        """Return a mixture's density, by chain and ability, with little memory for many draws."""
        return np.hstack([self.component_densities(x).sum(axis=2) for x in theta[:, None]])

    def rescale(self, shift: Array, stretch: Array) -> None:
        """Turn ability into ``stretch * (ability + shift)``, leaving every probability as it is."""
        self.intercepts = self.intercepts + (self.slopes * shift[:, None])[..., None]
        self.slopes, self.scale = self.slopes / stretch[:, None], self.scale / stretch
        self.means = (self.means + shift[:, None]) * stretch[:, None]
        self.sds = self.sds * stretch[:, None]

    def component_densities(self, nodes: Array) -> Array:
        """Return weight times normal density, by chain, node and component."""
        z = (nodes[:, None] - self.means[:, None]) / self.sds[:, None]
        peaks = self.weights / (self.sds * np.sqrt(2 * np.pi))
        return peaks[:, None] * np.exp(-0.5 * np.minimum(z * z, 400))

    def curves(self, nodes: Array) -> tuple[Array, Array]:
        """Evaluate every chain's items at that chain's own nodes.

        Returns
        -------
        log_normaliser : array by chain, item and node
            Minus the log-probability of scoring zero.
        reaching : array by step, chain, item and node
            The probability of reaching each step.
        """
        log_curves = log_partial_credit(self.slopes, -self.intercepts.cumsum(axis=2), nodes)
        return -log_curves[0], reaching_steps(log_curves)

    def grid_spacing(self, smallest_sd: float) -> float:
        """Return a spacing at which an even grid integrates the narrowest posterior accurately."""
        ranges = self.slopes * np.isfinite(self.intercepts).sum(axis=2)
        most_information = (ranges**2 / 4).sum(axis=1).max()
        return float(1.2 / np.sqrt(most_information + smallest_sd**-2))


def score_variances(reaching: Array) -> Array:
    """Return the variance of each item score, from the probabilities of reaching its steps."""
    odd_numbers = 2.0 * np.arange(len(reaching)) + 1  # the first k of them add up to k squared
    return np.einsum("k,k...->...", odd_numbers, reaching) - reaching.sum(axis=0) ** 2


def largest_first(sizes: Array) -> tuple[Array, Array]:
    """Index each chain's components from the largest down, as far as any chain has one above 0."""
    order = np.argsort(-1.0 * sizes, axis=1, kind="stable")
    return np.arange(len(sizes))[:, None], order[:, : (sizes > 0).sum(axis=1).max()]
