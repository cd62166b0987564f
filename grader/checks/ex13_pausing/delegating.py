"""Hands tasks to a tool made by `agent_as_tool`, and judges the limits and the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checking.loop import outcome_mistakes as m
from grader.checks import Failed, Scene, Student, compare, crashed, expect, show
from grader.kit.outcome import Outcome
from grader.kit.pictures import count
from grader.stage.endings import hand_over


@dataclass(frozen=True)
class Job:
    """A task for one of two tools, and how the second agent ends if it is run."""

    ends: Outcome | Exception
    tool: int = 0


def delegate(
    student: Student, scene: Scene, max_steps: int, budget: int, jobs: Sequence[Job]
) -> None:
    tasks = [f" {scene.new_task()}\n" for _ in jobs]
    plan = [(job.tool, task, job.ends) for job, task in zip(jobs, tasks, strict=True)]
    seen = student.run(hand_over, max_steps, budget, plan)
    left = [budget, budget]
    due: list[str] = []
    for job, task, (runs, ending, same_error) in zip(jobs, tasks, seen, strict=True):
        if not runs and ending.error and not ending.error.is_a("ToolError") and left[job.tool]:
            happened = f"Your tool was called with task={task!r}, and failed before `agent` ran."
            raise Failed(m.WRONG_DELEGATION, happened, error=ending.error)
        passed = f"Given task={task!r}, your tool ran `agent` with these arguments: {show(runs)}."
        expect([run[0] for run in runs] in ([], [task]), m.WRONG_DELEGATION, passed)
        limit = min(max_steps, left[job.tool])
        given = runs[0][1] if runs else 0
        if given != limit or (runs and not limit):
            spent = count(budget - left[job.tool], "step")
            happened = (
                f"With max_steps={max_steps} and budget={budget}, a tool had used {spent}. For its "
                f"next task, {_allowed(given, bool(runs))}."
            )
            too_few = isinstance(given, int) and 0 <= given < limit
            wanted, found = _allowed(limit, bool(limit)), _allowed(given, bool(runs))
            picture = compare("Task by task", [*due, wanted], [*due, found])
            raise Failed(m.BUDGET_MISCOUNTED if too_few else m.NO_BUDGET, happened, picture)
        _judge_ending(job.ends if limit else None, ending, same_error)
        used = job.ends.steps if limit and isinstance(job.ends, Outcome) else 0
        left[job.tool] -= used
        whose = " of another tool" * job.tool
        due.append(f"{_allowed(limit, bool(limit))}, and used {used}{whose}")


def _allowed(limit: Any, ran: bool) -> str:
    return f"the agent got the limit {show(limit)}" if ran else "the agent was not run"


def _judge_ending(ends: Outcome | Exception | None, ending: Any, same_error: bool) -> None:
    """`ends` is None where the budget was spent."""
    error = ending.error
    did = f"your tool raised {error!r}" if error else f"your tool returned {show(ending.value)}"
    if isinstance(ends, Exception):
        expect(same_error, loop.DEFECT_SWALLOWED, f"The agent raised {ends!r}, and {did}.")
    elif error and not error.is_a("ToolError") and ends and ends.answer is not None:
        raise crashed(error)
    elif ends and ends.answer is not None:
        happened = f"The agent ended as {ends.reason!r}, with {ends.answer!r}, and {did}."
        expect(not error and ending.value == ends.answer, m.WRONG_DELEGATION, happened)
    else:
        cause = f"The agent ended as {ends.reason!r}" if ends else "The budget was spent"
        told = error and error.is_a("ToolError") and error.message
        told = told and (not ends or ends.reason in error.message)
        expect(
            told,
            m.FAILURE_AS_ANSWER,
            f"{cause}, which calls for a ToolError that says so. But {did}",
        )
