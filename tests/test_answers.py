"""Every right answer passes, and every wrong one fails with its mistake named."""

from functools import cache

import pytest

from grader.grading.verdict import CONFUSED
from tests.answers import EXERCISES, answers
from tests.support import submission, using_grader


def seeds(place):
    """Every eighth answer gets a second seed. `benchmarks/seeds.py` tries many more."""
    return [1] if place % 8 else [1, 2]


@cache
def reports(exercise):
    """Each answer's report under each of its seeds, all from one grader."""
    sources = [
        *answers(exercise).RIGHT.values(),
        *(source for _, source in answers(exercise).WRONG),
    ]
    return using_grader(
        lambda grader: {
            source: [grader.grade(exercise, submission(source), seed) for seed in seeds(at)]
            for at, source in enumerate(sources)
        }
    )


def case(exercise, label, *values):
    group = pytest.mark.xdist_group(exercise)
    return pytest.param(exercise, *values, id=f"{exercise}:{label}", marks=group)


RIGHT = [case(e, style, source) for e in EXERCISES for style, source in answers(e).RIGHT.items()]
WRONG = [
    case(e, f"{number}:{mistake}", mistake, source)
    for e in EXERCISES
    for number, (mistake, source) in enumerate(answers(e).WRONG)
]


@pytest.mark.parametrize(("exercise", "source"), RIGHT)
def test_a_right_answer_passes(exercise, source):
    for report in reports(exercise)[source]:
        assert report.status == "passed", report.diagnosis
        assert report.score == report.max_score > 0


@pytest.mark.parametrize(("exercise", "mistake", "source"), WRONG)
def test_a_wrong_answer_fails_with_its_mistake(exercise, mistake, source):
    found = reports(exercise)[source]
    for report in found:
        assert (report.status, report.mistake) == ("failed", mistake), report.diagnosis
        assert not [check for check in report.checks if CONFUSED in check.message]
    assert found[0].score == found[-1].score < found[0].max_score
