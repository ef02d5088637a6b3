"""Six real data sets. Their collectors, citations and licences are in README.md beside them."""

from pathlib import Path

import pandas as pd

from ..core.responses import Responses

__all__ = ["lsat7", "math_exam", "national_maths", "phq9", "swesat", "verbal_aggression"]


def swesat() -> Responses:
    """The quantitative part of the Swedish admissions test, 2022: 5,000 persons by 80 items.

    ``options`` holds the chosen options, A to E, and ``key`` the right ones. A blank is wrong.
    """
    key = _read("swesat_key").set_index("item")["key"].to_dict()
    return Responses.from_options(_read("swesat", dtype="category"), key)


def national_maths() -> Responses:
    """A Swedish national mathematics test: 1,401 pupils by 28 items, worth 1 to 4 points each."""
    return Responses(_read("national_maths"))


def verbal_aggression() -> Responses:
    """Vansteelandt's (2000) questionnaire: 316 persons by 24 items; no is 0, perhaps 1 and yes 2.

    ``background`` holds each person's gender and trait anger score.
    """
    return _with_background("verbal_aggression", ["gender", "anger"])


def phq9() -> Responses:
    """The PHQ-9 depression screener in NHANES 2017-2018: 5,068 adults by 9 items, rated 0 to 3.

    ``background`` holds each person's gender.
    """
    return _with_background("phq9", ["gender"], scale=(0, 3))


def math_exam() -> Responses:
    """A first-year mathematics exam in Innsbruck: 729 students by 13 right/wrong items.

    ``background`` holds each student's gender and group. The two groups sat one after the other,
    with different versions of eight items.
    """
    return _with_background("math_exam", ["group", "gender"])


def lsat7() -> Responses:
    """Section 7 of the Law School Admission Test (Bock and Lieberman, 1970): 1,000 by 5 items."""
    return Responses(_read("lsat7"))


def _with_background(
    name: str, columns: list[str], scale: tuple[int, int] | None = None
) -> Responses:
    table = _read(name)
    return Responses(table.drop(columns=columns), scale=scale, background=table[columns])


def _read(name: str, dtype: str | None = None) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv.gz"), dtype=dtype)
