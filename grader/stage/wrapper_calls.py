"""Calls a student's wrappers, and records what reaches the tools inside them."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from grader.kit.messages import Tool
from grader.stage.attempt import attempt
from grader.stage.copies import deep_copy
from grader.stage.planted import give

YEAR = 365 * 24 * 3600

# What a tool says that it takes. A wrapper that fills in the default shows in the record.
_WITH_A_DEFAULT = inspect.signature(lambda *positional, express=False, **args: "")


@dataclass(frozen=True)
class WrapperCall:
    """If the tool is run, it makes the call `meanwhile`, and then returns or raises `gives`.

    `through` says which wrapper is called, where a tool has several.
    """

    name: str
    args: dict[str, Any]
    gives: Any
    through: str = ""
    meanwhile: "WrapperCall | None" = None


@dataclass
class CallRecord:
    """What became of a call. `ran` has a tool's name for each run.

    `other_args` is what a tool got, by position and by keyword, if that is not what was sent.
    """

    usable: bool = True
    ran: list[str] = field(default_factory=list)
    other_args: Any = None
    value: Any = None
    error: Any = None
    meanwhile: "CallRecord | None" = None


class CallRecorder:
    """Put each wrapper in `wrappers`, under the `through` and the `name` of its calls."""

    def __init__(self, on_run: Callable[[], object] = lambda: None) -> None:
        self.wrappers: dict[tuple[str, str], Any] = {}
        self._on_run = on_run
        self._under_way = [(WrapperCall("", {}, ""), CallRecord())]

    def tool(self, name: str) -> Tool:
        def tool(*positional: Any, **args: Any) -> Any:
            call, record = self._under_way[-1]
            record.ran.append(name)
            if positional or args != call.args or _types(args) != _types(call.args):
                record.other_args = copy.deepcopy((positional, args))
            _empty_lists(args)
            self._on_run()
            if call.meanwhile:
                record.meanwhile = self.make(call.meanwhile)
            return give(call.gives)

        vars(tool)["__signature__"] = _WITH_A_DEFAULT
        return tool

    def make(self, call: WrapperCall) -> CallRecord:
        wrapper = self.wrappers[call.through, call.name]
        if not callable(wrapper):
            return CallRecord(usable=False, value=wrapper)
        self._under_way.append((call, record := CallRecord()))
        try:
            vars(record).update(vars(attempt(wrapper, **deep_copy(call.args))))
        except BaseException as error:  # such as a KeyboardInterrupt
            if error is not call.gives:
                raise
            record.error = error
        if record.error is call.gives:  # its frames are slow to send, and are never shown
            record.error.__traceback__ = None
        self._under_way.pop()
        return record


def _types(args: dict[str, Any]) -> dict[str, type]:
    return {name: type(value) for name, value in args.items()}


def _empty_lists(value: Any) -> None:
    """A tool may use up a list that it is given."""
    if isinstance(value, dict):
        for item in value.values():
            _empty_lists(item)
    while isinstance(value, list) and value:
        _empty_lists(value.pop())


class _Counter:
    def send_letter(self, client: str, text: str = "", *, express: bool = False) -> str:
        return "Sent"


def tools_with_signatures() -> dict[str, Tool]:
    return {"send": _Counter().send_letter, "read": lambda: "", "find": lambda name, **more: ""}


def signatures(tools: dict[str, Tool], wrappers: Any) -> list[tuple[str, str | None]]:
    """The signature of each tool, and that of its wrapper if that can be called."""
    return [(_signature(tool), _signature(wrappers[name])) for name, tool in tools.items()]


def _signature(function: Any) -> Any:
    return str(inspect.signature(function)) if callable(function) else None
