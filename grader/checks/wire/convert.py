"""Runs one of the student's conversions, and judges what is true of all four."""

import copy
from typing import Any

from grader.checks import Failed, Student, attempt, crashed, expect, show
from grader.checks.wire import mistakes as m
from grader.kit.errors import ModelError
from grader.kit.messages import ModelReply

# The keys that some responses, pieces or messages have and others lack.
_SOMETIMES = {
    "from_anthropic": "text id name input thinking signature",
    "from_gemini": "candidates prompt_feedback content parts text thought function_call args id "
    "thought_signature",
    "to_anthropic": "provider_data anthropic is_error tool_calls",
    "to_gemini": "provider_data gemini is_error tool_calls function_call id",
}


def _scenario(code: Any, name: str, given: Any, times: int) -> dict[str, Any]:
    first = attempt(getattr(code, name), given)
    value = first.value
    if times > 1:  # a later call may add to the very list that the first returned
        value = attempt(copy.deepcopy, value).value or value
    again = [attempt(getattr(code, name), given).value for _ in range(times - 1)]
    return {
        "value": value,
        "error": first.error,
        "again": again,
        "given": given,
        "is_reply": isinstance(first.value, ModelReply),
        "is_model_error": isinstance(first.error, ModelError),
    }


def convert(student: Student, name: str, given: Any, times: int = 1) -> dict[str, Any]:
    """What `name(given)` did, unless it crashed. Only reading may raise a ModelError."""
    ran: dict[str, Any] = student.run(_scenario, name, given, times)
    expect(ran["given"] == given, m.MESSAGES_MUTATED, f"`{name}` changed what it was given.")
    error = ran["error"]
    if error is None or (ran["is_model_error"] and name.startswith("from_")):
        return ran
    if error.is_a("KeyError") and error.message.strip("'") in _SOMETIMES[name].split():
        happened = (
            f"`{name}` looked for {error.message} where there was none, given {show(given, 400)}"
        )
        raise Failed(m.KEY_ASSUMED, happened, error=error)
    raise crashed(error)
