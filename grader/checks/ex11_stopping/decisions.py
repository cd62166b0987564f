"""Judges the three plain functions of exercise 11."""

from collections.abc import Sequence
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checking.loop import outcome_mistakes as m
from grader.checks import Failed, Mistake, Student, compare, crashed, expect, show
from grader.kit.messages import Call, Message, ModelReply
from grader.kit.pictures import count, describe
from grader.stage.endings import call_with_each

Case = tuple[str, list[Message], Mistake]
"""What is special about a conversation, the conversation, and the mistake of misjudging it."""


def call_each(student: Student, name: str, cases: Sequence[Sequence[Any]]) -> list[Any]:
    """What `name` returns for each list of arguments. It must leave the first one as it was."""
    values = []
    for args, (ending, first) in zip(cases, student.run(call_with_each, name, cases), strict=True):
        if ending.error:
            raise crashed(ending.error)
        unchanged = not isinstance(args[0], list) or first == args[0]
        expect(unchanged, loop.MESSAGES_MUTATED, f"{name} changed the list that it was given.")
        values.append(ending.value)
    return values


def judge_repeats(student: Student, wanted: bool, cases: Sequence[Case]) -> None:
    found = call_each(student, "is_repeating", [[messages] for _, messages, _ in cases])
    for (about, messages, mistake), value in zip(cases, found, strict=True):
        if value is not wanted:
            lines = _rounds(messages)
            verdicts = [*lines, f"returns {wanted}"], [*lines, f"returns {show(value)}"]
            happened = f"{about}, and is_repeating returned {show(value)}."
            cause = mistake if isinstance(value, bool) else loop.WRONG_RETURN_VALUE
            raise Failed(cause, happened, compare("Reply by reply", *verdicts))


def _rounds(messages: list[Message]) -> list[str]:
    """One line for each reply, with its results, and one for each follow-up."""
    lines: list[str] = []
    for message in messages[1:]:
        text = " ".join(map(_ends_of, describe(message)[1].split("\n")))
        if message["role"] == "tool":
            lines[-1] += f" -> {text}" + " (an error)" * ("is_error" in message)
        else:
            lines.append(f"(the user: {text})" if message["role"] == "user" else text)
    return lines


def _ends_of(text: str) -> str:
    return text if len(text) <= 100 else f"{text[:45]} ... {text[-45:]}"


def judge_declined(calls: list[Call], why: str, results: Any) -> None:
    asked = f"Given {count(len(calls), 'call')}, decline returned"
    listed = f"{asked} {show(results)}, which is not a list."
    expect(isinstance(results, list), loop.WRONG_RETURN_VALUE, listed)
    mistake = m.CALLS_UNANSWERED if len(results) < len(calls) else loop.EXTRA_MESSAGES
    expect(len(results) == len(calls), mistake, f"{asked} {count(len(results), 'message')}.")
    for result in results:
        happened = f"{asked} this among its results: {show(result, 200)}."
        shaped = isinstance(result, dict) and result.get("role") == "tool"
        expect(shaped and isinstance(result.get("content"), str), m.CALLS_MALFORMED, happened)
        flagged = result.get("is_error") is True
        expect(flagged, m.DECLINE_UNCLEAR, f'{happened} It lacks "is_error": True.')
        expect(why in result["content"], m.DECLINE_UNCLEAR, f"{happened} It lacks {why!r}.")
    ids, found = [call["id"] for call in calls], [r.get("tool_call_id") for r in results]
    mistake = loop.CALLS_OUT_OF_ORDER if all(id in found for id in ids) else loop.WRONG_CALL_ID
    expect(found == ids, mistake, f"The calls' ids are {ids}. Their results have {show(found)}.")


def judge_reasons(student: Student, wanted: str | None, cases: Sequence[Sequence[Any]]) -> None:
    """Each case is the arguments of one call of `why_stop`."""
    for case, value in zip(cases, call_each(student, "why_stop", cases), strict=True):
        reply, terminal, steps_left, repeating = case
        names = " and ".join(call["name"] for call in reply.tool_calls) or "no tool"
        happened = (
            f"A reply with text={reply.text!r} and cut_off={reply.cut_off} asks for {names}. With "
            f"terminal={terminal!r}, steps_left={steps_left} and repeating={repeating}, why_stop "
            f"returned {show(value)}, and should return {wanted!r}."
        )
        if value != wanted:
            raise Failed(_why_misjudged(reply, terminal, steps_left, wanted, value), happened)


def _why_misjudged(
    reply: ModelReply, terminal: str | None, steps_left: int, wanted: str | None, found: Any
) -> Mistake:
    has_terminal = any(call["name"] == terminal for call in reply.tool_calls)
    match wanted, found:
        case "cut-off", None if reply.tool_calls:
            return m.CUT_OFF_CALL_RUN
        case "cut-off", None | "answered":
            return m.CUT_OFF_IGNORED
        case "answered", None:
            return loop.ANSWER_IGNORED if reply.text else loop.EMPTY_ANSWER_IGNORED
        case "answered" | None, "limit" if not steps_left:
            return m.LAST_ANSWER_LOST
        case None, "limit":
            return loop.LIMIT_OFF_BY_ONE
        case "repeating", None:
            return m.REPEAT_IGNORED
        case "limit", None:
            return m.TERMINAL_NOT_ALONE if has_terminal else m.RUN_AFTER_STOP
        case _, "answered" if reply.text:
            return loop.TEXT_TAKEN_AS_FINAL
    return m.WRONG_REASON
