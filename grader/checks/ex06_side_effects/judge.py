"""Compares keys, and what became of each call in a job, with the contract."""

import json
from collections.abc import Sequence
from typing import Any

from grader.checking import wrapped_tools as wrapped
from grader.checking.evidence import outcome_of, quote_call
from grader.checking.findings import showing
from grader.checks import Failed, Mistake, crashed, expect, quote, show
from grader.checks.ex06_side_effects import mistakes as m
from grader.checks.ex06_side_effects.scenarios import OTHER_JOB, STACKED, Job, JobEvent
from grader.kit.errors import ToolError
from grader.kit.messages import Call
from grader.stage.wrapper_calls import WrapperCall


def request_of(name: str, args: dict[str, Any]) -> str:
    return json.dumps([name, args], sort_keys=True)


def key_in(call: Call, made: Any) -> str:
    key, error, changed = made
    if error and error.is_a("KeyError") and error.message == "'id'" and "id" not in call:
        happened = "Given a call without an id, request_key looked for one."
        failure = Failed(m.KEY_FROM_CALL_ID, happened, error=error)
    elif error:
        failure = crashed(error)
    elif not isinstance(key, str):
        failure = Failed(m.KEY_NOT_TEXT, f"request_key returned {show(key)}.")
    elif changed is not None:
        failure = Failed(m.CALL_MUTATED, f"Afterwards the call was {quote(changed)}.")
    else:
        return key
    failure.given = quote(call)
    raise failure


def judge_keys(calls: list[Call], made: list[Any], if_apart: Mistake) -> None:
    """The calls come in pairs. Two keys are equal exactly if the two requests are."""
    keys = [key_in(call, its) for call, its in zip(calls, made, strict=True)]
    for one, other, first, second in zip(
        calls[::2], calls[1::2], keys[::2], keys[1::2], strict=True
    ):
        is_repeat = (one["name"], one["args"]) == (other["name"], other["args"])
        if is_repeat != (first == second):
            given = f"{quote(one)}\n{quote(other)}"
            if is_repeat:
                happened = f"One request got the key {show(first)}, and later {show(second)}."
                raise Failed(if_apart, happened, given=given)
            both = " and ".join(f"`{quote_call(c['name'], c['args'])}`" for c in (one, other))
            happened = f"{both} differ, and both got the key {quote(first)}."
            raise Failed(m.REQUESTS_MERGED, happened, given=given)


class JobJudge:
    """Follows a job step by step, and knows what has become of each request.

    A job that differs in one thing from one that has passed names that thing's mistake as
    `if_forgotten`. It is blamed if the wrapper loses track of a request.
    """

    def __init__(self, if_forgotten: Mistake | None) -> None:
        self._if_forgotten = if_forgotten
        self._last_run: dict[tuple[bool, str], WrapperCall] = {}
        """The call that last ran the tool, for each ledger and request."""
        self._cut_off: list[WrapperCall] = []
        self._earlier: list[WrapperCall] = []

    def judge(self, steps: Job, records: list[Any]) -> None:
        remaining = iter(records)
        for at, step in enumerate(steps):
            with showing(write_steps, steps[: at + 1]):
                if isinstance(step, WrapperCall):
                    self._judge_call(step, next(remaining))
                elif step is JobEvent.POWER_CUT:
                    self._cut_off.append(self._earlier[-1])
                elif step is JobEvent.EMPTIED:
                    self._last_run.clear()
                    self._cut_off.clear()

    def _judge_call(self, call: WrapperCall, record: Any) -> None:
        wrapped.expect_usable(record)
        request = call.through == OTHER_JOB, request_of(call.name, call.args)
        before = self._last_run.get(request)
        if before is None or isinstance(before.gives, ToolError):
            if not record.ran:
                wrapped.expect_no_crash(record)
                raise self._not_run(call, record, before)
            wrapped.expect_passed_on(call, record)
            self._last_run[request] = call
            self._earlier.append(call)
            if call.meanwhile:
                self._judge_call(call.meanwhile, record.meanwhile)
        elif before in self._cut_off:
            after = "The process had died while the tool was running."
            self._expect_in_doubt(call, record, after, m.RECORDED_TOO_LATE)
        elif isinstance(before.gives, BaseException):
            after = f"The tool had raised {quote(before.gives)}, perhaps after doing its work."
            self._expect_in_doubt(call, record, after, m.DOUBT_RETRIED)
        elif record.ran:
            happened = f"{wrapped.written(before)} had finished. Asked again, the tool ran again."
            raise Failed(self._if_forgotten or m.ACTS_AGAIN, happened)
        else:
            mistake = (record.error and self._if_forgotten) or m.RESULT_NOT_REPLAYED
            wrapped.expect_result(before, record, mistake, "Asked again, the wrapper")

    def _not_run(self, call: WrapperCall, record: Any, failed: WrapperCall | None) -> Failed:
        if failed:
            mistake, why = m.FAILURE_RECORDED, f"had only raised {quote(failed.gives)}"
        elif any((call.name, call.args) == (other.name, other.args) for other in self._earlier):
            mistake, why = m.LEDGER_SHARED, "is new to this ledger"
        elif call.through == STACKED:
            mistake, why = wrapped.WRAPPED_TOOL_SPECIAL, "is a new request"
        elif self._earlier:
            mistake = m.REQUEST_BLOCKED if record.error else m.REQUESTS_MERGED
            why = f"is another request than {wrapped.written(self._earlier[-1])}"
        else:
            mistake, why = wrapped.TOOL_NOT_RUN, "is the first request on an empty ledger"
        happened = f"{wrapped.written(call)} {why}, but the tool was not run."
        return Failed(mistake, f"{happened} The wrapper {outcome_of(record)}.", error=record.error)

    def _expect_in_doubt(self, call: WrapperCall, record: Any, after: str, if_run: Mistake) -> None:
        again = f"{after} Asked again, {wrapped.written(call)}"
        expect(not record.ran, self._if_forgotten or if_run, f"{again} ran the tool again.")
        happened = f"{again} {outcome_of(record)}. It should raise a ToolError with a reason."
        expect(wrapped.is_refusal(record), m.DOUBT_NOT_REPORTED, happened, error=record.error)


def judge_jobs(jobs: Sequence[Job], played: list[Any], if_forgotten: Mistake | None) -> None:
    for steps, (records, not_text) in zip(jobs, played, strict=True):
        for key, value in not_text:
            happened = f"The ledger was given {show(value)} under the key {show(key)}."
            raise Failed(m.LEDGER_NOT_TEXT, happened, given=write_steps(steps))
        JobJudge(if_forgotten).judge(steps, records)


def write_steps(steps: Job) -> str:
    return "\n".join(s.value if isinstance(s, JobEvent) else wrapped.as_step(s) for s in steps)
