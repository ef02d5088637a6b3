"""The layouts that quiz and survey tools write. Each says which columns are the questions."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from .cells import BLANKS, NUMBER, counted, each, listed, mark, number, numbers
from .columns import is_background, who_columns, words, worth
from .request import Request, Sheet, to_paste
from .rows import sort_rows
from .table import Table, check_complete, distinct, filled_rows
from .wide import wide_sheet

MOODLE_QUESTION = re.compile(
    rf"(\w{{1,10}}\.? \S{{1,16}}) / ?({NUMBER})"
)  # "Q. 2a /1.00", "F 1 /1,00"
MOODLE_GRADE = re.compile(r"(?i)(?!total)[^\d/]*[^\d/ ]/(\d+[.,]\d+)|grade/\d+")
OUT_OF = re.compile(rf"(--|{NUMBER}) ?/ ?({NUMBER})")  # "1.00 / 1"
QUALTRICS_METADATA = re.compile(
    r"(start|end|recorded) ?date|status|ip ?address|progress|duration.*|finished|recipient.*"
    r"|external.*|location.*|distribution ?channel|user ?language|response ?set|sc \d[ \d]*"
    r"|q [a-z].*|.* do( \d+)?|do .*|.* (first click|last click|page submit|click count)"
)


def moodle(table: Table, request: Request) -> Sheet | None:
    """Read a quiz's grades report, in any language, or its responses report in English."""
    grade = next((name for name in table.header if MOODLE_GRADE.fullmatch(name)), None)
    found = {name: match for name in table.header if (match := MOODLE_QUESTION.fullmatch(name))}
    responses = _series(table, "response")
    if grade is None or not (found or responses):
        return None
    body, out_of = filled_rows(table.body), number(grade.rpartition("/")[2])
    about = body.drop(columns=[n for n in body.columns if "/" in n or n in responses.values()])
    said = (~about.isin(BLANKS)).sum(axis=1)
    averages = body.index.isin(body.index[-2:]) & (said <= 1) & (said.median() > 2)
    request.set_aside(body.index[averages], "Moodle's averages")
    states = body[[name for name in body.columns if words(name) in {"state", "status"}]].map(words)
    unfinished = states.isin(["in progress", "overdue", "never submitted"]).any(axis=1)
    unfinished = (unfinished | (body[grade] == "-")) & ~averages
    request.set_aside(body.index[unfinished], "an attempt that was not finished")
    table = replace(table, body=body[~averages & ~unfinished])
    if not found:
        return _moodle_responses(table, grade, out_of, request)

    def earned(cell: str) -> str:
        return "0" if cell == "-" else "" if re.search(r"[^\W\d]{3}", cell) else cell

    marks = {name: each(table.body[name], earned) for name in found}
    _note_ungraded(pd.DataFrame(marks).eq("") & table.body[list(found)].ne(""), request)
    request.notes.append("A question with '-' for its mark was not answered and scores 0.")
    columns = dict(zip(distinct([match[1] for match in found.values()]), found, strict=True))
    maxima = {item: number(found[name][2]) for item, name in columns.items()} | {grade: out_of}
    table.body = table.body.assign(**marks)
    return _sheet("a Moodle grades export", table, columns, {}, maxima, grade, request)


def _moodle_responses(table: Table, grade: str, out_of: float, request: Request) -> Sheet:
    """Take the key from the right answers, or else from an attempt with the full grade."""
    responses, rights = _series(table, "response"), _series(table, "right answer")
    body = table.body
    source = body if rights else body[numbers(body[grade]) == out_of]
    key: dict[str, tuple[str, ...]] = {}
    for n, item in responses.items():
        answers = set(source[rights.get(n, item)]) - BLANKS
        key |= {item: tuple(answers)} if len(answers) == 1 or (answers and not rights) else {}
    if len(key) < len(responses) and request.key is None:
        raise ValueError(
            "This is a Moodle responses export that does not show one right answer to every "
            "question. Give key=, or export the Grades report instead."
        )
    check_complete(table, body.index)
    items = list(responses.values())
    maxima = dict.fromkeys(items, out_of / len(items))
    body = body.drop(columns=[*rights.values(), *_series(table, "question").values()])
    layout = "a Moodle responses export"
    return Sheet(
        layout, body, items, grade, maxima=maxima, key=key, order=_order(body), export=True
    )


def canvas(table: Table, request: Request) -> Sheet | None:
    """Read a student analysis, where the points column after a question is headed by its worth."""
    names = list(table.header)
    questions = [i for i, name in enumerate(names) if re.fullmatch(r"\d+ ?:.*", name)]
    most = [number(re.sub(r"(\.\d+)\.\d+$", r"\1", table.header[name])) for name in names]
    points = {i for i, value in enumerate(most) if value >= 0}
    if not questions or not points:
        return None
    step = -1 if min(points) < questions[0] else 1
    pairs = {names[i]: i + step for i in questions if i + step in points}
    if len(pairs) < max(len(points), len(questions)):
        raise ValueError(
            "This looks like a Canvas student analysis, but not every question has a points "
            "column beside it. Use the file with its columns as Canvas wrote them."
        )
    columns, maxima = (
        {q: names[i] for q, i in pairs.items()},
        {q: most[i] for q, i in pairs.items()},
    )
    answers, total = {item: item for item in pairs}, _column(table, "score")
    return _sheet("a Canvas student analysis", table, columns, answers, maxima, total, request)


def new_quizzes(table: Table, request: Request) -> Sheet | None:
    """Read Canvas New Quizzes, with ItemID, ItemType, the answer and EarnedPoints by question."""
    names, written = list(table.header), [name.casefold() for name in table.header.values()]
    points = [at for at, name in enumerate(written) if name == "earnedpoints"]
    if not points or "itemid" not in written:
        return None
    total = _column(table, "overall ?score")
    blocks = all(written[at - 3 : at - 1] == ["itemid", "itemtype"] for at in points)
    if not (total and blocks) or any(len(set(table.body[names[i - 3]]) - {""}) > 1 for i in points):
        raise ValueError(
            "This looks like a Canvas New Quizzes export, but its columns do not each hold one "
            "question. Save the points with a column for each question and a row for each person."
        )
    columns = {names[at - 1]: names[at] for at in points}
    spare = [
        n for n, w in zip(names, written, strict=True) if w in {"itemid", "itemtype", "status"}
    ]
    table = replace(table, body=table.body.drop(columns=spare))
    layout = "a Canvas New Quizzes export"
    return _sheet(layout, table, columns, {item: item for item in columns}, {}, total, request)


def google_forms(table: Table, request: Request) -> Sheet | None:
    """Read a Google Forms quiz: an answer, a '[Score]' and a '[Feedback]' column per question."""
    names, body = list(table.header), table.body
    headers = [table.header[name].casefold() for name in names]
    columns = {}
    for position, header in enumerate(headers):
        title = re.fullmatch(r"(.*?) ?\[([^\[\]]+)\]", header)
        if title and (title[2] == "score" or any(map(OUT_OF.fullmatch, body.iloc[:20, position]))):
            same = [i for i, other in enumerate(headers) if other == title[1]]
            nearest = min(same, key=lambda i: abs(i - position), default=None)
            name = names[position].rpartition("[")[0].strip() if nearest is None else names[nearest]
            columns[name] = names[position]
    if not columns:
        return None
    body, maxima = filled_rows(body).copy(), {}
    for item, column in columns.items():
        parts = {cell: OUT_OF.fullmatch(cell) for cell in body[column].unique()}
        maxima[item] = max((number(p[2]) for p in parts.values() if p), default=1.0)
        earned = body[column].map({cell: p[1] if p else cell for cell, p in parts.items()})
        body[column] = earned.mask((earned == "--") & (body.get(item, "") == ""), "0")
        maxima[item] *= not is_background(item)
    scored = {column: item for item, column in columns.items() if maxima[item]}
    _note_ungraded(body[list(scored)].rename(columns=scored) == "--", request)
    spare = [n for n in names if table.header[n].endswith("]") and n not in columns.values()]
    table = replace(table, body=body.drop(columns=[n for n in spare if n not in columns]))
    answers, total = {item: item for item in columns if item in body}, _column(table, "total score")
    return _sheet("a Google Forms quiz", table, columns, answers, maxima, total, request)


def microsoft_forms(table: Table, request: Request) -> Sheet | None:
    """Read a Microsoft Forms quiz, with columns headed 'Points - ' and a question's text."""
    total = _column(table, "total points")
    found = {name: re.fullmatch(r"(?i)(points|feedback) [-–] (.+)", name) for name in table.header}
    columns = {m[2]: name for name, m in found.items() if m and m[1].casefold() == "points"}
    if not (columns and total):
        return None
    body = filled_rows(table.body).copy()
    answers = {item: item for item in columns if item in body}
    scored = [item for item in answers if (body[columns[item]] != "").any()]
    for item in scored:
        body.loc[(body[item] == "") & (body[columns[item]] == ""), columns[item]] = "0"
    _note_ungraded(pd.DataFrame({item: body[columns[item]] == "" for item in scored}), request)
    spare = [name for name, match in found.items() if match and name not in columns.values()]
    if (email := _column(table, "email")) and body[email].str.contains("@").all():
        request.person = request.person or email  # its ID counts attempts, not persons
    table = replace(table, body=body.drop(columns=spare))
    return _sheet("a Microsoft Forms quiz", table, columns, answers, {}, total, request)


def gradescope(table: Table, request: Request) -> Sheet | None:
    """Read an assignment's scores, with headers such as '1: Limits (2.0 pts)'."""
    total, maxima = _column(table, "total score"), worth(table.header)
    columns = {name: name for name in maxima if name.casefold().endswith(" pts)")}
    if not (columns and total and _column(table, "max points")):
        return None
    return _sheet("a Gradescope export", table, columns, {}, maxima, total, request)


def zipgrade(table: Table, request: Request) -> Sheet | None:
    """Read the full format, with Stu1, PriKey1, Points1 and Mark1 for each question."""
    chosen, points, keys = (_series(table, name) for name in ("stu", "points", "pri ?key"))
    if not (chosen and points and keys):
        return None
    if (version := _column(table, "key version")) and len(set(table.body[version]) - {""}) > 1:
        request.notes.append(
            "The quiz has several versions. Totals are right, but an item's statistics hold only "
            "if its number is the same question in each."
        )
    columns, answers = ({f"Q{n}": name for n, name in found.items()} for found in (points, chosen))
    table = replace(
        table, body=table.body.drop(columns=[*keys.values(), *_series(table, "mark").values()])
    )
    total = _column(table, "earned points")
    return _sheet("a ZipGrade export", table, columns, answers, {}, total, request)


def blackboard(table: Table, request: Request) -> None:
    """Refuse Blackboard's results, which have no total by which a reading could be checked."""
    scores = _series(table, "auto score")
    if (scores or _column(table, "auto score")) and not (scores and request.items):
        raise ValueError(
            "This looks like a Blackboard results download, which irtlab does not read: its "
            "columns may hold a different question for each person, and it has no total to check. "
            "If all had the same questions in the same order and none was marked by hand, set "
            f"{to_paste(list(scores.values()), list(table.header))} on the download by user."
        )


def qualtrics(table: Table, request: Request) -> Sheet | None:
    """Read a Qualtrics export: names, then question texts, then (in newer CSV) import ids."""
    top = filled_rows(table.body.head(20)).head(2)
    if top.empty:
        return None
    imports = top.index[top.map(lambda cell: "importid" in cell.casefold()).mean(axis=1) > 0.5]
    texts = dict(zip(table.header, top.iloc[0], strict=True))
    said = {name: texts[name] if re.fullmatch(r"[Vv]\d+", name) else name for name in texts}
    plain = {words(said[name]).replace(" ", ""): name for name in texts}
    has_texts = "responseid" in plain and not re.search(r"\d|_", texts[plain["responseid"]])
    if imports.empty and not (has_texts and "startdate" in plain):
        return None
    last = imports[0] if len(imports) else top.index[0]
    request.set_aside(table.body.loc[:last].index, "Qualtrics's further headers")
    body = table.body.loc[last + 1 :]
    if "status" in plain:
        trial = (
            body[plain["status"]].map(words).str.fullmatch("1|2|8|9|12|17|.*(preview|test|spam)")
        )
        request.set_aside(body.index[trial], "a preview, a test or spam")
        body = body[~trial]
    table = replace(table, body=body.mask(body == "-99", ""))  # seen but not answered
    sheet = wide_sheet(table, request, "a Qualtrics export")
    for name in sheet.body.columns:
        origin = str(top.at[last, name]).upper() if len(imports) else "QID1"
        typed = "TEXT" in origin + name.upper() and each(body[name], mark, float).isna().all()
        is_question = "QID" in origin and not typed
        aside = QUALTRICS_METADATA.fullmatch(words(said[name])) or not is_question
        sheet.titles[name] = (
            "status" if aside else texts[name] or name
        )  # a name of plain background
    request.person = request.person or plain.get("responseid")
    return replace(sheet, survey=True)


LAYOUTS: list[Callable[[Table, Request], Sheet | None]] = [qualtrics, moodle, new_quizzes]
LAYOUTS += [gradescope, canvas, google_forms, microsoft_forms, zipgrade, blackboard]


def _column(table: Table, pattern: str) -> str | None:
    return next((name for name in table.header if re.fullmatch(pattern, words(name))), None)


def _series(table: Table, pattern: str) -> dict[str, str]:
    """Give the columns such as 'Response 1' and 'Response 2', by their numbers."""
    found = {name: re.fullmatch(rf"(?i){pattern} ?(\d[\w.]*)", name) for name in table.header}
    return {match[1]: name for name, match in found.items() if match}


def _order(body: pd.DataFrame) -> pd.Series | None:
    """Give the column that sorts one person's attempts."""
    for pattern in "attempt", "started( on)?|submitted|timestamp|start time":
        for name in body.columns:
            if re.fullmatch(pattern, words(name)):
                return body[name]
    return None


def _note_ungraded(ungraded: pd.DataFrame, request: Request) -> None:
    if count := int(ungraded.to_numpy().sum()):
        request.warn(
            f"Still to be graded, and so read as missing: {counted(count, 'answer')} to "
            f"{listed(ungraded.columns[ungraded.any()])}."
        )


def _sheet(
    layout: str,
    table: Table,
    marks: Mapping[str, str],
    answers: Mapping[str, str],
    maxima: dict[str, float],
    total: str | None,
    request: Request,
) -> Sheet:
    """Make a sheet from the column of marks, and any column of answers, of each question."""
    body = filled_rows(table.body)
    if len(body):
        body = sort_rows(replace(table, body=body), request)[0]
        nobody = body[[*who_columns(body), *marks.values()]].isin(BLANKS).all(axis=1)
        request.set_aside(body.index[nobody], "no person and no answers")
        body = body[~nobody]
    if body.empty:
        raise ValueError(f"The file is {layout} with no finished attempts.")
    check_complete(table, body.index)
    blank = {item: body[name].isin(BLANKS).all() for item, name in marks.items()}
    unscored = [i for i in marks if maxima.get(i) == 0 and not numbers(body[marks[i]]).abs().sum()]
    items = [item for item in marks if item not in unscored and not blank[item]]
    if not items:
        raise ValueError("No question in the file carries any marks.")
    given = pd.DataFrame({i: body[answers[i]] for i in items if i in answers}, body.index)
    spare = {*marks.values(), *(answers[item] for item in given.columns)}
    cells = body.drop(columns=list(spare)).assign(**{item: body[marks[item]] for item in items})
    return Sheet(
        layout, cells, items, total, maxima=maxima, answers=given, order=_order(body), export=True
    )
