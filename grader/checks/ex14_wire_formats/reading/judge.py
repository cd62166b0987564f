"""The contract of `from_anthropic` and `from_gemini`, and the judge of each field of the reply."""

from collections.abc import Callable
from typing import Any

from grader.checking.evidence import quote_call
from grader.checks import Case, Failed, compare, difference, expect, quote, same
from grader.checks.ex14_wire_formats import mistakes as m
from grader.checks.ex14_wire_formats.judge import judge_conversion
from grader.checks.ex14_wire_formats.scenarios import read
from grader.kit.messages import ModelReply
from grader.kit.pictures import count
from grader.kit.provider_rules import Wire

CUT_OFF = {"anthropic": ["max_tokens", "model_context_window_exceeded"], "gemini": ["MAX_TOKENS"]}

FieldJudge = Callable[[ModelReply, Any], None]
"""Compares one field of the reply that was due with the student's."""


def reading_case(
    provider: str, response: Wire, reason: str, due: ModelReply, *fields: FieldJudge
) -> Case:
    """`due` holds the response's pieces. Without `fields`, the whole reply is judged."""
    name, due.cut_off = f"from_{provider}", reason in CUT_OFF[provider]
    fails = reason == "refusal" if provider == "anthropic" else reason not in ("STOP", "MAX_TOKENS")

    def judge(seen: dict[str, Any]) -> None:
        judge_conversion(name, response, seen)
        value, error = seen["value"], seen["error"]
        opening = f"For the reason {reason!r}, `{name}`"
        if fails:
            _judge_failure(reason, error, opening)
            return
        if error:
            raise Failed(m.REPLY_AS_FAILURE, f"{opening} raised {error!r}", error=error)
        if not seen["is_reply"]:
            raise Failed(
                m.WRONG_RETURN_VALUE, f"`{name}` returned {quote(value)}, not a ModelReply."
            )
        for field in fields or (judge_text, judge_calls, judge_data, judge_cut_off):
            field(due, value)

    def written_out() -> str:
        pieces = due.provider_data[provider]
        if not pieces:
            return quote(response)
        rest = str(response).replace(str(pieces), "pieces")
        return "\n".join([rest, "pieces:", *(f"  {quote(piece)}" for piece in pieces)])

    return Case(read, [name, response], judge, written_out)


def judge_text(due: ModelReply, reply: Any) -> None:
    if reply.text != due.text:
        [pieces] = due.provider_data.values()
        thoughts = [
            p.get("thinking") or p.get("data") or (p.get("thought") and p["text"]) for p in pieces
        ]
        leaked = any(thought and thought in str(reply.text) for thought in thoughts)
        happened = f"The reply's `text` is wrong: {difference(reply.text, due.text)}."
        raise Failed(m.THINKING_AS_TEXT if leaked else m.TEXT_MISREAD, happened)


def judge_calls(due: ModelReply, reply: Any) -> None:
    calls = reply.tool_calls
    expect(isinstance(calls, list), m.CALL_MISREAD, "The reply's `tool_calls` is not a list.")
    for call in calls:
        if not (isinstance(call, dict) and "name" in call and isinstance(call.get("args"), dict)):
            raise Failed(m.CALL_MISREAD, f"The reply has the call {quote(call)}.")
    wanted, got = ([[c["name"], c["args"]] for c in listed] for listed in (due.tool_calls, calls))
    if not same(got, wanted):
        drawn = compare("The calls", *([quote_call(*c) for c in one] for one in (wanted, got)))
        counts = f"The response has {count(len(wanted), 'call')}, and the reply {len(got)}."
        expect(len(got) >= len(wanted), m.CALLS_SKIPPED, counts, drawn)
        expect(len(got) == len(wanted), m.CALL_MISREAD, counts, drawn)
        moved = sorted(map(repr, got)) == sorted(map(repr, wanted))
        expect(not moved, m.CALLS_OUT_OF_ORDER, "The calls changed places.", drawn)
        found, right = next(pair for pair in zip(got, wanted, strict=True) if not same(*pair))
        what, at = ("name", 0) if found[0] != right[0] else ("args", 1)
        raise Failed(
            m.CALL_MISREAD,
            f"A call has the wrong `{what}`: {difference(found[at], right[at])}.",
            drawn,
        )
    ids = [call.get("id") for call in calls]
    for id, own in zip(ids, (call["id"] for call in due.tool_calls), strict=True):
        came = f"came with the id {own!r}" if own else "came with no id, and needs a string"
        fits = id == own if own else isinstance(id, str) and id
        expect(fits, m.WRONG_CALL_ID, f"A call {came}. The reply gives it {quote(id)}.")
    expect(len(set(ids)) == len(ids), m.IDS_COLLIDE, f"The reply's calls have the ids {ids}.")
    for call in calls:
        expect(
            len(call) == 3, m.CALL_MISREAD, f"A call has the keys {list(call)}, which is too many."
        )


def judge_data(due: ModelReply, reply: Any) -> None:
    data, [(provider, pieces)] = reply.provider_data, due.provider_data.items()
    if same(data, due.provider_data) or (data == {} and not pieces):
        return
    kept = data.get(provider) if isinstance(data, dict) else None
    if isinstance(kept, list) and len(kept) != len(pieces):
        drawn = compare("The pieces", [*map(quote, pieces)], [*map(quote, kept)])
        raise Failed(
            m.PROVIDER_DATA_LOST, "`provider_data` has other pieces than the response.", drawn
        )
    happened = f"The reply's `provider_data` is wrong: {difference(data, due.provider_data)}."
    raise Failed(m.PROVIDER_DATA_LOST, happened)


def judge_cut_off(due: ModelReply, reply: Any) -> None:
    happened = f"The reply's `cut_off` is {quote(reply.cut_off)}, and should be {due.cut_off}."
    expect(bool(reply.cut_off) == due.cut_off, m.CUT_OFF_MISREAD, happened)


def _judge_failure(reason: str, error: Any, opening: str) -> None:
    expect(error, m.FAILURE_AS_REPLY, f"{opening} raised no ModelError.")
    unsaid = f"{opening} raised {error!r}, which does not hold that reason."
    expect(reason in error.message, m.WRONG_MODEL_ERROR, unsaid)
    retryable = error.fields.get("retryable")
    flagged = f"{opening} raised a ModelError with retryable={quote(retryable)}."
    expect(bool(retryable) == (reason == "MALFORMED_FUNCTION_CALL"), m.WRONG_MODEL_ERROR, flagged)
