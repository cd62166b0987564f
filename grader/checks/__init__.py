"""The hidden checks: one pytest module for each exercise, and the names that they share."""

from grader.checking.play import Play, Run
from grader.checking.scene import Scene
from grader.engine.exercise import Exercise, Failed, Mistake, compare, expect
from grader.engine.general_mistakes import CRASH, crashed
from grader.engine.observations import Raised, Snapshot, show
from grader.engine.student import Student
from grader.stage.attempt import attempt, attempt_async

__all__ = [
    "CRASH",
    "Exercise",
    "Failed",
    "Mistake",
    "Play",
    "Raised",
    "Run",
    "Scene",
    "Snapshot",
    "Student",
    "attempt",
    "attempt_async",
    "compare",
    "crashed",
    "expect",
    "show",
]
