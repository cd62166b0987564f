"""Planted exceptions: those that a scenario's own tools and models raise.

A check asks `Raised.is_same_as` whether the very same object came out of the student's code.
"""

from typing import Any, TypeVar

from grader.kit.errors import ModelError, ToolError

E = TypeVar("E", bound=BaseException)

_raised: dict[int, tuple[BaseException, str]] = {}


class OutOfStamps(ToolError):
    """A ToolError of a tool's own kind."""


class Overloaded(ModelError):
    """A ModelError of a provider's own kind."""


def give(outcome: Any) -> Any:
    """Return `outcome`, or raise it if it is an exception."""
    if not isinstance(outcome, BaseException):
        return outcome
    _raised.setdefault(id(outcome), (outcome, label(outcome)))
    if cause := vars(outcome).pop("_cause", None):
        raise outcome from cause
    raise outcome


def caused_by(error: E, cause: BaseException) -> E:
    """`error`, which `give` raises from `cause`. A `__cause__` would be lost in the pickle."""
    vars(error)["_cause"] = cause
    return error


def label(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def label_if_planted(error: BaseException) -> str:
    """Its label as it was when it was raised, or "" for an exception of the student's own."""
    return _raised[id(error)][1] if id(error) in _raised else ""
