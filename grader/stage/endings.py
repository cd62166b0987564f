"""Calls the code that stops, saves or delegates a run, and notes what came of it."""

from collections.abc import Sequence
from typing import Any

from grader.stage.attempt import attempt


def call_with_each(code: Any, name: str, cases: Sequence[Sequence[Any]]) -> list[Any]:
    """For each list of arguments, how the call ended, and the first of them as it is afterwards."""
    function = getattr(code, name)
    return [
        (attempt(function, *args), args[0] if isinstance(args[0], list) else None) for args in cases
    ]


def save(code: Any, outcome: Any) -> Any:
    return code.save_run(outcome)


def hand_over(
    code: Any, max_steps: int, budget: int, plan: list[tuple[int, str, Any]]
) -> list[Any]:
    """Each item of `plan` is one of two tools, its task, and what the agent returns or raises."""
    runs: list[Any] = []
    ends: Any = None

    def agent(task: Any, limit: Any) -> Any:
        runs.append((task, limit))
        if isinstance(ends, Exception):
            raise ends
        return ends

    tools = [code.agent_as_tool(agent, max_steps, budget) for _ in range(2)]
    seen = []
    for tool, task, ends in plan:
        ending = attempt(tools[tool], task=task)
        seen.append((list(runs), ending, ending.error is ends))
        runs.clear()
    return seen
