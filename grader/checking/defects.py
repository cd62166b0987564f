"""Judges exceptions: one that should reach the caller, and one of the student's own."""

from grader.checking.loop import mistakes as m
from grader.engine.exercise import Failed, Mistake
from grader.engine.observations import Raised
from grader.kit.errors import ToolError


def expect_reaches_caller(defect: BaseException, error: Raised | None, happened: str) -> None:
    """`error` is what the student's code raised, and must be that very `defect`."""
    if not (error and error.is_same_as(defect)):
        raise not_passed_on(defect, error, happened)


def not_passed_on(defect: BaseException, error: Raised | None, happened: str) -> Failed:
    if error and error.is_a("ScriptStopped"):  # the run went on, until its script ran out
        error = None
    return Failed(_cause(defect, error), happened, error=error)


def raised_on_purpose(error: Raised | None) -> bool:
    """Whether it comes from a `raise` in the student's code."""
    return bool(error and error.frames and error.frames[-1].source.startswith("raise "))


def _cause(defect: BaseException, error: Raised | None) -> Mistake:
    if error is None or (error.is_a("ToolError") and not isinstance(defect, ToolError)):
        return m.DEFECT_SWALLOWED
    if error.is_same_as(defect):
        return m.DEFECT_LATE
    return m.DEFECT_WRAPPED if error.is_a("BaseExceptionGroup") else m.DEFECT_REPLACED
