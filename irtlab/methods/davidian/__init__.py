"""Davidian curves (Woods and Lin, 2009): ``density`` is the population, ``search`` finds promising
shapes among the likelihood's many peaks, and ``fit`` maximises from them with the items.
"""

from .density import Davidian
from .fit import DavidianFit, fit_davidian

__all__ = ["Davidian", "DavidianFit", "fit_davidian"]
