"""Judges what is true of all four conversions."""

from typing import Any

from grader.checks import Failed, crashed, difference
from grader.checks.ex14_wire_formats import mistakes as m

# The keys that some responses, pieces or messages have and others lack.
_SOMETIMES = {
    "from_anthropic": "text id name input thinking signature",
    "from_gemini": "candidates prompt_feedback block_reason content parts text thought "
    "function_call args id thought_signature",
    "to_anthropic": "provider_data anthropic is_error tool_calls",
    "to_gemini": "provider_data gemini is_error tool_calls function_call id args",
}


def judge_conversion(name: str, given: Any, seen: dict[str, Any]) -> None:
    """The input is as it was, and nothing was raised. Only reading may raise a ModelError."""
    for changed in seen["changed"] or []:
        happened = f"`{name}` changed what it was given: {difference(changed, given)}."
        raise Failed(m.MESSAGES_MUTATED, happened)
    error = seen["error"]
    if error is None or (error.is_a("ModelError") and name.startswith("from_")):
        return
    if error.is_a("KeyError") and error.message.strip("'") in _SOMETIMES[name].split():
        happened = f"`{name}` looked for {error.message} where there was none."
        raise Failed(m.KEY_ASSUMED, happened, error=error)
    raise crashed(error)
