"""The checks of `to_anthropic` and `to_gemini`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pytest

from grader.checks import Case, Scene, Student, Sweep, judge_cases
from grader.checks.ex14_wire_formats.cases import Replies, awkward_values
from grader.checks.ex14_wire_formats.writing.judge import writing_case
from grader.checks.ex14_wire_formats.writing.pieces import read_turns
from grader.kit.messages import Message

_STEPS = [
    *["", "space", "call||user", "call|user|text", "call call failed|call", "own: |call"],
    *["own: thinking|own: space", "own: text echo sealed", "call|own: text labelled twin failed"],
    *["own: sealed call space bare signed|own: call|user", "own: thinking call|text|call"],
    *["other: thinking|other: text labelled", "both: thinking labelled|no: text call"],
    *["text|own: text twice", "call twice", "own: empty text empty|own: empty"],
    # Two counts run together are no id: call 10 of reply 2 reads as call 0 of reply 21.
    "|".join(["call", "call " * 13, *["call"] * 20]),
]
"""A bar stands between two outlines."""
_IDS = [
    *["a a a a_1 a_2", "a.b,a:b,a_b,\u00e9,a\n,A,a", f"{'x' * 70}1,{'x' * 70}2"],
    *["a_0,a_1,a_2,a_3 a a", "call_0,call_1,call_5,call_6,call_7 a.b,call_0"],
]
"""A space stands between the ids of two replies, and a comma between those of one."""
_IDS_TO_REPLACE = ["a,SPARE a", "a a SPARE", "a,SPARE a a", "SPARE a.b", "a.b SPARE"]
"""The last id other than SPARE has to be replaced. Then SPARE is given the id that replaced it."""


@dataclass
class Conversations:
    student: Student
    replies: Replies

    def of(self, *outlines: str, ids: Sequence[str] = ()) -> list[Message]:
        """A step for each outline. The user speaks first, after an answer, and at "user".

        An outline is that of `Replies.of`, and "failed" makes its last result a failure. Before a
        colon stands whose `provider_data` the reply holds: "own", "other", "both" or "no".
        """
        messages: list[Message] = []
        for at, outline in enumerate(outlines):
            if outline == "user" or not messages or messages[-1]["role"] == "assistant":
                messages.append({"role": "user", "content": self.replies.scene.new_task()})
            if outline != "user":
                messages += self._step(outline, ids[at].split(",") if ids else [])
        return messages

    def _step(self, outline: str, ids: list[str]) -> list[Message]:
        scene, own = self.replies.scene, self.replies.provider
        other = Replies("gemini" if own == "anthropic" else "anthropic", scene)
        whose, _, words = outline.replace("failed", "").rpartition(":")
        reply = (other if whose == "other" else self.replies).of(words)
        data = reply.provider_data if whose in ("own", "other", "both") else {}
        data = other.of("text").provider_data | data if whose == "both" else data
        for at, call in enumerate(reply.tool_calls):
            kept = call["id"] if whose not in ("", "no") else None
            call["id"] = ids[at] if ids else kept or f"{'qzb'[at % 3]}{scene.number()}"
        reply.provider_data = {}
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": scene.phrase()}
            for call in reply.tool_calls
        ]
        if "failed" in outline:
            results[-1]["is_error"] = True
        return [reply.as_message() | ({"provider_data": data} if whose else {}), *results]

    def case(self, messages: list[Message]) -> Case:
        return writing_case(self.student, self.replies.provider, messages)

    def play(self, *conversations: list[Message]) -> None:
        judge_cases(self.student, map(self.case, conversations))

    def with_ids(self, ids: str) -> list[Message]:
        replies = ids.split(" ")
        return self.of(*("call " * len(one.split(",")) for one in replies), ids=replies)

    def play_made_up_ids(self) -> None:
        """However the answer makes up an id, another call may have that id already."""
        clashes = []

        def judge(ids: str, case: Case, seen: dict[str, Any]) -> None:
            case.judge(seen)
            pieces = read_turns("anthropic", json.loads(seen["turns"]))
            sent = [piece.id for piece in pieces if piece.kind == "call"]
            clashes.append(ids.replace("SPARE", sent[-2 if ids.endswith("SPARE") else -1]))

        cases = {ids: self.case(self.with_ids(ids)) for ids in _IDS_TO_REPLACE}
        noting = [replace(case, judge=partial(judge, ids, case)) for ids, case in cases.items()]
        judge_cases(self.student, noting)
        self.play(*map(self.with_ids, clashes))


class WritingChecks:
    @pytest.fixture
    def talk(self, provider: str, student: Student, scene: Scene) -> Conversations:
        return Conversations(student, Replies(provider, scene))

    @pytest.mark.points(2)
    def test_plain(self, talk: Conversations) -> None:
        """to_{provider} writes text, a call and its result."""
        talk.play(talk.of("user"), talk.of("text call"), talk.of("text bare", "text", "user"))

    def test_several_calls(self, talk: Conversations) -> None:
        """to_{provider} puts the results of one reply in one turn."""
        twins = talk.of("text call again", "user")
        twins[3]["content"] = twins[2]["content"]
        talk.play(talk.of("text call call call"), twins)

    def test_failures(self, talk: Conversations) -> None:
        """to_{provider} marks the failures, and only those."""
        messages = talk.of("text call call call")
        messages[2]["is_error"], messages[3]["is_error"] = True, False
        talk.play(talk.of("text call failed"), messages)

    def test_blanks(self, talk: Conversations) -> None:
        """to_{provider} sends no blank text and no empty turn."""
        talk.play(talk.of("call"), talk.of("space call"), talk.of("", "user"))

    def test_ids(self, talk: Conversations) -> None:
        """to_{provider} copes with ids that recur or have odd characters."""
        talk.play(talk.with_ids("c1 c2,c1"), talk.with_ids("tools.ferry:0"))

    def test_provider_data(self, talk: Conversations) -> None:
        """to_{provider} sends the provider's own pieces back, and nobody else's."""
        talk.play(talk.of("own: thinking text labelled call"), talk.of("other: thinking text call"))

    def test_sweep(self, provider: str, sweep: Sweep, student: Student, scene: Scene) -> None:
        """to_{provider} keeps every rule with other values, ids and orders of messages."""

        def talk(scene: Scene, *values: Any) -> Conversations:
            return Conversations(student, Replies(provider, scene, *values))

        def with_steps(scene: Scene, steps: str) -> Case:
            outlines, twice, _ = steps.partition(" twice")
            return talk(scene).case(talk(scene).of(*outlines.split("|")) * (2 if twice else 1))

        def with_values(scene: Scene, text: str | None, args: Any, tool: str) -> Case:
            """The text is the user's, the model's, a result and a failure."""
            messages = talk(scene, text, args, tool).of("text call bare failed")
            for message in messages[0 if (text or "").strip() else 2 :]:
                message["content"] = message["content"] if text is None else text
            return talk(scene).case(messages)

        def around_own(scene: Scene, before: int, after: int) -> Case:
            """Other replies have the same id as the provider's own."""
            _, *own = talk(scene).of("own: labelled")
            task, *other = talk(scene).with_ids(own[1]["tool_call_id"])
            return talk(scene).case([task, *other * before, *own, *other * after])

        sweep.each(with_values, **awkward_values(scene))
        sweep.each(with_steps, steps=_STEPS)
        sweep.each(around_own, before=[1, 0], after=[0, 1])
        if provider == "anthropic":
            sweep.each(lambda scene, ids: talk(scene).case(talk(scene).with_ids(ids)), ids=_IDS)
            talk(scene).play_made_up_ids()
