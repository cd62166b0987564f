"""A few whole reports, word for word. `PIN_REPORTS=1` writes them anew, for you to read."""

import os

import pytest

from grader.report.terminal import report_text
from tests.answers import EXERCISES, answers
from tests.support import ROOT, grade_cells

# The first of an exercise's wrong answers that has this mistake.
PINNED = {
    "exercise-3": "limit-off-by-one",
    "exercise-4": "defect-swallowed",
    "exercise-6": "requests-merged",
    "exercise-11": "false-repeat",
    "exercise-14": "wrong-call-id",
}


@pytest.mark.parametrize("exercise", PINNED)
def test_a_report_reads_as_it_is_pinned(exercise):
    source = next(source for id, source in answers(exercise).WRONG if id == PINNED[exercise])
    text = report_text(grade_cells(source, exercise=exercise, seed=1))
    pinned = ROOT / "tests" / "pinned" / f"{EXERCISES[exercise]}.txt"
    if os.environ.get("PIN_REPORTS"):
        pinned.write_text(text, "utf-8")
    assert text == pinned.read_text("utf-8")
