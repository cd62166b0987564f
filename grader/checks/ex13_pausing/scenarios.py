"""Saves and resumes the runs of exercise 13, and hands tasks to its tool."""

import inspect
from collections.abc import Sequence
from typing import Any

from grader.stage.attempt import Attempt, attempt
from grader.stage.plain import AlreadyPlain, plain
from grader.stage.planted import give
from grader.stage.play import play


def save(code: Any, outcome: Any) -> Attempt:
    return attempt(code.save_run, outcome)


def start_and_save(code: Any, *setting: Any) -> Attempt:
    return save(code, play(code, *setting)["result"])


def save_and_resume(code: Any, outcome: Any, settings: Sequence[Any]) -> list[Any]:
    """For each setting, saves the latest outcome and resumes it. Returns what came of both."""
    seen = AlreadyPlain()
    for name, parameters, given, *props in settings:
        saving = save(code, outcome)
        record = play(code, name, parameters, {**given, "saved": saving.value}, *props)
        seen.append(plain([saving, record]))
        outcome = record["result"]
    return seen


def delegate(code: Any, max_steps: int, budget: int, plan: Sequence[Any]) -> list[Any]:
    """Each item of `plan` is a tool's number, its task, and what the agent returns or raises."""
    runs: list[Any] = []
    ends: Any = None

    def agent(task: Any, limit: Any, /) -> Any:
        runs.append((task, limit))
        return give(ends)

    tools, seen = {}, []
    for number, task, ends in plan:  # noqa: B007 (the agent reads it)
        if number not in tools:
            tools[number] = code.agent_as_tool(agent, max_steps, budget)
        ending = attempt(tools[number], task=task)
        seen.append((list(runs), ending))
        runs.clear()
    return seen


def parameters_of_tool(code: Any) -> list[str]:
    """Those that `functools.partial` has filled in do not count."""
    tool = code.agent_as_tool(lambda task, limit: None, 1, 1)
    filled = getattr(tool, "keywords", ())
    return [name for name in inspect.signature(tool).parameters if name not in filled]
