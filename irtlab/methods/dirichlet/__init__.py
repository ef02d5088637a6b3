"""Dirichlet processes as populations: the prior by itself, and the models built on it.

The sampler is ``sampler.sweep`` (chapter 10), and ``rescaling``, ``hamiltonian`` and ``evidence``
only speed it up. ``chains`` repeats it until ``diagnostics`` is content, and ``posterior`` and
``persons`` summarise the draws.
"""

from .fitting import fit_dp_2pl, fit_dp_rasch
from .posterior import DirichletFit
from .process import (
    NormalMixture,
    chinese_restaurant,
    draw_population,
    expected_clusters,
    stick_breaking,
)
from .state import Prior

__all__ = [
    "DirichletFit",
    "NormalMixture",
    "Prior",
    "chinese_restaurant",
    "draw_population",
    "expected_clusters",
    "fit_dp_2pl",
    "fit_dp_rasch",
    "stick_breaking",
]
