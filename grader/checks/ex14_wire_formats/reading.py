"""Judges `from_anthropic` and `from_gemini`, one part of the reply at a time."""

from collections.abc import Callable
from typing import Any

from grader.checks import Failed, Scene, Student, compare, expect, show
from grader.checks.ex14_wire_formats import mistakes as m
from grader.checks.ex14_wire_formats.convert import convert
from grader.checks.ex14_wire_formats.samples import STOP, Sample, Samples
from grader.kit.pictures import count, write_call

_CUT_OFF = {"anthropic": ["max_tokens", "model_context_window_exceeded"], "gemini": ["MAX_TOKENS"]}
_FAILED = {
    "anthropic": ["refusal"],
    "gemini": ["MALFORMED_FUNCTION_CALL", "SAFETY", "RECITATION", "LANGUAGE", "OTHER", "BRAND_NEW"],
}


class Reading:
    def __init__(self, provider: str, student: Student, scene: Scene) -> None:
        self.provider = provider
        self.name = f"from_{provider}"
        self.student = student
        self.samples = Samples(provider, scene)

    def text(self) -> None:
        samples = self._each(
            "text",
            "call",
            "text space text call text",
            "thinking sealed text",
            "thinking call",
            "text signed",
        )
        self._read(samples, self._judge_text)

    def calls(self) -> None:
        samples = self._each(
            "text", "labelled", "thinking text call labelled text call", "call again again", "bare"
        )
        for reason in (STOP[self.provider], _CUT_OFF[self.provider][0]):
            samples.append(self.samples.of("text", "labelled", reason=reason))
        self._read(samples, self._judge_calls)

    def provider_data(self) -> None:
        samples = self._each("thinking sealed text call bare", "text", "text sealed")
        self._read(samples, self._judge_data)

    def endings(self) -> None:
        whole = self._each("text", "labelled")
        if self.provider == "anthropic":
            whole += [self.samples.of("text", reason=r) for r in ("stop_sequence", "pause_turn")]
        else:  # feedback on a prompt that was not blocked
            whole[0].response["prompt_feedback"] = {"safety_ratings": []}
        self._read(whole, self._judge_cut_off)
        cut, empty = [], self.samples.empty(STOP[self.provider])
        for reason in _CUT_OFF[self.provider]:
            cut += [self.samples.of(k, reason=reason, cut_off=True) for k in ("text", "labelled")]
            empty += self.samples.empty(reason, cut_off=True)
        self._read(cut, self._judge_cut_off, self._judge_text)
        everything = self._judge_cut_off, self._judge_text, self._judge_calls, self._judge_data
        self._read(empty, *everything)

    def failures(self) -> None:
        failed = [
            (reason, sample.response)
            for reason in _FAILED[self.provider]
            for sample in (self.samples.of("text", reason=reason), self.samples.empty(reason)[-1])
        ]
        first = _FAILED[self.provider][0]
        failed.append((first, self.samples.of("labelled", reason=first).response))
        if self.provider == "gemini":
            for reason in ("PROHIBITED_CONTENT", "BLOCKLIST"):
                failed.append((reason, {"prompt_feedback": {"block_reason": reason}}))
        runs = convert(self.student, self.name, [response for _, response in failed])
        for (reason, _), ran in zip(failed, runs, strict=True):
            self._judge_failure(reason, ran)

    def _each(self, *outlines: str) -> list[Sample]:
        """A sample for each outline, which names the kinds of its pieces."""
        return [self.samples.of(*outline.split()) for outline in outlines]

    def _read(self, samples: list[Sample], *judges: Callable[[Sample, Any], None]) -> None:
        runs = convert(self.student, self.name, [sample.response for sample in samples])
        for sample, ran in zip(samples, runs, strict=True):
            given = f"For {count(len(sample.pieces), 'piece')} and the reason {sample.reason!r}"
            if "prompt_feedback" in sample.response:
                given += ", with `prompt_feedback` beside the `candidates`"
            raised = f"{given}, `{self.name}` raised {ran['error']!r}"
            expect(ran["error"] is None, m.REPLY_AS_FAILURE, raised, error=ran["error"])
            returned = f"`{self.name}` returned {show(ran['value'])}, which is not a ModelReply."
            expect(ran["is_reply"], m.WRONG_RETURN_VALUE, returned)
            for judge in judges:
                judge(sample, ran["value"])

    def _judge_text(self, sample: Sample, reply: Any) -> None:
        text = reply.text
        happened = (
            f"`{self.name}` gave the text {show(text)}, where the pieces' text is "
            f"{sample.reply.text!r}."
        )
        thoughts = [p.get("thinking") or (p.get("thought") and p["text"]) for p in sample.pieces]
        leaked = any(thought and thought in str(text) for thought in thoughts)
        expect(not leaked, m.THINKING_AS_TEXT, happened)
        expect(text == sample.reply.text, m.TEXT_MISREAD, happened)

    def _judge_calls(self, sample: Sample, reply: Any) -> None:
        calls, due = reply.tool_calls, sample.reply.tool_calls
        not_a_list = f"`{self.name}` gave {show(calls)} as `tool_calls`, which must be a list."
        expect(isinstance(calls, list), m.CALL_MISREAD, not_a_list)
        for call in calls:
            fits = isinstance(call, dict) and "name" in call and isinstance(call.get("args"), dict)
            expect(fits, m.CALL_MISREAD, f"`{self.name}` gave the call {show(call)}.")
        wanted, got = (
            [write_call(call["name"], dict(sorted(call["args"].items()))) for call in listed]
            for listed in (due, calls)
        )
        drawn = compare(f"The calls that {self.name} read", wanted, got)
        happened = (
            f"The response held {count(len(due), 'call')} and had the reason {sample.reason!r}. "
            f"The reply has {count(len(calls), 'call')}."
        )
        expect(len(got) >= len(wanted), m.CALLS_SKIPPED, happened, drawn)
        expect(
            sorted(got) == sorted(wanted),
            m.CALL_MISREAD,
            "The calls are not those in the response.",
            drawn,
        )
        expect(got == wanted, m.CALLS_OUT_OF_ORDER, "The calls changed places.", drawn)
        self._judge_ids([call.get("id") for call in calls], [call["id"] for call in due])

    def _judge_ids(self, ids: list[Any], given: list[str | None]) -> None:
        for id, own in zip(ids, given, strict=True):
            came = f"came with the id {own!r}" if own else "came with no id, and needs a string"
            fits = id == own if own else isinstance(id, str) and id
            expect(fits, m.WRONG_CALL_ID, f"A call {came}. `{self.name}` gave it {show(id)}.")
        shared = f"`{self.name}` gave the calls of one reply the ids {show(ids)}."
        expect(len(set(ids)) == len(ids), m.IDS_COLLIDE, shared)

    def _judge_data(self, sample: Sample, reply: Any) -> None:
        data = reply.provider_data
        if data == sample.reply.provider_data or (data == {} and not sample.pieces):
            return
        kept = data.get(self.provider) if isinstance(data, dict) else None
        drawn = None
        if isinstance(kept, list) and kept != sample.pieces:
            wanted, got = ([repr(piece) for piece in pieces] for pieces in (sample.pieces, kept))
            drawn = compare(f"provider_data[{self.provider!r}]", wanted, got)
        happened = (
            f"The response had {count(len(sample.pieces), 'piece')}, and `{self.name}` gave the "
            f"`provider_data` {show(data)}"
        )
        raise Failed(m.PROVIDER_DATA_LOST, happened, drawn)

    def _judge_cut_off(self, sample: Sample, reply: Any) -> None:
        cut_off = reply.cut_off
        happened = f"For the reason {sample.reason!r}, `{self.name}` gave cut_off={show(cut_off)}."
        expect(bool(cut_off) == sample.reply.cut_off, m.CUT_OFF_MISREAD, happened)

    def _judge_failure(self, reason: str, ran: dict[str, Any]) -> None:
        error, opening = ran["error"], f"For the reason {reason!r}, `{self.name}`"
        expect(error is not None, m.FAILURE_AS_REPLY, f"{opening} returned {show(ran['value'])}")
        unsaid = f"{opening} raised {error!r}, which does not hold that reason."
        expect(reason in error.message, m.WRONG_MODEL_ERROR, unsaid)
        retryable = error.fields.get("retryable")
        expect(
            bool(retryable) == (reason == "MALFORMED_FUNCTION_CALL"),
            m.WRONG_MODEL_ERROR,
            f"{opening} raised a ModelError with retryable={show(retryable)}.",
        )
