"""Tools that take their time on the fake clock, and a record of what became of them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from grader.kit.messages import Call, Tool
from grader.stage.attempt import attempt_async
from grader.stage.fake_time import block, in_thread, now

_LONG_AFTER = 10_000


@dataclass
class Job:
    """A call, and how its tool behaves. `gives` is its result, or what it raises.

    `parameters` is "any", "item" or "optional". With None, the tool does not exist.
    """

    call: Call
    gives: str | BaseException
    seconds: float = 0
    blocking: bool = False
    parameters: str | None = "any"


@dataclass
class ToolRun:
    """One run of a tool's body. `ending` is "finished" or "cancelled"."""

    name: str
    args: dict[str, Any]
    start: float
    in_thread: bool
    end: float | None = None
    ending: str = ""


@dataclass
class Watched:
    """What came of a call to the student's function, and at what time."""

    value: Any = None
    error: Any = None
    same_error: bool = False
    cancelled: bool = False
    calls_changed: bool = False
    end: float | None = None
    runs: list[ToolRun] = field(default_factory=list)


async def watch(
    start: Callable[[dict[str, Tool], list[Call]], Awaitable[Any]],
    jobs: list[Job],
    cancel_at: float | None,
) -> Watched:
    """Await `start(tools, calls)`, and go on watching the tools until long after it has ended."""
    calls = [deepcopy(job.call) for job in jobs]
    watched = Watched()
    tools = {job.call["name"]: _tool(job, watched.runs) for job in jobs if job.parameters}

    async def caller() -> None:
        try:
            outcome = await attempt_async(start(tools, calls))
        except asyncio.CancelledError:
            watched.cancelled = True
        else:
            watched.value, watched.error = outcome.value, outcome.error
            watched.same_error = any(outcome.error is job.gives for job in jobs)
        watched.end = now()

    task = asyncio.create_task(caller())
    if cancel_at is not None:
        asyncio.get_running_loop().call_later(cancel_at, task.cancel)
    await task
    await asyncio.sleep(_LONG_AFTER)
    watched.calls_changed = calls != [job.call for job in jobs]
    return watched


def _tool(job: Job, runs: list[ToolRun]) -> Tool:
    @contextmanager
    def recorded(args: dict[str, Any]) -> Iterator[None]:
        run = ToolRun(job.call["name"], args, now(), in_thread())
        runs.append(run)
        try:
            yield
        except asyncio.CancelledError:
            run.end, run.ending = now(), "cancelled"
            raise
        run.end, run.ending = now(), "finished"
        if isinstance(job.gives, BaseException):
            raise job.gives

    def blocking(**args: Any) -> Any:
        with recorded(args):
            block(job.seconds)
        return job.gives

    async def waiting(**args: Any) -> Any:
        with recorded(args):
            # On a second event loop, in a thread, asyncio.sleep would take real time.
            block(job.seconds) if in_thread() else await asyncio.sleep(job.seconds)
        return job.gives

    async def waiting_for_item(item: int) -> Any:
        return await waiting(item=item)

    async def waiting_with_options(size: int = 0, *, port: str = "") -> Any:
        return await waiting(**({"port": port} if port else {}), **({"size": size} if size else {}))

    def blocking_for_item(item: int) -> Any:
        return blocking(item=item)

    shapes: dict[tuple[bool, str | None], Tool] = {
        (True, "any"): blocking,
        (True, "item"): blocking_for_item,
        (False, "any"): waiting,
        (False, "item"): waiting_for_item,
        (False, "optional"): waiting_with_options,
    }
    tool = shapes[job.blocking, job.parameters]
    tool.__name__ = tool.__qualname__ = job.call["name"]
    return tool
