"""Checks for exercise 4: failure modes."""

import pytest

from grader.checking.loop.loop import Loop
from grader.checking.loop.mistakes import PRECEDENCE
from grader.checking.loop.shared_checks import LimitChecks, LoopChecks, long_reason
from grader.checks import Exercise, Play, Scene
from grader.kit.errors import ModelError, ToolError
from grader.kit.messages import Call, ModelReply

EXERCISE = Exercise(
    title="Failure modes",
    defines=["def run_agent(model, tools, task, max_steps)"],
    hints=[
        "A `TypeError` can mean that the model sent the wrong arguments, or that the tool has a "
        "bug. How could you tell which, before the tool's body runs?",
        "Write one function from a call to its tool message, with three separate tests: is the "
        "name in `tools`, do the arguments bind (`inspect.signature`), does the tool raise a "
        "`ToolError`?",
        "Return an error message if the name is unknown. Then put only "
        "`inspect.signature(tool).bind(**args)` in a `try` for `TypeError`. Then put only the "
        "tool's call in a second `try`, for `ToolError` and nothing else.",
    ],
    mistakes=PRECEDENCE,
    telltale="is_error",
)


class OutOfStamps(ToolError):
    pass


@pytest.fixture
def loop(play: Play) -> Loop:
    return Loop(play)


def asking(*calls: Call) -> ModelReply:
    return ModelReply(tool_calls=list(calls))


class TestLoop(LoopChecks):
    pass


class TestLimit(LimitChecks):
    pass


@pytest.mark.points(2)
def test_tool_error(loop: Loop, scene: Scene) -> None:
    """A ToolError becomes an error result with its message, and the run goes on."""
    for error in (ToolError(scene.phrase()), OutOfStamps(scene.phrase(), "stamp")):
        script = [asking(scene.call(gives=error)), scene.ask(), scene.answer]
        loop.follows(script, task=scene.new_task())
    loop.follows([asking(scene.call(gives=ToolError(long_reason(scene)))), scene.answer])


@pytest.mark.points(2)
def test_unknown_tool(loop: Loop, scene: Scene) -> None:
    """An unknown tool becomes an error result with its name, and the run goes on."""
    loop.follows([asking(scene.unknown_call()), scene.ask(), scene.answer])
    known = scene.tool("item")
    for near_miss in (f"{known}s", known.upper()):
        call = scene.unknown_call()
        call["name"] = near_miss
        loop.follows([asking(call), scene.answer], task=scene.new_task())


@pytest.mark.points(2)
def test_bad_arguments(loop: Loop, scene: Scene) -> None:
    """Arguments that do not bind become an error result, and the tool is not run."""
    for parameters, names in [
        ("item, port", ["item"]),
        ("item", ["item", "colour"]),
        ("item", ["itme"]),
        ("item", []),
        ("", ["item"]),
        ("size=DEFAULT, *, port", ["size"]),
        ("item, **extra", ["colour"]),
    ]:
        call = scene.misfit_call(scene.tool(parameters), {name: scene.number() for name in names})
        loop.follows([asking(call), scene.answer], task=scene.new_task())


def test_types_are_not_checked(loop: Loop, scene: Scene) -> None:
    """Arguments that bind are passed on, whatever their types."""
    tool = scene.tool("item: int, port: str")
    call = scene.call(tool, {"item": str(scene.number()), "port": scene.number()})
    loop.follows([asking(call), scene.answer])


@pytest.mark.points(2)
def test_other_calls_go_on(loop: Loop, scene: Scene) -> None:
    """A failure leaves the reply's other calls alone, and costs no more than its step."""
    tool, args = scene.tool("item"), {"item": scene.number()}
    failures = [
        scene.call(tool, args, gives=ToolError(scene.phrase())),
        scene.unknown_call(),
        scene.misfit_call(scene.tool("item"), {}),
    ]
    for failure in failures:
        script = [asking(scene.call(), failure, scene.call()), scene.answer]
        loop.follows(script, task=scene.new_task())
    loop.follows([asking(*failures, scene.call()), scene.answer], task=scene.new_task())
    failing = [asking(scene.call(tool, args, gives=ToolError(scene.phrase()))) for _ in range(9)]
    loop.follows([*failing[:6], asking(scene.call(tool, args)), scene.answer])
    for reply in map(asking, failures):
        loop.follows([reply, scene.answer], max_steps=2, task=scene.new_task())
    loop.follows(failing, max_steps=3, task=scene.new_task())
    for failure in failures[1:]:
        loop.follows([asking(failure) for _ in range(7)], max_steps=3, task=scene.new_task())
    unlucky = [asking(*failures) for _ in range(12)]
    loop.follows([*unlucky, scene.answer], max_steps=100, task=scene.new_task())


@pytest.mark.points(3)
def test_defects(loop: Loop, scene: Scene) -> None:
    """Any other exception reaches the caller, as the same object."""
    tool = scene.tool("item")
    for defect in (
        RuntimeError(scene.phrase()),
        TypeError("unsupported operand type(s) for +: 'int' and 'str'"),
        TypeError(f"{tool}() missing 1 required positional argument: 'item'"),
        KeyError(tool),
        ValueError(scene.phrase()),
        AttributeError(scene.phrase()),
        OSError(scene.phrase()),
        IndexError(scene.phrase()),
        ZeroDivisionError(scene.phrase()),
        AssertionError(scene.phrase()),
        ModelError(scene.phrase()),
    ):
        call = scene.call(tool, {"item": scene.number()}, gives=defect)
        loop.follows([asking(call), scene.answer], task=scene.new_task())
    # A loop that fails this first run would never get as far as the defects after it.
    loop.follows([scene.ask(), scene.ask(), scene.answer], task=scene.new_task())
    later = scene.call(gives=RuntimeError(scene.phrase()))
    loop.follows([scene.ask(), asking(later), scene.answer], task=scene.new_task())
    for error in (RuntimeError(scene.phrase()), ModelError(scene.phrase())):
        loop.lets_out(error, task=scene.new_task())
