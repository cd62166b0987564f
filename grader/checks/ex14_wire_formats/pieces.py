"""Reads the turns of either provider into one flat form, and fails on any that is malformed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from grader.checks import Failed, expect, show
from grader.checks.ex14_wire_formats import mistakes as m
from grader.kit.pictures import write_call

MODEL_ROLE = {"anthropic": "assistant", "gemini": "model"}
_LIST_KEY = {"anthropic": "content", "gemini": "parts"}


@dataclass
class Piece:
    """`kind` is "text", "call", "result" or "thinking". `says` holds no id and no flag."""

    kind: str
    says: str
    id: Any = None
    name: Any = None
    failed: bool = False
    role: str = ""
    turn: int = 0
    raw: Any = None

    @property
    def gist(self) -> tuple[str, str]:
        return self.kind, self.says

    def __str__(self) -> str:
        return f"{self.role}: {self.kind} {self.says}"


def call_piece(name: str, args: dict[str, Any], id: Any) -> Piece:
    return Piece("call", write_call(name, dict(sorted(args.items()))), id, name)


def read_turns(provider: str, turns: list[Any]) -> list[Piece]:
    pieces = []
    for number, turn in enumerate(turns, 1):
        where, key = f"Turn {number} from `to_{provider}`", _LIST_KEY[provider]
        if isinstance(turn, dict) and "role" in turn:
            known = turn["role"] in ("user", MODEL_ROLE[provider])
            expect(known, m.WRONG_ROLE, f"{where} has the role {show(turn['role'])}.")
        listed = (list, str) if provider == "anthropic" else list
        _require(turn, where, {"role": str, key: listed})
        content = turn[key]
        expect(content, m.EMPTY_CONTENT, f"{where} has nothing in its {key!r}.")
        for raw in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            piece = read_piece(provider, raw, f"A piece in turn {number} from `to_{provider}`")
            piece.role, piece.turn = turn["role"], number
            pieces.append(piece)
    return pieces


def read_piece(provider: str, raw: Any, where: str = "") -> Piece:
    if not isinstance(raw, dict):
        raise Failed(m.MALFORMED_TURN, f"{where} is {show(raw)}, not a dict.")
    piece = _block(raw, where) if provider == "anthropic" else _part(_without_none(raw), where)
    piece.raw = raw
    return piece


def _block(block: dict[str, Any], where: str) -> Piece:
    match block.get("type"):
        case "text":
            _require(block, where, {"type": str, "text": str})
            return _text(block["text"], where)
        case "tool_use":
            _require(block, where, {"type": str, "id": str, "name": str, "input": dict})
            return call_piece(block["name"], block["input"], block["id"])
        case "tool_result":
            needs = {"type": str, "tool_use_id": str, "content": (str, list)}
            _require(block, where, needs, {"is_error": bool})
            text = _result_text(block["content"], where)
            return Piece(
                "result", repr(text), block["tool_use_id"], None, bool(block.get("is_error"))
            )
        case "thinking" | "redacted_thinking":
            return Piece("thinking", show(block.get("thinking", "(sealed)")))
    raise Failed(m.MALFORMED_TURN, f'{where} has no "type" that Anthropic knows: {show(block)}')


def _result_text(content: Any, where: str) -> str:
    """Anthropic takes a result as a string, or as text blocks."""
    if isinstance(content, str):
        return content
    for block in content:
        _require(block, where, {"type": str, "text": str})
        _text(block["text"], where)
    return "".join(block["text"] for block in content)


def _part(part: dict[str, Any], where: str) -> Piece:
    signed = {"thought": bool, "thought_signature": str}
    if "function_call" in part:
        _require(part, where, {"function_call": dict}, signed)
        call = _without_none(part["function_call"])
        _require(call, where, {"name": str}, {"args": dict, "id": str})
        return call_piece(call["name"], call.get("args", {}), call.get("id"))
    if "function_response" in part:
        _require(part, where, {"function_response": dict})
        result = _without_none(part["function_response"])
        _require(result, where, {"response": dict}, {"name": str, "id": str})
        outcome = "error" if "error" in result["response"] else "output"
        _require(result["response"], where, {outcome: str})
        text = repr(result["response"][outcome])
        return Piece("result", text, result.get("id"), result.get("name"), outcome == "error")
    if "text" not in part:
        unknown = f"{where} has no text, function_call or function_response: {show(part)}"
        raise Failed(m.MALFORMED_TURN, unknown)
    _require(part, where, {"text": str}, signed)
    if part.get("thought") or (part.get("thought_signature") and not part["text"]):
        return Piece("thinking", show(part["text"] or "(sealed)"))
    return _text(part["text"], where)


def _text(text: str, where: str) -> Piece:
    expect(text.strip(), m.EMPTY_CONTENT, f"{where} has the text {show(text)}.")
    return Piece("text", repr(text))


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's SDK does not send a field that is None."""
    return {key: value for key, value in fields.items() if value is not None}


def _require(
    value: Any, where: str, needs: dict[str, Any], allows: dict[str, Any] | None = None
) -> None:
    if fault := next(_faults(value, needs, needs | (allows or {})), None):
        raise Failed(m.MALFORMED_TURN, f"{where} {fault}")


def _faults(value: Any, needs: dict[str, Any], types: dict[str, Any]) -> Iterator[str]:
    if not isinstance(value, dict):
        yield f"is {show(value)}, not a dict."
        return
    for key in needs:
        if key not in value:
            yield f"lacks the key {key!r}: {show(value, 200)}"
    for key, item in value.items():
        if key not in types:
            yield f"has the unknown key {key!r}: {show(value, 200)}"
        elif not isinstance(item, types[key]):
            yield f"has {show(item)} as its {key!r}, which is the wrong type."
