"""The parts of the kit that exercises 8 and 12 rest on."""

import copy
import json
import logging

import pytest

from grader import ModelError, ModelReply, ToolError
from grader.kit.hooks import Redirect, log_event
from grader.kit.tokens import ContextOverflow, count_tokens

TASK = {"role": "user", "content": "abc"}  # 34 characters of JSON


def test_a_redirect_is_a_tool_error_with_both_parts_even_when_copied():
    redirect = copy.deepcopy(Redirect("Too much.", "Ask first."))
    assert isinstance(redirect, ToolError)
    assert (redirect.reason, redirect.instruction) == ("Too much.", "Ask first.")
    assert str(redirect) == redirect.message == "Too much. Ask first."


def test_an_event_is_logged_as_one_line_of_json(caplog):
    event = {"event": "tool_call", "tool": "100%s\nforged line"}
    with caplog.at_level(logging.INFO, "agent.trace"):
        log_event(event)
    (line,) = caplog.messages
    assert "\n" not in line
    assert json.loads(line) == event


def test_each_message_is_rounded_up_by_itself():
    assert [count_tokens([TASK] * times) for times in (0, 1, 4)] == [0, 9, 36]


def test_a_reply_costs_as_much_as_its_message_and_may_hold_bytes():
    reply = ModelReply("Hello", provider_data={"signature": b"\x00\xff"})
    assert count_tokens([reply]) == count_tokens([reply.as_message()])
    assert count_tokens([reply]) > count_tokens([ModelReply("Hello")])


@pytest.mark.parametrize("not_a_list", [TASK, "some text"])
def test_counting_something_else_than_a_list_is_refused(not_a_list):
    with pytest.raises(TypeError, match="list of messages"):
        count_tokens(not_a_list)


def test_an_overflow_is_a_model_error_that_is_not_retried():
    error = ContextOverflow("Too long.")
    assert isinstance(error, ModelError)
    assert (str(error), error.retryable) == ("Too long.", False)
