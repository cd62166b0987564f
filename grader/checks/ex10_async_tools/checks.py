"""Checks for exercise 10: async tools."""

from dataclasses import replace
from typing import Any

import pytest

from grader.checking.evidence import outcome_of
from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checking.loop.shared_checks import long_reason
from grader.checks import Exercise, Scene, Student, crashed, expect, show
from grader.checks.ex10_async_tools import mistakes
from grader.checks.ex10_async_tools.judge import Trial, plan
from grader.checks.ex10_async_tools.scenarios import LineBusy, clip_each
from grader.kit.errors import ToolError

EXERCISE = Exercise(
    title="Async tools",
    defines=[
        "async def run_call(tools, call, timeout)",
        "async def run_calls(tools, calls, timeout, max_parallel)",
        "def clip(text, limit)",
    ],
    hints=[
        "If `run_call` turns every expected failure into a message, what can still come out of "
        "it? And when that happens to one task, who stops the others?",
        "`run_call` is exercise 4's handling of one call, inside `asyncio.timeout`, with "
        "`inspect.iscoroutinefunction` to choose between `await` and `asyncio.to_thread`. "
        "`run_calls` makes a task for each call, and the tasks share one `asyncio.Semaphore`.",
        "In each task, take the semaphore first and await `run_call` second, so that the timeout "
        "starts late. Make the tasks in a `TaskGroup`, keep them in a list, and read their "
        "results from that list afterwards. Catch the `ExceptionGroup`, and raise the first of "
        "its `.exceptions`. In `clip`, build the marker first, and slice to the room that is left.",
    ],
    mistakes=mistakes.PRECEDENCE,
    imports=["grader.stage.slow_tools"],
)

KINDS = (False, True)  # whether a tool blocks


def test_async_tool(student: Student, scene: Scene) -> None:
    """run_call awaits an async tool, and returns its whole result in a tool message."""
    for planned in (
        plan(scene, seconds=3),
        plan(scene, gives="", args={}),
        plan(scene, gives=f" Error: {scene.phrase() * 600}\n", args={"tool": 1, "timeout": 2}),
        plan(scene, parameters="item", args={"item": scene.phrase()}),
        plan(scene, parameters="optional", args={"port": scene.phrase()}),
    ):
        Trial(student, [planned]).answers()


@pytest.mark.points(2)
def test_blocking_tool(student: Student, scene: Scene) -> None:
    """run_call runs a plain tool in a thread."""
    for args in ({"item": scene.number()}, {}, {"func": 1, "tool": 2, "timeout": 3}):
        Trial(student, [plan(scene, seconds=3, blocking=True, args=args)]).answers()


@pytest.mark.points(2)
def test_expected_failures(student: Student, scene: Scene) -> None:
    """A ToolError, an unknown tool and arguments that do not bind become error results."""
    for blocking in KINDS:
        for planned in (
            plan(scene, "tool-error", 1, blocking=blocking),
            plan(scene, "tool-error", gives=LineBusy(f"'{scene.phrase()}\"\n"), blocking=blocking),
            plan(scene, "tool-error", gives=ToolError(long_reason(scene)), blocking=blocking),
            plan(scene, "bad-args", blocking=blocking, args={}),
            plan(scene, "bad-args", blocking=blocking, args={"item": 1, "colour": 2}),
        ):
            Trial(student, [planned]).answers()
    Trial(student, [plan(scene, "unknown-tool")]).answers()


@pytest.mark.points(2)
def test_timeout(student: Student, scene: Scene) -> None:
    """A call gets its whole timeout, and then an error result at once."""
    for blocking in KINDS:
        timeout = scene.random.randrange(40, 90) + 0.5
        Trial(student, [plan(scene, "works", timeout - 0.4, blocking=blocking)], timeout).answers()
        Trial(student, [plan(scene, "timeout", 900, blocking=blocking)], timeout).answers()


def test_defects(student: Student, scene: Scene) -> None:
    """Any other exception from a tool reaches run_call's caller, as the same object."""
    for blocking in KINDS:
        for error in (TypeError, KeyError, ValueError, OSError, RuntimeError):
            defect = plan(scene, "defect", 1, gives=error(scene.phrase()), blocking=blocking)
            Trial(student, [defect]).raises_defect(defect)


def test_one_call_cancelled(student: Student, scene: Scene) -> None:
    """Cancelling run_call cancels its tool, and the CancelledError comes through."""
    for blocking in KINDS:
        Trial(student, [plan(scene, seconds=60, blocking=blocking)], cancel_at=5).is_cancelled(5)


@pytest.mark.points(3)
def test_side_by_side(student: Student, scene: Scene) -> None:
    """run_calls runs the calls side by side, and returns their results in call order."""
    for blocking in KINDS:
        plans = [plan(scene, seconds=seconds, blocking=blocking) for seconds in (7, 9, 2, 4)]
        Trial(student, plans, cap=10).answers()


def test_every_call_runs(student: Student, scene: Scene) -> None:
    """Identical calls all run, and no calls give an empty list."""
    first = plan(scene, seconds=2, gives="")
    again = replace(first, call={**first.call, "id": scene.call_id()})
    Trial(student, [first, again], cap=2).answers()
    Trial(student, [], cap=2).answers()


@pytest.mark.points(2)
def test_cap(student: Student, scene: Scene) -> None:
    """At most max_parallel calls run at once, and a free place is taken at once."""
    for cap in (2, 1, 3):
        plans = [plan(scene, seconds=s, blocking=s % 2 == 0) for s in (21, 2, 3, 8, 4, 5, 1)]
        Trial(student, plans, cap=cap).answers()
    Trial(student, [plan(scene, seconds=3) for _ in range(25)], cap=20).answers()


@pytest.mark.points(2)
def test_own_timeouts(student: Student, scene: Scene) -> None:
    """Each call's timeout starts when it does, and a call that times out gives up its place."""
    Trial(student, [plan(scene, seconds=7) for _ in range(5)], timeout=10, cap=2).answers()
    for blocking in KINDS:
        plans = [plan(scene, "timeout", 900, blocking=blocking) for _ in range(3)]
        Trial(student, [*plans, plan(scene, seconds=3, blocking=blocking)], 10, 2).answers()


@pytest.mark.points(2)
def test_failures_leave_the_rest(student: Student, scene: Scene) -> None:
    """A call that fails leaves the other calls alone."""
    for kind, seconds in [("tool-error", 2), ("unknown-tool", 0), ("bad-args", 0), ("timeout", 90)]:
        others = [plan(scene, seconds=seconds) for seconds in (1, 5, 3, 4)]
        Trial(student, [others[0], plan(scene, kind, seconds), *others[1:]], 20, 2).answers()


@pytest.mark.points(2)
def test_defect_stops_the_rest(student: Student, scene: Scene) -> None:
    """A defect comes out of run_calls at once and unwrapped, and the other calls are stopped."""
    for others, error in [(2, KeyError), (6, RuntimeError)]:
        defect = plan(scene, "defect", 2, gives=error(scene.phrase()))
        plans = [plan(scene, seconds=31 + 10 * n) for n in range(others)]
        Trial(student, [plans[0], defect, *plans[1:]], cap=3).raises_defect(defect)


@pytest.mark.points(2)
def test_all_calls_cancelled(student: Student, scene: Scene) -> None:
    """Cancelling run_calls stops every call, and the CancelledError comes through."""
    plans = [plan(scene, seconds=seconds) for seconds in (1, 30, 40, 50, 60)]
    Trial(student, plans, cap=2, cancel_at=5).is_cancelled(5)


def marker_for(text: str) -> str:
    return f"\n[cut from {len(text)} characters]"


def clips(student: Student, *cases: tuple[str, int]) -> None:
    for (text, limit), outcome in zip(cases, student.run(clip_each, cases), strict=True):
        given = f"For a text of {len(text)} characters and limit={limit}, `clip`"
        marker = marker_for(text)
        refused = outcome.error and outcome.error.is_a("ValueError")
        happened = f"{given} {outcome_of(outcome)}. The marker has {len(marker)} characters."
        if min(len(text), len(marker)) > limit:
            expect(refused, mistakes.NOT_CUT, f"{happened} That calls for a ValueError.")
            continue
        expect(not refused, mistakes.CUT_REFUSED, happened, error=outcome.error)
        if outcome.error:
            raise crashed(outcome.error)
        expect_cut(outcome.value, text, limit, f"{given} returned")


def expect_cut(result: Any, text: str, limit: int, given: str) -> None:
    marker = marker_for(text)
    expect(isinstance(result, str), WRONG_RETURN_VALUE, f"{given} {show(result)}.")
    if len(text) <= limit:
        expect(result == text, mistakes.WRONG_CUT, f"{given} {show(result)}, although it fits.")
        return
    expect(len(result) <= limit, mistakes.NOT_CUT, f"{given} {len(result)} characters.")
    ending = f"{given} a text that ends in {show(result[-40:])}, and not in {marker!r}."
    expect(result.endswith(marker), mistakes.CUT_UNMARKED, ending)
    kept, room = result.removesuffix(marker), limit - len(marker)
    happened = f"{given} {len(kept)} characters and the marker. It should keep the first {room}."
    expect(kept == text[:room], mistakes.WRONG_CUT, f"{happened} It kept {show(kept, 60)}.")


@pytest.mark.points(2)
def test_clip(student: Student, scene: Scene) -> None:
    """clip leaves a text that fits alone, and cuts a longer one to the limit, with the marker."""
    text = " " + " ".join(scene.phrase() for _ in range(5)) + " é\n"
    long, spaced = text * 200, text + " " * 900
    limits = (len(text) + 1, len(text), len(text) - 1, scene.random.randrange(40, 60))
    clips(student, *((text, limit) for limit in limits))
    clips(student, ("", 50), ("ok", 2), (long, 3000), (spaced, 500))


def test_clip_without_room(student: Student, scene: Scene) -> None:
    """clip raises ValueError only if the marker does not fit."""
    text = scene.phrase() * 9
    room = len(marker_for(text))
    clips(student, (text, room), (text, room - 1), (text, 0))
