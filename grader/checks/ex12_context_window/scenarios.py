"""Calls code that shortens a conversation, and notes what it and its models were given."""

import json
from dataclasses import dataclass
from typing import Any

from grader.kit.messages import Message, ModelReply
from grader.kit.model import ScriptStopped
from grader.stage.attempt import attempt
from grader.stage.plain import AlreadyPlain, plain

MOST_CALLS = 5

Given = ModelReply | Exception


@dataclass
class Invocation:
    """One call of a wrapper, and what its two models give if they are asked."""

    messages: list[Message]
    reply: Given
    summary: Given
    wrapper: int = 0


class Listener:
    """A model that gives one thing every time, and keeps whatever it is sent."""

    def will_give(self, given: Given) -> None:
        self._given = given
        self.heard = AlreadyPlain()

    def invoke(self, messages: Any) -> ModelReply:
        self.heard.append(plain(messages))
        if len(self.heard) > MOST_CALLS:
            raise ScriptStopped("The model was asked again and again.")
        if isinstance(self._given, Exception):
            raise self._given
        return self._given


def trim_at(code: Any, messages: list[Message], budgets: list[int]) -> list[dict[str, Any]]:
    return [_call_on_copy(code.trim, messages, budget) for budget in budgets]


def compact_at(code: Any, messages: list[Message], cases: list[tuple[int, Given]]) -> list[Any]:
    seen = []
    for budget, given in cases:
        summarizer = Listener()
        summarizer.will_give(given)
        one = _call_on_copy(code.compact, messages, budget, summarizer)
        seen.append({**one, "requests": summarizer.heard, "planted": one["ending"].error is given})
    return seen


def invoke_each(code: Any, budget: int, calls: list[Invocation]) -> list[dict[str, Any]]:
    """Like a loop, this keeps one list for each wrapper, and changes it in place."""
    models = [(Listener(), Listener()) for _ in range(2)]
    wrappers = [code.CompactingModel(model, budget, summarizer) for model, summarizer in models]
    histories: list[list[Message]] = [[], []]
    seen = []
    for call in calls:
        model, summarizer = models[call.wrapper]
        model.will_give(call.reply)
        summarizer.will_give(call.summary)
        history = histories[call.wrapper]
        history[:] = _copied(call.messages)
        ending = attempt(wrappers[call.wrapper].invoke, history)
        planted = ending.error is call.reply or ending.error is call.summary
        heard = {"sent": model.heard, "requests": summarizer.heard}
        seen.append(
            {"ending": ending, "planted": planted, "changed": history != call.messages, **heard}
        )
    return seen


def _call_on_copy(function: Any, messages: list[Message], *rest: Any) -> dict[str, Any]:
    """What `function` gives, and what it does to the list that it is handed."""
    given = _copied(messages)
    ending = attempt(function, given, *rest)
    return {"ending": ending, "changed": given != messages, "same_list": ending.value is given}


def _copied(messages: list[Message]) -> list[Message]:
    """A deep copy, made quickly. No two of its messages are the same object."""
    return list(json.loads(json.dumps(messages)))
