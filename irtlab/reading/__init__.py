"""Read the files that teachers and researchers hold into `Responses`.

A file passes through four steps: `files` turns it into a grid of text, `table` finds the header,
one layout (`exports`, `reshape` or `wide`) picks out persons and items, and `scoring` scores them.
"""

from .exam import Exam
from .read import read_responses

__all__ = ["Exam", "read_responses"]
