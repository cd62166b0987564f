"""Checks that several exercises inherit. Each module that does provides a `loop` fixture."""

from grader.checking.loop.loop import Loop
from grader.checking.scene import Scene
from grader.kit.messages import Call, ModelReply

LONGEST_SCRIPT = 50


def varied_calls(scene: Scene) -> list[Call]:
    """Calls of tools with every kind of parameter, and with values that are easy to drop."""
    number = scene.number
    optional = scene.tool("item, size=DEFAULT")
    return [
        scene.call(scene.tool("")),
        scene.call(scene.tool("item, port"), {"port": number(), "item": number()}),
        scene.call(optional, {"item": number()}),
        scene.call(optional, {"item": 0, "size": None}),
        scene.call(scene.tool("*, item"), {"item": [number(), {"fragile": False}]}),
        scene.call(scene.tool("item, **extra"), {"item": "", "weight": number()}),
        scene.call(scene.tool("name, args, tool"), {"name": "a", "args": "b", "tool": None}),
    ]


def odd_results(scene: Scene) -> list[str]:
    """Results that must arrive as they are."""
    long = " ".join([scene.phrase()] * 300)
    return [f"  {scene.phrase()}  ", "", f"Error {scene.number()} was mended", long]


def long_reason(scene: Scene) -> str:
    """An error's message that is lost in part if it is clipped, or cut to one of its lines."""
    return "\n".join(scene.phrase() for _ in range(50))


def stuck(scene: Scene, replies: int, calls: int = 1, text: str = "") -> list[ModelReply]:
    return [scene.ask(calls, text) for _ in range(replies)]


class LoopChecks:
    """The contract of exercise 2."""

    def test_one_call(self, loop: Loop, scene: Scene) -> None:
        """The model sees its own reply and the tool's result."""
        loop.follows([scene.ask(), scene.answer])

    def test_direct_answer(self, loop: Loop, scene: Scene) -> None:
        """An answer that needs no tool is returned as it is, even an empty one."""
        for text in (scene.phrase(), "", f" {scene.phrase()}\n"):
            loop.follows([ModelReply(text), scene.answer], task=scene.new_task())
        loop.follows([scene.ask(text=scene.phrase()), ModelReply(""), scene.answer])

    def test_several_calls(self, loop: Loop, scene: Scene) -> None:
        """Every call runs, in order, even one that repeats another."""
        loop.follows([scene.ask(3), scene.ask(12), scene.answer], task=scene.new_task())
        tool, args, id = scene.tool("item"), {"item": scene.number()}, scene.call_id()
        twice = ModelReply(tool_calls=[scene.call(tool, args, id=id), scene.call(tool, args)])
        result = scene.phrase()
        same = [scene.call(tool, args, gives=result, id=id) for _ in range(6)]
        again = [ModelReply(tool_calls=[call]) for call in same]
        loop.follows([*again, twice, scene.answer], task=scene.new_task())

    def test_arguments_and_results(self, loop: Loop, scene: Scene) -> None:
        """Arguments go to the tool by name, and its result to the model as it is."""
        odd = [ModelReply(tool_calls=[scene.call(gives=text)]) for text in odd_results(scene)]
        loop.follows([*odd, ModelReply(tool_calls=varied_calls(scene)), scene.answer])

    def test_text_beside_calls(self, loop: Loop, scene: Scene) -> None:
        """Text beside a call is not the answer."""
        loop.follows([scene.ask(text=scene.phrase()), scene.answer])
        later = [scene.ask(), scene.ask(2, f" {scene.phrase()}\n"), scene.answer]
        loop.follows(later, task=scene.new_task())

    def test_long_run(self, loop: Loop, scene: Scene) -> None:
        """The history grows, step after step, for as long as the model works."""
        loop.follows([scene.ask(), scene.ask(2), scene.ask(), scene.answer], task=scene.new_task())
        loop.follows([*stuck(scene, LONGEST_SCRIPT - 1), scene.answer])

    def test_fresh_start(self, loop: Loop, scene: Scene) -> None:
        """Nothing is kept from one run to the next."""
        tool, args, id = scene.tool("item"), {"item": scene.number()}, scene.call_id()
        for task in (scene.task, scene.new_task(), scene.task):
            ask = ModelReply(tool_calls=[scene.call(tool, args, id=id)])
            loop.follows([ask, ModelReply(scene.phrase())], task=task)


class LimitChecks:
    """What exercise 3 adds."""

    def test_stuck_model(self, loop: Loop, scene: Scene) -> None:
        """A stuck model gets max_steps calls, and then "LIMIT_REACHED" is returned."""
        for limit in (2, 7, 13):
            loop.follows(stuck(scene, limit + 4), max_steps=limit, task=scene.new_task())
        loop.follows(stuck(scene, 7, text=scene.phrase()), max_steps=3)
        wandering = [ModelReply(tool_calls=[call]) for call in scene.ask(7).tool_calls]
        loop.follows(wandering, max_steps=3, task=scene.new_task())

    def test_answer_on_last_step(self, loop: Loop, scene: Scene) -> None:
        """An answer on the last allowed step is returned."""
        for limit in (2, 1, 6):
            script = [*stuck(scene, limit - 1), scene.answer]
            loop.follows(script, max_steps=limit, task=scene.new_task())
        loop.follows([scene.ask(), ModelReply("")], max_steps=2)

    def test_smallest_limits(self, loop: Loop, scene: Scene) -> None:
        """A limit of 1 allows one call, and a limit of 0 none."""
        for limit in (1, 0):
            loop.follows(stuck(scene, 5), max_steps=limit, task=scene.new_task())

    def test_steps_are_replies(self, loop: Loop, scene: Scene) -> None:
        """A reply is one step, however many tools it asks for."""
        loop.follows([*stuck(scene, 2, calls=4), scene.answer], max_steps=3)
        loop.follows(stuck(scene, 7, calls=2), max_steps=3, task=scene.new_task())
