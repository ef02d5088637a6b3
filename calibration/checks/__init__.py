"""Every test, interval and reliability that the package offers, a file to each subject."""

from . import classical, dirichlet, fit, kernel, marginal, order

CHECKS = [
    check
    for subject in (classical, marginal, fit, kernel, order, dirichlet)
    for check in subject.CHECKS
]
