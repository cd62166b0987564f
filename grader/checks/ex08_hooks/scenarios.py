"""What the scenarios of the three parts share."""

from collections.abc import Callable
from typing import Any

from grader.stage.attempt import Attempt, attempt

Args = dict[str, Any]


class Shutdown(BaseException):
    """An application's own way to stop, which is no `Exception`."""


STOPS = (KeyboardInterrupt, SystemExit, Shutdown)


def attempt_or_stop(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Attempt:
    try:
        return attempt(function, *args, **kwargs)
    except STOPS as stop:
        return Attempt(error=stop)


def change_inside(value: Args | list[Any]) -> None:
    """Add to the innermost lists and dicts, which only a deep copy protects."""
    items = value.values() if isinstance(value, dict) else value
    if inner := [item for item in items if isinstance(item, dict | list)]:
        for item in inner:
            change_inside(item)
    elif isinstance(value, list):
        value.append("added")
    else:
        value[f"added_{len(value)}"] = True
