"""The sweeps of a plain loop: awkward values in a short run, awkward lengths, and limits."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from grader.checking import awkward
from grader.checking.cases import Case
from grader.checking.loop.loop import Loop
from grader.checking.scene import Scene
from grader.checking.sweep import Sweep
from grader.kit.messages import Call, ModelReply

MakeCall = Callable[[Scene], Call]

LONGEST_SCRIPT = 50
REPEATS = [(), ("id",), ("args",), ("args", "result"), ("id", "args", "result")]
"""What a call may have in common with earlier ones."""

_PARAMETERS = ["{}", "{}=DEFAULT", "*, {}", "**extra", "{}: int"]
_TOOL_NAMES = ["{}", "{}_V2", "post.{}-2", " {} "]
_IDS = ["{}", "0", " Call_{} ", "call_{0}{0}{0}{0}{0}{0}{0}{0}{0}{0}"]


def shifted(values: Sequence[Any], by: int) -> list[Any]:
    """Rotates all values but the first, so that two features of a case get different values."""
    return [values[0], *values[1 + by :], *values[1 : 1 + by]]


def loop_texts(scene: Scene) -> list[str]:
    """One awkward text of each kind. Each costs a whole run, so this is less than the stock."""
    texts = awkward.texts(scene)
    plain, empty, blank, _, padded, lines, accents, marks, error, json, none, *_, long = texts
    return [plain, empty, padded, blank, accents + lines + marks, error, json, none, long]


def call_features(scene: Scene, results: Sequence[str]) -> dict[str, Sequence[Any]]:
    """The values of each argument of `awkward_call`."""
    # No plain function calls a parameter `self`, and a class of the student's may.
    names = ["_hidden", "Item", *(name for name in awkward.NAMES if name not in ("item", "self"))]
    plain, *values = awkward.values(scene)
    named = list(zip(names, values, strict=False))
    return {
        "tool": _TOOL_NAMES,
        "parameters": _PARAMETERS,
        "args": [{"item": plain}, *(dict(named[at::8]) for at in range(8))],
        "result": results,
        "id": _IDS,
    }


def awkward_call(
    scene: Scene, tool: str, parameters: str, args: awkward.Args, result: str, id: str
) -> Call:
    """`tool`, `parameters` and `id` are patterns for `format`."""
    tool = tool.format(scene.name())
    scene.signatures[tool] = parameters.format(", ".join(args))
    call = scene.call(tool, args, gives=result)
    call["id"] = id.format(call["id"])
    return call


def repeating(scene: Scene, replies: int, calls: int, repeats: Collection[str]) -> list[ModelReply]:
    """Replies that ask for tools. Within one reply the ids always differ."""
    if not repeats:
        return [scene.ask(calls) for _ in range(replies)]
    tool, item, result = scene.tool("item"), scene.number(), scene.phrase()
    result = " ".join([result] * replies)  # so that a long run is also long in characters

    def call(id: str) -> Call:
        return scene.call(
            tool,
            {"item": item if "args" in repeats else scene.number()},
            gives=result if "result" in repeats else None,
            id=id if "id" in repeats else None,
        )

    ids = [scene.call_id() for _ in range(calls)]
    return [ModelReply(tool_calls=[*map(call, ids)]) for _ in range(replies)]


def sweep_values(sweep: Sweep, loop: Loop, failures: Sequence[MakeCall] = ()) -> None:
    """One step and an answer, with awkward values everywhere. `failures` stand beside the call."""

    def build(
        scene: Scene, task: str, remark: str, answer: str, failure: Any, first: bool, **call: Any
    ) -> Case:
        calls = [awkward_call(scene, **call)]
        if failure:
            calls.insert(0 if first else 1, failure(scene))
        return loop.on(scene).case([ModelReply(remark, calls), ModelReply(answer)], task=task)

    scene = loop.play.scene
    texts = loop_texts(scene)
    # Messages of any shape are searched for the task and the results.
    sought = [re.sub("[^A-Za-z0-9 ]", "", text) for text in texts] if loop.any_shape else texts
    sweep.each(
        build,
        failure=[None, *failures],
        first=[True, False],
        task=[scene.task, *shifted(sought, 4)[1:]],
        remark=["", *shifted(texts, 6)[1:]],
        answer=[scene.phrase(), *shifted(texts, 2)[1:]],
        **call_features(scene, sought),
    )


def sweep_lengths(sweep: Sweep, loop: Loop) -> None:
    """Long runs and long replies, and a model that repeats itself."""

    def build(
        scene: Scene, replies: int, calls: int, repeats: Collection[str], remark: str, cycles: int
    ) -> Case | None:
        if replies == calls == 1:  # the examples have that
            return None
        script = repeating(scene, replies, calls, repeats)
        if 0 < 2 * cycles < replies:  # it ends by going back and forth between two requests
            script[-2 * cycles :: 2] = repeating(scene, cycles, calls, repeats)
        script[-1].text = remark
        return loop.on(scene).case([*script, scene.answer])

    remark = loop.play.scene.phrase()
    sweep.each(
        build,
        replies=[1, 2, 2, 1, LONGEST_SCRIPT - 1],
        calls=[1, 1, 2, 21, 1],
        repeats=REPEATS,
        remark=["", "", remark, "", remark],
        cycles=[0, 0, 0, 0, 6],
    )


def sweep_limits(sweep: Sweep, loop: Loop) -> None:
    """Every reply is one step, whatever it repeats and whatever comes of its calls."""

    def build(scene: Scene, max_steps: int, repeats: Collection[str], result: str | None) -> Case:
        script = repeating(scene, max_steps + 2, 1, repeats)
        if result is not None:
            script[0] = ModelReply(tool_calls=[scene.call(gives=result)])
        return loop.on(scene).case(script, max_steps=max_steps)

    sweep.each(build, max_steps=[2, 4, 10], repeats=[(), REPEATS[-1]], result=[None, "", "Error"])
