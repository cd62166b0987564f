"""Grades the tests' answers under many seeds: python -m benchmarks.seeds [EXERCISE ...]

No answer may change its status, score or mistake. One process for each core keeps them all busy.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import SimpleQueue

from grader.classroom.cores import cores, keep_to
from grader.course.course import find_course
from grader.grading.grader import Grader
from tests.answers import answers as answers_module
from tests.support import ROOT, submission, using_grader

Answers = list[tuple[str, str]]


def answers_to(exercise: str, kinds: list[str]) -> Answers:
    """Each answer's label and source."""
    module = answers_module(exercise)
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


def _batches(answers: Answers) -> list[Answers]:
    return [answers[at : at + 4] for at in range(0, len(answers), 4)]


def _take_core(free_cores: "SimpleQueue[int]") -> None:
    keep_to(free_cores.get())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every N-th answer")
    parser.add_argument("--only", choices=["right", "wrong"], help="one kind of answer")
    arguments, course = parser.parse_args(), find_course(ROOT)
    kinds = [arguments.only] if arguments.only else ["right", "wrong"]
    exercises = [*map(course.exercise_id, arguments.exercises)] or course.checks
    answers = {exercise: answers_to(exercise, kinds)[:: arguments.every] for exercise in exercises}
    free_cores, changed = SimpleQueue(), 0
    for core in cores():
        free_cores.put(core)
    with ProcessPoolExecutor(len(cores()), initializer=_take_core, initargs=[free_cores]) as pool:
        results = {
            exercise: pool.map(partial(_in_own_grader, exercise, arguments.seeds), _batches(each))
            for exercise, each in answers.items()
        }
        for exercise, batches in results.items():
            findings = [line for lines in batches for line in lines]
            summary = f"{exercise}: {len(answers[exercise])} answers, {len(findings)} unsteady"
            print(summary, *findings, sep="\n    ", flush=True)
            changed += len(findings)
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main())
