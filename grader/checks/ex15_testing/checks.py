"""Checks for exercise 15: testing an agent."""

import pytest

from grader.checks import Exercise, Scene, Student
from grader.checks.ex15_testing.bench import Bench
from grader.checks.ex15_testing.loops import FAULTS, TESTS, Fault
from grader.checks.ex15_testing.mistakes import PRECEDENCE

EXERCISE = Exercise(
    title="Testing an agent",
    defines=[f"def {test}(run_agent)" for test in TESTS],
    hints=[
        "Take one sentence of the contract. What is the laziest loop that breaks it, and on which "
        "script would that loop differ from a right one?",
        "Each test needs a script that reaches an edge, and an assertion that looks there. Edges: "
        "text beside calls, an empty text, several calls in a reply, two steps of calls, a second "
        "run, a limit that is just enough. Places to look: the return value, `model.seen`, and a "
        "list that your own tool appends to.",
        "Compare `(role, content, tool_call_id)` of each message in `model.seen[-1]`. Give a "
        "recording tool two parameters, send its args in the other order, and repeat a call. Try "
        "limits 0, 2 and 3 on a script of two replies with text and several calls, and then an "
        "answer. Put a ToolError, an unknown tool and an argument too many before a good call, and "
        "look at each result's flag and content. Have a tool raise a `TypeError` that you made "
        "beforehand, and compare what comes out with `is`.",
    ],
    mistakes=PRECEDENCE,
)


@pytest.fixture
def bench(student: Student, scene: Scene) -> Bench:
    if "bench" not in student.memory:
        student.memory["bench"] = Bench(student, scene.random)
    tried: Bench = student.memory["bench"]
    return tried


@pytest.mark.parametrize("test", TESTS)
def test_right_loops(bench: Bench, test: str) -> None:
    """`{test}` passes on every right loop, and fails on some broken one."""
    bench.require_useful(test)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.id)
def test_broken_loop(bench: Bench, fault: Fault) -> None:
    """Catches a loop that {fault}."""
    bench.require_caught(fault)
