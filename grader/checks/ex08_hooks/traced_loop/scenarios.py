"""Plays a script to a loop that sends events, and logs them among its other doings."""

from typing import Any

from grader.kit.hooks import Event, Redirect
from grader.kit.messages import ModelReply
from grader.kit.model import ScriptedModel
from grader.stage.attempt import attempt_or_stop
from grader.stage.plain import plain
from grader.stage.planted import give
from grader.stage.play import Props


class NotToday(Redirect):
    """A Redirect of a hook's own kind."""


def ignore(event: Event) -> None:
    """An `on_event` for a run whose events are not judged."""


def play_traced(code: Any, name: str, *setting: Any) -> dict[str, Any]:
    props = Props(*setting)
    sent: list[Event] = []

    def on_event(event: Event) -> bool:
        props.log.add("event", plain(event), any(event is earlier for earlier in sent))
        sent.append(event)
        return len(sent) % 2 == 0  # which means nothing

    props.values["on_event"] = on_event
    return props.record(attempt_or_stop(getattr(code, name), *props.arguments))


def play_as_retry(code: Any, *setting: Any) -> dict[str, Any]:
    """The run starts while its caller handles an exception."""
    try:
        raise TimeoutError("An earlier run took too long.")
    except TimeoutError:
        return play_traced(code, *setting)


def try_crashes(code: Any, crashes: list[tuple[str, BaseException]]) -> list[list[Any]]:
    """The "tool" or the "model" raises each error, which is quicker than a whole record of each.

    For each: whether that error came out, and each event's reason, or else its name.
    """

    def crash(who: str, error: BaseException) -> list[Any]:
        ask = ModelReply(tool_calls=[{"name": "send", "args": {}, "id": "c1"}])
        model = ScriptedModel([error if who == "model" else ask, ModelReply("Sent.")])
        events: list[Event] = []
        tools = {"send": lambda: give(error)}
        ending = attempt_or_stop(code.run_traced, model, tools, "Send it.", 3, events.append)
        return [ending.error is error, *(one.get("reason", one.get("event")) for one in events)]

    return [crash(*one) for one in crashes]
