"""The checks of `from_anthropic` and `from_gemini`."""

from typing import Any

from grader.checks import Case, Scene, Student, Sweep, judge_cases
from grader.checks.ex14_wire_formats.cases import Replies, awkward_values
from grader.checks.ex14_wire_formats.reading import judge
from grader.kit.messages import ModelReply
from grader.kit.provider_rules import Wire

_ENDED = {
    "anthropic": ["end_turn", "tool_use", "stop_sequence", "pause_turn", "brand_new"],
    "gemini": ["STOP"],
}
_FAILED = {"anthropic": ["refusal"], "gemini": ["MALFORMED_FUNCTION_CALL", "SAFETY", "BRAND_NEW"]}
_MORE_FAILED = [
    *["RECITATION", "LANGUAGE", "OTHER", "PROHIBITED_CONTENT", "UNEXPECTED_TOOL_CALL"],
    *["FINISH_REASON_UNSPECIFIED", "MALFORMED_RESPONSE"],
]
_OUTLINES = ["thinking", "space", "text echo", "call text thinking signed sealed", "bare bare"]
_OUTLINES += ["labelled call twin labelled call", "text call " * 12]


def response(
    replies: Replies, outline: str, *fields: judge.FieldJudge, reason: str = "", without: str = ""
) -> Case:
    """`without` is a key that Gemini leaves out of a response that has no pieces."""
    provider, due = replies.provider, replies.of(outline)
    pieces = due.provider_data[provider]
    reason = reason or _ENDED[provider][provider == "anthropic" and bool(due.tool_calls)]
    wire: Wire = {"stop_reason": reason, "content": pieces}
    if provider == "gemini":
        content = {"role": "model"} | ({} if without else {"parts": pieces})
        candidate: Wire = {"finish_reason": reason, "content": content}
        if without == "content":
            del candidate["content"]
        wire = {"candidates": [candidate]}
        if outline == "text":  # feedback on a prompt that was not blocked
            wire["prompt_feedback"] = {"safety_ratings": []}
    return judge.reading_case(provider, wire, reason, due, *fields)


def blocked(reason: str) -> Case:
    wire = {"prompt_feedback": {"block_reason": reason}}
    return judge.reading_case("gemini", wire, reason, ModelReply(provider_data={"gemini": []}))


class ReadingChecks:
    def test_text(self, provider: str, student: Student, scene: Scene) -> None:
        """from_{provider} gives all the text, and none of the thinking."""
        outlines = ["text", "call", "thinking sealed text", "text space text call text"]
        replies = Replies(provider, scene)
        judge_cases(student, [response(replies, one, judge.judge_text) for one in outlines])

    def test_calls(self, provider: str, student: Student, scene: Scene) -> None:
        """from_{provider} gives every call, with its arguments and an id."""
        outlines = ["labelled", "text", "bare", "thinking text call labelled text call again"]
        replies = Replies(provider, scene)
        judge_cases(student, [response(replies, one, judge.judge_calls) for one in outlines])

    def test_other_fields(self, provider: str, student: Student, scene: Scene) -> None:
        """from_{provider} keeps the pieces in provider_data, and says whether it was cut off."""
        replies, fields = Replies(provider, scene), (judge.judge_data, judge.judge_cut_off)
        cases = [response(replies, "thinking sealed text call bare", *fields)]
        cases += [response(replies, "text", *fields, reason=r) for r in judge.CUT_OFF[provider]]
        judge_cases(student, cases)

    def test_failures(self, provider: str, student: Student, scene: Scene) -> None:
        """from_{provider} raises a ModelError for a failed response."""
        cases = [response(Replies(provider, scene), "signed", reason=r) for r in _FAILED[provider]]
        judge_cases(student, cases + [blocked("SAFETY"), blocked("OTHER")] * (provider == "gemini"))

    def test_sweep(self, provider: str, sweep: Sweep, scene: Scene) -> None:
        """from_{provider} keeps every rule with other pieces, values and reasons."""

        def with_reason(scene: Scene, outline: str, reason: str, without: str = "") -> Case:
            return response(Replies(provider, scene), outline, reason=reason, without=without)

        def with_values(scene: Scene, **values: Any) -> Case:
            return response(Replies(provider, scene, **values), "text call")

        reasons = [*_ENDED[provider], *judge.CUT_OFF[provider], *_FAILED[provider]]
        sweep.all(with_reason, outline=["", "text labelled bare"], reason=reasons)
        sweep.each(with_reason, outline=_OUTLINES, reason=[""])
        if provider == "gemini":
            sweep.all(with_reason, outline=[""], reason=reasons[:3], without=["parts", "content"])
            sweep.each(with_reason, outline=[""], reason=_MORE_FAILED, without=["", "content"])
        sweep.each(with_values, **awkward_values(scene))
