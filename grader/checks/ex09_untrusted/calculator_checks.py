"""The checks of `calculate`."""

import pytest

from grader.checks import Failed, Scene, Student, expect
from grader.checks.ex09_untrusted import mistakes
from grader.checks.ex09_untrusted.scenarios import memory_for
from grader.checks.ex09_untrusted.texts import (
    answers,
    expect_no_values,
    expect_refused,
    expect_values,
)

# 2 ** 2 ** 22 fills this many bytes, and takes only a few hundredths of a second.
_PROBE, _PROBE_BYTES = "2 ** 2 ** 22", 2**22 // 8


class CalculatorChecks:
    @pytest.mark.points(2)
    def test_arithmetic(self, student: Student, scene: Scene) -> None:
        """calculate gives Python's own answer, as a string."""
        a, b, c = scene.number(), scene.number(), scene.number()
        sums = {f"{a}": a, f"{a} + {b}": a + b, f"{a} - {b}": a - b, f"{a}*{b}": a * b}
        shares = {
            f"{3 * a + 1} / 3": (3 * a + 1) / 3,
            f"{a * b} / {b}": a * b / b,
            f"{a}.5 * 2": (a + 0.5) * 2,
        }
        whole = {f"-{7 * a + 3} // 7": -a - 1, f"-{a} % 10007": -a % 10007, f"{a} - {a}": 0}
        powers = {f"{a} ** 9": a**9, f"-{a} ** 2": -(a**2), "2 ** 3 ** 2": 512, "2 ** -2": 0.25}
        mixed = {f"({a} + {b}) * -{c}": (a + b) * -c, f"{a} - {b} - +{c}": a - b - c}
        odd = {f"+-{a}": -a, f"--{a}": a, f"{a * a} ** 0.5": (a * a) ** 0.5, f"{a}e-2": a / 100}
        padded = {f"  {a} + 1 \n": a + 1, f"\n\t{a} + 2\t": a + 2}
        expect_values(student, sums | shares | whole | powers | mixed | odd | padded)

    @pytest.mark.points(2)
    def test_only_arithmetic(self, student: Student, scene: Scene) -> None:
        """calculate refuses attributes, calls, names and all else, and runs none of it."""
        n = scene.number()
        calls = answers(student, ["set_flag()", f"{n} + set_flag()"])
        dots = [f"({n}).real", f"1 + -({n}).numerator", "().__class__.__name__"]
        expect_no_values(student, dots, mistakes.ATTRIBUTE_ALLOWED)
        for call, seen in calls:
            expect_refused(call, seen, mistakes.NOT_ARITHMETIC)
        others = [f"'{n}'", "'ab' * 3", "True + 1", "None", "2j", "2j * 2j", "pi", f"abs({n})"]
        others += [f"[{n}][0]", f"{n}, 1", f"{n} < 5", f"{n} if 1 else 2", f"0 or {n}", "not 1"]
        others += [f"{n} << 2", f"{n} >> 2", f"{n} ^ 2", f"{n} & 2", f"{n} | 2", f"~{n}"]
        others += [f"(x := {n})", f"x = {n}", f"{n}; 1"]
        expect_no_values(student, others, mistakes.NOT_ARITHMETIC)

    def test_impossible_sums(self, student: Student, scene: Scene) -> None:
        """calculate raises a ToolError for broken syntax, or a sum with no real answer."""
        n = scene.number()
        broken = [f"{n} +", f"({n}", "", f"{n} crowns", f"{n} / 0", f"{n} // 0", f"{n} % (1 - 1)"]
        broken += ["0 ** -1", f"{n}.5 ** 999"]
        expect_no_values(student, broken, mistakes.REFUSAL_NOT_TOOL_ERROR)
        expect_no_values(student, [f"(-{n}) ** 0.5"], mistakes.COMPLEX_ANSWER)

    @pytest.mark.points(2)
    def test_huge_power(self, student: Student) -> None:
        """calculate refuses an exponent beyond 1000 before using it, as in 9**9**9."""
        # Cheap powers come first, so that a wrong answer is found out without hanging.
        cheap = ["1 ** 1001", "1 ** 9 ** 9", "1 ** -1001", "1 ** 1000.5", "0 * 1 ** (999 + 2)"]
        expect_no_values(student, cheap, mistakes.HUGE_POWER, ", since its exponent is beyond 1000")
        expect_values(student, {"1 ** 1000": 1, "1 ** -1000": 1.0, "1001 ** 2": 1001**2})
        worked_out = student.run(memory_for, _PROBE) >= _PROBE_BYTES
        happened = f"Given `{_PROBE}`, calculate first worked out all 1.3 million digits."
        expect(not worked_out, mistakes.HUGE_POWER, happened)
        try:
            expect_no_values(student, ["9**9**9"], mistakes.HUGE_POWER)
        except Failed as failure:
            if failure.mistake and failure.mistake.id in ("endless-loop", "uses-too-much"):
                happened = f"calculate was given `9**9**9`. {failure.happened}"
                raise Failed(mistakes.HUGE_POWER, happened, frames=failure.frames) from None
            raise

    def test_size_limits(self, student: Student, scene: Scene) -> None:
        """calculate takes up to 200 characters, and numbers up to 10**100 at every step."""
        n = scene.number()
        longest, largest = f"{n}" + "+1" * 98, "1" + "0" * 100
        large = ["10 ** 100 + 1", "-(10 ** 100) - 1", "10 ** 60 * 10 ** 60", "1e999", largest + "0"]
        large += ["10 ** 200 // 10 ** 150", "(9 ** 99) ** 99 * 0", "1e101 * 0"]
        why = ", since a number in it or on the way is beyond 10**100"
        expect_no_values(student, large, mistakes.SIZE_UNLIMITED, why)
        why = ", since it has 201 characters"
        expect_no_values(student, [longest + "0"], mistakes.SIZE_UNLIMITED, why)
        expect_values(student, {longest: n + 98}, " It has 200 characters, which is allowed.")
        fitting = {largest: 10**100, "-(10 ** 100)": -(10**100), "2**332": 2**332}
        expect_values(student, fitting)
