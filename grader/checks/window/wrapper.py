"""Sends conversations through a `CompactingModel`, as a loop would, and judges each call."""

from dataclasses import dataclass, field, replace
from typing import Any

from grader.checks import Failed, Scene, Snapshot, Student, crashed, expect, show
from grader.checks.loop import mistakes as loop
from grader.checks.window import mistakes as m
from grader.checks.window.conversations import TEXT, picture, text, trimmed
from grader.checks.window.summaries import Compaction, judge_passed_on
from grader.checks.window.trimming import judging, returned_list
from grader.kit.messages import Message, ModelReply
from grader.kit.tokens import count_tokens
from grader.stage.compaction import Invocation, invoke_each


def invocation(scene: Scene, messages: list[Message], **changes: Any) -> Invocation:
    reply = ModelReply(text(scene), [{"name": "open_sack", "args": {}, "id": scene.call_id()}])
    return replace(Invocation(messages, reply, ModelReply(text(scene))), **changes)


@dataclass
class Memory:
    given: list[Message] = field(default_factory=list)
    sent: list[Message] = field(default_factory=list)

    def is_extended_by(self, messages: list[Message]) -> bool:
        return bool(self.given) and messages[: len(self.given)] == self.given != messages

    def view(self, messages: list[Message]) -> list[Message]:
        """What should be compacted for these messages."""
        known = len(self.given)
        return self.sent + messages[known:] if messages[:known] == self.given else messages


def wraps(student: Student, budget: int, calls: list[Invocation]) -> None:
    """Each of these calls goes as the contract says."""
    memories = [Memory(), Memory()]
    observed = student.run(invoke_each, budget, calls)
    for number, (call, seen) in enumerate(zip(calls, observed, strict=True), 1):
        memory = memories[call.wrapper]
        before = _what_came_before(calls[: number - 1], budget)
        view = memory.view(call.messages)
        case = Compaction(f"call {number} of `invoke`", view, budget)
        expect(not seen["changed"], loop.MESSAGES_MUTATED, "`invoke` changed the caller's list.")
        if isinstance(call.summary, Exception) and seen["requests"]:
            judge_passed_on("The summarizer", call.summary, seen)
        elif trimmed(view, budget) is None:
            returned_list("`invoke`", view, budget, seen)
            case.judge(None, seen["requests"], ModelReply())
        else:
            sent = _what_was_sent(number, call, seen)
            grown = memory.is_extended_by(call.messages) and count_tokens(view) <= budget
            same = f"The history had grown, and call {number} sent the model the same list again."
            expect(not grown or sent != memory.sent, m.NEW_MESSAGES_LOST, same)
            _judge_memory(number, call, case, sent, seen["requests"], before)
            summary = call.summary if isinstance(call.summary, ModelReply) else ModelReply()
            with judging(student, "wrapper"):
                case.judge(sent, seen["requests"], summary)
            memories[call.wrapper] = Memory(call.messages, sent)


def _what_came_before(earlier: list[Invocation], budget: int) -> str:
    """A sentence on the last of these calls, if it was one that failed."""
    for last in earlier[-1:]:
        if isinstance(last.reply, Exception):
            return f"On call {len(earlier)}, compacting worked, and then the model raised. "
        if isinstance(last.summary, Exception) or trimmed(last.messages, budget) is None:
            return f"On call {len(earlier)}, compacting raised. "
    return ""


def _what_was_sent(number: int, call: Invocation, seen: dict[str, Any]) -> list[Any]:
    value, error, times = seen["ending"].value, seen["ending"].error, len(seen["sent"])
    if isinstance(call.reply, Exception) and times:
        judge_passed_on("The model", call.reply, seen)
    elif error:
        raise crashed(error)
    expect(times, loop.MODEL_NOT_CALLED, f"On call {number}, the wrapper did not invoke its model.")
    again = f"On call {number}, the wrapper invoked its model {times} times."
    expect(times == 1, loop.MODEL_CALLED_TWICE, again)
    if isinstance(call.reply, ModelReply):
        returned = f"`invoke` returned {show(value)}, and not the model's reply."
        expect(value == Snapshot("ModelReply", vars(call.reply)), loop.WRONG_RETURN_VALUE, returned)
    sent = seen["sent"][0]
    is_list = isinstance(sent, list) and all(isinstance(message, dict) for message in sent)
    expect(is_list, loop.WRONG_RETURN_VALUE, f"The model was sent {show(sent)}.")
    return list(sent)


def _judge_memory(
    number: int,
    call: Invocation,
    case: Compaction,
    sent: list[Any],
    requests: list[Any],
    before: str,
) -> None:
    """Find the faults that come of starting from the wrong list, before `compact` is blamed."""
    view, fits = case.messages, count_tokens(case.messages) <= case.budget
    title = f"The list sent on call {number}"
    drawn = picture(title, view, sent) if fits and sent != view else None
    used = set(TEXT.findall(f"{sent} {requests}"))
    stale = used - set(TEXT.findall(f"{view} {call.summary}"))
    goes_on = view != call.messages
    if stale and not goes_on:
        happened = f"Call {number} was for another conversation, and still used {min(stale)!r}."
        raise Failed(loop.HISTORY_SHARED, happened, drawn)
    if goes_on and (stale or (fits and requests)):
        happened = f"On call {number}, the wrapper went back to blocks that it had summarised."
        raise Failed(m.SUMMARY_FORGOTTEN, before + happened, drawn)
    if sent and sent[0] == view[0] and set(TEXT.findall(str(view[-1]))) - used:
        happened = f"On call {number}, the model was not sent the end of the conversation."
        raise Failed(m.NEW_MESSAGES_LOST, before + happened, drawn)
    over = f"On call {number}, the model was sent {count_tokens(sent)} tokens of {case.budget}."
    compacted = requests and sent != call.messages
    expect(compacted or count_tokens(sent) <= case.budget, m.OVER_BUDGET, over)
