"""Grades every mutant of every solution: python -m benchmarks.mutants [EXERCISE ...]

cosmic-ray makes the mutants. One that passes is either a missing check, or behaves the same within
the contract and has a line in equivalent-mutants/EXERCISE.toml: "the mutated line" = "why".
"""

import itertools
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from cosmic_ray import plugins
from cosmic_ray.mutating import mutate_code

from grader.grading.grader import Grader
from grader.grading.verdict import CONFUSED
from tests.answers import solution
from tests.support import submission, using_grader

EQUIVALENT = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in Path(__file__).with_name("equivalent-mutants").glob("*.toml")
}


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """Each mutant of the part that a student writes, after the line that differs."""
    lines, written = source.split("\n"), _written_lines(source)
    for name in plugins.operator_names():
        operator = plugins.get_operator(name)
        if operator.arguments():  # these need a variable named by hand
            continue
        for occurrence in itertools.count():
            mutant = mutate_code(source, operator(), occurrence)
            if mutant is None:
                break
            pairs = enumerate(zip(lines, mutant.split("\n"), strict=False))
            at, line = next(((at, new) for at, (old, new) in pairs if old != new), (-1, ""))
            if at in written:
                yield " ".join(line.split()), mutant


def _written_lines(source: str) -> set[int]:
    inside, written = False, set()
    for at, line in enumerate(source.split("\n")):
        inside = "BEGIN SOLUTION" in line or (inside and "END SOLUTION" not in line)
        written |= {at} if inside else set()
    return written


def unexplained(grader: Grader, exercise: str) -> int:
    """Print an exercise's row, and whatever needs looking at. Returns how much does."""
    reports = [
        (line, grader.grade(exercise, submission(mutant), seed=1))
        for line, mutant in mutants(solution(exercise))
    ]
    survivors = [line for line, report in reports if report.status == "passed"]
    recorded = EQUIVALENT.get(exercise, {})
    findings = [f"survives: {line}" for line in survivors if line not in recorded]
    findings += [f"no longer survives: {line}" for line in recorded if line not in survivors]
    findings += [
        f"upsets a check: {line}"
        for line, report in reports
        if report.status == "grader-error" or any(CONFUSED in c.message for c in report.checks)
    ]
    print(
        f"| {exercise} | {len(reports)} | {len(survivors)} |", *findings, sep="\n    ", flush=True
    )
    return len(findings)


def main(grader: Grader) -> int:
    exercises = [*map(grader.course.exercise_id, sys.argv[1:])] or grader.course.checks
    print("| exercise | mutants | survivors |\n|---|---|---|")
    return int(sum(unexplained(grader, exercise) for exercise in exercises) > 0)


if __name__ == "__main__":
    sys.exit(using_grader(main))
