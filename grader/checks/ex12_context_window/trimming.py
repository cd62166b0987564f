"""Calls `trim`, and judges any list that should be the task and some whole blocks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Mistake, Student, crashed, expect, show
from grader.checks.ex12_context_window import mistakes as m
from grader.checks.ex12_context_window.conversations import Cuts, line, picture, tails
from grader.checks.ex12_context_window.scenarios import trim_at
from grader.kit.messages import Message
from grader.kit.pictures import count
from grader.kit.tokens import count_tokens


@contextmanager
def judging(student: Student, part: str) -> Iterator[None]:
    """The parts build on each other, so a mistake is drawn only for the first that shows it."""
    try:
        yield
    except Failed as finding:
        first_shown_in = student.memory.setdefault("first shown in", {})
        if first_shown_in.setdefault(finding.mistake, part) != part:
            finding.comparison = None
        raise


def trims(student: Student, messages: list[Message], budgets: Sequence[int]) -> None:
    """`trim` keeps what the contract says, at each of these budgets."""
    cuts, findings = Cuts(messages), []
    for budget, seen in zip(budgets, student.run(trim_at, messages, budgets), strict=True):
        try:
            kept = returned_list("`trim`", cuts, budget, seen)
            if kept is not None:
                judge_kept("`trim`", cuts, budget, kept)
        except Failed as finding:
            findings.append(finding)
    if findings:  # One bug shows in different ways at different budgets. Take the most telling.
        order: list[Mistake | None] = [*m.PRECEDENCE]
        with judging(student, "trim"):
            raise min(findings, key=lambda finding: order.index(finding.mistake))


def returned_list(who: str, cuts: Cuts, budget: int, seen: dict[str, Any]) -> list[Any] | None:
    """The list that was returned, or `None` after a ContextOverflow that was due."""
    value, error = seen["ending"].value, seen["ending"].error
    expect(not seen["changed"], loop.MESSAGES_MUTATED, f"{who} changed the caller's `messages`.")
    least = cuts.least
    needs = f"The least that may be sent costs {least} tokens, and the budget is {budget}."
    if error and error.is_a("ContextOverflow"):
        expect(least > budget, m.NEEDLESS_OVERFLOW, f"{needs} {who} gave up.", error=error)
        return None
    on_purpose = error and error.frames and error.frames[-1].source.startswith("raise ")
    if error and not (on_purpose and least > budget):
        raise crashed(error)
    if least > budget:
        gave = count(len(value), "message") if isinstance(value, list) else show(value)
        ending = f"raised {error!r}" if error else f"gave {gave}"
        raise Failed(m.OVERFLOW_HIDDEN, f"{needs} {who} {ending}.")
    is_list = isinstance(value, list) and all(isinstance(message, dict) for message in value)
    expect(is_list, loop.WRONG_RETURN_VALUE, f"{who} gave {show(value)}, not a list of messages.")
    shared = f"{who} returned the caller's own list, and not a new one."
    expect(not seen["same_list"], loop.WRONG_RETURN_VALUE, shared)
    return list(value)


def judge_kept(who: str, cuts: Cuts, budget: int, kept: list[Any]) -> None:
    """`kept` is what a trim to this budget gives."""
    due = cuts.within(budget)
    assert due
    if kept == due:
        return
    cost = f"kept {count(len(kept), 'message')}, which cost {count_tokens(kept)} tokens"
    mistake, fault = flaw(cuts.messages, kept) or (
        (m.OVER_BUDGET, cost)
        if len(kept) > len(due)
        else (m.TOO_MUCH_DROPPED, f"{cost}. {len(due)} would fit, at {count_tokens(due)}")
    )
    drawn = picture(f"The list at a budget of {budget}", due, kept)
    raise Failed(mistake, f"At a budget of {budget} tokens, {who} {fault}.", drawn)


def flaw(messages: list[Message], kept: list[Any]) -> tuple[Mistake, str] | None:
    """Why `kept` is not the task and some of the newest blocks, whatever the budget."""
    task, rest = messages[0], kept[1:]
    if kept in tails(messages) or kept == [task]:
        return None
    if not kept or kept[0].get("content") != task["content"]:
        return m.TASK_LOST, "gave a list that does not open with the task"
    if strange := [message for message in kept if message not in messages]:
        return m.MESSAGES_ALTERED, f"gave a message that it was not given: {show(strange[0], 200)}"
    remaining = iter(messages[1:])
    if not all(message in remaining for message in rest):
        return m.MESSAGES_ALTERED, "changed the order of the messages, or repeated one"
    waiting: list[str] = []
    for message in rest:
        if message["role"] != "tool":
            if waiting:
                break
            waiting = [call["id"] for call in message.get("tool_calls", [])]
        elif message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            return m.ORPHANED_RESULT, f"kept `{line(message)}`, and dropped the reply before it"
    if waiting:
        return m.CALL_UNANSWERED, f"kept the call {waiting[0]}, and dropped its result"
    return m.WRONG_BLOCKS, "kept a block, and dropped a newer one"
