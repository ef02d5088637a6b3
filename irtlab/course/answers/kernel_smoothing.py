"""Answers to the coding exercises of the chapter on kernel smoothing."""

import numpy as np

from ... import datasets
from ...methods.kernel import fit_kernel
from ..checks import Answer


def by_hand() -> Answer:
    theta, right = np.array([-1, -0.5, 0, 0.5, 1]), np.array([0, 1, 0, 1, 1])
    heights = np.exp(-(((0.5 - theta) / 0.5) ** 2) / 2)
    unscaled = np.exp(-((0.5 - theta) ** 2) / 2)
    narrow = heights**2
    mistakes = {
        "The Gaussian kernel has a 2 in it: exp(-u**2 / 2).": narrow @ right / narrow.sum(),
        "Divide by the sum of the kernel heights, so that the weights sum to 1.": heights @ right,
        "Divide each distance by the bandwidth first.": unscaled @ right / unscaled.sum(),
    }
    return Answer(heights @ right / heights.sum(), mistakes)


def lure() -> Answer:
    curves = fit_kernel(datasets.swesat()).option_curves("q76")["estimate"].loc[-2:2]
    mistakes = {
        "That is the ability at the peak. Give the height of the curve.": curves["C"].idxmax(),
        "That is the key, B. Take the curve of option C.": curves["B"].max(),
    }
    return Answer(curves["C"].max(), mistakes, tolerance=0.002)
