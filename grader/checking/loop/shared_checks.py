"""Checks that several exercises inherit. Each module that does provides a `loop` fixture."""

from grader.checking.cases import judge_cases
from grader.checking.loop.loop import Loop
from grader.checking.loop.sweeps import repeating
from grader.checking.scene import Scene
from grader.kit.messages import Call, ModelReply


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
    """The examples of exercise 2."""

    def test_one_call(self, loop: Loop, scene: Scene) -> None:
        """The model sees its own reply and the tool's result."""
        loop.follows([scene.ask(), scene.answer])

    def test_answer(self, loop: Loop, scene: Scene) -> None:
        """Text beside a call is not the answer. A reply without calls is, even an empty one."""
        loop.follows_each(
            [scene.answer, scene.answer],
            [scene.ask(text=scene.phrase()), ModelReply(""), scene.answer],
            [scene.ask(), scene.ask(text=scene.phrase()), scene.answer],
        )

    def test_several_calls(self, loop: Loop, scene: Scene) -> None:
        """Every call of a reply runs, in order, with its arguments by name."""
        varied = ModelReply(tool_calls=varied_calls(scene))
        loop.follows_each([scene.ask(3), scene.answer], [varied, scene.answer])

    def test_longer_run(self, loop: Loop, scene: Scene) -> None:
        """The history grows, step after step, for as long as the model works."""
        loop.follows([scene.ask(), scene.ask(2), scene.ask(), scene.answer])

    def test_fresh_start(self, loop: Loop, scene: Scene) -> None:
        """Nothing is kept from one run to the next."""
        asks = repeating(scene, 3, 1, ("id", "args"))
        tasks = scene.task, scene.new_task(), scene.task
        runs = zip(asks, tasks, strict=True)
        cases = [loop.case([ask, ModelReply(scene.phrase())], task=task) for ask, task in runs]
        judge_cases(loop.play.student, cases)


class LimitChecks:
    """The examples that exercise 3 adds. Each has a run that only the limit can end."""

    def test_stuck_model(self, loop: Loop, scene: Scene) -> None:
        """A stuck model gets max_steps calls, and then "LIMIT_REACHED" is returned."""
        wandering = [ModelReply(tool_calls=[call]) for call in scene.ask(4).tool_calls]
        talking = stuck(scene, 4, text=scene.phrase())
        loop.follows_each(stuck(scene, 4), talking, wandering, max_steps=2)

    def test_answer_on_last_step(self, loop: Loop, scene: Scene) -> None:
        """An answer on the last allowed step is returned, and one a step later is not."""
        in_time, late = ([*stuck(scene, steps), scene.answer] for steps in (1, 2))
        loop.follows_each(in_time, [scene.ask(), ModelReply("")], late, max_steps=2)

    def test_smallest_limits(self, loop: Loop, scene: Scene) -> None:
        """A limit of 1 allows one call, and a limit of 0 none."""
        loop.follows_each([scene.answer], stuck(scene, 3), max_steps=1)
        loop.follows_each(stuck(scene, 3), max_steps=0)

    def test_steps_are_replies(self, loop: Loop, scene: Scene) -> None:
        """A reply is one step, however many tools it asks for."""
        answering = [scene.ask(4), scene.answer]
        loop.follows_each(answering, stuck(scene, 4, calls=2), max_steps=2)
