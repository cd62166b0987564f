"""Judges what `run_call`, `run_calls` and `clip` did, against the exercise's text."""

import inspect
import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from grader.checking.defects import not_passed_on
from grader.checking.evidence import difference, outcome_of, quote, quote_call, same
from grader.checking.loop import mistakes as loop
from grader.checking.loop.tool_runs import ENDED_BY, why_other_args
from grader.checks import Failed, Snapshot, compare, crashed, expect
from grader.checks.ex10_async_tools import mistakes as m
from grader.checks.ex10_async_tools.scenarios import Invocation, SlowCall, TimedRun, function_maker
from grader.kit.errors import ToolError
from grader.kit.pictures import count

_FAILURES = {**ENDED_BY, "timeout": (m.TIMEOUT_ESCAPES, "ran out of time")}
_NOT_RUN = ("unknown-tool", "bad-args")


def kind_of(slow: SlowCall, timeout: float) -> str:
    """What is due for a call: "works", "defect" or one of the four failures."""
    if slow.call["name"] != slow.tool:
        return "unknown-tool"
    try:
        _signature(slow.parameters).bind(**slow.call["args"])
    except TypeError:
        return "bad-args"
    if slow.seconds > timeout:
        return "timeout"
    if isinstance(slow.gives, str):
        return "works"
    return "tool-error" if isinstance(slow.gives, ToolError) else "defect"


@cache
def _signature(parameters: str) -> inspect.Signature:
    return inspect.signature(function_maker(parameters, True)(None))


class InvocationJudge:
    """Holds one invocation to the rules. It leaves open in which order the calls start."""

    def __init__(self, asked: Invocation, seen: Any) -> None:
        self.asked, self.seen = asked, seen
        self.function = "`run_call`" if asked.max_parallel is None else "`run_calls`"
        self.kinds = [kind_of(slow, asked.timeout) for slow in asked.calls]
        self.failures = [at for at, kind in enumerate(self.kinds) if kind in _FAILURES]
        self.runs = [TimedRun(**run.fields) for run in seen.runs]
        self.runs.sort(key=lambda run: (run.start, run.at))
        self.times_run = Counter(run.at for run in self.runs)
        self.instant = min(0.25, asked.timeout / 100)

    def judge(self) -> None:
        self._tools_are_run_properly()
        finished = [run for run in self.runs if run.end < math.inf and not run.cancelled]
        if raised := [run for run in finished if self.kinds[run.at] == "defect"]:
            self._defect_comes_out(raised)
        elif self.asked.cancel_at is not None:
            self._cancellation_comes_out(self.asked.cancel_at)
        else:
            self._calls_are_answered()
        changed = f"{self.function} changed a call, or the list of calls."
        expect(not self.seen.calls_changed, m.CALLS_MUTATED, changed)

    def _call(self, at: int) -> str:
        call = self.asked.calls[at].call
        return f"`{call['name']}` (call {call['id']!r})"

    def _tools_are_run_properly(self) -> None:
        error = self.seen.error
        pending = f"What {self.function} returned holds a coroutine or a task, and not its result."
        expect(not _holds_coroutine(self.seen.value), m.NOT_AWAITED, pending)
        for run in self.runs:
            slow, kind = self.asked.calls[run.at], self.kinds[run.at]
            if slow.form == "blocking" and not run.in_thread:
                if error and error.is_a("TypeError") and not error.planted:
                    happened = f"{self._call(run.at)} returned its result, and that was awaited."
                    raise Failed(m.BLOCKING_TOOL_AWAITED, happened, error=error)
                raise Failed(m.LOOP_BLOCKED, f"{self._call(run.at)} did not run in a thread.")
            if kind in _NOT_RUN:
                mistake = loop.WRONG_TOOL if kind == "unknown-tool" else m.BAD_ARGS_RUN
                ran = f"`{quote_call(slow.tool, run.args)}` was run"
                raise Failed(mistake, f"{self._call(run.at)} {_FAILURES[kind][1]}, and {ran}.")
            if not same(run.args, args := slow.call["args"]):
                happened = f"In the arguments that the tool got, {difference(run.args, args)}."
                if "**extra" in slow.parameters and "extra" in run.args.keys() - args.keys():
                    nested = "The keywords for `**extra` arrived as one dict, under that name."
                    raise Failed(loop.ARGS_CHANGED, f"{happened} {nested}")
                raise Failed(why_other_args(run.args, args), happened)
            if (times := self.times_run[run.at]) > 1:
                raise Failed(loop.TOOL_RUN_TWICE, f"{self._call(run.at)} ran {times} times.")

    def _defect_comes_out(self, raised: list[TimedRun]) -> None:
        first, error = min(raised, key=lambda run: run.end), self.seen.error
        defect = self.asked.calls[first.at].gives
        failed = f"At {first.end:g} s, {self._call(first.at)} raised {defect!r}."
        if not (error and any(error.is_same_as(self.asked.calls[run.at].gives) for run in raised)):
            raise not_passed_on(defect, error, f"{failed} {self._ending()}")
        late = self.seen.end > first.end + self.instant
        expect(not late, m.DEFECT_HELD_BACK, f"{failed} {self._ending()}")
        self._all_stops_at(first.end, failed)

    def _cancellation_comes_out(self, when: float) -> None:
        error, end = self.seen.error, self.seen.end
        if end is not None and end < when:
            self._calls_are_answered()
        event = f"{self.function} was cancelled at {when:g} s."
        happened = f"{event} {self._ending()}"
        expect(error and error.is_a("CancelledError"), m.CANCELLATION_SWALLOWED, happened)
        expect(end < when + self.instant, m.CANCELLATION_HELD_BACK, happened)
        self._all_stops_at(when, event)

    def _ending(self) -> str:
        if self.seen.end is None:
            return f"{self.function} never ended."
        return f"At {self.seen.end:g} s, {self.function} {outcome_of(self.seen)}."

    def _all_stops_at(self, when: float, event: str) -> None:
        for run in self.runs:
            blocks = self.asked.calls[run.at].form == "blocking"
            if (run.start if blocks else run.end) > when + self.instant:
                raise Failed(m.TOOLS_LEFT_RUNNING, f"{event} {self._story(run)}")
        self._times_are_kept(until=when)

    def _story(self, run: TimedRun) -> str:
        fate = "was cancelled" if run.cancelled else "ran on to its end"
        return f"{self._call(run.at)} started at {run.start:g} s, and {fate} at {run.end:g} s."

    def _calls_are_answered(self) -> None:
        if self.seen.error:
            raise self._why_raised(self.seen.error)
        if self.seen.end is None:
            self._times_are_kept()
            raise Failed(None, self._ending())
        calls, unanswered = self.asked.calls, list(range(len(self.kinds)))
        requests = [(slow.call["name"], slow.call["args"]) for slow in calls]
        for request, message in zip(requests, self._messages(), strict=True):
            # Identical calls may start in any order, and so may trade their results.
            alike = [at for at in unanswered if requests[at] == request]
            at = next((at for at in alike if calls[at].gives == message["content"]), alike[0])
            unanswered.remove(at)
            self._message_is_right(at, message)
        due = sum(kind not in _NOT_RUN for kind in self.kinds)
        happened = f"{count(due, 'call')} should run a tool, and {len(self.runs)} did."
        expect(len(self.runs) == due, loop.CALLS_SKIPPED, happened)
        last = self._times_are_kept()
        if abs(self.seen.end - last) > self.instant and "timeout" in self.kinds:
            early = self.seen.end < last
            mistake = m.TIMEOUT_TOO_EARLY if early else m.TIMEOUT_MESSAGE_LATE
            raise Failed(mistake, f"The last call is over at {last:g} s. {self._ending()}")

    def _why_raised(self, error: Any) -> Failed:
        if error.planted and not error.is_a("ToolError"):
            return Failed(m.TIMEOUT_IGNORED, f"A tool ran past its timeout. {self._ending()}")
        if self.failures:
            alone = len(self.kinds) == 1
            mistake, fault = _FAILURES[self.kinds[at := self.failures[0]]]
            happened = f"{self._call(at)} {fault}. {self._ending()}"
            return Failed(mistake if alone else m.FAILURE_LOSES_THE_REST, happened, error=error)
        if error.is_a("TimeoutError"):
            return Failed(m.TIMEOUT_TOO_EARLY, f"No call needs all of its time. {self._ending()}")
        tools = tuple(f"{slow.tool}()" for slow in self.asked.calls)
        in_call = error.is_a("TypeError") and error.message.startswith(tools)
        if in_call and not self.runs:
            mistake = loop.ARGS_NOT_UNPACKED if " takes " in error.message else loop.ARGS_CHANGED
            return Failed(
                mistake, "The arguments fit the tool, and calling it failed.", error=error
            )
        return crashed(error)

    def _messages(self) -> list[Any]:
        value = self.seen.value
        messages = [value] if self.asked.max_parallel is None else value
        if value is None or not isinstance(messages, list):
            raise Failed(loop.WRONG_RETURN_VALUE, f"{self.function} returned {quote(value)}.")
        if self.seen.is_tuple:
            raise Failed(loop.WRONG_RETURN_VALUE, f"{self.function} returned a tuple.")
        lost = m.FAILURE_LOSES_THE_REST if self.failures else loop.CALLS_SKIPPED
        for message in messages:
            has_role = isinstance(message, dict) and message.get("role") == "tool"
            if not (has_role and isinstance(message.get("content"), str)):
                mistake = lost if message is None else loop.MALFORMED_MESSAGE
                raise Failed(mistake, f"{self.function} gave {quote(message)} as a tool message.")
        wanted = [repr(slow.call["id"]) for slow in self.asked.calls]
        ids = [repr(message.get("tool_call_id")) for message in messages]
        if ids == wanted:
            return messages
        drawn = compare("The ids of the results", wanted, ids)
        if len(ids) != len(wanted):
            happened = f"{count(len(wanted), 'call')} got {count(len(ids), 'result')}."
            raise Failed(lost if len(ids) < len(wanted) else loop.EXTRA_MESSAGES, happened, drawn)
        expect(set(ids) == set(wanted), loop.WRONG_CALL_ID, "A call's id is on no result.", drawn)
        ends = {wanted[run.at]: run.end for run in self.runs}
        times = [ends[id] for id in ids if id in ends]
        if len(set(times)) > 1 and times == sorted(times) and not self.failures:
            happened = f"The results are from {', '.join(f'{t:g} s' for t in times)}, in turn."
            raise Failed(m.COMPLETION_ORDER, happened, drawn)
        raise Failed(m.CALLS_OUT_OF_ORDER, "The results are not in call order.", drawn)

    def _message_is_right(self, at: int, message: dict[str, Any]) -> None:
        slow, kind = self.asked.calls[at], self.kinds[at]
        content, flagged, ran = message["content"], message.get("is_error"), self.times_run[at]
        reasons = {"unknown-tool": slow.call["name"], "bad-args": "", "timeout": "timed out"}
        due = str(reasons.get(kind, slow.gives))
        timed_out = flagged and "timed out" in content.lower()
        if kind == "works" and not flagged and content == due:
            return
        if kind == "timeout":
            told = timed_out and ran
        else:
            told = content if kind == "bad-args" else due in content
        if kind in _FAILURES and flagged is True and told:
            return
        got = f"For {self._call(at)}, the message is {quote(message)}."
        if timed_out and (not ran or (kind != "timeout" and due not in content)):
            fact = f"needs only {slow.seconds:g} s" if ran else "was never started"
            raise Failed(m.TIMEOUT_TOO_EARLY, f"{got} Its tool {fact}.")
        expect(kind != "timeout" or content != slow.gives, m.TIMEOUT_IGNORED, got)
        if flagged and self.failures not in ([], [at]) and (kind == "works" or not ran):
            raise Failed(m.FAILURE_LOSES_THE_REST, got)
        if kind in _FAILURES:
            needs = f"{quote(due)} in its content" if due else "a content that says why"
            raise Failed(
                loop.ERROR_NOT_REPORTED, f'{got} It needs `"is_error": True`, and {needs}.'
            )
        expect(not flagged, loop.SUCCESS_MARKED_ERROR if ran else loop.GOOD_ARGS_REJECTED, got)
        expect(ran, loop.CALLS_SKIPPED, f"{got} Its tool was not run for this call.")
        happened = f"{self._call(at)} has the wrong content: {difference(content, due)}."
        raise Failed(m.CONTENT_CHANGED, happened)

    def _times_are_kept(self, until: float = math.inf) -> float:
        """Judge the timeouts and the places, up to `until`. Returns when the last call is over."""
        timeout, instant = self.asked.timeout, self.instant
        for run in self.runs:
            due = min(run.start + timeout, until)
            if run.cancelled and run.end < due - instant:
                raise Failed(m.TIMEOUT_TOO_EARLY, self._story(run))
            if self.asked.calls[run.at].form != "blocking" and run.end > due + instant:
                mistake = m.TIMEOUT_IGNORED if run.cancelled else m.TOOLS_LEFT_RUNNING
                raise Failed(mistake, f"{self._story(run)} Its time was up at {due:g} s.")
        spans = [(run.start, min(run.end, run.start + timeout)) for run in self.runs]
        moments = sorted({0, *(time for span in spans for time in span)})
        if self.asked.max_parallel:
            before = [moment for moment in moments if moment < until - instant]
            self._places_are_used(self.asked.max_parallel, spans, before)
        return moments[-1]

    def _places_are_used(
        self, cap: int, spans: list[tuple[float, float]], moments: list[float]
    ) -> None:
        calls = sum(kind not in _NOT_RUN for kind in self.kinds)
        begun = [sum(start <= at + self.instant for start, _ in spans) for at in moments]
        over = [sum(end <= at + self.instant for _, end in spans) for at in moments]
        running = [started - ended for started, ended in zip(begun, over, strict=True)]
        due = [min(cap, calls - ended) for ended in over]
        if running == due:
            return
        lines = [
            [f"at {at:g} s: {count(n, 'call')}" for at, n in zip(moments, numbers, strict=True)]
            for numbers in (due, running)
        ]
        drawn = compare("Calls running", *lines)
        at = drawn.differs_at
        mistake = m.CAP_IGNORED if running[at] > cap else m.PLACES_LEFT_IDLE
        raise Failed(
            m.NOT_CONCURRENT if max(running) == 1 < due[0] and not self.failures else mistake,
            f"With max_parallel={cap}, at {moments[at]:g} s it had "
            f"{count(running[at], 'call')} running and {calls - begun[at]} waiting.",
            drawn,
        )


def _holds_coroutine(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_coroutine, value))
    if isinstance(value, dict):
        return _holds_coroutine(value.get("content"))
    if isinstance(value, Snapshot):
        return value.type_name in ("coroutine", "Task", "Future", "_GatheringFuture")
    return isinstance(value, str) and value.startswith("<coroutine")


def marker_for(text: str) -> str:
    return f"\n[cut from {len(text)} characters]"


def judge_clips(text: str, limits: Sequence[int], attempts: list[Any]) -> None:
    for limit, attempt in zip(limits, attempts, strict=True):
        if failed := _why_clip_is_wrong(text, limit, attempt):
            failed.given = f"clip({quote(text)}, {limit})"
            raise failed


def _why_clip_is_wrong(text: str, limit: int, attempt: Any) -> Failed | None:
    marker, result, error = marker_for(text), attempt.value, attempt.error
    refused, room = error and error.is_a("ValueError"), limit - len(marker)
    due = text if len(text) <= limit else text[:room] + marker if room >= 0 else None
    if refused if due is None else result == due:
        return None
    did = f"`clip` {outcome_of(attempt)}."
    if due is None:
        return Failed(m.CUT_NOT_REFUSED, f"{did} The marker alone has {len(marker)} characters.")
    if refused:
        return Failed(m.CUT_REFUSED, f"{did} It should return {quote(due)}.", error=error)
    if error or not isinstance(result, str):
        return crashed(error) if error else Failed(loop.WRONG_RETURN_VALUE, did)
    if len(result) > limit:
        return Failed(m.NOT_CUT, f"{did} That is {len(result) - limit} more than the limit.")
    if due != text and not result.endswith(marker):
        return Failed(m.CUT_UNMARKED, f"The result ends in {result[-40:]!r}, not in {marker!r}.")
    return Failed(m.WRONG_CUT, f"The result is not what is due: {difference(result, due)}.")
