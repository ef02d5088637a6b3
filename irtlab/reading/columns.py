"""What a column's header says. A whole name can settle what a column is; a word in it cannot."""

import re
from collections import Counter
from functools import lru_cache

import pandas as pd

from .cells import number

WHO = "(student|pupil|learner|candidate|person|participant|respondent|subject|examinee|user)"
# The columns that can identify a person, best first.
IDS = [
    re.compile(pattern)
    for pattern in [
        f"({WHO}|response|record|case|roll|reg|registration|admission|exam) ?(id|number|no|nr|code)"
        "|id (number|nummer)|matri[ck]\\w*( no| number)?|seqn|pid|sid|upn",
        "id",
        "sis ?id|user ?name|login",
        r"e ?mail( address)?|adresse de courriel",
        f"{WHO}|roll|case|record",
    ]
]
FIRST_NAME = r"(first|given|fore|vor) ?names?|first|prénom|nombre"
NAME = re.compile(
    rf"((your|{WHO}( s)?) )?({FIRST_NAME}|(full|last|family|sur|nach)? ?names?)"
    r"|last|nom( de famille)?|apellidos?|naam|namn"
)
BACKGROUND = re.compile(
    r"(what is )?(your )?(gender|sex|age|major|ethnicity|country|date of birth)|how old are you"
    r"|(school|class|section|group|cohort|booklet|book|stud)( ?(id|no|number|code|type|name))?"
    r"|id(book|school|class|stud)|(tutor|year|age) group|female|male|race|education|dob|year"
    r"|semester|teacher|tutor|seat|room|period|condition|version|wave|date|timestamp|attempt|status"
    r"|(s|sl|sr|serial|row) no|no|nr|comments?|notes|remarks?"
    r"|grade|letter grade|rank|gpa|percentile|pass|passed|pass fail|theta"
    r"|geschlecht|alter|gruppe|klasse|sexe|âge|groupe|classe|sexo|género|edad|grupo|leeftijd|kön"
)
TOTAL = re.compile(
    r"((grand|overall|final|raw|test|exam|weighted|total|sum) ?)?(total|sum|score|marks?|points)"
    r"|tot|pts|result|(n|no|number|total) correct|summe|gesamt(punkte)?|punkte|totaal|totale|summa"
)
OUT_OF = re.compile(
    r"(?i)(.*?) ?(?:[(\[]? ?(?:/|\bout of|\bmax\.?:?) ?|[(\[]|\b(?=[\d.,]+ ?(?:marks?|pts|points)))"
    r"(\d{1,3}(?:[.,]\d+)?) ?(%|marks?|pts?\.?|points?|p|m)? ?[)\]]?"
)
ITEM_LABEL = re.compile(r"(item|question|task)s? ?(id|name|number|no|nr)?|q")
QUESTIONS = {"", "q", "qn", "item", "question", "task", "problem", "exercise"}


@lru_cache(maxsize=2**14)
def words(name: str) -> str:
    """Give a column's name as lower-case words: 'StudentID_2' is 'student id 2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|%", spaced.casefold()))


def bare(name: str) -> str:
    """Give a name without what it is marked out of: 'Q1' for 'Q1 (5 marks)'."""
    return match[1] if (match := OUT_OF.fullmatch(name[:300])) else name


def worth(header: dict[str, str], percent: bool = False) -> dict[str, float]:
    """Give the maxima in headers such as 'Q1 /5', or else the weights in 'Essay (30%)'."""
    found = {name: OUT_OF.fullmatch(written[:300]) for name, written in header.items()}
    parts = Counter(match[1] for match in found.values() if match)  # '1(1)' and '1(2)' are parts
    return {
        name: number(match[2])
        for name, match in found.items()
        if match and (match[3] == "%") == percent and (parts[match[1]] == 1 or match[3])
    }


def id_rank(name: str) -> int | None:
    """Say how well a column identifies persons: 0 is best, and None is not at all."""
    return next((rank for rank, form in enumerate(IDS) if form.fullmatch(words(name))), None)


def is_person(name: str) -> bool:
    """Say whether a column holds ids or names."""
    return id_rank(name) is not None or bool(NAME.fullmatch(words(name)))


def is_background(name: str) -> bool:
    """Say whether a column's whole name is that of an id or a plain fact about a person."""
    return name == "#" or is_person(name) or bool(BACKGROUND.fullmatch(words(name)))


def holds_ids(body: pd.DataFrame, name: str) -> bool:
    """Recognise a column that counts the rows, or whose long or padded numbers all differ."""
    if stem(name) not in {None, "column", "unnamed"} and name != "...1":  # R's name for no name
        return False
    cells = body[name].head(500)
    cells = cells[cells != ""]
    if len(cells) < 3 or not cells.is_unique or not cells.str.fullmatch("[0-9]{1,18}").all():
        return False
    counts = (cells.map(int).diff().iloc[1:] == 1).mean() > 0.8
    by_design = len(cells) > 5 or (name == body.columns[0] and int(cells.iloc[0]) < 2)
    return bool((counts and by_design) or cells.str.fullmatch(r"0\d+|\d{4,}").mean() > 0.5)


def who_columns(body: pd.DataFrame) -> list[str]:
    """Give the columns that say who a row is: by their names, or as the first columns of labels."""

    def is_labels(name: str) -> bool:
        cells = body[name].head(200)
        cells = cells[cells != ""]
        is_text = ~cells.str.fullmatch(r"[-+'\d.,%/ ¼½¾⅓⅔]+")
        return cells.nunique() > max(5, 0.7 * len(cells)) and is_text.mean() > 0.7

    first = [n for n in body.columns[:2] if not is_background(n) and stem(n) not in QUESTIONS]
    first = [name for name in first if is_labels(name) or holds_ids(body, name)]
    return [name for name in body.columns if is_person(name) or name in first]


def is_total(name: str) -> bool:
    """Say whether a column's whole name is that of a total."""
    return bool(TOTAL.fullmatch(words(bare(name)) or "total" * name.startswith("/")))


def stem(name: str) -> str | None:
    """Give what comes before a column's number: 'q' for 'Q12', and None if it has no number."""
    said = words(bare(name))
    match = re.match(r"(\D{0,24})\d", said) or re.fullmatch(
        r"(part|section|task|question) \w", said
    )
    return match[1].strip() if match else None


def numbered(names: list[str]) -> list[str]:
    """Give the columns that are numbered in a series, if such columns set the pattern."""
    stems = {name: stem(name) for name in names}
    counts = Counter(stems.values())
    series = {s for s, count in counts.items() if s is not None and count > 1}
    if series & QUESTIONS:
        series &= QUESTIONS
    elif 2 * sum(counts[s] for s in series) < len(names):
        return []
    elif all(len(s) == 1 for s in series):
        series |= {s for s in counts if s and len(s) == 1}  # A1, A2, B1, B2, C1
    return [name for name in names if stems[name] in series]
