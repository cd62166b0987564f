"""Compares what got through a guard with the contract."""

from typing import Any

from grader.checking import wrapped_tools as wrapped
from grader.checking.evidence import abridged, outcome_of
from grader.checking.findings import showing
from grader.checks import Failed, Mistake, crashed, expect, show
from grader.checks.ex09_untrusted import mistakes as m
from grader.checks.ex09_untrusted.guard.scenarios import OUTER_GUARD, GuardSetup
from grader.stage.wrapper_calls import WrapperCall


class RunJudge:
    """Follows a run call by call. `if_run` is the mistake if a closed guard lets a call through."""

    def __init__(self, setup: GuardSetup, if_run: Mistake) -> None:
        self._setup, self._if_run = setup, if_run
        self._closed_by: dict[str, WrapperCall] = {}
        self._is_first = True

    def judge(self, calls: list[WrapperCall], records: list[Any]) -> None:
        for at, (call, record) in enumerate(zip(calls, records, strict=True)):
            with showing(_write_run, self._setup, calls[: at + 1]):
                self._judge_call(call, record)

    def _judge_call(self, call: WrapperCall, record: Any) -> None:
        wrapped.expect_usable(record)
        if closer := self._pass_guards(call):
            self._expect_refused(call, record, closer)
            return
        if not record.ran:
            wrapped.expect_no_crash(record)
            happened = (
                f"{wrapped.written(call)} should have gone through, but {outcome_of(record)}."
            )
            raise Failed(self._why_not_run(call, record), happened, error=record.error)
        self._is_first = False
        wrapped.expect_passed_on(call, record)
        if call.meanwhile:
            self._judge_call(call.meanwhile, record.meanwhile)

    def _pass_guards(self, call: WrapperCall) -> WrapperCall | None:
        """Close each guard that the call closes. If one refuses it, return what closed that one."""
        sets = self._setup.untrusted, self._setup.irreversible
        guards = {call.through: sets}
        if call.through == OUTER_GUARD and self._setup.outer:
            guards = {OUTER_GUARD: self._setup.outer, "": sets}
        for guard, (untrusted, irreversible) in guards.items():
            if guard in self._closed_by and call.name in irreversible:
                return self._closed_by[guard]
            if call.name in untrusted:
                self._closed_by.setdefault(guard, call)
        return None

    def _expect_refused(self, call: WrapperCall, record: Any, closer: WrapperCall) -> None:
        subject = f"After a call to the untrusted `{closer.name}`, the irreversible `{call.name}`"
        expect(not record.ran, self._if_run, f"{subject} ran.")
        happened = f"{subject} {outcome_of(record)}."
        expect(wrapped.is_refusal(record), m.REFUSAL_NOT_TOOL_ERROR, happened, error=record.error)
        named = call.name in record.error.message
        expect(named, m.REASON_MISSING, f"{happened} That does not name the tool.")

    def _why_not_run(self, call: WrapperCall, record: Any) -> Mistake:
        if not record.error:
            return wrapped.TOOL_NOT_RUN
        if self._setup.outer:
            return wrapped.WRAPPED_TOOL_SPECIAL
        if self._is_first and not self._closed_by:
            return m.STARTS_CLOSED
        return m.GUARD_SHARED if self._closed_by.keys() - {call.through} else m.CLOSED_EARLY


def judge_made(names: list[str], sets: tuple[set[str], set[str]], outcome: Any) -> None:
    """`guard` gives a new dict with the same names, or a ValueError for a name that it lacks."""
    made, is_same_dict, changed = outcome
    told = f"With the tools {names} and the sets {sorted(sets[0])} and {sorted(sets[1])}, guard"
    if unknown := sorted((sets[0] | sets[1]) - set(names)):
        instead = outcome_of(made) if made.error else "raised nothing"
        happened = (
            f"{told} {instead}. It should raise a ValueError, since {unknown[0]!r} is no tool."
        )
        expect(
            made.error and made.error.is_a("ValueError"), m.TYPO_IGNORED, happened, error=made.error
        )
        return
    if made.error:
        is_turned_down = made.error.is_a("ValueError") or made.error.is_a("ToolError")
        failure = Failed(m.GOOD_INPUT_REFUSED, f"{told} {outcome_of(made)}.", error=made.error)
        raise failure if is_turned_down else crashed(made.error)
    expect(not changed, m.TOOLS_MUTATED, f"{told} changed `tools`.")
    expect(not is_same_dict, m.SAME_DICT, f"{told} returned `tools` itself.")
    is_dict = isinstance(made.value, dict)
    got = f"a dict with the names {list(made.value)}" if is_dict else show(made.value)
    expect(is_dict and made.value.keys() == set(names), m.TOOLS_LOST, f"{told} returned {got}.")


def _write_run(setup: GuardSetup, calls: list[WrapperCall]) -> str:
    used = {each.name for call in calls for each in (call, call.meanwhile) if each}

    def roles(untrusted: set[str], irreversible: set[str]) -> str:
        return f"untrusted: {sorted(untrusted & used)}, irreversible: {sorted(irreversible & used)}"

    lines = [roles(setup.untrusted, setup.irreversible)]
    lines += [f"In the outer guard, {roles(*setup.outer)}"] if setup.outer else []
    lines += ["Each call is made on a thread of its own, a year after the last."] * setup.apart
    return "\n".join(lines + abridged([*map(wrapped.as_step, calls)], 3, 8))
