"""Adds to a finding on its way out: its input, a picture, or a cause that is known."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from grader.checking.cases import Case
from grader.engine.exercise import Failed, Mistake
from grader.report.data import Comparison


@contextmanager
def showing(write: Callable[..., str], *args: Any) -> Iterator[None]:
    """Give a finding `write(*args)` as its input. It is written only if there is a finding."""
    try:
        yield
    except Failed as failed:
        failed.given = write(*args)
        raise


@contextmanager
def drawing(picture: Callable[[], Comparison]) -> Iterator[None]:
    """Give a finding this picture. It is drawn only if there is a finding."""
    try:
        yield
    except Failed as failed:
        failed.comparison = failed.comparison or picture()
        raise


@contextmanager
def blaming(mistake: Mistake, context: str) -> Iterator[None]:
    """For a scenario that differs in one thing from one that passed: that thing is the cause."""
    try:
        yield
    except Failed as failed:
        failed.mistake, failed.happened = mistake, f"{context} {failed.happened}"
        raise


def blamed(case: Case, mistake: Mistake, context: str) -> Case:
    """The same case, judged under `blaming`."""
    return replace(case, judge=blaming(mistake, context)(case.judge))
