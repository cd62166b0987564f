"""Reads the turns of either provider into one flat form, and fails on any that is malformed."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.checking.evidence import quote_call
from grader.checks import Failed, expect, quote, same
from grader.checks.ex14_wire_formats import mistakes as m

MODEL_ROLE = {"anthropic": "assistant", "gemini": "model"}
_LIST_KEY = {"anthropic": "content", "gemini": "parts"}


@dataclass
class Piece:
    """`kind` is "text", "call", "result" or "thinking". `value` is its text, or a call's args."""

    kind: str
    value: Any
    id: Any = None
    name: Any = None
    failed: bool = False
    role: str = ""
    turn: int = 0
    raw: Any = None

    @cached_property
    def gist(self) -> tuple[str, str]:
        """What it says, without ids and flags. In JSON, 1 is neither 1.0 nor True."""
        if self.kind != "call":
            return self.kind, self.value
        return self.kind, json.dumps([self.name, self.value], sort_keys=True, default=repr)

    def says_the_same(self, other: "Piece") -> bool:
        named = self.kind != "call" or self.name == other.name
        return self.kind == other.kind and named and same(other.value, self.value)

    def __str__(self) -> str:
        says = quote_call(self.name, self.value) if self.kind == "call" else quote(self.value)
        return f"{self.kind} {says}"


def read_turns(provider: str, turns: list[Any]) -> list[Piece]:
    pieces, key = [], _LIST_KEY[provider]
    for number, turn in enumerate(turns, 1):
        where = f"Turn {number}"
        role = turn.get("role", "user") if isinstance(turn, dict) else "user"
        if role not in ("user", MODEL_ROLE[provider]):
            raise Failed(m.WRONG_ROLE, f"{where} has the role {quote(role)}.")
        _require(turn, where, {"role": str, key: (list, str) if provider == "anthropic" else list})
        content = turn[key]
        expect(content, m.EMPTY_CONTENT, f"{where} has nothing in its {key!r}.")
        for raw in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            piece = read_piece(provider, raw, f"A piece in turn {number}")
            piece.role, piece.turn = turn["role"], number
            pieces.append(piece)
    return pieces


def read_piece(provider: str, raw: Any, where: str = "") -> Piece:
    if not isinstance(raw, dict):
        raise Failed(m.MALFORMED_TURN, f"{where} is {quote(raw)}, not a dict.")
    piece = _block(raw, where) if provider == "anthropic" else _part(_without_none(raw), where)
    piece.raw = raw
    return piece


def _block(block: dict[str, Any], where: str) -> Piece:
    match block.get("type"):
        case "text":
            _require(block, where, {"type": str, "text": str})
            return Piece("text", block["text"])
        case "tool_use":
            _require(block, where, {"type": str, "id": str, "name": str, "input": dict})
            return Piece("call", block["input"], block["id"], block["name"])
        case "tool_result":
            needs = {"type": str, "tool_use_id": str, "content": (str, list)}
            _require(block, where, needs, {"is_error": bool})
            text = _result_text(block["content"], where)
            return Piece("result", text, block["tool_use_id"], failed=block.get("is_error", False))
        case "thinking" | "redacted_thinking":
            return Piece("thinking", str(block.get("thinking", "(sealed)")))
    raise Failed(m.MALFORMED_TURN, f'{where} has no "type" that Anthropic knows: {quote(block)}')


def _result_text(content: Any, where: str) -> str:
    """Anthropic takes a result as a string, or as text blocks."""
    if isinstance(content, str):
        return content
    for block in content:
        _require(block, where, {"type": str, "text": str})
        expect(block["text"], m.EMPTY_CONTENT, f"{where} holds a block with no text.")
    return "".join(block["text"] for block in content)


def _part(part: dict[str, Any], where: str) -> Piece:
    signed = {"thought": bool, "thought_signature": str}
    if "function_call" in part:
        _require(part, where, {"function_call": dict}, signed)
        call = _without_none(part["function_call"])
        _require(call, where, {"name": str}, {"args": dict, "id": str})
        return Piece("call", call.get("args", {}), call.get("id"), call["name"])
    if "function_response" in part:
        _require(part, where, {"function_response": dict})
        result = _without_none(part["function_response"])
        _require(result, where, {"response": dict}, {"name": str, "id": str})
        outcome = "error" if "error" in result["response"] else "output"
        _require(result["response"], where, {outcome: str})
        text = result["response"][outcome]
        return Piece("result", text, result.get("id"), result.get("name"), outcome == "error")
    if "text" not in part:
        unknown = f"{where} has no text, function_call or function_response: {quote(part)}"
        raise Failed(m.MALFORMED_TURN, unknown)
    _require(part, where, {"text": str}, signed)
    if part.get("thought") or (part.get("thought_signature") and not part["text"]):
        return Piece("thinking", part["text"] or "(sealed)")
    return Piece("text", part["text"])


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's SDK does not send a field that is None."""
    return {key: value for key, value in fields.items() if value is not None}


def _require(
    value: Any, where: str, needs: dict[str, Any], allows: dict[str, Any] | None = None
) -> None:
    if not isinstance(value, dict):
        raise Failed(m.MALFORMED_TURN, f"{where} is {quote(value)}, not a dict.")
    types = needs | allows if allows else needs
    for key in needs | value:
        if key not in value or key not in types:
            fault = "lacks the key" if key in needs else "has the unknown key"
            raise Failed(m.MALFORMED_TURN, f"{where} {fault} {key!r}: {quote(value)}")
        if not isinstance(value[key], types[key]):
            fault = f"has {quote(value[key])} as its {key!r}, which is the wrong type"
            raise Failed(m.MALFORMED_TURN, f"{where} {fault}.")
