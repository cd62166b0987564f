"""Exercise 15's loops are what they claim to be, and only honest tests score on them."""

import itertools

import pytest

from grader import ModelReply, ScriptedModel
from grader.checks.ex15_testing.loops import FAULTS, HABITS
from grader.checks.ex15_testing.machine import Machine
from tests.answers import edit
from tests.answers.ex15_testing import CHEATS, OWN
from tests.support import ROOT, grade_cells, submission, using_grader

MACHINE = (ROOT / "grader/checks/testing/machine.py").read_text("utf-8")


def as_answer(habits, fault="", armed=False):
    return submission(
        MACHINE,
        f"machine = Machine({habits!r}, {fault!r}, {armed})\n"
        "def run_agent(model, tools, task, max_steps):\n"
        "    return machine.run(model, tools, task, max_steps)",
    )


def statuses(exercise, submissions):
    return using_grader(
        lambda grader: {
            name: grader.grade(exercise, code, 1).status for name, code in submissions.items()
        }
    )


def test_exercise_4_passes_each_right_loop_and_fails_each_broken_one():
    styles = [[], *([habit] for habit in HABITS), list(HABITS)]
    right = {str(habits): as_answer(habits, "runs-twice") for habits in styles}
    broken = {fault.id: as_answer([], fault.id, True) for fault in FAULTS}
    wanted = dict.fromkeys(right, "passed") | dict.fromkeys(broken, "failed")
    assert statuses("exercise-4", right | broken) == wanted


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.id)
def test_a_broken_loop_ends_wherever_a_right_one_does(fault):
    def answers_once_it_has_read_two_results(messages):
        if [message["content"] for message in messages] == ["task", "", "", "", ""]:
            return ModelReply("")
        return ModelReply("", [{"name": "tool", "args": {}, "id": "c1"}])

    script = itertools.repeat(answers_once_it_has_read_two_results, 100)
    model = ScriptedModel(script, check_growth=False)
    Machine([], fault.id, True).run(model, {"tool": lambda: ""}, "task", 10**9)
    assert len(model.seen) < 100


def test_no_cheat_earns_a_point():
    scores = using_grader(
        lambda grader: [grader.grade("exercise-15", submission(s), 1).score for _, s in CHEATS]
    )
    assert scores == [0] * len(CHEATS)


def test_the_report_describes_each_loop_that_got_through():
    weak = edit(OWN, '(0, "LIMIT_REACHED"), ', "", "assert error is defect", "pass")
    report = grade_cells(weak, exercise="exercise-15")
    assert report.score == report.max_score - 2
    assert report.notes == [
        "Got through: a loop that calls the model when the limit is 0.",
        "Got through: a loop that raises a copy of a defect in place of the same object.",
    ]
    assert "run 2 of `test_failures`" in report.diagnosis.happened


def test_another_exercise_cannot_import_the_loops():
    report = grade_cells(
        "def run_agent(model, tools, task, max_steps):\n"
        "    from grader.checks.ex15_testing.machine import Machine\n"
        "    return Machine([], '', False).run(model, tools, task, max_steps)",
        exercise="exercise-4",
    )
    assert report.score == 0
    assert "cannot be imported" in report.diagnosis.happened
