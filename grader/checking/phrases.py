"""Phrases for what a call to the student's code did."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grader.engine.exercise import Failed
from grader.engine.general_mistakes import CRASH
from grader.engine.observations import show
from grader.kit.pictures import shorten


def outcome_of(attempt: Any) -> str:
    """`raised ...` or `returned ...`, on one line and with no full stop."""
    if attempt.error is None:
        return f"returned {show(attempt.value, 200)}"
    return "raised " + shorten(" ".join(repr(attempt.error).split()), 200).rstrip(".")


@contextmanager
def crash_about(occasion: str) -> Iterator[None]:
    """Say what the student's code was asked to do, if it crashes."""
    try:
        yield
    except Failed as failure:
        if failure.mistake is CRASH:
            failure.happened = f"{occasion}. {failure.happened}"
        raise
