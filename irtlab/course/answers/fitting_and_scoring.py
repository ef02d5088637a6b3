"""Answers to the exercises of "Fitting and scoring"."""

import numpy as np
from scipy.special import expit

from ... import datasets
from ...core.logistic import Logistic
from ...core.model import Model
from ...methods.fit import compare
from ...methods.parametric import fit_2pl, fit_rasch
from ...theory.scoring import abilities
from ..checks import Answer


def eap() -> Answer:
    nodes, prior = np.array([-1, 0, 1]), np.array([0.25, 0.5, 0.25])
    first = expit(nodes + 1)
    likelihood = first * expit(-nodes) * expit(1 - nodes)
    mistakes = {
        "Multiply the likelihood by the prior weights.": np.average(nodes, weights=likelihood),
        "Rescale the products so that they sum to 1.": (prior * likelihood) @ nodes,
        "The wrong answers count too, each as 1 - P.": np.average(nodes, weights=prior * first),
    }
    return Answer(np.average(nodes, weights=prior * likelihood), mistakes, tolerance=0.005)


def criteria() -> Answer:
    data = datasets.lsat7()
    change = compare(fit_rasch(data), fit_2pl(data)).diff().iloc[1]
    mistakes = {
        "Subtract the other way round: 2PL minus Rasch.": -change["bic"],
        "That is the difference in AIC.": change["aic"],
        "Add the price of the extra parameters.": -2 * change["log_likelihood"],
    }
    return Answer(change["bic"], mistakes, tolerance=0.06)


def groups() -> Answer:
    second = fit_2pl(datasets.math_exam(), groups="group").group_table().iloc[1]
    mistakes = {"That is the mean. Divide it by its standard error, mean_se.": second["mean"]}
    return Answer(second["mean"] / second["mean_se"], mistakes, tolerance=0.051)


def missing() -> Answer:
    model, seen = Model(Logistic(np.linspace(-1.5, 1.5, 10))), [1.0, 1.0, 1.0, 1.0, 0.0]
    sheets = np.array([seen + [np.nan] * 5, seen + [0.0] * 5, [np.nan] * 5 + seen])
    right, as_wrong, hardest = abilities(model, sheets)["estimate"]
    mistakes = {
        "That scores the unseen items as wrong. Write them as np.nan.": as_wrong,
        "That gives her the five hardest items. The easiest come first.": hardest,
    }
    return Answer(right, mistakes, tolerance=0.006)
