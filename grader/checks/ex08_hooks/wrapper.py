"""Calls a tool that `with_hooks` has wrapped, and judges what each hook and the tool were given."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Scene, Student, compare, crashed, expect, show
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.wrapper_and_gate.scenarios import (
    FORBIDDEN,
    Act,
    Args,
    Setup,
    call_twice,
)
from grader.kit.pictures import write_call
from grader.report.data import Comparison


@dataclass
class Turn:
    """A hook's or the tool's turn, and what it was given."""

    who: str
    given: list[Any]

    def __str__(self) -> str:
        return f"{self.who}: {', '.join(show(value, 70) for value in self.given)}"


@dataclass
class Due:
    """What should come of a setup. `stopper` is who ends the call with an exception."""

    turns: list[Turn] = field(default_factory=list)
    result: Any = None
    stopper: str = ""

    @classmethod
    def of(cls, setup: Setup) -> "Due":
        due, args = cls(), copy.deepcopy(setup.args)
        cast = [(f"before hook {n}", act) for n, act in enumerate(setup.before, 1)]
        cast += [("the tool", setup.tool)]
        cast += [(f"after hook {n}", act) for n, act in enumerate(setup.after, 1)]
        for who, act in cast:
            if args.get("item") == FORBIDDEN:
                due.stopper = "`validate`"
                break
            given = [args] if act is setup.tool else [setup.name, args]
            given += [due.result] if who.startswith("after") else []
            due.turns.append(Turn(who, copy.deepcopy(given)))
            if isinstance(act.gives, BaseException):
                due.stopper = who
                break
            gave = act.perform(args)
            if isinstance(gave, dict):
                args = gave
            elif gave is not None:
                due.result = gave
        return due


class Wrapper:
    def __init__(self, student: Student, scene: Scene) -> None:
        self._student = student
        self._scene = scene

    def behaves(
        self,
        args: Args,
        before: Sequence[Act] = (),
        after: Sequence[Act] = (),
        tool: Act | None = None,
    ) -> None:
        """With these hooks, a call with `args` goes as the contract says."""
        setup = Setup(self._scene.name(), args, before, tool or Act(self._scene.phrase()), after)
        for seen in self._student.run(call_twice, setup):
            if "not_a_tool" in seen:
                happened = f"`with_hooks` returned {show(seen['not_a_tool'])}, and not a tool."
                raise Failed(loop.WRONG_RETURN_VALUE, happened)
            _judge(setup, seen)


def _judge(setup: Setup, seen: dict[str, Any]) -> None:
    due, turns = Due.of(setup), [Turn(*turn) for turn in seen["turns"]]
    value, error = seen["ending"].value, seen["ending"].error
    call = write_call(setup.name, setup.args)
    picture = compare(f"Who was given what, for {call}", *(_lines(t) for t in (due.turns, turns)))
    for place, (ours, theirs) in enumerate(zip(due.turns, turns, strict=False)):
        if ours.who != theirs.who:
            happened = f"It was the turn of {ours.who}, and {theirs.who} ran."
            raise Failed(m.HOOKS_OUT_OF_ORDER, happened, picture)
        if ours != theirs:
            raise _misinformed(ours, theirs, due.turns[:place], picture)
    if error and not seen["same_error"] and not (due.stopper and turns == due.turns):
        raise crashed(error)
    if len(turns) < len(due.turns):
        raise Failed(
            m.HOOKS_OUT_OF_ORDER, f"{_capital(due.turns[len(turns)].who)} never ran.", picture
        )
    if len(turns) > len(due.turns):
        raise _went_on(due, turns[len(due.turns)], picture)
    ending = f"raised {error!r}" if error else f"returned {show(value)}"
    if due.stopper:
        happened = f"{_capital(due.stopper)} raised an exception, and the wrapped tool {ending}."
        expect(error and seen["same_error"], m.STOP_IGNORED, happened)
    elif error or value != due.result:
        earlier = [setup.tool.gives, *(act.gives for act in setup.after)]
        lost = (
            setup.after and value in earlier and any(act.gives is not None for act in setup.after)
        )
        happened = f"The result should be {show(due.result)}, and the wrapped tool {ending}."
        raise Failed(m.REWRITE_LOST if lost else loop.WRONG_RETURN_VALUE, happened)
    changed = f"The caller passed {show(setup.args)}, and was left with {show(seen['args'])}."
    expect(seen["args"] == setup.args, m.HISTORY_REWRITTEN, changed)


def _misinformed(ours: Turn, theirs: Turn, earlier: list[Turn], picture: Comparison) -> Failed:
    wanted, got = (", ".join(map(show, turn.given)) for turn in (ours, theirs))
    happened = f"{_capital(ours.who)} should have been given {wanted}, and was given {got}."
    if ours.who == "the tool" and len(theirs.given) > 1:
        return Failed(loop.ARGS_NOT_UNPACKED, "The tool was given its arguments by position.")
    named = ours.who == "the tool" or ours.given[:1] == theirs.given[:1]
    swapped = all(value in theirs.given for value in ours.given)
    same_form = len(ours.given) == len(theirs.given) and named and not swapped
    return Failed(
        m.REWRITE_LOST if same_form and earlier else m.WRONG_HOOK_ARGUMENTS, happened, picture
    )


def _went_on(due: Due, extra: Turn, picture: Comparison) -> Failed:
    if not due.stopper:
        return Failed(m.HOOKS_OUT_OF_ORDER, f"{_capital(extra.who)} ran once too often.", picture)
    if due.stopper != "`validate`":
        happened = f"{_capital(due.stopper)} raised an exception, and then {extra.who} ran."
        return Failed(m.STOP_IGNORED, happened, picture)
    source = f"{_capital(due.turns[-1].who)} set" if due.turns else "The model sent"
    happened = f"{source} item={FORBIDDEN}, which `validate` refuses. Still {extra.who} ran."
    return Failed(
        m.REWRITE_NOT_VALIDATED if due.turns else m.INPUT_NOT_VALIDATED, happened, picture
    )


def _lines(turns: list[Turn]) -> list[str]:
    return [str(turn) for turn in turns] or ["(nothing runs)"]


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
