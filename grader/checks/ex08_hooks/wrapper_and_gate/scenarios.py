"""Scenarios for a tool with hooks round it, and for an approval gate."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from grader.kit.errors import ToolError
from grader.kit.pictures import write_call
from grader.stage.attempt import attempt

Args = dict[str, Any]

FORBIDDEN = -1
"""`validate` refuses arguments whose `item` is this."""


@dataclass
class Act:
    """What a hook or the tool does: `edits` its arguments in place, then `gives` or raises.

    An edit that is a list is added to the innermost list of that argument.
    """

    gives: Any = None
    edits: Args = field(default_factory=dict)

    def perform(self, args: Args) -> Any:
        for key, value in self.edits.items():
            if isinstance(value, list):
                args[key][0].extend(value)
            else:
                args[key] = value
        if isinstance(self.gives, BaseException):
            raise self.gives
        return copy.deepcopy(self.gives)


@dataclass
class Setup:
    name: str
    args: Args
    before: Sequence[Act]
    tool: Act
    after: Sequence[Act]


def call_twice(code: Any, setup: Setup) -> list[dict[str, Any]]:
    """The scenario. A second call shows what the wrapper kept from the first."""
    turns: list[tuple[str, Any]] = []
    refusal = ToolError(f"item may not be {FORBIDDEN}")

    def validate(args: Args) -> None:
        if isinstance(args, dict) and args.get("item") == FORBIDDEN:
            raise refusal

    def hook(who: str, act: Act) -> Any:
        def run(*given: Any) -> Any:
            turns.append((who, copy.deepcopy(given)))
            return act.perform(next((value for value in given if isinstance(value, dict)), {}))

        return run

    def tool(*by_position: Any, **args: Any) -> Any:
        turns.append(("the tool", copy.deepcopy([*by_position, args])))
        return setup.tool.perform(args)

    tool.__name__ = setup.name
    before = [hook(f"before hook {n}", act) for n, act in enumerate(setup.before, 1)]
    after = [hook(f"after hook {n}", act) for n, act in enumerate(setup.after, 1)]
    planted = [refusal, *(act.gives for act in (*setup.before, setup.tool, *setup.after))]
    hooked = code.with_hooks(tool, validate, before, after)
    if not callable(hooked):
        return [{"not_a_tool": hooked}]
    calls = []
    for _ in range(2):
        args = copy.deepcopy(setup.args)
        ending = attempt(hooked, **args)
        same = any(ending.error is error for error in planted)
        calls.append({"turns": turns[:], "args": args, "ending": ending, "same_error": same})
        turns.clear()
    return calls


def looks(code: Any, name: str, doc: str) -> list[list[Any]]:
    """The scenario for how a tool looks, before and after it is wrapped."""

    def tool(item: int, *, port: str = "Skerry") -> str:
        return ""

    tool.__name__, tool.__doc__ = name, doc
    both = filter(callable, [tool, code.with_hooks(tool, lambda args: None, [], [])])
    return [[getattr(f, "__name__", None), f.__doc__, str(inspect.signature(f))] for f in both]


@dataclass
class Move:
    """One call of a gate. With `tampered`, its arguments are changed in place afterwards."""

    method: Literal["approve", "check"]
    name: str
    args: dict[str, Any]
    tampered: bool = False

    @property
    def request(self) -> list[Any]:
        return [self.name, self.args]

    def __str__(self) -> str:
        later = ", then the dict is changed" if self.tampered else ""
        return f"{self.method} {write_call(self.name, self.args)}{later}"


def make_moves(code: Any, moves: list[Move]) -> list[dict[str, Any]]:
    """The scenario."""
    gate = code.ApprovalGate()
    seen = []
    for move in moves:
        args = copy.deepcopy(move.args)
        ending = attempt(getattr(gate, move.method), move.name, args)
        if move.tampered:
            args["items"].append(0)
        pending = copy.deepcopy(getattr(gate, "pending", None))
        seen.append({"ending": ending, "pending": pending})
    return seen


def use_two_gates(code: Any, name: str, approved: Any, stopped: Any) -> dict[str, Any]:
    """The scenario for what a second gate knows of the first."""
    first, second = code.ApprovalGate(), code.ApprovalGate()
    first.approve(name, approved)
    attempt(first.check, name, stopped)
    pending = copy.deepcopy(getattr(second, "pending", None))
    return {"pending": pending, "error": attempt(second.check, name, approved).error}
