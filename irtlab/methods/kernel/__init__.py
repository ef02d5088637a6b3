"""Kernel smoothing: item curves as local averages of the answers, with no formula behind them.

``ranking`` gives each person a provisional ability, ``smoothing`` averages over neighbours,
``bandwidth`` decides how near a neighbour is, and ``fitting`` puts the three together (chapter 6).
"""

from .fitting import fit_kernel
from .result import KernelFit

__all__ = ["KernelFit", "fit_kernel"]
