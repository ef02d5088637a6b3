"""Item response models whose population has a Dirichlet process prior."""

import numpy as np

from ...core.base import Seed, whole
from ...core.responses import Data
from ..booklets import find_design
from ..sample import prepare
from .chains import run_chains
from .diagnostics import Monitor
from .groups import Groups
from .posterior import DirichletFit
from .sampler import start
from .state import Prior


def fit_dp_rasch(
    data: Data,
    *,
    mixture: bool = False,
    prior: Prior | None = None,
    chains: int = 4,
    draws: int | None = None,
    warmup: int = 100,
    truncation: int = 200,
    rng: Seed = None,
) -> DirichletFit:
    """Fit the semiparametric Rasch model (San Martin et al., 2011) by Markov chain Monte Carlo.

    Items are Rasch or partial credit items, and the population can have any shape. Every draw is
    shifted so that the difficulties have mean 0.

    Parameters
    ----------
    data : Responses, DataFrame or array
        Item scores, with NaN for not administered.
    mixture : bool
        If False, abilities come from a Dirichlet process, so each drawn population is discrete. If
        True, they come from a Dirichlet process mixture of normals, which has a density. Its scale
        is learnt, so that the prior suits a population of any spread.
    prior : irtlab.dirichlet.Prior, optional
        The concentration, the base distribution and the prior of the difficulties.
    chains : int
        At least 2, so that they can be compared.
    draws : int, optional
        Draws kept from each chain. By default 400, doubled (up to 6,400) until R-hat is under
        1.01 and there are 400 effective draws, for the items, the reliability and the population's
        band. The band is the slowest. If it has no hope of settling, the fit stops early and warns.
    warmup : int
        Sweeps discarded at the start of each chain.
    truncation : int
        The most sticks broken beyond the occupied ones. The fit warns if that is too few.
    rng : int or Generator, optional

    Returns
    -------
    DirichletFit

    Examples
    --------
    >>> import irtlab as irt
    >>> fit = irt.fit_dp_rasch(irt.datasets.verbal_aggression(), rng=1)
    >>> fit.posterior(irt.reliability, draws=50).shape
    (50,)
    """
    return _fit(data, False, bool(mixture), prior, chains, draws, warmup, truncation, rng)


def fit_dp_2pl(
    data: Data,
    *,
    prior: Prior | None = None,
    chains: int = 4,
    draws: int | None = None,
    warmup: int = 100,
    truncation: int = 200,
    rng: Seed = None,
) -> DirichletFit:
    """Fit 2PL or generalised partial credit items with a Dirichlet process mixture of normals.

    Every draw is rescaled so that the population has mean 0 and SD 1. Slopes have a normal prior
    whose SD is half its mean, so a reversed item can take a negative one. That mean is learnt. The
    sampler has to visit every person, and its time grows with their number. The arguments and the
    result are those of :func:`fit_dp_rasch`.
    """
    return _fit(data, True, True, prior, chains, draws, warmup, truncation, rng)


def _fit(
    data: Data,
    free_slopes: bool,
    mixture: bool,
    prior: Prior | None,
    chains: int,
    draws: int | None,
    warmup: int,
    truncation: int,
    rng: Seed,
) -> DirichletFit:
    prior = Prior() if prior is None else prior
    if not isinstance(prior, Prior):
        raise ValueError("prior must be made as in irtlab.dirichlet.Prior(concentration=1).")
    chains, warmup = whole("chains", chains, 2, 64), whole("warmup", warmup, 10)
    draws = None if draws is None else whole("draws", draws, 10)
    truncation = whole("truncation", truncation, 2, 10_000)
    sample = prepare(data, min_items=3 if free_slopes else 2)
    if len(find_design(sample, level=0.001).groups.labels) > 1:
        raise ValueError(
            "The takers of the booklets differ in ability, and one population for all would "
            "misplace the items. Use fit_davidian, whose groups= gives each a free population."
        )

    # Taking the items in order of name makes the draws independent of the order of the columns.
    positions = np.argsort(np.array([str(name) for name in sample.data.items]), kind="stable")
    positions = positions[sample.varying[positions]]
    steps = np.count_nonzero(sample.counts[positions], axis=1) - 1
    groups = Groups(sample.categories[:, positions], steps, free_slopes)
    rng = np.random.default_rng(rng)
    state = start(groups, prior, mixture, chains, rng)
    monitor = Monitor(sample, positions, groups)
    kept, traces, diagnostics = run_chains(state, monitor, prior, draws, warmup, truncation, rng)
    return DirichletFit(sample, groups, positions, kept, traces, diagnostics, chains)
