"""What the results add up to: how each exercise went, and the mistakes to teach again."""

from collections import Counter
from dataclasses import dataclass, field

from grader.classroom.results import MARKED, ClassResults, GradedExercise, Json, StudentResult

_NAMES_KEPT = 3


@dataclass
class CommonMistake:
    """A mistake that reports led with, or a check that failed with no mistake named."""

    exercise: str
    mistake: str | None
    title: str
    why: str
    students: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)
    """The first few students' names and pages."""


@dataclass
class ExerciseSummary:
    exercise: GradedExercise
    statuses: Counter[str] = field(default_factory=Counter)
    points: int = 0

    @property
    def mean(self) -> float | None:
        """Of the work that was marked."""
        marked = sum(self.statuses[status] for status in MARKED)
        return self.points / marked if marked else None


@dataclass
class ClassSummary:
    exercises: list[ExerciseSummary]
    students: int = 0
    without_grade: int = 0
    gaps: int = 0
    """Missing or unreadable exercises, of students who have a grade for others."""
    faults: int = 0
    unplaced: int = 0
    choices: int = 0
    _mistakes: dict[tuple[str, str], CommonMistake] = field(default_factory=dict)

    @classmethod
    def of(cls, results: ClassResults) -> "ClassSummary":
        heading = results.heading
        summary = cls([ExerciseSummary(exercise) for exercise in heading.exercises])
        summary.unplaced = len(heading.unplaced)
        for student in results.students():
            summary._add(student)
        return summary

    @property
    def common_mistakes(self) -> list[CommonMistake]:
        """The most common first."""
        return sorted(self._mistakes.values(), key=lambda common: -common.students)

    def count(self, *statuses: str) -> int:
        return sum(row.statuses[s] for row in self.exercises for s in statuses)

    def _add(self, student: StudentResult) -> None:
        self.students += 1
        self.without_grade += not student.has_grade
        self.unplaced += len(student.unplaced)
        statuses = [report["status"] for report in student.reports]
        self.gaps += student.has_grade * sum(status not in MARKED for status in statuses)
        self.faults += bool(student.fault) or "grader-error" in statuses
        for row, report in zip(self.exercises, student.reports, strict=True):
            row.statuses[report["status"]] += 1
            row.points += report["score"]
            self.choices += bool(report["choice"])
            if report["status"] == "failed":
                found = _mistake_in(report)
                key = found.exercise, found.mistake or found.title
                common = self._mistakes.setdefault(key, found)
                common.students += 1
                if len(common.examples) < _NAMES_KEPT:
                    common.examples.append((student.person.name, student.feedback))


def _mistake_in(report: Json) -> CommonMistake:
    exercise, found = report["exercise"], report["diagnosis"]
    if report["mistake"]:
        return CommonMistake(exercise, report["mistake"], found["title"], found["why"])
    if found:
        return CommonMistake(exercise, None, f"Fails the check: {found['check']}", "")
    first = next(check for check in report["checks"] if check["status"] == "failed")
    return CommonMistake(exercise, None, f"Fails the private check: {first['name']}", "")
