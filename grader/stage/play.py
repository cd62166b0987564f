"""Calls a student's function with scripted models and tools, and logs what it does with them."""

from functools import cache
from types import CodeType, FunctionType
from typing import Any

from grader.kit.messages import Tool, as_message
from grader.stage import clock
from grader.stage.attempt import Attempt, attempt
from grader.stage.plain import plain
from grader.stage.planted import give
from grader.stage.recording import RecordingModel, RunLog

DEFAULT = "standard"
"""The default of every optional parameter of a scripted tool."""

ToolScript = tuple[str, list[tuple[dict[str, Any], Any]]]
"""A tool's parameters, and the outcome that is planned for each call's args."""

_newest_log = RunLog()


class Props:
    """The arguments of one run. Each of `parameters` is `given`, or is made here."""

    def __init__(
        self,
        parameters: list[str],
        given: dict[str, Any],
        plan: list[tuple[list[Any], int]],
        tools: dict[str, ToolScript],
    ) -> None:
        global _newest_log
        log = self.log = _newest_log = RunLog()
        self.models = [(RecordingModel(script, log, n), k) for n, (script, k) in enumerate(plan)]
        self.values = {
            "model": self.models[0][0],
            "plan": list(self.models),
            "tools": {tool: _scripted_tool(tool, *script, log) for tool, script in tools.items()},
            "sleep": lambda seconds: log.add("sleep", plain(seconds)),
            **given,
        }
        self._parameters = parameters

    @property
    def arguments(self) -> list[Any]:
        return [self.values[parameter] for parameter in self._parameters]

    def record(self, ending: Attempt) -> dict[str, Any]:
        """What a `Run` is made from."""
        return {
            "events": self.log.events,
            "result": ending.value,
            "error": ending.error,
            "messages": [as_message(message) for message in self.values.get("messages", [])],
            "plan_changed": self.values["plan"] != self.models,
            "used_time_sleep": bool(clock.slept),
        }


def play(code: Any, name: str, *setting: Any) -> dict[str, Any]:
    props = Props(*setting)
    return props.record(attempt(getattr(code, name), *props.arguments))


def _scripted_tool(
    name: str, parameters: str, outcomes: list[tuple[dict[str, Any], Any]], log: RunLog
) -> Tool:
    """A plain function with these parameters, which gives the outcome planned for its args."""
    waiting = [(plain(args), outcome) for args, outcome in outcomes]
    done: list[tuple[Any, Any]] = []

    def body(arguments: dict[str, Any]) -> Any:
        extra = arguments.pop("extra", {})
        args = plain({k: v for k, v in {**arguments, **extra}.items() if v is not DEFAULT})
        _newest_log.add("tool" if log is _newest_log else "old tool", name, args)
        planned = next((entry for entry in waiting if entry[0] == args), None)
        if planned:
            waiting.remove(planned)
            done.append(planned)
        return give(next((o for key, o in reversed(done) if key == args), "Unexpected arguments"))

    scope: dict[str, Any] = {"_body": body, "DEFAULT": DEFAULT}
    exec(_definition(parameters), scope)
    tool: FunctionType = scope["tool"]
    tool.__name__, tool.__qualname__ = name if name.isidentifier() else "tool", name
    return tool


@cache
def _definition(parameters: str) -> CodeType:
    return compile(f"def tool({parameters}):\n    return _body({{**locals()}})", "<tool>", "exec")
