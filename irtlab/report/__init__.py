"""A report on one exam or questionnaire, for the person who set it.

`analysis` computes what is said. It takes the exact `marks`, finds the `items` to look at first
(with `options` for an exam and `traits` for a questionnaire), suits `models` to the sample, and
works out the `precision` of the scores. `page` puts that into the templates, with `cards` and
`figures`, and `saving` writes the files. `command` and `flags` are the way in from a terminal.
"""

from .items import check_items
from .page import Report, make_report

__all__ = ["Report", "check_items", "make_report"]
