"""Plays one attempt at a job through the student's `once`, and judges repeated requests."""

from typing import Any

from grader.checking.wrapped_tools import (
    ending,
    expect_no_crash,
    expect_usable,
    is_refusal,
)
from grader.checks import Mistake, Student, expect, show
from grader.checks.ex06_side_effects.mistakes import (
    DOUBT_NOT_REPORTED,
    LEDGER_NOT_TEXT,
    RESULT_NOT_REPLAYED,
)
from grader.checks.ex06_side_effects.scenarios import Ledger, attempt_job, with_another_hash
from grader.stage.tool_bench import Use


def play_uses(
    student: Student,
    *uses: Use,
    ledger: Ledger | None = None,
    wrapper_each: bool = False,
    new_process: bool = False,
) -> Any:
    """What became of each use. Every wrapper is made first, and all share one ledger."""
    given = uses, ledger or {}, wrapper_each
    if new_process:
        student.restart()
        return student.run(with_another_hash, attempt_job, *given)
    return student.run(attempt_job, *given)


def saved(entries: Any) -> Ledger:
    """A ledger's entries, as a store of strings would keep them."""
    for key, value in entries:
        happened = f"The ledger holds {show(value)} under the key {show(key)}."
        expect(isinstance(key, str) and isinstance(value, str), LEDGER_NOT_TEXT, happened)
    return dict(entries)


def expect_replayed(
    use: Use, seen: Any, when: str, if_run: Mistake, if_changed: Mistake = RESULT_NOT_REPLAYED
) -> None:
    expect_no_crash(seen)
    expect(not seen.runs, if_run, f"{use} had succeeded. {when}, it ran the tool again.")
    happened = f"{use} had returned {show(use.gives)}. {when}, it {ending(seen)}."
    expect(seen.value == use.gives and not seen.error, if_changed, happened)


def expect_in_doubt(use: Use, seen: Any, after: str, if_run: Mistake) -> None:
    expect_usable(seen)
    expect(not seen.runs, if_run, f"{after} The next {use} ran the tool again.")
    happened = f"{after} The next {use} {ending(seen)}. It should raise a ToolError with a reason."
    expect(is_refusal(seen), DOUBT_NOT_REPORTED, happened, error=seen.error)
