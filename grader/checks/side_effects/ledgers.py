"""Plays one attempt at a job through the student's `once`, and judges repeated requests."""

from typing import Any

from grader.checks import Mistake, Student, expect, show
from grader.checks.side_effects.keys import with_another_hash
from grader.checks.side_effects.mistakes import (
    DOUBT_NOT_REPORTED,
    LEDGER_NOT_TEXT,
    RESULT_NOT_REPLAYED,
)
from grader.checks.wrapped_tools import (
    Bench,
    Use,
    ending,
    expect_no_crash,
    expect_usable,
    is_refusal,
)

Ledger = dict[str, str]


def _attempt(code: Any, uses: list[Use], ledger: Ledger, wrapper_each: bool) -> list[Any]:
    watched: list[Any] = []

    def entries() -> list[tuple[str, str]]:
        """The ledger as it stands. The checks read it only for the first use."""
        return [] if watched else list(ledger.items())

    bench = Bench(while_running=entries)
    owners = [(use.name, at if wrapper_each else 0) for at, use in enumerate(uses)]
    wrappers = {
        (name, at): code.once(name, bench.tool(name), ledger) for name, at in dict.fromkeys(owners)
    }
    for owner, use in zip(owners, uses, strict=True):
        seen = bench.watch(wrappers[owner], use)
        seen.ledger = entries()
        watched.append(seen)
    return watched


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
        return student.run(with_another_hash, _attempt, *given)
    return student.run(_attempt, *given)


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
