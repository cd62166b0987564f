"""Checks for exercise 8: hooks and approval."""

from typing import Any

import pytest

from grader.checking.loop.loop import Loop
from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checking.loop.shared_checks import long_reason, odd_results, stuck
from grader.checks import Exercise, Play, Scene, Student, expect, show
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.gate import gate_behaves, gates_are_separate, pending_behaves
from grader.checks.ex08_hooks.trace import Trace, TracedLoop
from grader.checks.ex08_hooks.wrapper import Wrapper
from grader.checks.ex08_hooks.wrapper_and_gate.scenarios import FORBIDDEN, Act, Move, looks
from grader.kit.errors import ModelError, ToolError
from grader.kit.hooks import Redirect
from grader.kit.messages import ModelReply

EXERCISE = Exercise(
    title="Hooks and approval",
    defines=[
        "def with_hooks(tool, validate, before, after)",
        "class ApprovalGate",
        "def run_traced(model, tools, task, max_steps, on_event)",
    ],
    hints=[
        "At which moments can the arguments change? What exactly has a person said yes to? And "
        "how many ways are there out of your loop?",
        "`with_hooks` needs `functools.wraps`, `copy.deepcopy`, `is not None`, and no `try`. The "
        "gate needs two lists of `(name, args)`, since `in` and `remove` compare dicts by their "
        "contents. The loop needs a `finally`.",
        "Wrapper: copy, validate, then for each before hook take its rewrite and validate again. "
        "Gate: `check` removes an approval and returns, or else adds to `pending` and raises. "
        'Loop: start with `reason = "crashed"`, change it just before each `return`, and send the '
        "exit event in `finally`. One `except ToolError` builds the result and picks the status.",
    ],
    mistakes=m.PRECEDENCE,
)


@pytest.fixture
def wrapper(student: Student, scene: Scene) -> Wrapper:
    return Wrapper(student, scene)


@pytest.fixture
def loop(play: Play) -> Loop:
    return TracedLoop(play, "run_traced", on_event=lambda event: None)


@pytest.fixture
def trace(student: Student, scene: Scene) -> Trace:
    return Trace(student, scene)


class NotToday(Redirect):
    pass


def item(scene: Scene) -> dict[str, Any]:
    return {"item": scene.number()}


def redirect(scene: Scene) -> Redirect:
    return Redirect(scene.phrase(), scene.phrase())


def test_hook_order(wrapper: Wrapper, scene: Scene) -> None:
    """with_hooks runs the before hooks, the tool and the after hooks, each once and in order."""
    wrapper.behaves(item(scene))
    wrapper.behaves(item(scene), [Act(), Act(), Act()], [Act(), Act(), Act()])
    wrapper.behaves({}, [Act()], [Act()], tool=Act(""))
    wrapper.behaves({"name": scene.phrase(), "args": 0, "tool": None, "self": ""}, [Act()], [Act()])


@pytest.mark.points(2)
def test_rewrites(wrapper: Wrapper, scene: Scene) -> None:
    """What a hook makes of the arguments or the result is what goes on."""
    with_port = {**item(scene), "port": scene.phrase()}
    wrapper.behaves(with_port, [Act(item(scene)), Act(), Act(item(scene))], [Act()])
    wrapper.behaves(item(scene), [Act(edits=item(scene)), Act()], [Act()])
    wrapper.behaves(item(scene), [Act({}), Act()])
    wrapper.behaves(item(scene), after=[Act(scene.phrase()), Act(), Act(scene.phrase())])
    wrapper.behaves(item(scene), after=[Act(scene.phrase()), Act(""), Act()])


def test_input_is_validated(wrapper: Wrapper, scene: Scene) -> None:
    """Arguments that `validate` refuses reach neither a hook nor the tool."""
    wrapper.behaves({"item": FORBIDDEN})
    wrapper.behaves({"item": FORBIDDEN}, [Act(item(scene))], [Act()])


@pytest.mark.points(2)
def test_rewrites_are_validated(wrapper: Wrapper, scene: Scene) -> None:
    """Whatever a hook makes of the arguments is validated again, before anything else sees it."""
    for spoil in (Act({"item": FORBIDDEN}), Act(edits={"item": FORBIDDEN})):
        wrapper.behaves(item(scene), [Act(), spoil], [Act()])
        wrapper.behaves(item(scene), [spoil, Act(item(scene))])


@pytest.mark.points(2)
def test_exceptions(wrapper: Wrapper, scene: Scene) -> None:
    """An exception from a hook or the tool ends the call, and reaches the caller."""
    for error in (redirect(scene), ToolError(scene.phrase()), TypeError(scene.phrase())):
        wrapper.behaves(item(scene), [Act(), Act(error), Act()], [Act()])
        wrapper.behaves(item(scene), [Act()], [Act()], tool=Act(error))
        wrapper.behaves(item(scene), after=[Act(error), Act()])


def test_arguments_are_left_alone(wrapper: Wrapper, scene: Scene) -> None:
    """Neither a hook nor the tool can change the caller's arguments."""
    args, edits = {"sacks": [[scene.number()]]}, {"sacks": [scene.number()]}
    wrapper.behaves(args, [Act(edits=edits)])
    wrapper.behaves(args, after=[Act(edits=edits)])
    wrapper.behaves(args, tool=Act(scene.phrase(), edits))


def test_looks(student: Student, scene: Scene) -> None:
    """The wrapped tool keeps its name, its docstring and its signature."""
    seen = student.run(looks, scene.name(), scene.phrase())
    expect(len(seen) == 2, WRONG_RETURN_VALUE, "`with_hooks` did not return a tool.")
    plain, wrapped = seen
    for what, ours, theirs in zip(["name", "docstring", "signature"], plain, wrapped, strict=True):
        happened = f"The tool's {what} was {show(ours)}, and once wrapped it is {show(theirs)}."
        expect(ours == theirs, m.SIGNATURE_LOST, happened)


def test_gate_stops(student: Student, scene: Scene) -> None:
    """The gate stops a request with a Redirect, however often it is made."""
    for args in (item(scene), {}, {**item(scene), "approved": True, "confirmed": True}):
        gate_behaves(student, [Move("check", scene.name(), args)] * 3)


@pytest.mark.points(2)
def test_approval_is_used_once(student: Student, scene: Scene) -> None:
    """Each approval lets its request through once."""
    for args in (item(scene), {}, {"items": [scene.number(), {"fragile": True}]}):
        name = scene.name()
        approve, check = Move("approve", name, args), Move("check", name, args)
        gate_behaves(student, [check, approve, check, check, approve, check])
        gate_behaves(student, [approve, approve, check, check, check])


@pytest.mark.points(2)
def test_approval_is_exact(student: Student, scene: Scene) -> None:
    """An approval is for that tool and those arguments, and for nothing else."""
    name, one, two = scene.name(), scene.number(), scene.number()
    args = {"item": one, "size": two, "route": [one, two]}
    others: list[tuple[str, dict[str, Any]]] = [
        (name, {**args, "size": scene.number()}),
        (scene.name(), args),
        (name, {**args, "item": two, "size": one}),
        (name, {**args, "route": [two, one]}),
        (name, {**args, "item": str(one)}),
        (name, {**args, "extra": one}),
        (name, {"item": one, "size": two}),
    ]
    for other in others:
        moves = [Move("approve", name, args), Move("check", *other), Move("check", name, args)]
        gate_behaves(student, moves, m.APPROVAL_TRANSFERRED)


def test_approvals_are_found(student: Student, scene: Scene) -> None:
    """An approval is found among others, in whatever order its keys stand."""
    name, one, two = scene.name(), scene.number(), scene.number()
    requests = [item(scene) for _ in range(3)]
    approvals = [Move("approve", name, args) for args in requests]
    gate_behaves(student, approvals + [Move("check", name, requests[at]) for at in (1, 0, 2)])
    approve = Move("approve", name, {"item": one, "box": {"width": one, "depth": two}})
    check = Move("check", name, {"box": {"depth": two, "width": one}, "item": one})
    gate_behaves(student, [approve, check])


def test_pending(student: Student, scene: Scene) -> None:
    """`pending` lists each stopped request once, until it is approved."""
    name, size = scene.name(), scene.number()
    first, second, third = (Move("check", name, {"item": n, "size": size}) for n in (2, 3, 1))
    again = Move("check", name, {"size": size, "item": 2})
    approve = Move("approve", name, second.args)
    pending_behaves(
        student, [first, second, again, third, approve, second, second], m.WRONG_PENDING
    )
    pending_behaves(student, [approve, second], m.WRONG_PENDING)
    other_tool = Move("check", scene.name(), second.args)
    pending_behaves(student, [other_tool, second, approve], m.WRONG_PENDING)


def test_requests_are_copied(student: Student, scene: Scene) -> None:
    """The gate goes by the arguments as they were when it was given them."""
    name, number = scene.name(), scene.number()
    args, changed = {"items": [number]}, {"items": [number, 0]}
    moves = [Move("approve", name, args, tampered=True), Move("check", name, changed)]
    gate_behaves(student, [*moves, Move("check", name, args)], m.REQUEST_NOT_COPIED)
    pending_behaves(student, [Move("check", name, args, tampered=True)], m.REQUEST_NOT_COPIED)


def test_gates_are_separate(student: Student, scene: Scene) -> None:
    """Gates share nothing with each other."""
    gates_are_separate(student, scene.name(), item(scene), item(scene))


@pytest.mark.points(2)
def test_loop(loop: Loop, scene: Scene) -> None:
    """run_traced keeps the history, and ends at an answer or at its limit."""
    loop.follows([scene.ask(), scene.answer], task=scene.new_task())
    loop.follows([scene.ask(3, scene.phrase()), scene.ask(), ModelReply("")], max_steps=3)
    odd = ModelReply(tool_calls=[scene.call(gives=text) for text in odd_results(scene)[:3]])
    loop.follows([odd, odd, scene.answer], task=scene.new_task())
    for limit in (3, 1, 0):
        loop.follows(stuck(scene, 6, calls=2), max_steps=limit, task=scene.new_task())


@pytest.mark.points(2)
def test_one_result_each(loop: Loop, scene: Scene) -> None:
    """A Redirect, like any ToolError, becomes exactly one error result, and the run goes on."""
    for failure in (
        scene.call(gives=redirect(scene)),
        scene.call(gives=ToolError(scene.phrase())),
        scene.call(gives=ToolError(long_reason(scene))),
        scene.unknown_call(),
        scene.misfit_call(scene.tool("item"), {}),
    ):
        reply = ModelReply(tool_calls=[scene.call(), failure, scene.call()])
        loop.follows([reply, scene.answer], task=scene.new_task())


@pytest.mark.points(2)
def test_events(trace: Trace, scene: Scene) -> None:
    """Each iteration's start, tool calls and end are told as they happen, and then the exit."""
    for answer in (scene.answer, ModelReply(""), ModelReply("LIMIT_REACHED")):
        trace.tells([answer])
    trace.tells([trace.ask(scene.phrase()), trace.ask(scene.phrase(), ""), scene.answer], 3)


def test_statuses(trace: Trace, scene: Scene) -> None:
    """A tool call's status says whether it was ok, redirected or an error."""
    failure = ToolError(scene.phrase())
    reply = trace.ask(redirect(scene), scene.phrase(), failure, None, "Error 0 was mended")
    trace.tells([reply, trace.ask(NotToday(scene.phrase(), scene.phrase())), scene.answer])


def test_exit_at_limit(trace: Trace, scene: Scene) -> None:
    """At the limit, the last reply's calls are run and the exit says "limit"."""
    script = [trace.ask(scene.phrase()) for _ in range(4)]
    for limit in (2, 0):
        trace.tells(script, limit)


@pytest.mark.points(2)
def test_exit_on_crash(trace: Trace, scene: Scene) -> None:
    """A crash is followed by the exit event alone, and then reaches the caller."""
    for defect in (RuntimeError(scene.phrase()), TypeError(scene.phrase()), KeyboardInterrupt()):
        trace.tells([trace.ask(scene.phrase(), defect, scene.phrase()), scene.answer])
    trace.tells([trace.ask(scene.phrase()), ModelError(scene.phrase()), scene.answer])
    for failure in (RuntimeError(scene.phrase()), ToolError(scene.phrase())):
        trace.tells([failure, scene.answer])
