"""Runs a student's test on loops whose insides it cannot reach. `sealing.py` puts them here.

These frames are the only ones that a test, its tools or its tracebacks can see, and they are the
same for every loop.
"""

from collections.abc import Callable
from typing import Any

from grader.stage.attempt import Attempt, NobodyToAsk

Variant = tuple[list[str], str | None]
"""A loop's habits, and its fault if it has one."""

sealed: dict[str, Callable[..., Any]] = {}


def line_up(code: Any, variants: list[Variant], key: float) -> None:
    """This needs a request of its own, or a test would find `variants` in the worker's frames."""
    sealed["line_up"](variants, key)


def run_test(code: Any, name: str) -> BaseException | None:
    """What the test raises on the next loop in the line."""
    test, start = getattr(code, name), sealed["next_loop"]()

    def run_agent(model: Any, tools: Any, task: Any, max_steps: Any) -> Any:
        return drive(start(model, tools, task, max_steps))

    error: BaseException | None = _attempt(lambda: test(run_agent)).error
    if isinstance(error, MemoryError | NobodyToAsk | SystemExit | KeyboardInterrupt):
        raise error
    return error


def read_records(code: Any, key: float, passed: list[bool]) -> Any:
    return sealed["records"](key, passed)


def drive(resume: Callable[..., Any]) -> Any:
    """Make each call that `resume` hands out, until it hands out an `Attempt` to end with."""
    step = resume(None)
    while not isinstance(step, Attempt):
        step = resume(_attempt(step))
    if step.error is not None:
        raise step.error
    return step.value


def _attempt(action: Callable[[], Any]) -> Attempt:
    try:
        return Attempt(value=action())
    except BaseException as error:  # pytest's failures are no `Exception`
        return Attempt(error=error)
