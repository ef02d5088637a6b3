"""Give each row its person's id, and keep one attempt for each person."""

import re
import warnings

import pandas as pd

from .cells import counted, listed, numbers, text
from .columns import FIRST_NAME, NAME, id_rank, is_total, words
from .request import Request, Sheet, find
from .table import distinct


def identify(
    background: pd.DataFrame, totals: pd.Series, sheet: Sheet, request: Request
) -> pd.Series:
    """Give the id of each row that is kept, indexed by row number and in the file's order."""
    ids, source, is_name = _ids(background, request)
    request.notes.append(f"Persons are identified by {source}.")
    ids = ids.where(ids != "", "row " + ids.index.astype(str)) if (ids == "").any() else ids
    repeated = ids.index[ids.duplicated(keep=False)]
    if repeated.empty:
        return ids
    attempt = request.attempt
    is_name &= sheet.export or len(repeated) <= max(2, len(ids) / 2)  # namesakes are few
    if attempt is None and sheet.export != is_name:
        attempt = "first" if sheet.export else "all"
    if attempt is None:
        raise ValueError(
            f"Rows {listed(repeated)} repeat a value of {source}. If they are attempts by one "
            "person, choose attempt='first', 'last' or 'best'; if they are different people, "
            "attempt='all', or name the id column with person=."
        )
    if attempt == "all":
        request.notes.append(f"Rows {listed(repeated)} share an id and are all kept.")
        return pd.Series(distinct(ids.tolist()), index=ids.index, dtype=object)
    order = -totals[repeated] if attempt == "best" else _sequence(sheet.order, repeated, request)
    in_turn = ids[order.sort_values(kind="stable").index]
    dropped = in_turn.index[in_turn.duplicated("last" if attempt == "last" else "first")]
    (request.notes.append if request.attempt else request.warn)(
        f"Kept each person's {attempt} attempt and set aside {counted(len(dropped), 'other')} "
        f"(row {listed(sorted(dropped))}). attempt= chooses 'first', 'last', 'best' or 'all'."
    )
    return ids.drop(dropped)


def describe(
    background: pd.DataFrame, ids: pd.Series, request: Request
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Give the background and names of the persons, with a DataFrame's own types and levels."""
    about, index = background.loc[ids.index], pd.Index(ids.tolist(), name="person")
    names = _names(about)
    if request.frame is not None:
        own = request.frame.iloc[ids.index - 2]  # the header is row 1
        own = own.set_axis(distinct([text(name) for name in own.columns]), axis=1)
        kept = own.select_dtypes(["number", "bool"]).columns.intersection(about.columns)
        about = about.assign(**{name: own[name].set_axis(about.index) for name in kept})
        if own.index.nlevels > 1 and own.index.is_unique and request.person is None:
            levels = own.index.to_frame().set_axis(about.index)
            about, index = about.assign(**{text(n): v for n, v in levels.items()}), own.index
    return about.set_axis(index), None if names is None else names.set_axis(index).rename("name")


def _names(background: pd.DataFrame) -> pd.Series | None:
    """Join the columns of names, first name first. A column headed 'Student' may hold them too."""
    filled = [name for name in background.columns if (background[name] != "").mean() > 0.5]
    columns = [name for name in filled if NAME.fullmatch(words(name))] or [
        name
        for name in filled
        if id_rank(name) == 4 and not background[name].head(200).str.contains(r"\d").any()
        if words(name) != "subject"
    ]
    first = [name for name in columns if re.search(FIRST_NAME, words(name))]
    rest = [name for name in columns if name not in first]
    whole = [name for name in rest if not re.search("last|family|sur|nach|nom|apell", words(name))]
    columns = first[:1] + ([name for name in rest if name not in whole] or whole)[:1]
    joined = [" ".join(parts).strip() for parts in background[columns].to_numpy()]
    return pd.Series(joined, index=background.index, dtype=object) if columns else None


def _ids(background: pd.DataFrame, request: Request) -> tuple[pd.Series, str, bool]:
    """Give the ids, the column that they come from, and whether they are only names."""
    columns = list(background.columns)
    if request.person:
        name = find([request.person], columns, "person")[0]
        return background[name], name, False
    filled = (background != "").mean()
    ranked = sorted(
        (filled[name] < 0.9, rank, name)
        for name in columns
        if (rank := id_rank(name)) is not None and filled[name] > 0.5
        if words(name) != "subject" or background[name].nunique() > 1
    )
    if ranked:
        return background[ranked[0][2]], ranked[0][2], False
    if (names := _names(background)) is not None:
        return names, "their names", True
    for name in columns:  # whatever its header, only an id is padded with zeros or has an @
        if background[name].head(1000).str.fullmatch(r"\S+@\S+").all():
            return background[name], name, False
        if background[name].head(1000).str.fullmatch(r"0\d+").any() and background[name].is_unique:
            return background[name], name, False
    if (
        columns
        and background[columns[0]].is_unique
        and not is_total(columns[0])
        and "time" not in words(columns[0])
    ):
        return background[columns[0]], columns[0], False
    positions = pd.Series(range(1, len(background) + 1), index=background.index)
    return positions, "their position in the file, from 1", False


def _sequence(order: pd.Series | None, rows: pd.Index, request: Request) -> pd.Series:
    """Rank attempts by their number or date, or else by their place in the file."""
    if order is not None:
        cells = order[rows].str.replace(r" (GMT|UTC).*| [A-Z]{3,4}$", "", regex=True)
        if numbers(cells).notna().all():
            return numbers(cells)
        with warnings.catch_warnings(action="ignore"):
            iso = cells.str.match(r"\d{4}").all()
            one, other = (
                pd.to_datetime(cells, format="mixed", dayfirst=d, errors="coerce", utc=True).rank()
                for d in (False, not iso)
            )
        if one.notna().all() and one.equals(other):
            return one
    request.notes.append("With no clear dates, attempts are taken in the order of the file.")
    return pd.Series(rows, index=rows)
