"""Runs one of exercise 14's conversions on several inputs."""

import pickle
from typing import Any

from grader.kit.errors import ModelError
from grader.kit.messages import ModelReply
from grader.stage.attempt import attempt
from grader.stage.plain import AlreadyPlain, plain


def convert_each(code: Any, name: str, inputs: list[Any], twice: bool) -> AlreadyPlain:
    """What came of each input. `twice` converts it again, to see whether the value varies."""
    return AlreadyPlain(_convert(code, getattr(code, name), given, twice) for given in inputs)


def _convert(code: Any, function: Any, given: Any, twice: bool) -> dict[str, Any]:
    before = pickle.dumps(given)
    first = attempt(function, given)
    value = plain(first.value)  # now, because a later call may add to the very same list
    return {
        "value": value,
        "error": plain(first.error),
        "varies": twice and _as_after_a_restart(code, function, given) != value,
        "changed_input": given != pickle.loads(before),
        "is_reply": isinstance(first.value, ModelReply),
        "is_model_error": isinstance(first.error, ModelError),
    }


def _as_after_a_restart(code: Any, function: Any, given: Any) -> Any:
    """A new process has other hashes for its strings, and a worker's are fixed."""

    def other_hash(value: object) -> int:
        return hash(value + "!" if isinstance(value, str) else value)

    code.namespace.setdefault("hash", other_hash)
    try:
        return plain(attempt(function, given).value)
    finally:
        if code.namespace["hash"] is other_hash:
            del code.namespace["hash"]
