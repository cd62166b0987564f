"""Grades submissions. Every command comes through here."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from grader.course.course import Course
from grader.engine.processes import Launcher
from grader.engine.student import Student
from grader.engine.worker import GraderFault
from grader.grading.checks_module import declared
from grader.grading.suite import Check, Suite, with_suite
from grader.grading.verdict import verdict
from grader.report.data import Diagnosis, Report, Status
from grader.submission.cells import Submission, Unreadable
from grader.submission.read import read_submission

T = TypeVar("T")


def new_seed() -> int:
    return random.SystemRandom().randrange(1000, 10_000)


@dataclass
class Grader:
    """`private` holds an instructor's extra checks modules for each exercise."""

    course: Course
    launcher: Launcher
    suite: Suite
    private: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    confine: Any = None

    def grade_file(self, exercise_id: str, path: Path, seed: int) -> Report:
        try:
            submission = read_submission(path, self.course.limits.notebook_mb)
            saved = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        except (Unreadable, OSError, ValueError) as error:
            return replace(self.unreadable(exercise_id, seed, str(error)), file=str(path))
        report = self.grade(exercise_id, submission, seed)
        return replace(report, file=str(path), saved=saved.isoformat(timespec="seconds"))

    def grade(self, exercise_id: str, submission: Submission, seed: int) -> Report:
        try:
            report = self._try(exercise_id, submission, seed, second_try=False)
            if report.clock_stopped:  # which may have been the machine's doing
                again = self._try(exercise_id, submission, seed, second_try=True)
                report = again if again.score > report.score or not again.clock_stopped else report
            return self._weighted(report)
        except GraderFault as fault:
            title = "The grader failed. This is not your fault"
            return self._ungraded(exercise_id, seed, "grader-error", title, str(fault))

    def unreadable(self, exercise_id: str, seed: int, cause: str) -> Report:
        return self._ungraded(exercise_id, seed, "unreadable", "The file cannot be read", cause)

    def checks(self, exercise_id: str) -> list[Check]:
        checks = list(self.suite.checks(self.course.checks[exercise_id]))
        for path in self.private.get(exercise_id, ()):
            checks += self.suite.checks(path, private=True)
        return checks

    def _try(self, exercise_id: str, submission: Submission, seed: int, second_try: bool) -> Report:
        blank, limits = self._blank(exercise_id, seed), self.course.limits
        exercise = declared(self.course, exercise_id)
        student = Student(exercise, submission, self.launcher, limits, self.confine, second_try)
        try:
            report = verdict(
                blank, student, self.suite.run(self.checks(exercise_id), student, seed)
            )
            if report.status == "passed":
                return report
            student.require_room()
        finally:
            student.restart()
        notes = [*report.notes, *filter(None, [submission.files.left_out])]
        return replace(report, notes=notes, clock_stopped=student.clock_stopped)

    def _blank(self, exercise_id: str, seed: int) -> Report:
        points = sum(check.points for check in self.checks(exercise_id))
        title = declared(self.course, exercise_id).title
        return Report(exercise_id, seed, "failed", max_score=points, title=title)

    def _ungraded(
        self, exercise_id: str, seed: int, status: Status, title: str, cause: str
    ) -> Report:
        try:
            blank = self._weighted(self._blank(exercise_id, seed))
        except GraderFault:
            blank = Report(exercise_id, seed, status)
        return replace(blank, status=status, notes=[cause], diagnosis=Diagnosis(title, cause))

    def _weighted(self, report: Report) -> Report:
        """Scale to the course's points. Rounding down keeps full marks for a pass."""
        points = self.course.points.get(report.exercise)
        if points is None or not report.max_score:
            return report
        return replace(report, score=report.score * points // report.max_score, max_score=points)


def with_grader(course: Course, launcher: Launcher, work: Callable[[Grader], T]) -> T:
    """Call `work` with a grader, which lasts as long as the call."""
    return with_suite(lambda suite: work(Grader(course, launcher, suite)))
