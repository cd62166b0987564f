"""What the results add up to: how each exercise went, and the mistakes to teach again."""

from collections import Counter
from dataclasses import dataclass, field

from grader.classroom.results import MARKED, ClassResults, Json, StudentResult, Topic

_NAMES_KEPT = 3


@dataclass
class Stumble:
    """A mistake that reports led with, or a check that failed with no mistake named."""

    exercise: str
    mistake: str | None
    title: str
    why: str
    students: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)
    """The first few students' names and pages."""


@dataclass
class Standing:
    topic: Topic
    statuses: Counter[str] = field(default_factory=Counter)
    points: int = 0

    @property
    def mean(self) -> float | None:
        """Of the work that was marked."""
        marked = sum(self.statuses[status] for status in MARKED)
        return self.points / marked if marked else None


@dataclass
class Tally:
    exercises: list[Standing]
    students: int = 0
    without_grade: int = 0
    gaps: int = 0
    """Missing or unreadable exercises, of students who have a grade for others."""
    faults: int = 0
    unplaced: int = 0
    choices: int = 0
    _stumbles: dict[tuple[str, str], Stumble] = field(default_factory=dict)

    @classmethod
    def of(cls, results: ClassResults) -> "Tally":
        heading = results.heading
        tally = cls([Standing(topic) for topic in heading.exercises])
        tally.unplaced = len(heading.unplaced)
        for student in results.students():
            tally._add(student)
        return tally

    @property
    def stumbles(self) -> list[Stumble]:
        """The most common first."""
        return sorted(self._stumbles.values(), key=lambda stumble: -stumble.students)

    def count(self, *statuses: str) -> int:
        return sum(standing.statuses[s] for standing in self.exercises for s in statuses)

    def _add(self, student: StudentResult) -> None:
        self.students += 1
        self.without_grade += not student.has_grade
        self.unplaced += len(student.unplaced)
        statuses = [report["status"] for report in student.reports]
        self.gaps += student.has_grade * sum(status not in MARKED for status in statuses)
        self.faults += bool(student.fault) or "grader-error" in statuses
        for standing, report in zip(self.exercises, student.reports, strict=True):
            standing.statuses[report["status"]] += 1
            standing.points += report["score"]
            self.choices += bool(report["choice"])
            if report["status"] == "failed":
                found = _stumble(report)
                key = found.exercise, found.mistake or found.title
                stumble = self._stumbles.setdefault(key, found)
                stumble.students += 1
                if len(stumble.examples) < _NAMES_KEPT:
                    stumble.examples.append((student.person.name, student.feedback))


def _stumble(report: Json) -> Stumble:
    exercise, found = report["exercise"], report["diagnosis"]
    if report["mistake"]:
        return Stumble(exercise, report["mistake"], found["title"], found["why"])
    if found:
        return Stumble(exercise, None, f"Fails the check: {found['check']}", "")
    first = next(check for check in report["checks"] if check["status"] == "failed")
    return Stumble(exercise, None, f"Fails the private check: {first['name']}", "")
