"""A seed changes a scenario's values, and never an answer's score."""

import pytest

from grader.checks import Scene
from grader.engine.worker import GraderFault
from tests.answers import edit
from tests.answers.loops import ADD, LOOP, START
from tests.support import submission, using_grader

KEEPS_STATE = {
    "tasks": edit(LOOP, START, START + "    messages = kept.setdefault(task, messages)\n"),
    "names": edit(
        LOOP, 'tools[call["name"]]', 'kept.setdefault(call["name"], tools[call["name"]])'
    ),
    "ids": edit(LOOP, ADD, '            result = kept.setdefault(call["id"], result)\n' + ADD),
}


@pytest.mark.parametrize("source", KEEPS_STATE.values(), ids=KEEPS_STATE)
def test_an_answer_that_keeps_values_has_one_score(source):
    answer = submission("kept = {}", source)
    seeds = [50, *range(12)]
    reports = using_grader(lambda grader: [grader.grade("exercise-3", answer, s) for s in seeds])
    assert len({(report.score, report.mistake) for report in reports}) == 1
    assert reports[0].status == "failed"


def test_scenes_of_one_submission_share_no_number():
    taken = set()
    scenes = [Scene("the same seed", taken) for _ in range(8)]
    numbers = [scene.number() for scene in scenes for _ in range(1000)]
    assert len(set(numbers)) == 8000
    assert 1000 <= min(numbers) < max(numbers) <= 9999


def test_numbers_come_round_again_for_a_later_scene_and_never_within_one():
    scene = Scene("seed", set(range(1000, 8990)))
    assert len({scene.number() for _ in range(8000)}) == 8000
    with pytest.raises(GraderFault, match="at most 8000 numbers"):
        scene.number()
