"""Judges `to_anthropic` and `to_gemini` on a conversation in the course format."""

from collections import Counter
from typing import Any

from grader.checks import Failed, Mistake, Scene, Student, compare, expect, show
from grader.checks.ex14_wire_formats import mistakes as m
from grader.checks.ex14_wire_formats.conversations import Conversations
from grader.checks.ex14_wire_formats.convert import convert
from grader.checks.ex14_wire_formats.pieces import (
    MODEL_ROLE,
    Piece,
    call_piece,
    read_piece,
    read_turns,
)
from grader.kit.messages import Message
from grader.kit.provider_rules import ANTHROPIC_ID


class Writing:
    def __init__(self, provider: str, student: Student, scene: Scene) -> None:
        self.provider = provider
        self.student = student
        self.conversations = Conversations(provider, scene)

    def judge(self, conversations: list[list[Message]]) -> None:
        """Another provider's data is the cause of a failure that goes away without it."""
        own_only = [
            [_without_foreign_data(self.provider, message) for message in messages]
            for messages in conversations
        ]
        self._judge_each(own_only)
        try:
            if mixed := [messages for messages in conversations if messages not in own_only]:
                self._judge_each(mixed)
        except Failed as failure:
            if failure.mistake is not m.KEY_ASSUMED:
                failure.mistake = m.FOREIGN_DATA_USED
            failure.happened = f"One reply held another provider's data. {failure.happened}"
            raise

    def _judge_each(self, conversations: list[list[Message]]) -> None:
        runs = convert(self.student, f"to_{self.provider}", conversations, twice=True)
        for messages, ran in zip(conversations, runs, strict=True):
            _judge(self.provider, messages, ran)


def _judge(provider: str, messages: list[Message], ran: dict[str, Any]) -> None:
    name = f"to_{provider}"
    turns = ran["value"]
    if not isinstance(turns, list):
        returned = f"`{name}` returned {show(turns)}, which is not a list of turns."
        raise Failed(m.WRONG_RETURN_VALUE, returned)
    twice = f"`{name}` was given the same messages twice, and its two answers differ."
    expect(not ran["varies"], m.NOT_REPEATABLE, twice)
    written = _Written(provider, _due(provider, messages), read_turns(provider, turns))
    written.judge_content()
    written.judge_turns()
    written.judge_own_pieces()
    written.judge_pairs()


def _without_foreign_data(provider: str, message: Message) -> Message:
    foreign = provider not in message.get("provider_data", {provider: []})
    return {k: v for k, v in message.items() if not (foreign and k == "provider_data")}


def _due(provider: str, messages: list[Message]) -> list[Piece]:
    """The pieces to send, each with its turn. Only the provider's own have a `raw`."""
    due: list[Piece] = []
    turn = 0
    for message in messages:
        if own := message.get("provider_data", {}).get(provider):
            pieces = [read_piece(provider, raw) for raw in own]
        elif message["role"] == "tool":
            pieces = [
                Piece("result", repr(message["content"]), failed=bool(message.get("is_error")))
            ]
        else:
            pieces = [Piece("text", repr(message["content"]))] * bool(message["content"].strip())
            pieces += [call_piece(**call) for call in message.get("tool_calls", [])]
        turn += bool(pieces) and not (message["role"] == "tool" and due[-1].kind == "result")
        for piece in pieces:
            piece.role = MODEL_ROLE[provider] if message["role"] == "assistant" else "user"
            piece.turn = turn
        due += pieces
    return due


class _Written:
    """The pieces that were due, beside those that the student's function gave."""

    def __init__(self, provider: str, due: list[Piece], sent: list[Piece]) -> None:
        self.provider, self.due, self.sent = provider, due, sent
        self.name = f"`to_{provider}`"

    def judge_content(self) -> None:
        due, sent = ([piece.gist for piece in pieces] for pieces in (self.due, self.sent))
        lost, added = Counter(due) - Counter(sent), Counter(sent) - Counter(due)
        own = {piece.gist for piece in self.due if piece.raw}
        for changed, verb in ((lost, "left out"), (added, "added")):
            for kind, says in changed:
                about_own = own and all(gist in own for gist in lost or added)
                mistake = m.PROVIDER_DATA_LOST if about_own else m.CONVERSATION_CHANGED
                raise self._unlike(mistake, f"{self.name} {verb} the {kind} {says}.")
        for ours, theirs in zip(self.due, self.sent, strict=True):
            if ours.gist != theirs.gist:
                swapped = ours.kind == theirs.kind != "text"
                mistake = m.CALLS_OUT_OF_ORDER if swapped else m.CONVERSATION_CHANGED
                happened = f"{self.name} put the {theirs.kind} {theirs.says} too early."
                raise self._unlike(m.PROVIDER_DATA_LOST if ours.raw else mistake, happened)
            if ours.role != theirs.role:
                happened = (
                    f"{self.name} put the {ours.kind} {ours.says} in a turn of the {theirs.role}."
                )
                raise self._unlike(m.WRONG_ROLE, happened)

    def judge_turns(self) -> None:
        for at in range(1, len(self.due)):
            before, piece = self.due[at - 1 : at + 1]
            together = self.sent[at - 1].turn == self.sent[at].turn
            if before.turn == piece.turn and not together:
                mistake = m.RESULTS_SPLIT if piece.kind == "result" else m.REPLY_SPLIT
                happened = f"{self.name} began a new turn for the {piece.kind} {piece.says}."
                raise self._unlike(mistake, happened, numbered=True)
            if together and self.provider == "gemini" and before.kind == "result" != piece.kind:
                happened = f"{self.name} put the user's text in the turn of the results."
                raise self._unlike(m.RESULTS_SPLIT, happened, numbered=True)

    def judge_own_pieces(self) -> None:
        for ours, theirs in zip(self.due, self.sent, strict=True):
            if ours.raw not in (None, theirs.raw):
                raise Failed(
                    m.PROVIDER_DATA_LOST,
                    f"`provider_data` held the piece {show(ours.raw, 250)}, and {self.name} sent "
                    f"{show(theirs.raw, 250)}.",
                )

    def judge_pairs(self) -> None:
        calls = [piece for piece in self.sent if piece.kind == "call"]
        results = [
            pair for pair in zip(self.due, self.sent, strict=True) if pair[0].kind == "result"
        ]
        if self.provider == "anthropic":
            self._judge_ids([call.id for call in calls])
        for call, (due, result) in zip(calls, results, strict=True):
            about = f"the result {result.says} of {call.says}"
            if self.provider == "gemini":
                happened = f"{self.name} gave {about} {_label('name', result.name)}."
                expect(result.name == call.name, m.WRONG_RESULT_NAME, happened)
            happened = (
                f"{self.name} sent {call.says} with {_label('id', call.id)}, and its result with "
                f"{_label('id', result.id)}."
            )
            expect(result.id == call.id, m.WRONG_CALL_ID, happened)
            mistake = m.ERROR_NOT_REPORTED if due.failed else m.SUCCESS_MARKED_ERROR
            wrongly = "success, though it failed" if due.failed else "failure, though it worked"
            expect(
                result.failed == due.failed, mistake, f"{self.name} sent {about} as a {wrongly}."
            )

    def _judge_ids(self, ids: list[str]) -> None:
        own = [piece.id for piece in self.due if piece.raw]
        for id, times in Counter(ids).items():
            happened = f"{self.name} sent {times} calls with the id {show(id)}."
            if id in own:
                happened += " One of them is Anthropic's own, so the others must give way."
            expect(times == 1, m.IDS_COLLIDE, happened)
            expect(ANTHROPIC_ID.fullmatch(id), m.ID_REFUSED, f"{self.name} sent the id {show(id)}.")

    def _unlike(self, mistake: Mistake, happened: str, numbered: bool = False) -> Failed:
        due, sent = (
            [f"turn {piece.turn}, {piece}" if numbered else str(piece) for piece in pieces]
            for pieces in (self.due, self.sent)
        )
        return Failed(
            mistake, happened, compare(f"What {self.provider.title()} is sent", due, sent)
        )


def _label(key: str, value: Any) -> str:
    return f"no {key}" if value is None else f"the {key} {show(value)}"
