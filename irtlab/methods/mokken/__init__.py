"""Mokken scale analysis: do these items put persons in order, whatever the shape of their curves?

``coefficients`` measures how well they scale, ``groups`` sorts persons by rest score, ``checks``
looks there for curves that fall or cross, and ``selection`` sorts items into scales. All take
right/wrong and rating items, and missing answers.
"""

from .checks import invariant_ordering, monotonicity
from .coefficients import Scalability, scalability
from .groups import rest_score_groups
from .selection import select_items

__all__ = [
    "Scalability",
    "invariant_ordering",
    "monotonicity",
    "rest_score_groups",
    "scalability",
    "select_items",
]
