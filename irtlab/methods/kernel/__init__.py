"""Kernel smoothing: item curves as local averages of the answers, with no formula behind them.

``ranking`` gives each person a provisional ability, ``smoothing`` averages over neighbours,
``bandwidth`` decides how near a neighbour is, ``correction`` takes out what those steps distort,
and ``fitting`` puts them together (chapter 6). ``bands`` says how far to trust the result.
"""

from .fitting import fit_kernel
from .result import KernelFit

__all__ = ["KernelFit", "fit_kernel"]
