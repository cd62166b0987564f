"""Reports for GitHub Actions: a job summary, and a log with annotations.

Student text stands only in a fenced block of the summary, or escaped in an annotation.
"""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.report.data import Report
from grader.report.terminal import report_text
from grader.report.text import for_log, printable
from grader.report.wording import STATUS, heading, standing

_SUMMARY_BYTES = 1_000_000  # GitHub refuses a summary of over 1 MiB
_MOST_ANNOTATIONS = 10
_ANNOTATION_LENGTH = 4000

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, **str.maketrans({":": "%3A", ",": "%2C"})}


def needs_attention(report: Report) -> bool:
    """An exercise that has not been started is no failure: its week may not have come."""
    return report.status not in ("passed", "not-started")


def summary(reports: Sequence[Report]) -> str:
    lines = [f"## {_total(reports)}", "", "| exercise | status | points |", "|---|---|--:|"]
    for report in reports:
        points = f"{report.score} / {report.max_score}"
        lines.append(f"| {_inline(heading(report))} | {STATUS[report.status]} | {points} |")
    page = "\n".join(lines) + "\n"
    for report in reports:
        if needs_attention(report) or report.notes:
            title = f"\n### {_inline(heading(report))}\n\n"
            details = _fenced(report_text(report))
            fits = len((page + title + details).encode()) <= _SUMMARY_BYTES
            page += title + (details if fits else "Too long to show. Run `grade` on it yourself.\n")
    return page


def log(reports: Sequence[Report]) -> Iterator[str]:
    for report in reports:
        yield for_log(f"{heading(report)} - {standing(report)}")
    yield _total(reports)
    yield from map(_annotation, list(filter(needs_attention, reports))[:_MOST_ANNOTATIONS])


def _total(reports: Sequence[Report]) -> str:
    passed = sum(report.status == "passed" for report in reports)
    score, most = sum(r.score for r in reports), sum(r.max_score for r in reports)
    return f"{passed} of {len(reports)} passed, {score} of {most} points"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@#]", r"\\\g<0>", printable(text).replace("\n", " "))


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text + " ``"))) + 1)
    return f"{fence}text\n{text}{fence}\n"


def _annotation(report: Report) -> str:
    found = report.diagnosis
    parts = [found.happened, found.why, found.look] if found else [standing(report)]
    message = "\n".join(for_log(line) for part in parts for line in part.splitlines())
    properties = {
        "file": Path(report.file or "").as_posix(),
        "line": str(_line_in_file(report)),
        "title": f"{report.exercise}: {found.title}" if found else report.exercise,
    }
    named = ",".join(f"{k}={for_log(v).translate(_IN_PROPERTY)}" for k, v in properties.items())
    return f"::error {named}::{message[:_ANNOTATION_LENGTH].translate(_IN_MESSAGE)}"


def _line_in_file(report: Report) -> int:
    """The line of the notebook's JSON with the code at fault, where only one has it. Else 1."""
    frames = report.diagnosis.frames if report.diagnosis else []
    if frames and frames[-1].source and report.file:
        source = frames[-1].source.strip()
        stored = (
            source if report.file.endswith(".py") else json.dumps(source, ensure_ascii=False)[1:-1]
        )
        with contextlib.suppress(OSError):
            lines = Path(report.file).read_bytes().decode(errors="replace").split("\n")
            places = [number for number, line in enumerate(lines, 1) if stored in line]
            if len(places) == 1:
                return places[0]
    return 1
