"""Read the files that teachers and researchers hold into `Responses`.

`files` turns a file into a grid of text, and `table` finds the header. One layout (`exports`,
`reshape`, or `wide` with `rows`) picks out the persons. `items` chooses the items, checked by
`sums`, and `scoring` makes an `Exam` of them.
"""

from .exam import Exam
from .read import read_responses

__all__ = ["Exam", "read_responses"]
