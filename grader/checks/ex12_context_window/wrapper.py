"""Sends conversations through a `CompactingModel`, as a loop would, and judges each call."""

from dataclasses import dataclass, field, replace
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Scene, Snapshot, Student, crashed, expect, show
from grader.checks.ex12_context_window import mistakes as m
from grader.checks.ex12_context_window.conversations import TEXT, Cuts, picture, text
from grader.checks.ex12_context_window.scenarios import Invocation, invoke_each
from grader.checks.ex12_context_window.summaries import Compaction, judge_passed_on
from grader.checks.ex12_context_window.trimming import judging, returned_list
from grader.kit.messages import Message, ModelReply
from grader.kit.tokens import count_tokens


def invocation(scene: Scene, messages: list[Message], **changes: Any) -> Invocation:
    reply = ModelReply(text(scene), [{"name": "open_sack", "args": {}, "id": scene.call_id()}])
    return replace(Invocation(messages, reply, ModelReply(text(scene))), **changes)


@dataclass
class Memory:
    """What a wrapper should remember. `mishap` is a sentence on its last call, if that failed."""

    given: list[Message] = field(default_factory=list)
    sent: list[Message] = field(default_factory=list)
    mishap: str = ""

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
        cuts = Cuts(memory.view(call.messages))
        case = Compaction(f"call {number} of `invoke`", cuts, budget)
        compacting_raised = f"On call {number}, compacting raised. "
        expect(not seen["changed"], loop.MESSAGES_MUTATED, "`invoke` changed the caller's list.")
        if isinstance(call.summary, Exception) and seen["requests"]:
            judge_passed_on("The summarizer", call.summary, seen)
            memory.mishap = compacting_raised
        elif cuts.least > budget:
            returned_list("`invoke`", cuts, budget, seen)
            case.judge(None, seen["requests"], ModelReply())
            memory.mishap = compacting_raised
        else:
            sent = _what_was_sent(number, call, seen)
            _judge_memory(number, call, case, sent, seen["requests"], memory)
            summary = call.summary if isinstance(call.summary, ModelReply) else ModelReply()
            with judging(student, "wrapper"):
                case.judge(sent, seen["requests"], summary)
            memory.given, memory.sent, memory.mishap = call.messages, sent, ""
            if isinstance(call.reply, Exception):
                memory.mishap = f"On call {number}, compacting worked, and then the model raised. "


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
    memory: Memory,
) -> None:
    """Find the faults that come of starting from the wrong list, before `compact` is blamed."""
    view, fits = case.cuts.messages, case.cuts.whole <= case.budget
    if fits and memory.is_extended_by(call.messages) and sent == memory.sent:
        happened = f"The history had grown, and call {number} sent the model the same list again."
        raise Failed(m.NEW_MESSAGES_LOST, happened)
    title = f"The list sent on call {number}"
    drawn = picture(title, view, sent) if fits and sent != view else None
    used = set(TEXT.findall(f"{sent} {requests}"))
    stale = used - set(TEXT.findall(f"{view} {call.summary}"))
    goes_on = view != call.messages
    if stale and not memory.given:
        happened = f"On its first call, a wrapper used {min(stale)!r}, which came from another one."
        raise Failed(m.MEMORY_SHARED, happened, drawn)
    if stale and not goes_on:
        happened = (
            f"The list of call {number} did not start with all of what the wrapper was last given. "
            f"Still it used {min(stale)!r}, from an earlier call."
        )
        raise Failed(m.CONVERSATIONS_MIXED, happened, drawn)
    if goes_on and (stale or (fits and requests)):
        setting = memory.mishap or "Each list began with equal copies of the messages before. "
        happened = f"On call {number}, the wrapper went back to blocks that it had left behind."
        raise Failed(m.SUMMARY_FORGOTTEN, setting + happened, drawn)
    if sent and sent[0] == view[0] and set(TEXT.findall(str(view[-1]))) - used:
        happened = f"On call {number}, the model was not sent the end of the conversation."
        raise Failed(m.NEW_MESSAGES_LOST, memory.mishap + happened, drawn)
    compacted = requests and sent != call.messages
    if not compacted and (cost := count_tokens(sent)) > case.budget:
        happened = f"On call {number}, the model was sent {cost} tokens of {case.budget}."
        raise Failed(m.OVER_BUDGET, happened)
