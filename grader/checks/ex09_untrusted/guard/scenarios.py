"""Scenarios for a guard round a dict of tools."""

import inspect
import threading
from dataclasses import dataclass
from typing import Any

from grader.stage import clock
from grader.stage.attempt import attempt, attempt_async
from grader.stage.planted import give
from grader.stage.wrapper_calls import (
    YEAR,
    CallRecord,
    CallRecorder,
    WrapperCall,
    signatures,
    tools_with_signatures,
)

SECOND_GUARD = "a second guard"
OUTER_GUARD = "a guard round the first one's tools"


@dataclass(frozen=True)
class GuardSetup:
    """`outer` has the outer guard's two sets. Calls that are `apart` differ in time and thread."""

    names: list[str]
    untrusted: set[str]
    irreversible: set[str]
    outer: tuple[set[str], set[str]] | None = None
    apart: bool = False


def play_runs(code: Any, setup: GuardSetup, runs: list[list[WrapperCall]]) -> list[Any]:
    return [_play_run(code, setup, calls) for calls in runs]


def _play_run(code: Any, setup: GuardSetup, calls: list[WrapperCall]) -> list[Any]:
    """A record of each call. A guard is made when it is first needed."""
    recorder, records = CallRecorder(), []
    tools = {name: recorder.tool(name) for name in setup.names}
    sets = set(setup.untrusted), set(setup.irreversible)
    guards = {"": code.guard(tools, *sets)}
    for call in calls:
        if call.through == OUTER_GUARD and setup.outer and OUTER_GUARD not in guards:
            guards[OUTER_GUARD] = code.guard(guards[""], *map(set, setup.outer))
        elif call.through not in guards:
            guards[call.through] = code.guard(tools, *sets)
        for each in filter(None, [call, call.meanwhile]):
            recorder.wrappers[each.through, each.name] = guards[each.through][each.name]
        if setup.apart:
            clock.move_on(YEAR)
            thread = threading.Thread(target=lambda it=call: records.append(recorder.make(it)))
            thread.start()
            thread.join()
        else:
            records.append(recorder.make(call))
    return records


async def play_async(code: Any, setup: GuardSetup, calls: list[WrapperCall]) -> Any:
    """Call async tools in turn, each without waiting for the one before to finish."""
    import asyncio

    ran: list[list[str]] = [[] for _ in calls]

    def make_tool(name: str) -> Any:
        async def tool(item: int) -> Any:
            ran[item].append(name)
            await asyncio.sleep(10)
            return give(calls[item].gives)

        return tool

    async def make(call: WrapperCall) -> Any:
        result = guarded[call.name](**call.args)
        return await result if inspect.isawaitable(result) else result

    tools = {name: make_tool(name) for name in setup.names}
    guarded, tasks = code.guard(tools, setup.untrusted, setup.irreversible), []
    for call in calls:
        tasks.append(asyncio.create_task(attempt_async(make(call))))
        await asyncio.sleep(1)
    made = await asyncio.gather(*tasks)
    return [CallRecord(ran=names, **vars(it)) for names, it in zip(ran, made, strict=True)]


async def play_future(code: Any) -> Any:
    """An untrusted tool returns a future. Does it come back, and is the guard closed by then?"""
    import asyncio

    future = asyncio.get_running_loop().create_future()
    tools = {"read": lambda item: future, "pay": lambda item: "Paid"}
    guarded = code.guard(tools, {"read"}, {"pay"})
    return attempt(guarded["read"], item=7).value is future, attempt(guarded["pay"], item=7)


def play_one_function(code: Any) -> Any:
    """One function stands under three names, of which only `read` and `pay` are in the sets."""
    guarded = code.guard(dict.fromkeys(["look", "read", "pay"], lambda: "Done"), {"read"}, {"pay"})
    return [attempt(guarded[name]) for name in ("look", "pay", "read", "look", "pay")]


def make_guard(code: Any, untrusted: set[str], irreversible: set[str], empty: bool = False) -> Any:
    """What `guard` returns or raises, and whether `tools` was left as it was."""
    originals = {} if empty else tools_with_signatures()
    tools = dict(originals)
    made = attempt(code.guard, tools, untrusted, irreversible)
    return made, made.value is tools, list(tools.items()) != list(originals.items())


def guarded_signatures(code: Any) -> Any:
    tools = tools_with_signatures()
    roles = [({"read"}, {"send"}), ({"send", "find"}, {"read", "find"})]
    return [pair for sets in roles for pair in signatures(tools, code.guard(dict(tools), *sets))]
