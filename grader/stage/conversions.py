"""Runs one of exercise 14's conversions on several inputs."""

import copy
from typing import Any

from grader.kit.errors import ModelError
from grader.kit.messages import ModelReply
from grader.stage.attempt import attempt


def convert_each(code: Any, name: str, inputs: list[Any], times: int) -> list[dict[str, Any]]:
    return [_convert(getattr(code, name), given, times) for given in inputs]


def _convert(function: Any, given: Any, times: int) -> dict[str, Any]:
    first = attempt(function, given)
    return {
        "value": _snapshot(first.value),
        "error": first.error,
        "again": [_snapshot(attempt(function, given).value) for _ in range(times - 1)],
        "given": given,
        "is_reply": isinstance(first.value, ModelReply),
        "is_model_error": isinstance(first.error, ModelError),
    }


def _snapshot(value: Any) -> Any:
    """A later call may add to the very list that this one returned."""
    copied = attempt(copy.deepcopy, value)
    return value if copied.error else copied.value
