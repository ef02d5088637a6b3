"""The ``irtlab report`` command."""

import argparse
import warnings
from pathlib import Path

from ..reading import read_responses
from ..reading.keys import names_a_file
from .flags import READING, as_flags, flag, from_flag
from .marks import KINDS
from .page import make_report
from .saving import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("file", type=Path, help="answers or marks: CSV, Excel, SPSS, or a quiz tool's export")
    add("--key", help="a file with item and key columns, the answers (ABDC...), or first-row")
    add("--cut", type=float, help="the lowest passing sum score")
    add("--scores", type=Path, help="also write each person's results to this .csv or .xlsx file")
    add("--kind", choices=KINDS, help="which words and advice to give, if the file cannot tell")
    add("-o", "--output", type=Path, default=Path("report.html"), help="default: report.html")
    add("--title", help="default: the file's name")
    add = parser.add_argument_group("for what the file does not say").add_argument
    for name, (_, meaning) in READING.items():
        add(flag(name), help=meaning)
    add("--match-case", action=argparse.BooleanOptionalAction, help="whether Aa and AA differ")


def run(args: argparse.Namespace) -> None:
    """Write the report, and print what was read and found."""
    inputs = [args.file, *([Path(args.key)] if args.key and names_a_file(args.key) else [])]
    scores = args.scores and args.scores.expanduser()
    check_outputs(args.output.expanduser(), scores, [path.expanduser() for path in inputs])
    given = {name: text for name in READING if (text := getattr(args, name)) is not None}
    reading = {name: from_flag(name, text) for name, text in given.items()}

    try:
        with warnings.catch_warnings(record=True) as caught:
            data = read_responses(args.file, args.key, match_case=args.match_case, **reading)
            title = args.title or args.file.stem
            report = make_report(data, cut=args.cut, kind=args.kind, title=title)
    except ValueError as error:
        raise ValueError(as_flags(str(error))) from error
    for warning in caught:
        warnings.warn(as_flags(str(warning.message)), warning.category, stacklevel=1)
    report.save(args.output, args.scores)
    warned = {str(warning.message) for warning in caught}
    lines = [as_flags(note) for note in data.notes if note not in warned]
    outputs = " and ".join(str(path) for path in (args.output, args.scores) if path)
    print("\n".join([*lines, *repr(report).splitlines()[1:], f"Wrote {outputs}."]))
