"""From a person's responses to their ability, under any model."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.base import Array, Seed, one_of, whole
from ..core.groups import populations_of
from ..core.likelihood import posterior, posteriors
from ..core.messages import listing, warn
from ..core.model import Model, require_model
from ..core.responses import MISSING, Data, as_responses
from ..core.tabulated import Tabulated
from .modes import modal_abilities
from .scores import information, score_distribution

METHODS = ("eap", "map", "ml", "wle")


def abilities(model: Model, data: Data, method: str = "eap") -> pd.DataFrame:
    """Estimate each person's ability.

    Parameters
    ----------
    model : Model
        Usually ``fit.model``. EAP and MAP use its population as the prior.
    data : Responses, DataFrame or array
        Item scores. Named columns are matched to the items by name.
    method : {"eap", "map", "ml", "wle"}
        The posterior mean, the posterior mode, maximum likelihood, or Warm's weighted likelihood.
        ML is infinite for a perfect or zero score, and warns of it. WLE is sought only as far out
        as the test tells a tenth of what its average item does at best.

    Returns
    -------
    DataFrame
        A row for each person, in input order: ``estimate``, its standard error ``se``, and the
        number of items ``answered``. With no answers, EAP and MAP give the population's mean or
        mode, and ML and WLE give NaN. The error takes the items and the scale as known, so it is
        for the distance from the mean of the persons who were fitted.
    """
    method, data = one_of("method", method, METHODS), as_responses(data)
    items, categories = require_model(model).items.observe(data)
    model = Model(items, model.population)
    if method == "eap":
        estimates, errors = posterior_moments(model, categories)
    else:
        estimates, errors = modal_abilities(model, categories, method)

    blank = ~((categories != MISSING) @ (items.n_categories > 1))
    if blank.any():
        likelihood_only = method in ("ml", "wle")
        if likelihood_only:
            estimates[blank] = errors[blank] = np.nan
        outcome = "is NaN" if likelihood_only else "rests on the population alone"
        rows = listing(data.persons[blank], "row")
        warn(f"There are no informative answers in {rows}, so the estimate {outcome}.")
    if (infinite := np.isinf(estimates)).any():
        warn(
            f"ML is infinite in {listing(data.persons[infinite], 'row')}: the likelihood has no "
            'peak, as with a perfect or zero score. Use method="wle" or "eap" for finite estimates.'
        )
    # Rounding removes floating-point noise, so that equal evidence gives exactly tied estimates.
    columns = {"estimate": estimates.round(9), "se": errors.round(9), "answered": data.answered}
    return pd.DataFrame(columns, index=data.persons)


def posterior_moments(model: Model, categories: Array) -> Array:
    """Each person's posterior mean and SD."""
    nodes, weights = model.quadrature()
    powers = np.array([nodes, nodes**2])
    if isinstance(model.items, Tabulated):  # beyond either end of a table, all nodes count as one
        nodes, pool = np.unique(nodes.clip(*model.items.grid[[0, -1]]), return_inverse=True)
        totals = np.bincount(pool, weights) + 1e-300
        powers, weights = (
            np.array([np.bincount(pool, weights * p) for p in powers]) / totals,
            totals,
        )
    parts = posteriors(categories, model.items.log_curves(nodes), weights)
    mean, square = np.hstack([powers @ r.T for _, r, _ in parts])
    return np.array([mean, np.sqrt(np.maximum(square - mean**2, 0))])


def moments(r: Array, nodes: Array) -> Array:
    """The means and the standard deviations of posteriors, one to each row of ``r``."""
    mean = r @ nodes
    return np.array([mean, np.sqrt(np.maximum(r @ nodes**2 - mean**2, 0))])


def plausible_values(
    model: Model, data: Data, draws: int = 5, rng: Seed = None, *, groups: Any = "auto"
) -> pd.DataFrame:
    """Draw abilities at random from each person's posterior, in a column for each draw.

    Together they describe the population that was tested. To compute reliability or consistency
    from them, use them as one: ``Model(model.items, Discrete(values))``.

    Parameters
    ----------
    model : Model or fit
    data : Responses, DataFrame or array
    draws : int
    rng : int or Generator, optional
    groups : str or list, optional
        If the model was fitted to groups, each person's prior is their own group's population, so
        that the draws keep the groups' differences. The groups are known for the fitted data, and
        for any with the same background column. Otherwise give a column or a label for each person,
        or None for the pooled population.
    """
    rng, draws = np.random.default_rng(rng), whole("draws", draws, 1)
    model = require_model(getattr(model, "model", model))
    data, populations, member = populations_of(model, data, groups)
    items, categories = model.items.observe(data)
    values = np.empty((len(data), draws))
    for g, population in enumerate(populations):
        values[member == g] = _draw(Model(items, population), categories[member == g], draws, rng)
    return pd.DataFrame(
        values, index=data.persons, columns=pd.RangeIndex(1, draws + 1, name="draw")
    )


def _draw(model: Model, categories: Array, draws: int, rng: np.random.Generator) -> Array:
    nodes, weights = model.quadrature(fineness=4)
    order = np.argsort(nodes)
    nodes, weights = nodes[order], weights[order]
    values = np.empty((len(categories), draws))
    for rows, r, _ in posteriors(categories, model.items.log_curves(nodes), weights):
        below = r.cumsum(axis=1)[:, :-1]
        for draw in range(draws):
            position = (rng.random((len(below), 1)) > below).sum(axis=1)
            if model.population.continuous:  # each node stands for the cell around it
                position = position + rng.uniform(-0.5, 0.5, len(position))
            values[rows, draw] = np.interp(position, np.arange(len(nodes)), nodes)
    return values


def score_table(model: Model) -> pd.DataFrame:
    """Convert each possible sum score on the whole test to an ability.

    ``estimate`` and ``se`` are the mean and SD of ability among those with that score, and
    ``share`` is their share of the population. In the Rasch family this is each person's EAP.
    """
    nodes, weights = require_model(model).quadrature()
    chances = score_distribution(model.items, nodes).T
    scores = np.flatnonzero(chances.any(axis=1))
    r, log_marginal = posterior(np.log(np.maximum(chances[scores], 1e-300)), weights)
    estimates, errors = moments(r, nodes)
    columns = {"estimate": estimates, "se": errors, "share": np.exp(log_marginal)}
    return pd.DataFrame(columns, index=pd.Index(scores, name="sum_score"))


def ability_reliability(model: Model, data: Data | None = None) -> float:
    """The reliability of the ability estimates, where :func:`reliability` is that of the sum score.

    With ``data`` this is the empirical reliability of their EAPs: the EAPs' variance, over that
    plus their mean squared error. It estimates the squared correlation of EAP and ability, and
    suits any pattern of booklets or gaps. Empty rows are left out.

    Without, it is the marginal reliability: ``I / (I + 1 / variance)`` averaged over the
    population, where I is the test's information. That approximates the same for a test in plan.

    Examples
    --------
    >>> import irtlab as irt
    >>> fit = irt.fit_2pl(irt.datasets.lsat7())
    >>> round(ability_reliability(fit.model, fit.data), 2)
    0.45
    """
    if data is None:
        variance, total = require_model(model).population.sd ** 2, 0.0
        for share, test in model.as_taken():
            nodes, weights = test.quadrature()
            signal = variance * information(test.items, nodes)
            total += share * float(weights @ (signal / (signal + 1)))
        return total
    scores = abilities(model, data).query("answered > 0")
    if len(scores) < 3:
        raise ValueError(f"Reliability needs at least 3 persons with answers, not {len(scores)}.")
    return empirical_reliability(scores)


def empirical_reliability(scores: pd.DataFrame) -> float:
    """The same from a table of EAPs and their errors."""
    spread = scores["estimate"].var()
    return float(spread / max(spread + (scores["se"] ** 2).mean(), 1e-12))


def log_likelihood(model: Model, data: Data, fineness: float = 1, *, groups: Any = "auto") -> float:
    """The responses' marginal log-likelihood. ``fineness=2`` doubles the nodes, as a check.

    ``groups`` is as for :func:`plausible_values`.
    """
    data, populations, member = populations_of(require_model(model), data, groups)
    (items, categories), total = model.items.observe(data), 0.0
    for g, population in enumerate(populations):
        nodes, weights = Model(items, population).quadrature(fineness)
        parts = posteriors(categories[member == g], items.log_curves(nodes), weights)
        total += sum(log_marginal.sum() for _, _, log_marginal in parts)
    return float(total)
