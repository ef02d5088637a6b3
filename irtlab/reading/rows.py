"""Tell the persons from the rows that hold a key, maximum marks, weights or a summary."""

import re

import numpy as np
import pandas as pd

from .cells import BLANKS, each, listed, mark, number, numbers
from .columns import id_rank, who_columns, words
from .keys import KEY_LABEL, WEIGHT, WORTH
from .request import Request
from .table import Table

MAXIMUM = "max|maximum|maximale?|possible|available|full|out|worth|perfect|allocated|scheme|barème"
SUMMARY = (
    "mean|average|avg|median|mode|totals?|sum|summary|count|sd|std|stdev|deviation|variance|range"
    "|min|minimum|highest|lowest|top|best|percent|percentage|proportion|correct|incorrect|facility"
    "|difficulty|discrimination|pass|threshold|values?|target|national|topics?|skills?|strand"
    "|summe|mittelwert|durchschnitt|moyenne|promedio"
)
FILLER = (
    "class|item|questions?|overall|group|set|column|grand|year|cohort|boys|girls|per|of|the|for"
    rf"|each|no|number|students|rate|index|standard|scores?|mark|{WORTH}|\w"
)
KEYWORD = f"{MAXIMUM}|{SUMMARY}|{WEIGHT}"
ALSO_NAME = re.compile(r"(max|min|sum|key|master|weight|mean|best|count|marks?)( \w)?")
EDGE = 10  # how many rows at either end are looked at closely


def kind_of(label: str) -> str | None:
    """Say what a row's label makes it: 'key', 'maximum', 'weight', 'summary' or 'doubtful'."""
    said = words(re.sub(r"\w*\d\w*", "", label)).replace("%", "percent")
    said = re.sub(r"\bstd? dev\b", "sd", said)
    core = [word for word in said.split() if not re.fullmatch(FILLER, word)]
    others = [word for word in core if not re.fullmatch(KEYWORD, word)]
    if KEY_LABEL.fullmatch(words(label)):
        return "key"
    if others:  # "Max Ivy" is a person, and "Average in May" may not be
        clear = [word for word in core if word not in others and not ALSO_NAME.fullmatch(word)]
        return "doubtful" if clear or re.search(r"\b(max|mean) (mark|score|point)", said) else None
    if not core:
        return "maximum" if re.match(WORTH, said) else None
    if all(re.fullmatch(WEIGHT, word) for word in core):
        return "weight"
    if "possible" in core or all(re.fullmatch(f"{MAXIMUM}|total|value", word) for word in core):
        return "total" if core == ["total"] else "maximum"
    return "summary"


def sort_rows(table: Table, request: Request) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Give the persons' rows, and the rows of the key, the maxima, the weights and text."""
    body, who = table.body, who_columns(table.body)
    filled = pd.Series(sum((body[n] != "").to_numpy(int) for n in body.columns), body.index)
    kinds = _labelled(table.above.reindex(columns=body.columns), who) | _labelled(
        body[(filled > 0).to_numpy()], who
    )
    unsure = {row: kind for row, kind in kinds.items() if kind in {"doubtful", "name"}}
    kinds = {row: kind for row, kind in kinds.items() if row not in unsure}
    rows = body.index[filled > 0].difference(list(kinds))

    # Below a gap or a summary, thinly filled rows are remarks rather than persons.
    full = rows[filled[rows] > filled[rows].median() / 2]
    tail = rows[rows > full.max()] if len(full) and who else rows[:0]
    gaps = tail[~(tail - 1).isin(rows)]
    for row in tail[tail >= gaps[0]] if len(gaps) else tail[table.short.reindex(tail) == 1]:
        has_number = body.loc[row].drop(who).map(number).notna().any()
        (unsure if has_number else kinds)[row] = "doubtful" if has_number else "text"
    rows = rows.difference(list(kinds))

    # So is a lone label that looks like nobody's, at the edge of a block of rows.
    edge = rows[~((rows - 1).isin(rows) & (rows + 1).isin(rows))]
    labels = list(dict.fromkeys([body.columns[0], *who]))
    shapes = set(map(_shape, body.loc[full[:500], labels].to_numpy()))
    for row in rows[filled[rows] == 1][:100] if who and len(full) > 4 else ():
        own = body.loc[row, labels].to_numpy()
        is_odd, is_apart = _shape(own) not in shapes, False
        if rows[0] < row < rows[-1] and len(edge) < max(len(rows) / 2, 7):
            is_apart = row - 1 not in rows or row + 1 not in body.index  # a gap, or a header next
        if any(own) and is_odd and is_apart:
            kinds[row] = "text"
        elif any(own) and (is_odd or is_apart) and not request.person:
            raise _question(row, "it has no marks", who)
    rows = rows.difference(list(kinds))
    last = rows[1:][-EDGE:]
    close = [*last, *rows[:2], *rows.intersection([*unsure, *edge[: 4 * EDGE]])[:100]]
    sample = body.loc[rows[:: len(rows) // 100 + 1].union(list(set(close)))]
    for row in dict.fromkeys(close):
        is_after = row in last[-3:] and kinds.get(row - 1) in {"summary", "total"}
        label = unsure.get(row, "doubtful" if is_after else None)
        others = rows[rows < row] if row in rows[2:][-3:] else rows.drop(row)
        statistic = _statistic(body, row, others, sample.drop(columns=who))
        has_label = any(cell not in BLANKS and np.isnan(mark(cell)) for cell in body.loc[row])
        label = "doubtful" if statistic else label
        if (statistic == "means" and (who or has_label)) or (
            statistic
            and has_label
            and _shape(body.loc[row, who].to_numpy())
            not in set(map(_shape, sample.loc[sample.index.intersection(others), who].to_numpy()))
        ):
            kinds[row], rows = "summary", rows.drop(row)
        elif kind := _judged(sample, row, rows, who, label, request):
            kinds[row], rows = kind, rows.drop(row)

    def having(*wanted: str) -> list[int]:
        return sorted(row for row, kind in kinds.items() if kind in wanted)

    kinds |= {row: "maximum" for row in having("total") if len(rows) and row < rows[0]}
    request.set_aside(having("summary", "total"), "a summary, not a person")
    request.set_aside(having("text"), "text, which was not applied to the marks")
    request.set_aside(having("maximum"), "the maximum marks")
    request.set_aside(having("weight"), "the weights")
    titles = table.above.index[(table.above != "").any(axis=1)].difference(list(kinds))
    request.set_aside(titles, "text above the header, which was not applied to the marks")
    edges = pd.concat([table.above, body.loc[body.index.intersection(list(kinds))]])
    persons = body.drop(list(kinds), errors="ignore") if kinds else body
    facts = {kind: edges.loc[having(kind)] for kind in ("key", "maximum", "weight")}
    wordy = edges.index[edges.map(lambda cell: np.isnan(mark(cell))).all(axis=1)]
    return persons, facts | {"text": edges.loc[titles.union(wordy).difference(having("key"))]}


def _labelled(cells: pd.DataFrame, who: list[str]) -> dict[int, str]:
    """Find the rows whose label is no person's. The kind 'name' is a label that could be one."""
    if cells.empty:
        return {}
    labels = cells[who or list(cells.columns[:1])]
    ids = [name for name in who if id_rank(name) in {0, 1, 2, 3}]
    look = np.full(len(cells), bool(who)) & labels.isin(BLANKS).all(axis=1).to_numpy()
    for name in labels.columns if who else ():
        look |= labels[name].str.contains(rf"(?i)\b(?:{KEYWORD}|key)\b").to_numpy(bool)
    look[:EDGE] = look[-EDGE:] = True
    top = labels.head(200).agg(" ".join, axis=1).str.strip()
    first_names = top.str.fullmatch(r"[^\W\d]+( \w\.?)?").sum() > max(0.3 * len(top), 2)
    codes = set() if who or top.nunique() > len(top) / 2 else set(top[top.duplicated()])
    found = {}
    for row, line in zip(cells.index[look], cells[look].to_dict("records"), strict=True):
        said = [line[n] for n in labels.columns if line[n] not in BLANKS and line[n] != "0"]
        if not any(line[name] for name in labels.columns):  # the label may be in any column
            texts = [(name, cell) for name, cell in line.items() if cell and np.isnan(mark(cell))]
            said = [cell for name, cell in texts[:1] if (cells[name].head(200) == cell).sum() < 3]
        label = " ".join(cell for cell in said if np.isnan(number(cell)))
        has_id = len(said) > 1 and any(line[name] not in BLANKS for name in ids)
        may_be_name = ALSO_NAME.fullmatch(words(re.sub(r"\w*\d\w*", "", label)))
        kind = kind_of(label)
        if not kind or label in codes or (has_id and (may_be_name or kind == "doubtful")):
            continue
        is_like_others = may_be_name and first_names and kind != "key" and not ids
        found[row] = (
            "name" if is_like_others and words(label)[:3] in {"max", "min", "sum"} else kind
        )
    return found


def _statistic(body: pd.DataFrame, row: int, others: pd.Index, sample: pd.DataFrame) -> str | None:
    """Recognise the columns' sums, or their means, under any label or none."""
    cells, seen = sample.loc[row].to_numpy(), sample[sample.index.isin(others)].to_numpy()
    figures = np.isfinite([mark(cell) for cell in cells])
    if figures.sum() < 2 or len(others) < 3 or (seen == cells).any(axis=0)[figures].mean() > 0.5:
        return None
    values = sample.loc[row][figures].map(mark)
    every = body.loc[others, values.index].apply(numbers)
    means = every.mean(), every.fillna(0).mean()
    near = [np.isclose(mean, values, rtol=0, atol=0.051).mean() for mean in means]
    finer = (values % 1 > 0) & ~(every % 1).round(6).eq((values % 1).round(6)).any()
    if max(near) > 0.7 and finer.any():
        return "means"
    return "sums" if (every.sum() == values).all() else None


def _judged(
    sample: pd.DataFrame,
    row: int,
    rows: pd.Index,
    who: list[str],
    label: str | None,
    request: Request,
) -> str | None:
    """Judge a row by its numbers: give its kind, or None for a person, or refuse it."""
    cells, is_who = sample.to_numpy(), sample.columns.isin(who)
    own = cells[sample.index == row][0]
    others = cells[sample.index.isin(rows) & (sample.index != row)]
    values = np.array([mark(cell.strip("/()[] ")) for cell in own])
    figures = np.isfinite(values) & ~is_who
    if not figures.any() or len(others) < 2:
        return None
    values, written = values[figures], others[:, figures]
    seen = each(pd.Series(written.ravel()), mark, float).to_numpy().reshape(written.shape)
    best, worst = np.fmax.reduce(seen), np.fmin.reduce(seen)
    is_first, at_end = row == rows[0], row in (rows[0], *rows[-2:])
    at_edge = at_end or row - 1 not in rows or row + 1 not in rows
    is_top = bool((values >= best).all())
    among_letters = np.isnan(best) & (written != "").any(axis=0)
    nameless = set(own[is_who]) <= BLANKS and (others[:, is_who] != "").any(axis=1).mean() > 0.75

    # Maxima are near the best marks, and some are equal. A row of ids is neither.
    are_ids = len(set(values)) == len(values) > 5 or (values > 3 * np.fmax(best, 5) + 10).any()
    if among_letters.mean() > 0.5 and (nameless or (values % 1).any()):
        if not (is_first and are_ids):
            return "maximum" if is_first else "summary"
    elif is_top and is_first and nameless and len(values) > 1 and not are_ids:
        return "maximum"
    if is_top and at_end and label == "name" and request.max_marks is not None:
        return "maximum"

    # None of these proves anything, so they lead only to a question.
    extreme = max((values >= best).mean(), (values <= worst).mean()) > 0.8
    by_label = nameless or label == "doubtful" or (label == "name" and at_end and extreme)
    finer = (values * 4 % 1 > 0) & ~(seen * 4 % 1 > 0).any(axis=0)
    percent = np.array(["%" in cell for cell in own[figures]]) & ("%" not in "".join(written.flat))
    by_values = (finer | percent | among_letters).mean() >= 0.5
    if at_edge and who and not re.fullmatch(r"[^\W\d]+ [^\W\d]\.?", " ".join(own[is_who])):
        inner = others[1:-2] if len(others) > 8 else others  # odd rows come in twos and threes
        unlike = [
            _shape(own[[c]]) not in set(map(_shape, inner[:, [c]])) for c in np.where(is_who)[0]
        ]
        has_id = any(
            re.search(r"\d", c) and not odd for c, odd in zip(own[is_who], unlike, strict=True)
        )
        by_values |= any(unlike) and not has_id  # an ordinary id vouches for an unusual name
    if at_edge and who and not re.search(r"\d", "".join(own[is_who])):  # it has no id
        means, is_round = pd.DataFrame(seen).mean().to_numpy(), not (values % 5).any()
        by_chance = np.prod((np.abs(seen - means) <= 0.5).mean(axis=0) + 1 / len(seen))
        by_values |= (np.abs(values - means) <= 0.5).all() and by_chance < 0.02
        by_values |= is_top and is_first and (values > best).mean() >= 0.5
        by_values |= (
            is_top and len(values) > 3 and (values > best).mean() > (0 if is_round else 0.9)
        )
        by_values |= values.min() > 0 and (values < worst).mean() >= 0.75
        by_values |= is_first and is_round and values.sum() == 100
    if (by_label or (by_values and len(others) > 4 and len(values) > 1)) and not request.person:
        turn = " If these are ids, transpose the table." * bool(is_first and nameless and are_ids)
        raise _question(row, listed(own[figures], 4), who, turn)
    return None


def _question(row: int, holding: str, who: list[str], also: str = "") -> ValueError:
    how = f"set person={who[0]!r}" if who else "name a column of ids with person="
    return ValueError(
        f"Row {row} may not be a person ({holding}). If it is not, label it 'Maximum', 'Weight' "
        f"or 'Summary', or delete it. If it is, {how}.{also}"
    )


def _shape(labels: np.ndarray) -> tuple[bool, ...]:
    """Give the traits that a class's ids and names share, however they are spelt."""
    traits = r".", r"^[^@]*\d[^@]*$", r"\S[ ,]+\S", r"[^\W\d]{2}\.$|[:%/]", r"^[A-Z]{3,}$"
    found = [bool(re.search(trait, cell[:100])) for cell in labels for trait in traits]
    return *found, *(
        cell.rpartition(" ")[2].islower() for cell in labels if not re.search(r"\d", cell)
    )
