"""True models, and samples from them under each design, for the tests of the checks of fit."""

import warnings

import numpy as np

import irtlab as irt

STEPS, SLOPES = np.linspace(-1.5, 1.5, 12), np.tile([0.8, 1.2, 1.6], 4)
MODEL = irt.Model(irt.Logistic(STEPS[[4, 5, 6, 7, 0, 1, 2, 3, 8, 9, 10, 11]], SLOPES))
MIXED = irt.Model(irt.PartialCredit([[b - 1, b, b + 1][i % 3 :] for i, b in enumerate(STEPS)]))
ELEVEN = irt.Model(irt.PartialCredit([b / 3 + np.linspace(-1.5, 1.5, 10) for b in STEPS[::2]], 0.6))
GRADED = irt.Model(irt.Graded([[b - 1, b, b + 1] for b in STEPS[::2]], 1.5))


def sample(model, size, seed, design="complete", correlation=1.0):
    """Scores, and the groups to fit. Every other item may measure a second ability.

    With booklets, all take the first four items, and then the next four or the rest.
    """
    rng, second = np.random.default_rng(seed), np.arange(size) % 2 == 1
    theta, shift = model.population.sample(size, rng), 1.5 * second * (design == "unequal")
    other = correlation * theta + np.sqrt(1 - correlation**2) * rng.normal(size=size)
    scores = irt.simulate(model, theta + shift, rng).scores
    scores.iloc[:, 1::2] = irt.simulate(model, other + shift, rng).scores.iloc[:, 1::2]
    if design == "routed":
        second = scores.iloc[:, :4].sum(axis=1) > 2
    if design in ("unequal", "routed"):
        scores.loc[second, 4:7] = scores.loc[~second, 8:] = np.nan
    if design == "gaps":
        scores = scores.mask(rng.random(scores.shape) < 0.15)
    return scores, second if design == "unequal" else None


def checked(check, model, size, seeds, design="complete", fit=irt.fit_2pl, correlation=1.0):
    """The check's result on each of many samples, after fitting."""
    results = []
    for seed in range(seeds):
        scores, groups = sample(model, size, seed, design, correlation)
        with warnings.catch_warnings(action="ignore", category=irt.DataWarning):
            results.append(check(fit(scores, groups=groups), scores))
    return results


def at_most(trials):
    """A rate that a 5% test stays under, with 3.5 Monte Carlo errors of room."""
    return 0.05 + 3.5 * np.sqrt(0.05 * 0.95 / trials)
