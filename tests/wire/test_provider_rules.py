"""The stand-in takes a good conversation, and refuses it after each small change."""

import copy

import pytest

from grader.kit.provider_rules import stand_in
from tests.wire.server import function

ASK = {"role": "user", "content": "When?"}
USE = {"type": "tool_use", "id": "t1", "name": "f", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": ""}
CALL = {"function_call": {"name": "f"}, "thought_signature": "c2ln"}
RESPONSE = {"function_response": {"name": "f", "response": {"output": ""}}}
GOOD = {
    "openai": [
        ASK,
        {"role": "assistant", "content": None, "tool_calls": [function("f", "{}")]},
        {"role": "tool", "tool_call_id": "c1", "content": ""},
    ],
    "anthropic": [
        ASK,
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [RESULT]},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "When?"}]},
        {"role": "model", "parts": [CALL]},
        {"role": "user", "parts": [RESPONSE]},
    ],
}


@pytest.mark.parametrize("provider", GOOD)
def test_a_whole_conversation_is_taken_and_a_part_of_one_is_not(provider):
    task, reply, result = GOOD[provider]
    assert stand_in(provider, [task, reply, result]) == "200 OK"
    for broken in ([], [task, reply], [task, result], [task, reply, task, result], [None]):
        assert stand_in(provider, broken).startswith("400")


@pytest.mark.parametrize(
    ("provider", "at", "change", "refusal"),
    [
        ("openai", 0, {"content": None}, "content is missing"),
        ("openai", 1, {"content": "", "tool_calls": []}, "not empty"),
        ("openai", 1, {"tool_calls": [function("f", {})]}, "must be a string"),
        (
            "openai",
            1,
            {"tool_calls": [{"name": "f", "args": {}, "id": "c1"}]},
            "type and a function",
        ),
        ("anthropic", 0, {"content": " "}, "must not be blank"),
        ("anthropic", 0, {"tool_calls": []}, "no field 'tool_calls'"),
        ("anthropic", 1, {"content": []}, "must not be empty"),
        ("anthropic", 1, {"content": [USE, USE]}, "must be unique"),
        ("anthropic", 1, {"content": [USE | {"id": "t:1"}]}, "only letters"),
        ("anthropic", 1, {"content": [USE | {"input": "{}"}]}, "must be an object"),
        (
            "anthropic",
            2,
            {"content": [{"type": "text", "text": "Here:"}, RESULT]},
            "before any text",
        ),
        ("gemini", 1, {"parts": [{"text": ""}, CALL]}, "no empty one"),
        ("gemini", 1, {"parts": [CALL, CALL]}, "2 function responses, not 1"),
        ("gemini", 1, {"parts": [{"function_call": {"name": "g"}}]}, "name and id"),
    ],
)
def test_a_change_is_refused_with_its_reason(provider, at, change, refusal):
    conversation = copy.deepcopy(GOOD[provider])
    conversation[at] |= change
    assert refusal in stand_in(provider, conversation)


def test_gemini_wants_signatures_only_since_the_users_last_words():
    task, _, result = GOOD["gemini"]
    unsigned = [task, {"role": "model", "parts": [{"function_call": {"name": "f"}}]}, result]
    assert "thought_signature" in stand_in("gemini", unsigned, thinking=True)
    assert stand_in("gemini", [*unsigned, task], thinking=True) == "200 OK"
