"""An instructor's commands: `class` and `merge`."""

import argparse
import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.cli.common import add_command
from grader.course.course import UsageError, find_course
from grader.engine.worker import GraderFault

if TYPE_CHECKING:
    from grader.classroom.outputs import Exports


def add_commands(commands: Any) -> None:
    summary = "grade a whole class, from a folder or an LMS download"
    parser = add_command(commands, grade_class, summary, name="class")
    option = parser.add_argument
    option("submissions", metavar="SUBMISSIONS", type=Path, help="a folder or a zip")
    _add_outputs(parser)
    option(
        "--exercise",
        action="append",
        default=[],
        help="may be repeated; by default, every exercise that someone handed in",
    )
    option("--jobs", type=_positive, metavar="N", help="by default, one for each core")
    option("--seed", type=int, metavar="N", help="by default, the last run's or a new one")
    option("--shard", type=_shard, default=(1, 1), metavar="I/N", help="grade the I-th of N parts")
    option("--checks", type=Path, metavar="DIR", help="private checks, which count in the score")
    option("--require-sandbox", action="store_true", help="refuse to run without full confinement")

    parser = add_command(commands, merge_shards, "join the shards of a class", name="merge")
    parser.add_argument(
        "shards", metavar="SHARD_DIR", type=Path, nargs="+", help="each shard's --out folder"
    )
    _add_outputs(parser)


def grade_class(arguments: argparse.Namespace) -> int:
    from grader.classroom import outputs, run, terminal

    with _harmless_errors():
        course, exports = find_course(), _exports(arguments)
        request = run.Request(
            arguments.submissions,
            arguments.out,
            [course.exercise_id(typed) for typed in arguments.exercise],
            arguments.jobs,
            arguments.seed,
            arguments.shard,
            arguments.checks,
            arguments.require_sandbox,
        )
        inputs = [request.submissions, request.checks, arguments.moodle]
        with outputs.claim(request.out, [path for path in inputs if path], _warn) as store:
            with terminal.progress_bar() as on_progress:
                results, reused = run.grade_class(course, request, store, on_progress)
            written = outputs.write_outputs(results, request.out, exports)
            terminal.show_summary(results, written, request.out, reused)
    return 3 if written.summary.faults else 0


def merge_shards(arguments: argparse.Namespace) -> int:
    from grader.classroom import merge, outputs, terminal

    with _harmless_errors():
        exports, results = _exports(arguments), merge.merge(arguments.shards)
        inputs = [*arguments.shards, arguments.moodle]
        with outputs.claim(arguments.out, [path for path in inputs if path], _warn):
            written = outputs.write_outputs(results, arguments.out, exports)
            terminal.show_summary(results, written, arguments.out)
    return 3 if written.summary.faults else 0


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--out", required=True, type=Path, metavar="DIR", help="where the results go")
    option("--canvas", action="store_true", help="write canvas.csv, for Canvas's import")
    option("--moodle", type=Path, metavar="WORKSHEET", help="fill in this worksheet, as moodle.csv")
    option("--junit", action="store_true", help="write junit.xml")


def _exports(arguments: argparse.Namespace) -> "Exports":
    from grader.classroom.moodle import read_worksheet
    from grader.classroom.outputs import Exports

    worksheet = read_worksheet(arguments.moodle) if arguments.moodle else None
    return Exports(arguments.canvas, worksheet, arguments.junit)


def _warn(message: str) -> None:
    from grader.report.text import for_log

    print(f"grade: {for_log(message)}", file=sys.stderr)


@contextlib.contextmanager
def _harmless_errors() -> Iterator[None]:
    """An error's message may quote the name of a student or of their file."""
    from grader.report.text import for_log

    try:
        yield
    except (UsageError, OSError) as error:
        raise UsageError(for_log(str(error))) from None
    except GraderFault as fault:
        raise GraderFault(for_log(str(fault))) from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, as in 2/4")
    return int(found[1]), int(found[2])
