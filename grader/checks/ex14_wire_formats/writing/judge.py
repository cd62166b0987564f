"""The contract of `to_anthropic` and `to_gemini`, and the judge of the turns that they give."""

import json
from collections import Counter
from typing import Any

from grader.checking.cases import first_failure
from grader.checks import Case, Failed, Mistake, Student, compare, difference, expect, quote, same
from grader.checks.ex14_wire_formats import mistakes as m
from grader.checks.ex14_wire_formats.judge import judge_conversion
from grader.checks.ex14_wire_formats.scenarios import write
from grader.checks.ex14_wire_formats.writing.pieces import MODEL_ROLE, Piece, read_piece, read_turns
from grader.engine.observations import observe
from grader.kit.messages import Message
from grader.kit.provider_rules import ANTHROPIC_ID


def writing_case(student: Student, provider: str, messages: list[Message]) -> Case:
    """Another provider's data is the cause of a failure that goes away without it."""
    name = f"to_{provider}"

    def judge(seen: dict[str, Any]) -> None:
        try:
            judge_conversion(name, messages, seen)
            _judge_written(provider, messages, seen)
        except Failed as failed:
            own = [_without_foreign_data(provider, message) for message in messages]
            if own != messages and not first_failure(
                student, [writing_case(student, provider, own)]
            ):
                failed.happened = f"A reply holds another provider's data. {failed.happened}"
                if failed.mistake is not m.KEY_ASSUMED:
                    failed.mistake = m.FOREIGN_DATA_USED
            raise

    return Case(write, [name, messages], judge, lambda: "\n".join(map(quote, messages)))


def _without_foreign_data(provider: str, message: Message) -> Message:
    data = message.get("provider_data", {})
    if data.keys() <= {provider}:
        return message
    rest = {key: value for key, value in message.items() if key != "provider_data"}
    return rest | {"provider_data": {provider: data[provider]}} if provider in data else rest


def due_pieces(provider: str, messages: list[Message]) -> list[Piece]:
    """The pieces to send, each with its turn. Only the provider's own have a `raw`."""
    due: list[Piece] = []
    turn = 0
    for message in messages:
        if own := message.get("provider_data", {}).get(provider):
            pieces = [read_piece(provider, raw) for raw in own]
        elif message["role"] == "tool":
            pieces = [Piece("result", message["content"], failed=bool(message.get("is_error")))]
        else:
            pieces = [Piece("text", message["content"])] * bool(message["content"].strip())
            pieces += [
                Piece("call", c["args"], name=c["name"]) for c in message.get("tool_calls", [])
            ]
        turn += bool(pieces) and not (message["role"] == "tool" and due[-1].kind == "result")
        for piece in pieces:
            piece.role = MODEL_ROLE[provider] if message["role"] == "assistant" else "user"
            piece.turn = turn
        due += pieces
    return due


def _judge_written(provider: str, messages: list[Message], seen: dict[str, Any]) -> None:
    turns = json.loads(seen["turns"])
    if not isinstance(turns, list):
        returned = f"`to_{provider}` returned {quote(observe(seen['turns']))}, not a list of turns."
        raise Failed(m.WRONG_RETURN_VALUE, returned)
    if seen["again"] and (again := json.loads(seen["again"])) != turns:
        happened = (
            f"The same messages were converted twice. The second time, {difference(again, turns)}."
        )
        raise Failed(m.NOT_REPEATABLE, happened)
    due, sent = due_pieces(provider, messages), read_turns(provider, turns)
    try:
        _judge_content(due, sent)
        _judge_turns(provider, due, sent)
    except Failed as failed:
        split = failed.mistake in (m.RESULTS_SPLIT, m.REPLY_SPLIT)
        lines = (
            [f"turn {p.turn}, " * split + f"{p.role}: {p}" for p in one] for one in (due, sent)
        )
        failed.comparison = compare(f"What {provider.title()} is sent", *lines)
        raise
    for ours, theirs in zip(due, sent, strict=True):
        if ours.raw and not same(theirs.raw, ours.raw):
            happened = f"The provider's own {ours} is changed: {difference(theirs.raw, ours.raw)}."
            raise Failed(m.PROVIDER_DATA_LOST, happened)
    _judge_pairs(provider, due, sent)


def _judge_content(due: list[Piece], sent: list[Piece]) -> None:
    if len(due) != len(sent) or not all(map(Piece.says_the_same, due, sent)):
        raise Failed(*_why_other_content(due, sent))
    for ours, theirs in zip(due, sent, strict=True):
        if ours.role != theirs.role:
            raise Failed(m.WRONG_ROLE, f"The {ours} is in a turn of the {theirs.role}.")


def _why_other_content(due: list[Piece], sent: list[Piece]) -> tuple[Mistake, str]:
    wanted, got = (Counter(piece.gist for piece in pieces) for pieces in (due, sent))
    lost = [piece for piece in due if wanted[piece.gist] > got[piece.gist]]
    added = [piece for piece in sent if got[piece.gist] > wanted[piece.gist]]
    for piece in added:
        if piece.kind == "text" and not piece.value.strip() and not lost:
            return m.EMPTY_CONTENT, f"Turn {piece.turn} has the {piece}."
    own = {piece.gist for piece in due if piece.raw}
    about_own = all(piece.gist in own for piece in lost or added)
    mistake = m.PROVIDER_DATA_LOST if about_own else m.CONVERSATION_CHANGED
    if lost and added and lost[0].kind == added[0].kind and lost[0].value != added[0].value:
        return mistake, f"A {lost[0].kind} is changed: {difference(added[0].value, lost[0].value)}."
    if lost or added:
        return mistake, f"The {(lost or added)[0]} is {'left out' if lost else 'added'}."
    ours, theirs = next((a, b) for a, b in zip(due, sent, strict=True) if a.gist != b.gist)
    mistake = m.CALLS_OUT_OF_ORDER if ours.kind == theirs.kind != "text" else m.CONVERSATION_CHANGED
    return m.PROVIDER_DATA_LOST if ours.raw else mistake, f"The {theirs} comes too early."


def _judge_turns(provider: str, due: list[Piece], sent: list[Piece]) -> None:
    for at in range(1, len(due)):
        before, piece = due[at - 1 : at + 1]
        together = sent[at - 1].turn == sent[at].turn
        if before.turn == piece.turn and not together:
            mistake = m.RESULTS_SPLIT if piece.kind == "result" else m.REPLY_SPLIT
            raise Failed(mistake, f"A new turn begins with the {piece}.")
        if together and provider == "gemini" and before.kind == "result" != piece.kind:
            raise Failed(m.RESULTS_SPLIT, "The user's text is in the turn of the results.")


def _judge_pairs(provider: str, due: list[Piece], sent: list[Piece]) -> None:
    calls = [piece for piece in sent if piece.kind == "call"]
    for id, times in Counter(call.id for call in calls if provider == "anthropic").items():
        if times > 1:
            own = any(piece.raw and piece.id == id for piece in due)
            note = " One of them is Anthropic's own, so the others must give way." * own
            raise Failed(m.IDS_COLLIDE, f"{times} calls are sent with the id {id!r}.{note}")
        expect(ANTHROPIC_ID.fullmatch(id), m.ID_REFUSED, f"A call is sent with the id {id!r}.")
    results = [pair for pair in zip(due, sent, strict=True) if pair[0].kind == "result"]
    for call, (ours, result) in zip(calls, results, strict=True):
        if provider == "gemini" and result.name != call.name:
            raise Failed(
                m.WRONG_RESULT_NAME, f"The result of the {call} has {_label('name', result.name)}."
            )
        if result.id != call.id:
            ids = f"{_label('id', call.id)}, and its result with {_label('id', result.id)}"
            raise Failed(m.WRONG_CALL_ID, f"The {call} is sent with {ids}.")
        if result.failed != ours.failed:
            mistake = m.ERROR_NOT_REPORTED if ours.failed else m.SUCCESS_MARKED_ERROR
            wrongly = "success, though it failed" if ours.failed else "failure, though it worked"
            raise Failed(mistake, f"The {result} is sent as a {wrongly}.")


def _label(key: str, value: Any) -> str:
    return f"no {key}" if value is None else f"the {key} {quote(value)}"
