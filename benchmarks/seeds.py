"""Grades the tests' answers under many seeds: python -m benchmarks.seeds [--seeds N] [EXERCISE ...]

No answer may change its status, score or mistake. One process for each core keeps them all busy.
"""

import argparse
import importlib
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from grader.course.course import find_course
from grader.engine.grading import Grader
from tests.support import ROOT, submission, using_grader


def unsteady(seeds: int, exercise: str, grader: Grader) -> tuple[int, list[str]]:
    """How many answers there are, and a line for each that does not always get one verdict."""
    answers = importlib.import_module(f"tests.answers.{exercise.replace('-', '_')}")
    named = [*answers.RIGHT.items(), *((f"{n}:{m}", s) for n, (m, s) in enumerate(answers.WRONG))]
    findings = []
    for name, source in named:
        reports = (grader.grade(exercise, submission(source), seed) for seed in range(seeds))
        verdicts = {
            (report.status, report.score, report.mistake): report.seed for report in reports
        }
        if len(verdicts) > 1:
            findings.append(f"{name} gets these verdicts, with a seed for each: {verdicts}")
    return len(named), findings


def _in_own_grader(seeds: int, exercise: str) -> tuple[int, list[str]]:
    return using_grader(partial(unsteady, seeds, exercise))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*")
    parser.add_argument("--seeds", type=int, default=200)
    arguments, course = parser.parse_args(), find_course(ROOT)
    exercises = [*map(course.exercise_id, arguments.exercises)] or list(course.checks)
    changed = 0
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(_in_own_grader, arguments.seeds), exercises)
        for exercise, (answers, findings) in zip(exercises, results, strict=True):
            summary = f"{exercise}: {answers} answers, {len(findings)} unsteady"
            print(summary, *findings, sep="\n    ", flush=True)
            changed += len(findings)
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main())
