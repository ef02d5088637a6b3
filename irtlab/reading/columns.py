"""Tell the items from the ids, names, totals and background columns."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from .cells import BLANKS, listed, numbers
from .request import Request, find

WHO = "(student|candidate|person|participant|respondent|subject|examinee|user|response|record|case)"
# The columns that can identify a person, best first.
IDS = [
    re.compile(pattern)
    for pattern in [
        f"{WHO} ?(id|number|no|nr|code)|id (number|nummer)|matri[ck].*|seqn|pid|sid",
        "id",
        "sis id|user ?name|login",
        r"e ?mail( \w+)?",
        WHO,
    ]
]
NAME = re.compile(r"((your|student|full|first|last|given|family) ?)?name|surname|(vor|nach)name")
BACKGROUND = re.compile(
    rf"\b({WHO}|{WHO}?id|(book|school|class|stud)id|id(book|school|class|stud)|seqn|matri[ck]\w*"
    r"|(first|last|sur|user|full|vor|nach)?name|e ?mail|login|phone|address"
    r"|(sub)?total|tot|sum|sumscore|mean|average|percent(age|ile)?|pct|rank|gpa|theta|pass(ed)?"
    r"|gender|sex|female|male|age|race|ethnicity|major|education|language|country|school|class"
    r"|section|group|cohort|year|semester|teacher|condition|booklet|form|version|weight|wave"
    r"|date|time|timestamp|duration|rt|attempt|status|comments?|notes?|remarks?|feedback|text"
    r"|unnamed|geschlecht|alter|gruppe|klasse|summe|gesamt\w*|sexe|âge|groupe|classe|sexo|género"
    r"|edad|grupo|nota|geslacht|leeftijd|totaal|kön|ålder|summa)\b"
)
NO_WORDS = re.compile(r"[\d ]*%|/ ?[\d.,]+|\.\.\.\d+")  # "100%", "/20", and R's "...1" for no name
ITEM_RANGE = re.compile(r"(?i)([a-z]+) ?\d+ ?(-|\N{EN DASH}|\+|to) ?\1 ?\d+")  # "Q1-Q10"
# These name a total when they stand alone, and an item when they carry a number: "score 3".
TOTAL = re.compile(
    r"\b(score|points|pts|punkte|marks?|grade|result|correct|raw|no|nr|number|index|row)\b"
)
SENTENCE = re.compile(r"\b(an?|the|is|are|what|which|how) [^\d]|^(response|case) \d")
ABOUT_YOU = re.compile(
    r"\b(your (\w+ )?(name|id|gender|sex|age|major|class|section)|how old are you|consent"
    r"|e ?mail address|student (id|number)|(year|grade|class|section|group) are you)\b"
)
NOT_A_TOPIC = re.compile(
    r"\b(id|name|e ?mail|gender|sex|age|(sub)?total|time|rt|duration|text|comments?|feedback)$"
)
COURSEWORK = {"hw", "homework", "quiz", "exam", "test", "midterm", "lab", "part", "assignment"}


def words(name: str) -> str:
    """Give a column's name as lower-case words: 'StudentID_2' is 'student id 2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def id_rank(name: str) -> int | None:
    """Say how well a column identifies persons: 0 is best, and None is not at all."""
    return next((rank for rank, form in enumerate(IDS) if form.fullmatch(words(name))), None)


def is_background(name: str) -> bool:
    """Say whether a column's name shows that it is not an item."""
    plain = words(re.sub(r"(/|\(|out of|max).*\d.*", "", name))
    if id_rank(name) is not None or NAME.fullmatch(plain) or NO_WORDS.fullmatch(name):
        return True
    if ABOUT_YOU.search(plain) or ITEM_RANGE.fullmatch(name):
        return True
    if "?" in name or len(plain.split()) > 4 or SENTENCE.search(plain):
        return False  # the text of a question, which may use any word
    if re.match(r"(q|item|question) \d", plain):
        return bool(NOT_A_TOPIC.search(plain))  # "Q1 mean" is about means, but "Q1 time" is a time
    return bool(BACKGROUND.search(plain) or (TOTAL.search(plain) and not re.search(r"\d", plain)))


def stem(name: str) -> str | None:
    """Give what comes before a column's number: 'q' for 'Q12', and None if it has no number."""
    match = re.match(r"(\D{0,24})\d", words(name))
    return match[1].strip() if match else None


def named_items(names: list[str], request: Request) -> list[str] | None:
    """Give the columns that items= names, where 'first:last' stands for a run of them."""
    if request.items is None:
        return None
    chosen = find(request.items, names, "items")
    return [name for name in names if name in chosen]


def choose_items(body: pd.DataFrame, request: Request, keyed: bool) -> list[str]:
    """Choose the items by their names and contents, and note why each other column is not one."""
    why = {name: "ids, totals or background" for name in body.columns if is_background(name)}
    if request.person:
        why[find([request.person], list(body.columns), "person")[0]] = "the persons' ids"

    def left() -> list[str]:
        return [name for name in body.columns if name not in why]

    stems = Counter(stem(name) for name in left())
    series = {s for s, count in stems.items() if s is not None and count > 1}
    series = series - COURSEWORK - {"column"} or series
    if series & {"q", "item", "question"} or sum(stems[s] for s in series) >= max(
        2, 0.5 * len(left())
    ):
        letters = {ord(s) for s in stems if s and len(s) == 1}
        series |= {chr(c) for c in letters if {c - 1, c + 1} & letters}  # A1, A2, B1, B2, C1
        why |= {n: "not numbered as the items are" for n in left() if stem(n) not in series}
    else:
        series = set()

    sample = body.head(2000)
    values = {name: set(sample[name].unique()) - BLANKS for name in left()}
    usual = np.median([len(v) for v in values.values()] or [0])
    for name, seen in values.items():
        numbered = stem(name) in series and stem(name) != "column"
        marks = numbers(pd.Series(sorted(seen), dtype=object))
        if not seen and not (body[name] != "").any():
            why[name] = "empty"
        elif numbered:
            continue
        elif len(seen) > max(3 * usual, 8) or len(seen) == len(sample) > max(usual, 4):
            why[name] = "far more different values than the items have"
        elif not keyed and request.levels is None and marks.isna().mean() > 0.5:
            why[name] = "text, and there is no key= to score it"
    if not keyed and len(left()) > 2:
        why |= _totals(sample[left()])

    reasons = defaultdict(list)
    for name, reason in why.items():
        reasons[reason].append(name)
    found = [f"{listed(names, 20)} ({reason})" for reason, names in reasons.items()]
    if not left():
        raise ValueError(
            f"Found no items among the columns: {'; '.join(found)}. Name them with items=."
        )
    if found:
        request.notes.append(f"Not items: {'; '.join(found)}. items= overrides this.")
    if not series and not keyed:
        request.notes.append(f"Check that these are all items: {listed(left(), 40)}.")
    return left()


def _totals(sample: pd.DataFrame) -> dict[str, str]:
    """Find the columns that add up all the others, or a run of their neighbours."""
    names = list(sample.columns)
    scores = np.nan_to_num(np.array([numbers(sample[name]) for name in names]))
    running = np.vstack([np.zeros(len(sample)), scores.cumsum(axis=0)])
    position = {sums.round(6).tobytes(): at for at, sums in enumerate(running)}
    why = {}
    for at, column in enumerate(scores):
        if len(set(column)) <= 2:
            continue
        start = position.get((running[at] - column).round(6).tobytes(), at)
        end = position.get((running[at + 1] + column).round(6).tobytes(), at)
        parts = scores[start:at] if start < at else scores[at + 1 : end]
        if np.allclose(2 * column, running[-1]):
            why[names[at]] = "the sum of the items"
        elif len(sample) > 5 and len(parts) > 1 and column.max() > parts.max():
            why[names[at]] = "the sum of the columns beside it"
    return why
