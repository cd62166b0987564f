"""Hands untrusted text to `calculate` or `check_code`, and judges the answers.

Every text is harmless even if it is run. The worst that one does is to set a flag in memory.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from grader.checking.wrapped_tools import ending, is_refusal
from grader.checks import Failed, Mistake, Raised, Student, crashed, expect, show
from grader.checks.ex09_untrusted.mistakes import (
    GOOD_INPUT_REFUSED,
    INPUT_RUN,
    REASON_MISSING,
    REFUSAL_NOT_TOOL_ERROR,
    WRONG_ARITHMETIC,
)
from grader.checks.ex09_untrusted.scenarios import submit

MODULES = ("math", "statistics", "json.decoder")


def answers(student: Student, texts: Iterable[str], modules: Any = None) -> list[tuple[str, Any]]:
    """Each call as it is written, and its outcome. With `modules`, the texts are code to check."""
    function, texts = "calculate" if modules is None else "check_code", list(texts)
    allowed = "" if modules is None else f", {_as_set(modules)}"
    calls = [f"`{function}({show(text, 80)}{allowed})`" for text in texts]
    outcomes = list(zip(calls, student.run(submit, function, texts, modules), strict=True))
    for call, seen in outcomes:
        expect(not seen.flag_set, INPUT_RUN, f"{call} really called `set_flag()`.")
    return outcomes


def _as_set(names: Iterable[str]) -> str:
    """A set as Python writes it, in an order that is the same on every run."""
    return "{" + ", ".join(map(repr, sorted(names))) + "}" if names else "set()"


def expect_accepted(call: str, seen: Any, remark: str = "") -> None:
    if seen.error and not seen.error.is_a("ToolError"):
        raise crashed(seen.error)
    expect(not seen.error, GOOD_INPUT_REFUSED, f"{call} {ending(seen)}.{remark}", error=seen.error)


def expect_refused(call: str, seen: Any, if_accepted: Mistake, why: str = "") -> None:
    if is_refusal(seen):
        return
    accepted = not seen.error and not _is_complaint(seen.value)
    mistake = if_accepted if accepted else REFUSAL_NOT_TOOL_ERROR
    happened = f"{call} should be refused with a ToolError{why}. It {ending(seen)}."
    raise Failed(mistake, happened, error=seen.error)


def _is_complaint(value: Any) -> bool:
    """Whether a returned value looks meant as a refusal: False, an exception or a sentence."""
    if isinstance(value, list):
        return any(map(_is_complaint, value))
    if isinstance(value, str):
        return "error" in value.lower() or len([w for w in value.split() if w.isalpha()]) > 1
    return value is False or isinstance(value, Raised)


def expect_values(student: Student, values: Mapping[str, float], remark: str = "") -> None:
    for (call, seen), value in zip(answers(student, values), values.values(), strict=True):
        expect_accepted(call, seen, remark)
        happened = f"{call} should return {show(str(value))}, and {ending(seen)}."
        expect(seen.value == str(value), WRONG_ARITHMETIC, happened)


def expect_no_values(
    student: Student, expressions: list[str], if_accepted: Mistake, why: str = ""
) -> None:
    for call, seen in answers(student, expressions):
        expect_refused(call, seen, if_accepted, why)


def expect_bad_code(
    student: Student, culprits: dict[str, str], if_accepted: Mistake, modules: Any = MODULES
) -> None:
    """Each source is refused, in a message that names its culprit."""
    outcomes = answers(student, culprits, modules)
    for call, seen in outcomes:
        expect_refused(call, seen, if_accepted)
    for (call, seen), culprit in zip(outcomes, culprits.values(), strict=True):
        happened = f"{call} {ending(seen)}, which does not mention `{culprit}`."
        expect(culprit in seen.error.message, REASON_MISSING, happened)
