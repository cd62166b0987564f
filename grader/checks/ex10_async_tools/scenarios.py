"""Tools that take their time on the fake clock, and a record of what became of them.

The checks import this file too, so it imports asyncio only inside its functions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any, Literal

from grader.kit.messages import Call, Tool
from grader.stage.attempt import Attempt, attempt, attempt_async
from grader.stage.copies import deep_copy
from grader.stage.planted import give

Form = Literal["async", "blocking", "async round plain", "plain round async"]


@dataclass(frozen=True)
class SlowCall:
    """A call, and how the tool called `tool` behaves. `gives` is its result, or what it raises.

    With an empty `tool`, there is none.
    """

    call: Call
    tool: str
    gives: Any
    seconds: float = 1
    form: Form = "async"
    parameters: str = "**extra"


@dataclass(frozen=True)
class Invocation:
    """One call of `run_calls`, or of `run_call` if there is no `max_parallel`."""

    calls: list[SlowCall]
    max_parallel: int | None = None
    timeout: float = 500
    cancel_at: float | None = None
    delay: float = 0


@dataclass
class TimedRun:
    """One run of a tool's body, for the call at the place `at`."""

    at: int
    args: dict[str, Any]
    start: float
    in_thread: bool
    end: float = math.inf
    cancelled: bool = False


@dataclass
class Observed(Attempt):
    """What came of an invocation. Times count from its start."""

    end: float | None = None
    is_tuple: bool = False
    calls_changed: bool = False
    runs: list[TimedRun] = field(default_factory=list)


async def observe(code: Any, *invocations: Invocation) -> list[Observed]:
    """Start each after its delay, and go on recording until long after all should have ended."""
    import asyncio

    loop = asyncio.get_running_loop()

    async def invoke(asked: Invocation, seen: Observed) -> None:
        last = {slow.tool: slow for slow in asked.calls if slow.tool}
        tools = {name: _tool(slow, asked, seen.runs) for name, slow in last.items()}
        calls = deep_copy([slow.call for slow in asked.calls])
        await asyncio.sleep(asked.delay)
        if asked.max_parallel is None:
            work = code.run_call(tools, calls[0], asked.timeout)
        else:
            work = code.run_calls(tools, calls, asked.timeout, asked.max_parallel)
        task = asyncio.create_task(attempt_async(work))
        if asked.cancel_at is not None:
            loop.call_later(asked.cancel_at, task.cancel)
        try:
            vars(seen).update(vars(await task))
        except asyncio.CancelledError as cancelled:
            seen.error = cancelled
        seen.end, seen.is_tuple = loop.time() - asked.delay, isinstance(seen.value, tuple)
        seen.calls_changed = calls != [slow.call for slow in asked.calls]

    observed = [Observed() for _ in invocations]
    tasks = [*map(asyncio.create_task, map(invoke, invocations, observed))]
    await asyncio.sleep(
        sum(1000 + i.timeout + sum(c.seconds for c in i.calls) for i in invocations)
    )
    for task in tasks:
        if task.done():
            task.result()  # raises what ends a check, such as NotImplementedError
    return observed


async def observe_with_one_thread(code: Any, invocation: Invocation) -> list[Observed]:
    """The same, with a single thread in the pool that `asyncio.to_thread` uses."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    return await observe(code, invocation)


def _tool(like: SlowCall, asked: Invocation, runs: list[TimedRun]) -> Tool:
    import asyncio

    from grader.stage.fake_time import block, in_thread, now

    places = [at for at, slow in enumerate(asked.calls) if slow.tool == like.tool]

    def begin(bound: dict[str, Any]) -> TimedRun:
        args = {**bound.pop("extra", {}), **{k: v for k, v in bound.items() if v != "usual"}}
        at = next((at for at in places if asked.calls[at].call["args"] == args), places[0])
        places.append(places.pop(places.index(at)))  # identical calls take turns
        runs.append(run := TimedRun(at, args, now() - asked.delay, in_thread()))
        return run

    def finish(run: TimedRun) -> Any:
        run.end = now() - asked.delay
        return give(asked.calls[run.at].gives)

    def blocking(bound: dict[str, Any]) -> Any:
        run = begin(bound)
        block(asked.calls[run.at].seconds)
        return finish(run)

    async def waiting(bound: dict[str, Any]) -> Any:
        if in_thread():  # on a second event loop, where asyncio.sleep would take real time
            return blocking(bound)
        run = begin(bound)
        try:
            await asyncio.sleep(asked.calls[run.at].seconds)
        except asyncio.CancelledError:
            run.end, run.cancelled = now() - asked.delay, True
            raise
        return finish(run)

    blocks = like.form == "blocking"
    tool = function_maker(like.parameters, blocks)(blocking if blocks else waiting)
    tool.__name__ = tool.__qualname__ = like.tool
    if like.form == "async round plain":
        vars(tool)["__wrapped__"] = function_maker(like.parameters, True)(lambda _: "unwrapped")
    return wraps(tool)(lambda **args: tool(**args)) if like.form == "plain round async" else tool


@cache
def function_maker(parameters: str, blocks: bool) -> Callable[[Any], Tool]:
    """Makes functions with these parameters, which hand their arguments to a body."""
    header, wait = ("def", "") if blocks else ("async def", "await")
    source = f"{header} tool({parameters}): return {wait} body(dict(locals()))"
    compiled = compile(source, "<tool>", "exec")

    def make(body: Any) -> Any:
        exec(compiled, scope := {"body": body})
        return scope["tool"]

    return make


def clip_at(code: Any, text: str, limits: list[int]) -> list[Attempt]:
    return [attempt(code.clip, text, limit) for limit in limits]
