"""Telling which exercise a nameless file answers."""

import shutil

import pytest

from grader.course.course import find_course
from grader.grading.finder import Finder
from tests.answers import solution
from tests.support import ROOT

COURSE = find_course(ROOT)


@pytest.mark.parametrize("exercise_id", COURSE.checks)
def test_by_its_check_cell_or_by_its_code_alone(tmp_path, exercise_id):
    whole = shutil.copy(ROOT / "solutions" / f"{exercise_id}.ipynb", tmp_path / "Untitled.ipynb")
    script = tmp_path / "homework.py"
    script.write_text(solution(exercise_id), encoding="utf-8")
    assert [Finder(COURSE).exercise_of(path) for path in (whole, script)] == [exercise_id] * 2


def test_a_lesson_answers_no_exercise():
    lessons = (ROOT / "lessons").glob("*.ipynb")
    assert {Finder(COURSE).exercise_of(path) for path in lessons} == {None}
