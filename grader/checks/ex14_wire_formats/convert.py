"""Runs one of the student's conversions, and judges what is true of all four."""

from collections.abc import Iterator
from typing import Any

from grader.checks import Failed, Student, crashed, expect, show
from grader.checks.ex14_wire_formats import mistakes as m
from grader.checks.ex14_wire_formats.scenarios import convert_each

# The keys that some responses, pieces or messages have and others lack.
_SOMETIMES = {
    "from_anthropic": "text id name input thinking signature",
    "from_gemini": "candidates prompt_feedback block_reason content parts text thought "
    "function_call args id thought_signature",
    "to_anthropic": "provider_data anthropic is_error tool_calls",
    "to_gemini": "provider_data gemini is_error tool_calls function_call id",
}


def convert(
    student: Student, name: str, inputs: list[Any], twice: bool = False
) -> Iterator[dict[str, Any]]:
    """What `name` did with each input, unless it crashed. Only reading may raise a ModelError."""
    for given, ran in zip(inputs, student.run(convert_each, name, inputs, twice), strict=True):
        _judge_run(name, given, ran)
        yield ran


def _judge_run(name: str, given: Any, ran: dict[str, Any]) -> None:
    expect(not ran["changed_input"], m.MESSAGES_MUTATED, f"`{name}` changed what it was given.")
    error = ran["error"]
    if error is None or (ran["is_model_error"] and name.startswith("from_")):
        return
    if error.is_a("KeyError") and error.message.strip("'") in _SOMETIMES[name].split():
        happened = (
            f"`{name}` looked for {error.message} where there was none, given {show(given, 400)}"
        )
        raise Failed(m.KEY_ASSUMED, happened, error=error)
    raise crashed(error)
