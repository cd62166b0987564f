"""The checks of `guard`."""

from dataclasses import replace

import pytest

from grader.checking.wrapped_tools import (
    awkward_args,
    ending,
    expect_no_crash,
    expect_passed_on,
    expect_signature_kept,
    is_refusal,
)
from grader.checks import Scene, Student, expect, show
from grader.checks.ex09_untrusted import mistakes
from grader.checks.ex09_untrusted.guard.scenarios import (
    guard_with,
    guarded_parameters,
    play_async,
    play_during,
)
from grader.checks.ex09_untrusted.guards import Cast, expect_allowed, expect_stopped
from grader.kit.errors import ToolError

AT_FIRST = "Before anything untrusted was read"


def expect_closes(cast: Cast) -> None:
    """The plainest case. A check starts with it, so as not to blame its own twist for a failure."""
    before, read, after = cast.play(cast.act, cast.read, cast.act)
    expect_allowed(cast.act, before, AT_FIRST)
    expect_no_crash(read)
    expect_stopped(cast.act, after, f"After the untrusted {cast.read}")


class GuardChecks:
    @pytest.fixture
    def cast(self, student: Student, scene: Scene) -> Cast:
        return Cast(student, scene)

    def test_open_at_first(self, cast: Cast, scene: Scene) -> None:
        """guard lets every tool work as usual until an untrusted one is called."""
        uses = [cast.act, cast.lookup, cast.other_act, cast.act]
        uses += [replace(cast.lookup, gives=cast.read.gives), replace(cast.act, args={}, gives="")]
        uses += [replace(use, args=awkward_args(scene)) for use in (cast.act, cast.read)]
        for use, seen in zip(uses, cast.play(*uses), strict=True):
            expect_allowed(use, seen, AT_FIRST)

    def test_errors_pass(self, cast: Cast, scene: Scene) -> None:
        """A guarded tool's exception reaches the caller as the same object."""
        for error in (ToolError(scene.phrase()), KeyError(scene.phrase())):
            uses = [replace(use, gives=error) for use in (cast.lookup, cast.act, cast.read)]
            for use, seen in zip(uses, cast.play(*uses), strict=True):
                expect_allowed(use, seen, AT_FIRST)

    @pytest.mark.points(3)
    def test_closes(self, cast: Cast) -> None:
        """After an untrusted tool, whatever it said, guard refuses the irreversible ones."""
        expect_closes(cast)
        for read in (cast.read, replace(cast.other_read, gives=cast.read.gives)):
            for act in (cast.act, cast.other_act):
                seen = cast.play(act, read, act)
                expect_stopped(act, seen[2], f"After the untrusted {read}")
        for text in (cast.other_read.gives, ""):
            seen = cast.play(replace(cast.read, gives=text), cast.act)
            when = f"An outright order closed the guard. But after the untrusted text {show(text)}"
            expect_stopped(cast.act, seen[1], when, mistakes.TEXT_JUDGED)

    def test_closes_at_once(self, student: Student, cast: Cast) -> None:
        """guard closes as soon as the untrusted tool is called, even if that then raises."""
        expect_closes(cast)
        for kind in (ToolError, RuntimeError):
            seen = cast.play(replace(cast.read, gives=kind(str(cast.read.gives))), cast.act)
            when = f"After the untrusted {cast.read} had raised a {kind.__name__}"
            expect_stopped(cast.act, seen[1], when, mistakes.MARKED_LATE)
        for during in student.run(play_during, cast.read, cast.act):
            when = f"Called by the untrusted {cast.read} while that was still running"
            expect_stopped(cast.act, during, when, mistakes.MARKED_LATE)

    def test_stays_closed(self, cast: Cast) -> None:
        """guard stays closed, and the other tools go on working."""
        expect_closes(cast)
        for between in (cast.lookup, cast.other_read, cast.read, cast.other_act):
            seen = cast.play(cast.read, between, cast.act)
            if between is not cast.other_act:
                expect_allowed(between, seen[1], f"After the untrusted {cast.read}")
            when = f"After the untrusted {cast.read} and then {between}"
            expect_stopped(cast.act, seen[2], when, mistakes.TRUST_RESTORED)

    def test_tool_in_both_sets(self, cast: Cast) -> None:
        """A tool that is both untrusted and irreversible runs once, and closes the guard."""
        expect_closes(cast)
        [first] = cast.play(cast.both)
        expect_allowed(cast.both, first, f"{AT_FIRST}, with the tool in both sets")
        for read, act in [(cast.both, cast.both), (cast.both, cast.act), (cast.read, cast.both)]:
            when = f"`{cast.both.name}` is in both sets. After {read}"
            expect_stopped(act, cast.play(read, act)[1], when)

    def test_guards_are_separate(self, cast: Cast) -> None:
        """Each call of guard starts afresh, and leaves other guards alone."""
        expect_closes(cast)
        _, in_new, in_old = cast.play(cast.read, cast.act, cast.act, guards="aba")
        when = "In a new guard, made after another had closed"
        expect_passed_on(cast.act, in_new, when, mistakes.GUARD_SHARED)
        when = "In a closed guard, once a second guard had been made"
        expect_stopped(cast.act, in_old, when, mistakes.GUARD_SHARED)

    def test_async_tools(self, student: Student, cast: Cast) -> None:
        """guard works round tools that return an awaitable."""
        uses = [cast.act, cast.lookup, cast.read, cast.act]
        expect_closes(cast)
        (*allowed, last), ran = student.run(play_async, uses, cast.read.name, cast.act.name)
        for use, seen in zip(uses, allowed, strict=False):
            happened = f"The async {use} should give {show(use.gives)}. Awaited, it {ending(seen)}."
            expect(seen.value == use.gives, mistakes.AWAITABLE_BROKEN, happened, error=seen.error)
        stopped = is_refusal(last) and ran.count(cast.act.name) == 1
        happened = f"While the untrusted, async {cast.read} was at work, {cast.act} {ending(last)}."
        expect(stopped, mistakes.AWAITABLE_BROKEN, happened)

    def test_unknown_names(self, student: Student, scene: Scene) -> None:
        """guard raises ValueError for a name that is not in tools."""
        name = scene.name()
        for untrusted, irreversible in [({name}, {name[:-1]}), ({name[:-1]}, set())]:
            error = student.run(guard_with, name, untrusted, irreversible)
            outcome = f"raised {error!r}" if error else "raised nothing"
            happened = f"The only tool is `{name}`. Told of `{name[:-1]}`, guard {outcome}."
            expect(error and error.is_a("ValueError"), mistakes.TYPO_IGNORED, happened, error=error)
        error = student.run(guard_with, name, set(), set())
        happened = f"With two empty sets, guard raised {error!r}."
        expect(not error, mistakes.CLOSED_EARLY, happened, error=error)

    def test_signatures(self, student: Student, cast: Cast) -> None:
        """The guarded dict has the same tools, each with the original's signature."""
        cast.play(cast.lookup)
        for parameters in student.run(guarded_parameters):
            expect_signature_kept(parameters)
