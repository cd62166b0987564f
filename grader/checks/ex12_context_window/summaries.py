"""Calls `compact`, and judges what the summarizer was asked and what became of its reply."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Student, expect, show
from grader.checks.ex12_context_window import mistakes as m
from grader.checks.ex12_context_window.conversations import TEXT, Cuts, picture
from grader.checks.ex12_context_window.scenarios import MOST_CALLS, Given, compact_at
from grader.checks.ex12_context_window.trimming import flaw, judge_kept, judging, returned_list
from grader.kit.messages import Message, ModelReply
from grader.kit.pictures import count
from grader.kit.tokens import count_tokens

_LONGEST_LABEL = 100


def compacts(
    student: Student, messages: list[Message], cases: list[tuple[int, Given]]
) -> list[Any]:
    """`compact` does as the contract says, for each budget and reply. Returns what it gave."""
    cuts, observed = Cuts(messages), student.run(compact_at, messages, cases)
    for (budget, given), seen in zip(cases, observed, strict=True):
        case = Compaction("`compact`", cuts, budget)
        if isinstance(given, Exception) and seen["requests"]:
            judge_passed_on("The summarizer", given, seen)
            expect(len(seen["requests"]) == 1, loop.DEFECT_SWALLOWED, "`compact` asked again.")
            continue
        expect(len(seen["requests"]) <= MOST_CALLS, m.NEEDLESS_SUMMARY, "`compact` kept asking.")
        result = returned_list(case.who, cuts, budget, seen)
        with judging(student, "compact"):
            case.judge(
                result, seen["requests"], given if isinstance(given, ModelReply) else ModelReply()
            )
    return [seen["ending"].value for seen in observed]


def fills_budget(student: Student, messages: list[Message], roomy: int, reply: ModelReply) -> None:
    """A summary is used if it just fits. The first call finds what it costs with its label."""
    (first,) = compacts(student, messages, [(roomy, reply)])
    exact = count_tokens(first)
    second, _ = compacts(student, messages, [(exact, reply), (exact - 1, reply)])
    happened = f"A list with a summary costs {exact} tokens. At just that budget, it was not used."
    expect(reply.text in str(second), m.NOT_SUMMARISED, happened)


def judge_passed_on(raiser: str, planted: Exception, seen: dict[str, Any]) -> None:
    error = seen["ending"].error
    instead = f"{error!r}, another object" if error else "no exception"
    happened = f"{raiser} raised {planted!r}, and the caller got {instead}."
    expect(error and seen["planted"], loop.DEFECT_SWALLOWED, happened)


@dataclass
class Compaction:
    """What should become of a conversation at this budget. `who` names the code in a finding."""

    who: str
    cuts: Cuts
    budget: int

    @cached_property
    def kept(self) -> list[Message]:
        """The task and the recent blocks."""
        return self.cuts.within(self.budget // 2) or self.cuts.shortest

    def judge(self, result: list[Any] | None, requests: list[Any], reply: ModelReply) -> None:
        """`result` is `None` after a ContextOverflow that was due."""
        asked = f"{self.who} called the summarizer {count(len(requests), 'time')}"
        cost = self.cuts.whole
        setting = f"With {cost} tokens and a budget of {self.budget}"
        if result is None or cost <= self.budget:
            why = "no summary could help" if result is None else "everything fits"
            expect(not requests, m.NEEDLESS_SUMMARY, f"{setting}, {why}. Still {asked}.")
            if result is not None:
                judge_kept(self.who, self.cuts, self.budget, result)
            return
        expect(requests, m.NOT_SUMMARISED, f"{setting}, {self.who} never called the summarizer.")
        expect(len(requests) == 1, m.NEEDLESS_SUMMARY, f"{setting}, {asked}. Once is enough.")
        request = _request_text(requests[0])
        self._judge_result(result, reply)
        self._judge_material(request)

    def _with_summary(self, content: str) -> list[Message]:
        return [self.kept[0], {"role": "user", "content": content}, *self.kept[1:]]

    def _judge_result(self, result: list[Any], reply: ModelReply) -> None:
        plain = self.cuts.within(self.budget) or []
        due = self._with_summary(reply.text)
        title = f"The list at a budget of {self.budget}"
        if fault := self._why_no_use(reply):
            if result == plain:
                return
            happened = f"The summary {fault}, and {self.who} did not give a plain trim."
            raise Failed(m.BAD_SUMMARY_USED, happened, picture(title, plain, result))
        # The label may be what tips it over. An accent takes six characters of JSON.
        labelled = self._with_summary("é" * _LONGEST_LABEL + reply.text)
        if result == plain and count_tokens(labelled) > self.budget:
            return
        places = [at for at, one in enumerate(result) if reply.text in str(one.get("content"))]
        if places == [1]:
            due[1]["content"] = result[1]["content"]  # so that the label is not drawn as a fault
        drawn = picture(title, due, result) if result != due else None
        absent = f"The summarizer replied {show(reply.text, 60)}. No message holds all of that."
        expect(places, m.NOT_SUMMARISED, absent, drawn)
        summary, rest = result[places[0]], result[: places[0]] + result[places[0] + 1 :]
        expect(places[0], m.TASK_LOST, f"{self.who} put the summary first.", drawn)
        if found := flaw(self.cuts.messages, rest):
            raise Failed(
                found[0], f"At a budget of {self.budget} tokens, {self.who} {found[1]}.", drawn
            )
        split = (
            f"At a budget of {self.budget}, the recent blocks are the last "
            f"{count(len(self.kept) - 1, 'message')}. {self.who} kept {len(rest) - 1}."
        )
        expect(rest == self.kept, m.WRONG_SPLIT, split, drawn)
        is_text = summary.get("role") == "user" and isinstance(summary["content"], str)
        misplaced = "The summary should be a user message of text, straight after the task."
        expect(is_text and places == [1], m.NOT_SUMMARISED, misplaced, drawn)
        label = len(summary["content"]) - len(reply.text)
        long = f"{self.who} added {label} characters to the summary. {_LONGEST_LABEL} are allowed."
        expect(label <= _LONGEST_LABEL, m.LONG_LABEL, long)
        cost = count_tokens(result)
        over = f"With its label, the summary takes the list to {cost} tokens of {self.budget}."
        expect(cost <= self.budget, m.BAD_SUMMARY_USED, over)

    def _why_no_use(self, reply: ModelReply) -> str:
        cost = count_tokens(self._with_summary(reply.text))
        if not reply.text.strip():
            return f"was {reply.text!r}"
        if reply.cut_off:
            return "was cut off"
        return f"takes the list to {cost} tokens of {self.budget}" if cost > self.budget else ""

    def _judge_material(self, request: str) -> None:
        task, *rest = self.cuts.messages
        recent = self.kept[1:]
        needed = {task["content"]: "the task", **dict(_parts(rest[: -len(recent)]))}
        for part, what in needed.items():
            if part not in request:
                missing = f"The request for a summary lacks {what}, {show(part, 60)}."
                raise Failed(m.WRONG_MATERIAL, missing)
        for part, what in _parts(recent):
            if part in request and part not in needed:
                needless = f"From a recent block, the summarizer was shown {what}, {show(part)}."
                raise Failed(m.WRONG_MATERIAL, needless)


def _request_text(request: Any) -> str:
    sent = request if isinstance(request, list) else []
    roles = [one.get("role") if isinstance(one, dict) else None for one in sent]
    happened = f"The summarizer was sent {show(request, 200)}."
    expect(roles == ["user"], m.BAD_REQUEST, happened)
    expect(isinstance(request[0].get("content"), str), m.BAD_REQUEST, happened)
    return str(request[0]["content"])


def _parts(messages: list[Message]) -> Iterator[tuple[str, str]]:
    """Each text to seek in a request, and what it is."""
    for message in messages:
        # Of an earlier summary only the scene's text is sought, since its label may be escaped.
        for said in TEXT.findall(message["content"]):
            yield said, f"what the {message['role']} said"
        for call in message.get("tool_calls", []):
            yield call["name"], "the name of a call"
            for value in call["args"].values():
                yield str(value), "an argument of a call"
