"""index.html for the instructor, and a feedback page for each student."""

from functools import cache
from pathlib import Path
from typing import IO

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from grader.classroom.private import for_student
from grader.classroom.results import MARKED, STATUSES, ClassResults, Json, StudentResult
from grader.classroom.summary import ClassSummary
from grader.kit.pictures import count
from grader.report.data import Report
from grader.report.html import report_html, templates

_OUR_FAULT = "The grader failed on this exercise. That is not your fault: tell your instructor."


def write_index(
    results: ClassResults, summary: ClassSummary, files: list[str], file: IO[str]
) -> None:
    template = _templates().get_template("index.html")
    file.writelines(
        template.generate(
            run=results.heading, students=results.students, summary=summary, files=files
        )
    )


def write_feedback(student: StudentResult, file: IO[str]) -> None:
    template = _templates().get_template("feedback.html")
    sections = [(report, _section(report)) for report in student.reports]
    file.write(template.render(student=student, sections=sections))


def _section(report: Json) -> Markup | str:
    """The report as its student may see it, or else a sentence."""
    if report["status"] == "grader-error":  # whose cause may quote a private check
        return _OUR_FAULT
    if report.get("placeholder"):
        return f"{report['file']}: " * bool(report["file"]) + " ".join(report["notes"])
    return Markup(report_html(*for_student(Report.from_json(report))))


@cache
def _templates() -> Environment:
    environment = templates().overlay(
        loader=FileSystemLoader(Path(__file__).with_name("templates"))
    )
    environment.globals = {
        **environment.globals,
        "count": count,
        "MARKED": MARKED,
        "STATUSES": STATUSES,
    }
    return environment
