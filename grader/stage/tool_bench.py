"""Tools that record their runs, for scenarios about a wrapper."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from grader.kit.messages import Tool
from grader.kit.pictures import write_call
from grader.stage.attempt import attempt

# What a tool says that it takes. A wrapper that fills in the default shows in the record.
_WITH_A_DEFAULT = inspect.signature(lambda *positional, express=False, **args: "")


@dataclass(frozen=True)
class Use:
    """A call to a wrapped tool. `gives` is what the tool returns or raises, if it is run."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    gives: str | Exception = ""

    def __str__(self) -> str:
        return f"`{write_call(self.name, self.args)}`"


class Bench:
    """Makes tools in the worker, and watches what becomes of each use."""

    def __init__(self, while_running: Callable[[], Any] = lambda: None) -> None:
        self._while_running = while_running
        self._gives: str | Exception = ""
        self._runs: list[SimpleNamespace] = []

    def tool(self, name: str) -> Tool:
        def tool(*positional: Any, **args: Any) -> str:
            got, state = copy.deepcopy(args), self._while_running()
            self._runs.append(SimpleNamespace(name=name, args=got, state=state))
            for value in args.values():
                if isinstance(value, list):
                    value.clear()  # a tool may use up a list that it is given
            if isinstance(self._gives, Exception):
                raise self._gives
            return self._gives

        vars(tool)["__signature__"] = _WITH_A_DEFAULT
        return tool

    def watch(self, wrapper: Any, use: Use) -> SimpleNamespace:
        if not callable(wrapper):
            return SimpleNamespace(usable=False, value=wrapper)
        self._gives, self._runs = use.gives, []
        made = attempt(wrapper, **copy.deepcopy(use.args))
        same = made.error is use.gives
        return SimpleNamespace(usable=True, runs=self._runs, same_error=same, **vars(made))


def send_letter(client: str, text: str = "", *, express: bool = False) -> str:
    """A tool with a signature worth keeping."""
    return "Sent"


def parameters_of(tool: Any) -> str | None:
    """A signature as text, without its annotations."""
    if not callable(tool):
        return None
    parameters = inspect.signature(tool).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
