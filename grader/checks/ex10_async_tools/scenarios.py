"""Exercise 10's scenarios. The checks import this file, so it leaves asyncio until it is needed."""

from typing import Any

from grader.kit.errors import ToolError
from grader.stage.attempt import Attempt, attempt


class LineBusy(ToolError):
    pass


async def answer_calls(
    code: Any, rows: list[Any], timeout: float, cap: int | None, cancel_at: float | None
) -> Any:
    """Watch `run_calls` if there is a `cap`, and otherwise `run_call`. Each row is a `Job`."""
    from grader.stage.slow_tools import Job, watch

    jobs = [Job(*row) for row in rows]
    if cap is None:
        run_call = code.run_call
        return await watch(lambda tools, calls: run_call(tools, calls[0], timeout), jobs, cancel_at)
    run_calls = code.run_calls
    return await watch(lambda tools, calls: run_calls(tools, calls, timeout, cap), jobs, cancel_at)


def clip_each(code: Any, cases: list[tuple[str, int]]) -> list[Attempt]:
    return [attempt(code.clip, text, limit) for text, limit in cases]
