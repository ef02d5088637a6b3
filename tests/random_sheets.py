"""Random mark sheets in the shapes that teachers keep, each with its true totals."""

from dataclasses import dataclass

import numpy as np

FIRST = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Max", "Min", "Mark"]
LAST = ["Ash", "Key", "Dale", "Eng", "Fox", "Gray", "Hill", "Marks", "Sum", "Weight", "Lee"]
TOPICS = ["Algebra", "Fractions", "Time", "Money", "Mean", "Weight", "Number", "Essay", "Reading"]
TOPICS += ["Listening", "Language", "Group work", "LosesTime", "Class design", "Proof", "Sum rule"]
NUMBERING = ["Q{}", "q{:02d}", "Item {}", "{}", "Task {}", "A{}", "Aufgabe {}"]


@dataclass
class Made:
    rows: list
    totals: np.ndarray  # NaN for an absent person
    items: list  # positions among the columns, from 1
    arguments: dict


def shown(value):
    return "" if np.isnan(value) else f"{round(value, 4):g}"


def make_sheet(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def chance(p):
        return rng.random() < p

    n, k = int(rng.integers(8, 40)), int(rng.integers(3, 13))
    form = pick(*NUMBERING)
    names = [form.format(i + 1) for i in range(k)]
    if chance(0.3):
        names = list(rng.choice(TOPICS, k, replace=False))
    elif chance(0.3):
        names[-1] = pick(*TOPICS)

    keyed = chance(0.25)
    most = np.full(k, pick(1, 1, 4, 5, 10)) if chance(0.5) else rng.choice([1, 2, 3, 5, 10, 25], k)
    skill = 1 / (1 + np.exp(-rng.normal(0.4, 1, (n, 1)) - rng.normal(0, 0.7, k)))
    steps = pick(1, 1, 2, 4)
    marks = rng.binomial(most * steps, skill) / steps
    if keyed:
        most = rng.choice([1, 2, 3], k) if chance(0.4) else np.ones(k, dtype=int)
        marks = (rng.random((n, k)) < skill) * most * 1.0
    elif chance(0.1):
        marks[marks == 0] = -0.25
    marks[rng.random((n, k)) < pick(0, 0, 0.04)] = np.nan
    weights = rng.choice([0.5, 1, 2, 3], k) if not keyed and chance(0.15) else None
    away = rng.integers(n) if chance(0.4) else None
    if away is not None:
        marks[away] = np.nan
    worth = marks if weights is None else marks * weights
    totals = np.where(np.isnan(marks).all(axis=1), np.nan, np.nansum(worth, axis=1))
    out_of = (most if weights is None else most * weights).sum()

    key = rng.integers(4, size=k)
    columns = []  # header, cells, and the item's number or None
    for j, name in enumerate(names):
        cells = [shown(x) for x in marks[:, j]]
        if keyed:
            chosen = (key[j] + (marks[:, j] == 0) * rng.integers(1, 4, n)) % 4
            cells = ["ABCD"[c] if cell else "" for c, cell in zip(chosen, cells, strict=True)]
        columns.append([name, cells, j])
    if away is not None:
        word = pick("", "abs", "Absent", "-")
        for column in columns[: pick(1, k)]:
            column[1][away] = word
    maxima = pick("header", "row", None, None) if not keyed or (most == 1).all() else "row"
    if maxima == "header":
        form = pick("{} /{}", "{} ({})", "{} ({} marks)", "{} [max {}]")
        for column, top in zip(columns, most, strict=True):
            column[0] = form.format(column[0], top)

    def numbers(name, values):
        return [name, [shown(x) for x in values], None]

    if k > 3 and chance(0.25):
        half, labels = k // 2, pick(("Part A", "Part B"), ("Section 1", "Section 2"), ("X", "Y"))
        parts = [np.nansum(part, axis=1) for part in (worth[:, :half], worth[:, half:])]
        columns.insert(pick(half, k), numbers(labels[0], parts[0]))
        columns.append(numbers(labels[1], parts[1]))
    if chance(0.6):
        name = pick("Total", "TOTAL", "Score", f"Total /{out_of:g}", "Sum", "Yhteensä")
        written = np.nan_to_num(totals) if chance(0.5) else totals
        written = written + (np.arange(n) == rng.integers(n)) * pick(
            0, 0, 0, 0, 0, 0, 1, -10
        )  # a slip
        columns.insert(pick(0, len(columns), len(columns)), numbers(name, written))
    percent = 100 * totals / out_of
    if chance(0.3):
        columns.append(numbers(pick("%", "Percent", "Prosentti"), percent.round(pick(0, 1))))
    if chance(0.3):
        grades = np.clip(np.nan_to_num(percent) // 20, 0, 4).astype(int)
        columns.append(["Grade", [pick("EDCBA")[g] for g in grades], None])
    if chance(0.2):
        notes = [pick("", "", "", "late", "see me", "extra time") for _ in range(n)]
        columns.append([pick("Notes", "Anything else"), notes, None])
    if chance(0.3):
        name = pick("Gender", "Class", "Age", "Set", "Absences", "Group no")
        columns.insert(0, numbers(name, rng.integers(1, 4, n) + 13 * (name == "Age")))

    people = [[first, last] for first in FIRST for last in LAST]
    people = rng.permutation([p for p in people if p[0][0] != "M" or p[1] in LAST[:7]])[:n]
    ids = [pick("ID", "Student ID", "Reg no"), [f"S{100 + 7 * i}" for i in range(n)], None]
    whole = [pick("Name", "Student", "Pupil", ""), [" ".join(p) for p in people], None]
    split = [["First name", list(people[:, 0]), None], ["Surname", list(people[:, 1]), None]]
    count = ["#", [str(i + 1) for i in range(n)], None]
    who = pick([ids], [whole], [ids, whole], split, [ids, *split], [count, whole])
    columns = who + columns

    def extra(label, values):
        cells = ["" if j is None else str(values[j]) for _, _, j in columns]
        return [*cells[: len(who) - 1], label, *cells[len(who) :]]

    top, bottom, arguments = [], [], {}
    if keyed and (chance(0.5) or (most > 1).any()):
        top.append(extra(pick("Key", "Answer key", "Correct answer"), ["ABCD"[c] for c in key]))
    elif keyed:
        arguments["key"] = "".join("ABCD"[c] for c in key)
    if maxima == "row":
        label = pick("Max", "Max marks", "Out of", "Points possible", "Marks available", "Points")
        pick(top, top, bottom).append(extra(label, most))
    if weights is not None:
        top.append(extra("Weight", weights))
    if chance(0.4):
        means = (np.nansum(marks, axis=0) / np.isfinite(marks).sum(axis=0).clip(1)).round(2)
        bottom += [[""] * len(columns)] * chance(0.5)
        bottom.append(extra(pick("Average", "Class mean", "Year 9 avg", "Keskiarvo", ""), means))
        if chance(0.4):
            bottom.append(extra(pick("Highest", "Top mark"), np.nan_to_num(marks).max(axis=0)))
    if chance(0.15):
        bottom += [[], ["Marked on Monday"]]
    title = [["Spring test", "", "Room 4"], []] * chance(0.3)
    body = [list(row) for row in zip(*(cells for _, cells, _ in columns), strict=True)]
    items = [at for at, column in enumerate(columns, 1) if column[2] is not None]
    header = [column[0] for column in columns]
    if not top and chance(0.15):
        top.append(extra("Topic", rng.choice(TOPICS, k, replace=False)))
    return Made([*title, header, *top, *body, *bottom], totals, items, arguments)
