"""A stand-in for what each provider refuses. The rules are theirs, and the wording is ours.

It covers text and tool calls, and was built from the providers' documentation, their SDKs and
reported errors. Where a server may be more forgiving than its documentation, this is not.
docs/real-models.md lists what has been run for real.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Wire = dict[str, Any]
"""A piece of a request or a response, in a provider's own format."""

ANTHROPIC_ID = re.compile(r"[a-zA-Z0-9_-]+")
_EMPTY = "the conversation is empty"
_BLOCK_KEYS = {
    "text": {"text"},
    "thinking": {"thinking", "signature"},
    "redacted_thinking": {"data"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id"},
}


def stand_in(provider: str, conversation: Sequence[Wire], *, thinking: bool = False) -> str:
    """A 200, or a 400 with its reason. `thinking` is for a model that signs its reasoning."""
    rules = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini}
    if provider not in rules:
        raise ValueError(f"There is no stand-in for {provider!r}, only for {', '.join(rules)}.")
    try:
        fault = next(rules[provider](conversation, thinking), None) if conversation else _EMPTY
    except (LookupError, TypeError, AttributeError) as error:
        fault = f"the request does not have this provider's shape ({error!r})"
    return f"400 Bad Request: {fault}" if fault else "200 OK"


def _openai(messages: Sequence[Wire], thinking: bool) -> Iterator[str]:
    waiting: list[str] = []
    for at, message in enumerate(messages, 1):
        role = message["role"]
        if role not in ("system", "developer", "user", "assistant", "tool"):
            yield f"message {at}: there is no role {role!r}"
        if message.get("content") is None and not message.get("tool_calls"):
            yield f"message {at}: content is missing"
        if role == "tool":
            if message["tool_call_id"] not in waiting:
                yield f"message {at}: this result answers no call in the reply before it"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        if message.get("tool_calls") == []:
            yield f"message {at}: tool_calls may be absent, but not empty"
        for call in message.get("tool_calls") or []:
            if call.get("type") != "function" or "function" not in call:
                yield f"message {at}: a call needs a type and a function"
            if not isinstance(call["function"]["arguments"], str):
                yield f"message {at}: a call's arguments must be a string"
            waiting.append(call["id"])
    if waiting:
        yield f"these calls have no tool message: {', '.join(waiting)}"


def _anthropic(messages: Sequence[Wire], thinking: bool) -> Iterator[str]:
    waiting: list[str] = []
    used: set[str] = set()
    for at, message in enumerate(messages, 1):
        if message["role"] not in ("user", "assistant"):
            yield f"message {at}: there is no role {message['role']!r}"
        for key in sorted(message.keys() - {"role", "content"}):
            yield f"message {at}: there is no field {key!r}"
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        yield from (f"message {at}: {fault}" for fault in _anthropic_blocks(blocks, used))
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if missing := [id for id in waiting if id not in results or message["role"] != "user"]:
            yield f"message {at}: it must hold the tool_result for {', '.join(missing)}"
        if sorted(results) != sorted(waiting):
            yield f"message {at}: a tool_result answers no tool_use in the message before it"
        if any(block["type"] != "tool_result" for block in blocks[: len(results)]):
            yield f"message {at}: tool_result blocks must come before any text"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        last_reply = waiting and at == len(messages) - 1
        if thinking and last_reply and "thinking" not in blocks[0]["type"]:
            yield f"message {at}: the reply must come back with its thinking block first"
    if waiting:
        yield f"these calls have no tool_result: {', '.join(waiting)}"


def _anthropic_blocks(blocks: Sequence[Wire], used: set[str]) -> Iterator[str]:
    if not blocks:
        yield "content must not be empty"
    for block in blocks:
        for key in sorted(_BLOCK_KEYS[block["type"]] - block.keys()):
            yield f"a {block['type']} block needs {key!r}"
        if block["type"] == "text" and not block["text"].strip():
            yield "a text block must not be blank"
        if block["type"] == "tool_use":
            if not isinstance(block["input"], dict):
                yield "a tool_use block's input must be an object"
            if not ANTHROPIC_ID.fullmatch(block["id"]):
                yield f"the id {block['id']!r} may hold only letters, digits, _ and -"
            if block["id"] in used:
                yield f"tool_use ids must be unique, and {block['id']!r} was used before"
            used.add(block["id"])


def _gemini(contents: Sequence[Wire], thinking: bool) -> Iterator[str]:
    waiting: list[Wire] = []
    unsigned = 0
    for at, turn in enumerate(contents, 1):
        if turn["role"] not in ("user", "model"):
            yield f"turn {at}: there is no role {turn['role']!r}"
        parts = turn["parts"]
        if not parts or any(part == {"text": ""} for part in parts):
            yield f"turn {at}: it must have parts, and no empty one"
        responses = [part["function_response"] for part in parts if "function_response" in part]
        if len(responses) != len(waiting):
            yield f"turn {at}: it must hold {len(waiting)} function responses, not {len(responses)}"
        for call, response in zip(waiting, responses, strict=True):
            if (call["name"], call.get("id")) != (response.get("name"), response.get("id")):
                yield f"turn {at}: each function response needs the name and id of its call"
            if not isinstance(response["response"], dict):
                yield f"turn {at}: a function's response must be an object"
        asking = [part for part in parts if "function_call" in part]
        waiting = [part["function_call"] for part in asking]
        if asking and not asking[0].get("thought_signature"):
            unsigned = at
        if turn["role"] == "user" and not responses:  # only the latest task's steps are checked
            unsigned = 0
    if waiting:
        yield "the last turn's function calls have no responses"
    if thinking and unsigned:
        yield f"turn {unsigned}: its first function call is missing its thought_signature"
