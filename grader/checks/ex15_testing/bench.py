"""Tries the student's tests on right and broken loops, and judges what came of it."""

import random
from dataclasses import dataclass, replace
from typing import Any

from grader.checks import Failed, Raised, Student, compare, crashed, expect
from grader.checks.ex15_testing import mistakes
from grader.checks.ex15_testing.loops import FAULTS, HABITS, TESTS, Fault
from grader.checks.ex15_testing.trial import Setting, try_on_loops
from grader.report.data import Comparison

_STYLES: list[list[str]] = [[], *([habit] for habit in HABITS), list(HABITS)]


@dataclass(frozen=True)
class Trial:
    """One test on one loop. `fault` is None for a right loop."""

    habits: list[str]
    fault: str | None
    error: Raised | None
    runs: int
    slipped: bool
    contrast: list[Any] | None


class Bench:
    """A test meets the faults of its own part first, and others only if that can change a score."""

    def __init__(self, student: Student, chance: random.Random) -> None:
        self._student, self._chance = student, chance
        self._sound: dict[str, list[Trial]] = {test: [] for test in TESTS}
        self._unsound: dict[str, Failed] = {}
        for test in TESTS:
            self._try(test, [fault for fault in FAULTS if fault.test == test])
        while test := next(filter(self._still_to_meet, self._sound), ""):
            self._try(test, self._still_to_meet(test))

    def require_useful(self, test: str) -> None:
        """The test accepts each right loop, and rejects some broken one."""
        if test in self._unsound:
            raise self._unsound[test].with_traceback(None)
        expect(
            self._caught_by(test),
            mistakes.CATCHES_NOTHING,
            f"`{test}` passed on all {len(FAULTS)} broken loops.",
        )

    def require_caught(self, fault: Fault) -> None:
        """Some sound test rejects the loop with this fault."""
        if fault.id in self._caught_by(*self._sound):
            return
        self.require_useful(fault.test)
        self._student.note(f"Got through: a loop that {fault}.")
        happened = f"A loop that {fault} got through."
        for test in sorted(self._sound, key=lambda test: test != fault.test):
            trial = next(trial for trial in self._sound[test] if trial.fault == fault.id)
            if trial.contrast:
                run, right, broken = trial.contrast
                happened += f" It went wrong in run {run} of `{test}`, and no assertion failed."
                raise Failed(mistakes.NOT_NOTICED, happened, _side_by_side(right, broken))
        happened += f" None of your runs gave it the chance to go wrong. Add one to `{fault.test}`."
        raise Failed(mistakes.NOT_PROVOKED, happened)

    def _caught_by(self, *tests: str) -> set[str | None]:
        return {trial.fault for test in tests for trial in self._sound[test] if trial.error}

    def _still_to_meet(self, test: str) -> list[Fault]:
        """The faults that no test has caught, or all of them while this one has caught none."""
        settled = {trial.fault for trial in self._sound[test]}
        if self._caught_by(test):
            settled |= self._caught_by(*self._sound)
        return [fault for fault in FAULTS if fault.id not in settled]

    def _try(self, test: str, faults: list[Fault]) -> None:
        settings = _line_up(faults, self._chance)
        try:
            seen = self._student.run(try_on_loops, test, settings)
            self._sound[test] += [
                Trial(habits, fault if armed else None, **outcome)
                for (habits, fault, armed), outcome in zip(settings, seen, strict=True)
            ]
            _require_sound(test, self._sound[test])
        except Failed as failure:
            del self._sound[test]
            self._unsound[test] = failure


def _line_up(faults: list[Fault], chance: random.Random) -> list[Setting]:
    """Each right loop twice and each of `faults` once, shuffled, with a plain one at both ends.

    A right loop carries a fault as well, unarmed, so that it looks like the others.
    """

    def right(habits: list[str]) -> Setting:
        return habits, chance.choice(FAULTS).id, False

    middle = [right(habits) for habits in _STYLES * 2] + [([], f.id, True) for f in faults]
    chance.shuffle(middle)
    return [right([]), *middle, right([])]


def _require_sound(test: str, trials: list[Trial]) -> None:
    first = trials[0]
    if first.error and first.error.is_a("NotImplementedError"):
        raise crashed(first.error)
    expect(
        first.error or any(trial.runs for trial in trials),
        mistakes.LOOP_NOT_CALLED,
        f"`{test}` was given {len(trials)} loops, and called none of them.",
    )
    # Until its fault takes effect, a broken loop is a plain right one.
    alike = [[t for t in trials if t.habits == style and not t.slipped] for style in _STYLES]
    errors = [next((trial.error for trial in group if trial.error), None) for group in alike]
    for group, error in zip(alike, errors, strict=True):
        expect(
            not error or all(trial.error for trial in group),
            mistakes.NOT_BY_BEHAVIOUR,
            f"`{test}` passed on one loop and failed on another that behaves in the same way.",
            error=error,
        )
    expect(
        not all(errors),
        mistakes.ALWAYS_FAILS,
        f"`{test}` failed on all {len(_STYLES)} right loops.",
        error=first.error,
    )
    for style, error in zip(_STYLES, errors, strict=True):
        if error:
            happened = f"`{test}` failed on a right loop{_that_has(style, errors)}."
            raise Failed(mistakes.TOO_STRICT, happened, error=error)


def _that_has(style: list[str], errors: list[Raised | None]) -> str:
    """Words for a rejected style. The plain one is told by the habit that the test insists on."""
    if style:
        return " that " + ", and ".join(HABITS[habit] for habit in style)
    wanted = next(style for style, error in zip(_STYLES, errors, strict=True) if not error)
    return ". It accepts only one that " + ", and ".join(HABITS[habit] for habit in wanted)


def _side_by_side(right: list[str], broken: list[str]) -> Comparison:
    drawn = compare("Two loops on your script", right, broken)
    return replace(drawn, headings=["a right loop", "the broken loop"])
