"""Tells a student what to do next."""

from collections.abc import Sequence
from pathlib import Path

from grader.course.course import Course
from grader.report.data import Report


def lesson_in(folder: Path, exercise_id: str) -> Path | None:
    """`lessons/03-*.ipynb` for exercise-3, and `lessons/NAME.ipynb` for one called NAME."""
    number = exercise_id.removeprefix("exercise-")
    pattern = f"{int(number):02}-*.ipynb" if number.isdecimal() else f"{exercise_id}.ipynb"
    return min((folder / "lessons").glob(pattern), key=lambda path: len(path.name), default=None)


def next_after(course: Course, report: Report, hint_command: str) -> str:
    """The last line of a report."""
    if report.status == "not-started":
        return "Write your answer in place of `raise NotImplementedError`, and run its cell."
    if report.status == "failed":
        return f"Stuck? {hint_command} gives a hint."
    if report.status != "passed":
        return ""
    ids = list(course.checks)
    later = ids[ids.index(report.exercise) + 1 :]
    return f"Next: {_start(course, later[0])}." if later else "That was the last exercise."


def next_of_all(course: Course, reports: Sequence[Report]) -> str:
    """The last line of the overview."""
    report = next((report for report in reports if report.status != "passed"), None)
    if report is None:
        return "You have finished the course."
    if report.status == "not-started":
        return f"Next: {_start(course, report.exercise)}. `grade lab` opens them."
    return f"Next: `grade {report.exercise}` shows what is wrong there."


def _start(course: Course, exercise_id: str) -> str:
    lesson = lesson_in(course.workspace, exercise_id) if course.workspace else None
    return f"read lessons/{lesson.name}, then do {exercise_id}" if lesson else exercise_id
