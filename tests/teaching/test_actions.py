import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from grader.report import actions
from grader.report.data import Diagnosis, Frame, Report
from tests.support import grade, write_notebook
from tests.teaching.courses import RIGHT_CLIP

MARKUP = "\n".join(
    [
        "<img src=x> [link](page) | cell",
        "```",
        "``````````",
        "# heading",
        "::warning::planted\r::warning::planted",
        "  ##[warning]planted %0A \x1b[31m \u2028::warning::planted",
    ]
)


def failed(text, **fields):
    found = Diagnosis("A check failed", text, frames=[Frame(text, 1, text, text)], printed=text)
    return Report("exercise-3", 1, "failed", 1, 2, notes=[text], diagnosis=found, **fields)


def test_student_text_is_inert_in_the_summary():
    page = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(actions.summary([failed(MARKUP, file=MARKUP)]))
    )
    assert "&lt;img src=x&gt;" in page
    assert page.count("<pre>") == 1
    assert not re.search("<img|<a |<h1|\x1b", page)


def test_student_text_is_inert_in_the_log():
    *plain, annotation = "\n".join(actions.log([failed(MARKUP, file=MARKUP)])).splitlines()
    assert plain == ["exercise-3 - not yet, 1 of 2 points", "0 of 1 passed, 1 of 2 points"]
    assert re.fullmatch(r"::error file=[^,:]*,line=1,title=[^,:]*::.*", annotation)
    assert annotation.count("::") == 2
    assert "##[" not in annotation
    assert "%250A" in annotation


def test_the_limits_of_github_are_kept():
    reports = [replace(failed("word " * 6000), exercise=f"e{n}") for n in range(12)]
    page = actions.summary(reports)
    assert len(page.encode()) < 2**20
    assert "Too long to show" in page
    annotations = [line for line in actions.log(reports) if line.startswith("::")]
    assert len(annotations) == 10
    assert max(map(len, annotations)) < 4096


@pytest.mark.parametrize(
    ("answer", "status", "says"),
    [
        (None, 0, "not started | 0 / 3"),
        (RIGHT_CLIP, 0, "passed | 3 / 3"),
        ("def clip(text, length):\n    print('::warning::planted')\n    return 1 / 0", 1, "Zero"),
    ],
)
def test_the_command(course, answer, status, says):
    (course / "pyproject.toml").write_text("[tool.agent-loop-lab]\nexercises = ['clip-results']")
    notebook, summary = course / "exercises" / "clip-results.ipynb", course / "summary.md"
    if answer:
        write_notebook(notebook, ("code", answer.splitlines(keepends=True)))
    summary.write_text("From earlier in the step.\n")
    done = grade("actions", cwd=course, GITHUB_STEP_SUMMARY=str(summary))
    assert done.returncode == status
    assert summary.read_text("utf-8").startswith("From earlier")
    assert says in summary.read_text("utf-8")
    assert "planted" not in done.stdout + done.stderr
    lines = re.findall(r"::error file=exercises/clip-results.ipynb,line=(\d+),", done.stdout)
    source = notebook.read_text().splitlines()
    assert [source[int(n) - 1].strip() for n in lines] == ['"    return 1 / 0"'] * status
