"""A report as HTML, for a notebook or a page. The templates escape all that they are given."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.report import wording
from grader.report.data import Report
from grader.report.text import printable


def report_html(report: Report, footer: str = "") -> str:
    template = templates().get_template("report.html")
    return template.render(report=report, progress=wording.Progress.of(report), footer=footer)


def hints_html(hints: list[str], total: int, footer: str) -> str:
    return templates().get_template("hints.html").render(hints=hints, total=total, footer=footer)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["prose"] = _prose
    environment.globals.update(heading=wording.heading, standing=wording.standing)
    return environment


def _prose(text: str) -> Markup:
    """Escaped text, in which `code` is set as code."""
    escaped = str(escape(printable(text)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))
