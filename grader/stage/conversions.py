"""Runs one of exercise 14's conversions on several inputs."""

import pickle
from typing import Any

from grader.kit.errors import ModelError
from grader.kit.messages import ModelReply
from grader.stage.attempt import attempt
from grader.worker.plain import AlreadyPlain, plain


def convert_each(code: Any, name: str, inputs: list[Any], twice: bool) -> AlreadyPlain:
    """What came of each input. `twice` converts it again, to see whether the value varies."""
    return AlreadyPlain(_convert(getattr(code, name), given, twice) for given in inputs)


def _convert(function: Any, given: Any, twice: bool) -> dict[str, Any]:
    before = pickle.dumps(given)
    first = attempt(function, given)
    value = plain(first.value)  # now, because a later call may add to the very same list
    return {
        "value": value,
        "error": plain(first.error),
        "varies": twice and plain(attempt(function, given).value) != value,
        "changed_input": given != pickle.loads(before),
        "is_reply": isinstance(first.value, ModelReply),
        "is_model_error": isinstance(first.error, ModelError),
    }
