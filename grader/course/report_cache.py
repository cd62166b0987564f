"""Keeps a workspace's reports, so that a notebook that has not changed is not run again."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from grader.course.course import Course
from grader.course.digest import setup_digest
from grader.course.progress import read_json, write_json
from grader.report.data import Report
from grader.submission.cells import Unreadable
from grader.submission.read import read_submission


def cached_reports(course: Course, grade: Callable[[Sequence[str]], list[Report]]) -> list[Report]:
    """A report for each exercise, without its details. `grade` is asked for those not known."""
    assert course.workspace
    path = course.workspace / ".agent-loop-lab" / "standings.json"
    setup = setup_digest(course, None)
    # An instructor's own folder may hold only their own exercises.
    own_only = course.is_source and course.workspace == course.root
    ids = [id for id in course.checks if not own_only or course.notebook(id).exists()]
    keys = {id: _key(course, id, setup) for id in ids}
    try:
        known = read_json(path)
        reports = {id: Report.from_json(known[key]) for id, key in keys.items() if key in known}
    except (TypeError, AttributeError):  # not a file of ours
        reports = {}
    if unknown := [id for id in keys if id not in reports]:
        reports |= dict(zip(unknown, grade(unknown), strict=True))
        settled = {
            key: replace(reports[id], checks=[], notes=[], file=None).to_json()
            for id, key in keys.items()
            if key and key == _key(course, id, setup) and _is_settled(reports[id])
        }
        write_json(path, settled)
    return [reports[id] for id in keys]


def _is_settled(report: Report) -> bool:
    """A failure is always graded again, since its cause may lie outside the file."""
    return report.status in ("passed", "not-started") and report.may_be_kept


def _key(course: Course, exercise_id: str, setup: str) -> str | None:
    try:
        submission = read_submission(course.notebook(exercise_id), course.limits.notebook_mb)
    except Unreadable:
        return None
    parts = setup, exercise_id, submission.cells, submission.files.digest
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
