"""Runs one of exercise 14's conversions. `changed` holds the input, if it is no longer the same."""

import json
from typing import Any

from grader.kit.messages import ModelReply
from grader.stage.attempt import attempt
from grader.stage.copies import deep_copy
from grader.stage.new_process import another_hash
from grader.stage.plain import plain


def read(code: Any, name: str, response: Any) -> dict[str, Any]:
    before = deep_copy(response)
    ending = attempt(getattr(code, name), response)
    is_reply = isinstance(ending.value, ModelReply)
    return {**vars(ending), "is_reply": is_reply, "changed": response != before and [response]}


def write(code: Any, name: str, messages: Any) -> dict[str, Any]:
    """The turns come as JSON, which is quicker to send. `again` is as after a restart."""
    function, before = getattr(code, name), deep_copy(messages)
    ending = attempt(function, messages)
    turns, changed = json.dumps(ending.value, default=plain), messages != before and [messages]
    with another_hash():
        again = json.dumps(attempt(function, before).value, default=plain)
    return {
        "turns": turns,
        "again": again != turns and again,
        "error": ending.error,
        "changed": changed,
    }
