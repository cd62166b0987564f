"""Plays a script to a loop that sends events, and logs them among its other doings."""

from typing import Any

from grader.checks.ex08_hooks.scenarios import attempt_or_stop
from grader.kit.hooks import Event, Redirect
from grader.stage.plain import plain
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
