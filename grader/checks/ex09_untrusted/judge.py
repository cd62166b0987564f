"""Compares what `calculate` or `check_code` made of a text with what is due."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grader.checking.evidence import outcome_of
from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checks import Case, Failed, Mistake, Raised, crashed, quote, show
from grader.checks.ex09_untrusted import mistakes as m
from grader.checks.ex09_untrusted.scenarios import submit
from grader.stage.attempt import Attempt


@dataclass
class Refusal(Exception):
    """The text breaks a rule. The message of its ToolError must have `culprit` in it."""

    if_accepted: Mistake
    because: str
    culprit: str = ""


DueAnswer = Refusal | str | None
"""A refusal, or what is to be returned."""


def texts_case(
    function: str, dues: Mapping[str, DueAnswer], modules: Sequence[str] | None = None
) -> Case:
    def judge(answers: list[Any]) -> None:
        for (text, due), answer in zip(dues.items(), answers, strict=True):
            if failure := _finding(due, *answer):
                allowed = "" if modules is None else f", {_as_set(modules)}"
                failure.happened = f"`{function}({quote(text)}{allowed})` {failure.happened}"
                failure.given = text if "\n" in text.strip() and len(text) < 1000 else ""
                raise failure

    return Case(submit, [function, list(dues), modules], judge)


def _finding(due: DueAnswer, value: Any, reason: str, error: Any, was_run: bool) -> Failed | None:
    if was_run:
        return Failed(m.INPUT_RUN, "really called `set_flag()`.")
    if isinstance(due, Refusal):
        if not reason:
            accepted = not error and not _is_complaint(value)
            mistake = due.if_accepted if accepted else m.REFUSAL_NOT_TOOL_ERROR
            should = f"should be refused, since {due.because}"
            return Failed(
                mistake, f"{should}. It {outcome_of(Attempt(value, error))}.", error=error
            )
        if due.culprit not in reason:
            happened = f"was refused with {show(reason)}, which does not mention `{due.culprit}`."
            return Failed(m.REASON_MISSING, happened)
    elif reason:
        return Failed(m.GOOD_INPUT_REFUSED, f"breaks no rule, and was refused: {show(reason)}.")
    elif error:
        failure = crashed(error)
        failure.happened = f"breaks no rule. {failure.happened}"
        return failure
    elif value != due:
        mistake = WRONG_RETURN_VALUE if due is None else m.WRONG_ARITHMETIC
        return Failed(mistake, f"should return {show(due)}, and returned {show(value)}.")
    return None


def _is_complaint(value: Any) -> bool:
    """Whether a returned value looks meant as a refusal: False, an exception or a sentence."""
    if isinstance(value, list):
        return any(map(_is_complaint, value))
    if isinstance(value, str):
        return "error" in value.lower() or len([w for w in value.split() if w.isalpha()]) > 1
    return value is False or isinstance(value, Raised)


def _as_set(names: Sequence[str]) -> str:
    """A set as Python writes it, in an order that is the same on every run."""
    return "{" + ", ".join(map(repr, names)) + "}" if names else "set()"
