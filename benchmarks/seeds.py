"""Grades the tests' answers under many seeds: python -m benchmarks.seeds [EXERCISE ...]

No answer may change its status, score or mistake. One process for each core keeps them all busy.
"""

import argparse
import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from grader.course.course import find_course
from grader.engine.grading import Grader
from tests.support import ROOT, submission, using_grader

Answers = list[tuple[str, str]]


def answers_to(exercise: str, kinds: list[str]) -> Answers:
    """Each answer's label and source."""
    module = importlib.import_module(f"tests.answers.{exercise.replace('-', '_')}")
    wrong = [(f"{at}:{mistake}", source) for at, (mistake, source) in enumerate(module.WRONG)]
    by_kind = {"right": list(module.RIGHT.items()), "wrong": wrong}
    return [answer for kind in kinds for answer in by_kind[kind]]


def unsteady(exercise: str, seeds: int, answers: Answers, grader: Grader) -> list[str]:
    """A line for each answer that does not always get one verdict."""
    findings = []
    for label, source in answers:
        reports = (grader.grade(exercise, submission(source), seed) for seed in range(seeds))
        verdicts = {(each.status, each.score, each.mistake): each.seed for each in reports}
        if len(verdicts) > 1:
            findings.append(f"{label} gets these verdicts, with a seed for each: {verdicts}")
    return findings


def _in_own_grader(exercise: str, seeds: int, answers: Answers) -> list[str]:
    return using_grader(partial(unsteady, exercise, seeds, answers))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--only", choices=["right", "wrong"], help="one kind of answer")
    arguments, course = parser.parse_args(), find_course(ROOT)
    kinds = [arguments.only] if arguments.only else ["right", "wrong"]
    cores, changed = os.cpu_count() or 1, 0
    with ProcessPoolExecutor(cores) as pool:
        for exercise in [*map(course.exercise_id, arguments.exercises)] or course.checks:
            answers = answers_to(exercise, kinds)
            shares = [answers[core::cores] for core in range(cores)]
            results = pool.map(partial(_in_own_grader, exercise, arguments.seeds), shares)
            findings = [line for lines in results for line in lines]
            summary = f"{exercise}: {len(answers)} answers, {len(findings)} unsteady"
            print(summary, *findings, sep="\n    ", flush=True)
            changed += len(findings)
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main())
