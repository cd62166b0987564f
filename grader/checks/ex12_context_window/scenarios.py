"""Calls code that shortens a conversation, and notes what it and its models were given."""

import json
from dataclasses import dataclass
from typing import Any

from grader.kit.messages import Message, ModelReply
from grader.stage.attempt import attempt
from grader.stage.plain import AlreadyPlain
from grader.stage.planted import give
from grader.stage.recording import RecordingModel

ReplyOrError = ModelReply | Exception

_MOST_CALLS = 5


@dataclass
class InvokeCall:
    """One call of a wrapper, and what its two models give if they are asked."""

    messages: list[Message]
    summary: ReplyOrError
    reply: ReplyOrError
    wrapper: int = 0


def shorten_each(
    code: Any, calls: list[tuple[list[Message], int, ReplyOrError | None]]
) -> list[Any]:
    """Call `compact`, or `trim` where there is no summary, always with the same list object.

    `kept` has the place of each message that was given, and any other in a list of its own.
    """
    given: list[Message] = []
    lists, observed = [given], []
    for messages, budget, summary in calls:
        if given != messages:
            given[:] = _copied(messages)
        places = {id(message): at for at, message in enumerate(given)}
        summarizer = RecordingModel([summary] * _MOST_CALLS)
        if summary is None:
            ending = attempt(code.trim, given, budget)
        else:
            ending = attempt(code.compact, given, budget, summarizer)
        seen = {"error": ending.error, "changed": given != messages, "requests": summarizer.sent}
        if isinstance(ending.value, list):
            seen["kept"] = [places.get(id(one), [one]) for one in ending.value]
            seen["is_new"] = all(ending.value is not other for other in lists)
            lists.append(ending.value)
        else:
            seen["type"] = type(ending.value).__name__
        observed.append(seen)
    return observed


def invoke_each(
    code: Any, budgets: list[int], calls: list[InvokeCall], one_list: bool
) -> list[Any]:
    """Make each wrapper when it is first needed. Wrappers 0 and 2 wrap the same two models."""
    now: InvokeCall
    most = _MOST_CALLS * len(calls)
    models = [RecordingModel([lambda _: give(now.reply)] * most) for _ in range(2)]
    summarizers = [RecordingModel([lambda _: give(now.summary)] * most) for _ in range(2)]
    wrappers, observed = {}, []
    history: list[Message] = []
    handed = {}  # by its id, each list and what it should hold
    for now in calls:
        model, summarizer = models[now.wrapper % 2], summarizers[now.wrapper % 2]
        for one in models + summarizers:
            one.sent = AlreadyPlain()
        if now.wrapper not in wrappers:
            wrappers[now.wrapper] = code.CompactingModel(model, budgets[now.wrapper], summarizer)
        history = history if one_list else []
        stays = len(history) if now.messages[: len(history)] == history else 0
        history[stays:] = _copied(now.messages[stays:])
        handed[id(history)] = history, now.messages
        ending = attempt(wrappers[now.wrapper].invoke, history)
        changed = any(given != messages for given, messages in handed.values())
        asked = {"sent": model.sent, "requests": summarizer.sent}
        observed.append({**vars(ending), **asked, "changed": changed})
    return observed


def _copied(messages: list[Message]) -> list[Message]:
    """A deep copy, made quickly. No two of its messages are the same object."""
    return list(json.loads(json.dumps(messages)))
