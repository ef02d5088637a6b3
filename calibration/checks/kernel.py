"""Checks."""

from ..check import Check

CHECKS: list[Check] = []
