"""Calls a student's function with scripted models and tools, and logs what it does with them."""

import marshal
from collections.abc import Callable, Iterable
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from grader.kit.messages import Tool, as_message
from grader.kit.model import ScriptedModel, ScriptStopped
from grader.stage.attempt import attempt
from grader.worker import clock
from grader.worker.plain import AlreadyPlain, TooLarge, plain

DEFAULT = "standard"
"""The default of every optional parameter of a scripted tool."""

_MOST_EVENTS = 400
_MOST_MESSAGES = 5000

Log = Callable[..., None]


def play(
    code: Any,
    name: str,
    parameters: list[str],
    given: dict[str, Any],
    plan: list[tuple[list[Any], int]],
    tools: dict[str, tuple[str, list[tuple[dict[str, Any], Any]]]],
) -> dict[str, Any]:
    """Call `name`. Each of its `parameters` is `given`, or is one of the props made here."""
    events: list[tuple[Any, ...]] = []

    def log(*event: Any) -> None:
        if len(events) >= _MOST_EVENTS:
            raise ScriptStopped("The run went on and on.")
        events.append(event)

    camera = Camera()
    models = [(_Model(script, n, camera, log), tries) for n, (script, tries) in enumerate(plan)]
    props = {
        "model": models[0][0],
        "plan": list(models),
        "tools": {tool: _scripted_tool(tool, *spec, log) for tool, spec in tools.items()},
        "sleep": lambda seconds: log("sleep", plain(seconds)),
        **given,
    }
    planted = [item for script, _ in plan for item in script]
    planted += [outcome for _, outcomes in tools.values() for _, outcome in outcomes]

    def is_planted(error: Any) -> bool:
        return isinstance(error, BaseException) and any(error is item for item in planted)

    ending = attempt(getattr(code, name), *[props[parameter] for parameter in parameters])
    inner = getattr(ending.error, "errors", None)
    return {
        "events": AlreadyPlain(events),
        "result": ending.value,
        "error": ending.error,
        "error_is_planted": is_planted(ending.error),
        "errors_are_planted": isinstance(inner, list) and all(map(is_planted, inner)),
        "messages": [as_message(message) for message in props.get("messages", [])],
        "plan_changed": props["plan"] != models,
        "used_time_sleep": bool(clock.slept),
    }


class Camera:
    """Takes each conversation as plain data: how much of the last one stands, and what is new."""

    def __init__(self) -> None:
        self._last: list[Any] = []
        self._fingerprint = b""

    def take(self, messages: list[Any]) -> tuple[int, list[Any]]:
        if len(messages) > _MOST_MESSAGES:
            raise TooLarge(f"the model was sent {len(messages):,} messages")
        shown = [as_message(message) for message in messages]
        kept = len(self._last)
        if not self._fingerprint or _fingerprint(shown[:kept]) != self._fingerprint:
            kept = 0
        # A message that points at its neighbours does not hold their text.
        neighbours = {id(message) for message in messages if not isinstance(message, str)}
        now = self._last[:kept] + [plain(message, neighbours) for message in shown[kept:]]
        if not kept and now[: len(self._last)] == self._last:
            kept = len(self._last)
        self._last, self._fingerprint = now, _fingerprint(shown)
        return kept, now[kept:]


def _fingerprint(messages: list[Any]) -> bytes:
    try:
        return marshal.dumps(messages, 2)
    except ValueError:  # not built-in types throughout
        return b""


class _Model(ScriptedModel):
    """Logs each call. It lets a wrong conversation go on, so that the checks see all of it."""

    def __init__(self, script: list[Any], number: int, camera: Camera, log: Log) -> None:
        super().__init__(script, check_growth=False)
        self._number, self._camera, self._log = number, camera, log

    def invoke(self, messages: Iterable[Any]) -> Any:
        if isinstance(messages, str | dict) or not isinstance(messages, Iterable):
            self._log("not a list", type(messages).__name__)
        return super().invoke(messages)

    def _copy(self, messages: list[Any]) -> list[Any]:
        self._log("model", self._number, *self._camera.take(messages))
        return messages


def _scripted_tool(
    name: str, parameters: str, outcomes: list[tuple[dict[str, Any], Any]], log: Log
) -> Tool:
    """A plain function with these parameters, which gives the outcome planned for its args."""
    waiting = [(plain(args), outcome) for args, outcome in outcomes]
    done: list[tuple[Any, Any]] = []

    def body(arguments: dict[str, Any]) -> Any:
        extra = arguments.pop("extra", {})
        args = plain({k: v for k, v in {**arguments, **extra}.items() if v is not DEFAULT})
        log("tool", name, args)
        planned = next((entry for entry in waiting if entry[0] == args), None)
        if planned:
            waiting.remove(planned)
            done.append(planned)
        outcome = next((out for key, out in reversed(done) if key == args), "Unexpected arguments")
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    scope: dict[str, Any] = {"body": body, "DEFAULT": DEFAULT}
    exec(_definition(parameters), scope)
    tool: FunctionType = scope["tool"]
    tool.__name__ = tool.__qualname__ = name
    return tool


@cache
def _definition(parameters: str) -> CodeType:
    return compile(f"def tool({parameters}):\n    return body(dict(locals()))", "<tool>", "exec")
