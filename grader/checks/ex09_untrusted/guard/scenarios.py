"""Scenarios for a guard round a dict of tools."""

import inspect
from types import SimpleNamespace
from typing import Any

from grader.stage.attempt import attempt, attempt_async
from grader.stage.tool_bench import Bench, Use, parameters_of, send_letter


def play_turns(
    code: Any,
    names: list[str],
    untrusted: set[str],
    irreversible: set[str],
    turns: list[tuple[str, Use]],
) -> SimpleNamespace:
    bench = Bench()
    originals = {name: bench.tool(name) for name in names}
    tools, guards, seen = dict(originals), {}, []
    for letter, use in turns:
        if letter not in guards:
            guards[letter] = code.guard(tools, untrusted, irreversible)
        guarded = guards[letter]
        seen.append(bench.watch(guarded.get(use.name) if isinstance(guarded, dict) else None, use))
    return SimpleNamespace(guarded=guarded, untouched=tools == originals, seen=seen)


def play_during(code: Any, read: Use, act: Use) -> list[SimpleNamespace]:
    """What becomes of `act`, if it is called while the tool for `read` is still running."""
    bench, seen = Bench(), []

    def reader(**args: Any) -> str:
        seen.append(bench.watch(guarded[act.name], act))
        return ""

    tools = {read.name: reader, act.name: bench.tool(act.name)}
    guarded = code.guard(tools, {read.name}, {act.name})
    guarded[read.name](**read.args)
    return seen


async def play_async(code: Any, uses: list[Use], untrusted: str, irreversible: str) -> Any:
    """Call async tools in turn, each without waiting for the one before to finish."""
    import asyncio

    ran = []

    def make_tool(use: Use) -> Any:
        async def tool(**args: Any) -> Any:
            ran.append(use.name)
            await asyncio.sleep(10)
            return use.gives

        return tool

    async def call(use: Use) -> Any:
        result = guarded[use.name](**use.args)
        return await result if inspect.isawaitable(result) else result

    guarded = code.guard({use.name: make_tool(use) for use in uses}, {untrusted}, {irreversible})
    tasks = []
    for use in uses:
        tasks.append(asyncio.create_task(attempt_async(call(use))))
        await asyncio.sleep(1)
    return await asyncio.gather(*tasks), ran


def guarded_parameters(code: Any) -> list[Any]:
    tools = dict.fromkeys(["read", "act", "look"], send_letter)
    guarded = code.guard(tools, {"read"}, {"act"})
    return [parameters_of(guarded[name]) for name in tools]


def guard_with(code: Any, name: str, untrusted: set[str], irreversible: set[str]) -> Any:
    return attempt(code.guard, {name: send_letter}, untrusted, irreversible).error
