"""Runs `run_call` or `run_calls` on slow tools, and judges what happened."""

import math
from dataclasses import dataclass
from typing import Any

from grader.checking.evidence import outcome_of
from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Scene, Snapshot, Student, compare, crashed, expect, show
from grader.checks.ex10_async_tools import mistakes
from grader.checks.ex10_async_tools.scenarios import answer_calls
from grader.kit.errors import ToolError
from grader.kit.messages import Call
from grader.kit.pictures import count, write_call

_INSTANT = 0.25  # times that matter are whole seconds apart
_LONG = 100  # a cut in a longer text may not show where it is quoted

_ESCAPES = {
    "tool-error": loop.TOOL_ERROR_ESCAPES,
    "unknown-tool": loop.UNKNOWN_TOOL_CRASHES,
    "bad-args": loop.BAD_ARGS_CRASH,
    "timeout": mistakes.TIMEOUT_ESCAPES,
}


@dataclass(frozen=True)
class Plan:
    """A call, how its tool behaves (see `slow_tools.Job`), and the `kind` of its outcome."""

    call: Call
    kind: str
    gives: Any
    seconds: float
    blocking: bool
    parameters: str | None

    @property
    def runs_tool(self) -> bool:
        return self.kind not in ("unknown-tool", "bad-args")

    @property
    def reason(self) -> str:
        """What the message of a failure must hold."""
        reasons = {"unknown-tool": self.call["name"], "bad-args": "", "timeout": "timed out"}
        return str(reasons.get(self.kind, self.gives))

    def __str__(self) -> str:
        tool = f"{'a blocking' if self.blocking else 'an async'} tool"
        about = {
            "unknown-tool": "there is no such tool",
            "bad-args": f"{tool} whose one parameter is `item`",
            "tool-error": f"{tool} that raises ToolError",
            "defect": f"{tool} that raises {type(self.gives).__name__}",
        }.get(self.kind, f"{tool} that takes {self.seconds:g} s")
        return f"`{write_call(self.call['name'], self.call['args'])}` ({about})"


def plan(
    scene: Scene,
    kind: str = "works",
    seconds: float = 0,
    *,
    gives: Any = None,
    blocking: bool = False,
    args: dict[str, Any] | None = None,
    parameters: str | None = "any",
) -> Plan:
    """A call of a new tool."""
    if gives is None:
        gives = ToolError(scene.phrase()) if kind == "tool-error" else scene.phrase()
    if args is None:
        args = {"itme" if kind == "bad-args" else "item": scene.number()}
    parameters = {"unknown-tool": None, "bad-args": "item"}.get(kind, parameters)
    call = {"name": scene.name(), "args": args, "id": scene.call_id()}
    return Plan(call, kind, gives, seconds, blocking, parameters)


def _defeat_sorting(calls: list[Call], key: str) -> None:
    """Deal out the calls' ids or names again, so that no sort by them gives call order."""
    old = list(dict.fromkeys(call[key] for call in calls))
    ordered = sorted(old)
    new = dict(zip(old, ordered[1:] + ordered[:1], strict=True))
    for call in calls:
        call[key] = new[call[key]]


class Trial:
    """One run: of `run_calls` if there is a `cap`, and otherwise of `run_call`."""

    def __init__(
        self,
        student: Student,
        plans: list[Plan],
        timeout: float = 500,
        cap: int | None = None,
        cancel_at: float | None = None,
    ) -> None:
        self.plans, self.timeout, self.cap = plans, timeout, cap
        self.function = "`run_call`" if cap is None else "`run_calls`"
        for key in ("id", "name"):
            _defeat_sorting([planned.call for planned in plans], key)
        rows = [(p.call, p.gives, p.seconds, p.blocking, p.parameters) for p in plans]
        self.seen = student.run(answer_calls, rows, timeout, cap, cancel_at)
        self.runs = sorted(self.seen.runs, key=lambda run: (run.start, run.name))
        self._tools_are_run_properly()

    def answers(self) -> None:
        """Every call gets the right message, and at the right time."""
        self._nothing_is_raised()
        for planned, message in zip(self.plans, self._messages(), strict=True):
            self._message_is_right(planned, message)
        for planned in self.plans:
            if planned.kind == "timeout":
                self._stops_on_time(planned)
        if self.cap is not None:
            self._places_are_used(self.cap)
        given = "call" if self.cap is None else "calls"
        changed = f"{self.function} changed the {given} that it was given."
        expect(not self.seen.calls_changed, mistakes.CALLS_MUTATED, changed)

    def raises_defect(self, defect: Plan) -> None:
        error = self.seen.error
        if not self._runs_of(defect):
            self._nothing_is_raised()
            raise Failed(loop.CALLS_SKIPPED, f"{defect} was never run.")
        if not self.seen.same_error:
            grouped = error is not None and error.is_a("BaseExceptionGroup")
            did = f"raised another object, {error!r}" if error else self._outcome()
            mistake = loop.DEFECT_WRAPPED if grouped else loop.DEFECT_SWALLOWED
            raise Failed(mistake, f"For {defect}, {self.function} {did}.")
        when = self._runs_of(defect)[0].end
        expect(
            self.seen.end < when + _INSTANT,
            mistakes.DEFECT_HELD_BACK,
            f"{defect} failed at {when:g} s, and {self.function} raised at {self.seen.end:g} s.",
        )
        self._all_stops_at(when, "A defect came out")

    def is_cancelled(self, when: float) -> None:
        if self.seen.end < when:
            self.answers()
        expect(
            self.seen.cancelled and self.seen.end < when + _INSTANT,
            mistakes.CANCELLATION_SWALLOWED,
            f"{self.function} was cancelled at {when:g} s. At {self.seen.end:g} s it "
            f"{self._outcome()}.",
        )
        self._all_stops_at(when, f"{self.function} was cancelled")

    def _outcome(self) -> str:
        if self.seen.cancelled:
            return "raised CancelledError"
        return outcome_of(self.seen)

    def _runs_of(self, planned: Plan) -> list[Any]:
        return [run for run in self.runs if run.name == planned.call["name"]]

    def _tools_are_run_properly(self) -> None:
        error = self.seen.error
        expect(
            not _holds_coroutine(self.seen.value),
            mistakes.NOT_AWAITED,
            f"What {self.function} returned holds a coroutine or a task, in place of its result.",
        )
        for planned in self.plans:
            runs = self._runs_of(planned)
            asked = sum(other.call["name"] == planned.call["name"] for other in self.plans)
            if planned.blocking and runs and not runs[0].in_thread:
                if error and error.is_a("TypeError") and not self.seen.same_error:
                    happened = f"{planned} returned its result, and that was awaited."
                    raise Failed(mistakes.BLOCKING_TOOL_AWAITED, happened, error=error)
                happened = f"{planned} ran on the event loop itself, and not in a thread."
                raise Failed(mistakes.LOOP_BLOCKED, happened)
            if len(runs) > asked:
                defect = planned.kind == "defect"
                mistake = loop.DEFECT_SWALLOWED if defect else loop.TOOL_RUN_TWICE
                raise Failed(mistake, f"{planned} ran {count(len(runs), 'time')}.")
            for run in runs:
                got = f"{planned} was given {show(run.args)}."
                expect(run.args == planned.call["args"], loop.ARGS_NOT_UNPACKED, got)

    def _nothing_is_raised(self) -> None:
        error = self.seen.error
        if error is None and not self.seen.cancelled:
            return
        failures = [planned for planned in self.plans if planned.kind in _ESCAPES]
        if failures:
            mistake = _ESCAPES[failures[0].kind]
            if len(failures) < len(self.plans):
                mistake = mistakes.FAILURE_LOSES_THE_REST
            happened = f"For {failures[0]}, {self.function} {self._outcome()}."
            raise Failed(mistake, happened, error=error)
        if error is None or error.is_a("TimeoutError"):
            raise Failed(
                mistakes.TIMEOUT_TOO_EARLY,
                f"No call needs its {self.timeout:g} s, but {self.function} {self._outcome()}.",
            )
        if error.is_a("TypeError") and "positional argument" in error.message and not self.runs:
            raise Failed(loop.ARGS_NOT_UNPACKED, f"It stopped with {error!r}", error=error)
        raise crashed(error)

    def _messages(self) -> list[Any]:
        value = self.seen.value
        messages = [value] if self.cap is None else value
        returned = f"{self.function} returned {show(value)}."
        expect(isinstance(messages, list) and value is not None, loop.WRONG_RETURN_VALUE, returned)
        for message in messages:
            expect(
                isinstance(message, dict)
                and message.get("role") == "tool"
                and isinstance(message.get("content"), str),
                loop.MALFORMED_MESSAGE,
                f"{self.function} gave {show(message)} as a tool message.",
            )
        wanted = [planned.call["id"] for planned in self.plans]
        ids = [str(message.get("tool_call_id")) for message in messages]
        if ids == wanted:
            return list(messages)
        drawn = compare("The ids of the results", wanted, ids)
        expect(set(ids) <= set(wanted), loop.WRONG_CALL_ID, "A result has no call's id.", drawn)
        if sorted(ids) != sorted(wanted):
            failing = any(planned.kind != "works" for planned in self.plans)
            mistake = mistakes.FAILURE_LOSES_THE_REST if failing else loop.CALLS_SKIPPED
            happened = f"{count(len(wanted), 'call')} got {count(len(ids), 'result')}."
            raise Failed(mistake, happened, drawn)
        ends = {p.call["id"]: run.end for p in self.plans for run in self._runs_of(p)}
        times = [ends[id] for id in ids if ends.get(id) is not None]
        if len(set(times)) > 1 and times == sorted(times):
            happened = f"The results are from {', '.join(f'{t:g} s' for t in times)}, in turn."
            raise Failed(mistakes.COMPLETION_ORDER, happened, drawn)
        raise Failed(mistakes.CALLS_OUT_OF_ORDER, "The results are not in call order.", drawn)

    def _message_is_right(self, planned: Plan, message: dict[str, Any]) -> None:
        content, flagged = message["content"], message.get("is_error")
        runs = self._runs_of(planned)
        got = f"For {planned}, the message is {show(message, 200)}."
        if planned.kind == "works" and flagged:
            if "timed out" in content.lower():
                happened = f"The timeout is {self.timeout:g} s. {got}"
                raise Failed(mistakes.TIMEOUT_TOO_EARLY, happened)
            failing = any(other.kind != "works" for other in self.plans)
            mistake = loop.SUCCESS_MARKED_ERROR if runs else loop.GOOD_ARGS_REJECTED
            raise Failed(mistakes.FAILURE_LOSES_THE_REST if failing else mistake, got)
        if planned.kind == "works":
            expect("<coroutine" not in content, mistakes.NOT_AWAITED, got)
            expect(runs, loop.CALLS_SKIPPED, f"{planned} was never run.")
            wanted = f"{got} The tool returned {show(planned.gives)}."
            expect(content == planned.gives, loop.WRONG_RETURN_VALUE, wanted)
            return
        if planned.kind == "timeout":
            late = f"The timeout is {self.timeout:g} s. {got}"
            expect(content != planned.gives, mistakes.TIMEOUT_IGNORED, late)
            content = content.lower()
        needs = f'It needs `"is_error": True`, and {show(planned.reason)} in its content.'
        if flagged is True and len(planned.reason) > _LONG:
            needs = f"Its content should hold all {len(planned.reason)} characters of the error."
        if not planned.reason:
            needs = 'It needs `"is_error": True`, and some content.'
        told = flagged is True and content and planned.reason in content
        expect(told, loop.ERROR_NOT_REPORTED, f"{got} {needs}")

    def _stops_on_time(self, planned: Plan) -> None:
        runs = self._runs_of(planned)
        expect(runs, mistakes.TIMEOUT_TOO_EARLY, f"{planned} timed out, and was never started.")
        run = runs[0]
        due = run.start + self.timeout
        given = f"{planned} started at {run.start:g} s, with a timeout of {self.timeout:g} s."
        if self.cap is None:
            end, happened = self.seen.end, f"{given} Its message came at {self.seen.end:g} s."
            expect(end > due - _INSTANT, mistakes.TIMEOUT_TOO_EARLY, happened)
            waited = planned.blocking and run.end is not None and end > run.end - _INSTANT
            mistake = mistakes.LOOP_BLOCKED if waited else mistakes.TIMEOUT_IGNORED
            expect(end < due + _INSTANT, mistake, happened)
        if not planned.blocking:
            happened = f"{given} It {_fate(run)}."
            expect(run.ending == "cancelled", mistakes.TOOLS_LEFT_RUNNING, happened)
            expect(run.end > due - _INSTANT, mistakes.TIMEOUT_TOO_EARLY, happened)
            expect(run.end < due + _INSTANT, mistakes.TIMEOUT_IGNORED, happened)

    def _places_are_used(self, cap: int) -> None:
        """Judged at each moment, so that the order in which calls start does not matter."""
        wanted = sum(planned.runs_tool for planned in self.plans)
        happened = f"{count(wanted, 'call')} should run a tool, and {len(self.runs)} did."
        expect(len(self.runs) == wanted, loop.CALLS_SKIPPED, happened)
        spans = [(r.start, min(r.end or r.start, r.start + self.timeout)) for r in self.runs]
        moments = sorted({0, *(time for span in spans for time in span)})
        running = [sum(start <= at + _INSTANT < end for start, end in spans) for at in moments]
        waiting = [sum(at + _INSTANT < start for start, _ in spans) for at in moments]
        allowed = [min(cap, a + b) for a, b in zip(running, waiting, strict=True)]
        if running != allowed:
            lines = [
                [f"at {at:g} s: {count(n, 'call')}" for at, n in zip(moments, numbers, strict=True)]
                for numbers in (allowed, running)
            ]
            drawn = compare("Calls running", *lines)
            at = drawn.differs_at
            mistake = mistakes.CAP_IGNORED if max(running) > cap else mistakes.PLACES_LEFT_IDLE
            raise Failed(
                mistakes.NOT_CONCURRENT if max(running) == 1 < cap else mistake,
                f"With max_parallel={cap}, at {moments[at]:g} s it had "
                f"{count(running[at], 'call')} running and {waiting[at]} waiting.",
                drawn,
            )
        late = f"The last call was over at {moments[-1]:g} s, and {self.function} returned at"
        on_time = self.seen.end < moments[-1] + _INSTANT
        expect(on_time, mistakes.TIMEOUT_IGNORED, f"{late} {self.seen.end:g} s.")

    def _all_stops_at(self, when: float, event: str) -> None:
        for run in self.runs:
            expect(
                (run.start if run.in_thread else run.end or math.inf) < when + _INSTANT,
                mistakes.TOOLS_LEFT_RUNNING,
                f"{event} at {when:g} s. `{run.name}` started at {run.start:g} s, and "
                f"{_fate(run)}.",
            )


def _fate(run: Any) -> str:
    if run.end is None:
        return "never ended"
    return (
        f"{'was cancelled' if run.ending == 'cancelled' else 'ran on to its end'} at {run.end:g} s"
    )


def _holds_coroutine(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_coroutine, value))
    if isinstance(value, dict):
        return _holds_coroutine(value.get("content"))
    pending = ("coroutine", "Task", "Future", "_GatheringFuture")
    return isinstance(value, Snapshot) and value.type_name in pending
