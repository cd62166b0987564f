"""The scenario: one of the student's tests, run on a row of loops."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from grader.checks.ex15_testing.machine import Event, Machine
from grader.kit.pictures import count, describe, shorten, write_call
from grader.stage.attempt import NobodyToAsk

Setting = tuple[list[str], str, bool]
"""A machine's habits, its fault, and whether that is armed."""


def try_on_loops(code: Any, name: str, settings: list[Setting]) -> list[dict[str, Any]]:
    """What became of the test on each loop. The first loop is the one to compare others with."""
    test = getattr(code, name)
    machines = [Machine(*setting) for setting in settings]
    errors = [_failure_of(test, machine) for machine in machines]
    return [
        {
            "error": error,
            "runs": len(machine.runs),
            "slipped": bool(machine.slipped_in),
            "contrast": None if error else _contrast(machines[0], machine),
        }
        for machine, error in zip(machines, errors, strict=True)
    ]


def _sealed(machine: Machine) -> Callable[..., Any]:
    """The machine as a plain function. No attribute leads to it, since a starmap shows none."""
    requests: list[tuple[Any, ...]] = []
    results = itertools.starmap(machine.run, iter(requests.pop, None))

    def run_agent(model: Any, tools: Any, task: Any, max_steps: Any) -> Any:
        requests.append((model, tools, task, max_steps))
        return next(results)

    return run_agent


def _failure_of(test: Callable[..., Any], machine: Machine) -> BaseException | None:
    try:
        test(_sealed(machine))
    except (MemoryError, NobodyToAsk, SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # ScriptStopped and pytest's failures are no `Exception`
        return error
    return None


def _contrast(right: Machine, broken: Machine) -> tuple[int, list[str], list[str]] | None:
    """The first run in which the fault showed: its number, and the story of both loops."""
    for run in broken.slipped_in:
        if run < len(right.runs):
            ours, theirs = (list(_story(machine.runs[run])) for machine in (right, broken))
            if ours != theirs:
                return run + 1, ours, theirs
    return None


def _story(events: list[Event]) -> Iterator[str]:
    sent: list[Any] = []
    for kind, detail in events:
        if kind == "starts":
            yield f"starts with max_steps={detail}"
        elif kind == "sends":
            yield f"sends the model {count(len(detail), 'message')}"
            new = detail[len(sent) :] if detail[: len(sent)] == sent else detail
            yield from (shorten("  {}: {}".format(*describe(message)), 200) for message in new)
            sent = detail
        elif kind == "runs":
            yield shorten(f"runs {write_call(*detail)}", 200)
        else:
            yield shorten(f"{kind} {detail!r}", 200)
