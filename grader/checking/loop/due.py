"""What a contract says of one run of a loop: its steps, and how it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.checking.loop.outcome_mistakes import WRONG_REASON
from grader.checking.scene import Request, Scene
from grader.engine.exercise import Mistake
from grader.kit.messages import Call, ModelReply
from grader.kit.outcome import Outcome


@dataclass(frozen=True)
class Barred:
    """A call that must not run. `because` finishes the sentence "It ran, although ..."."""

    call: Call
    mistake: Mistake
    because: str


@dataclass(frozen=True)
class Step:
    """A reply, the results that are due for it, and those of its calls that must not run.

    `halts` is a call that runs and raises, so that it has no result. `if_finished` is the mistake
    of ending here as finished.
    """

    reply: ModelReply
    results: Sequence[Request]
    barred: Sequence[Barred] = ()
    halts: Request | None = None
    if_finished: Mistake = WRONG_REASON

    @property
    def requests(self) -> list[Request]:
        return [*self.results, self.halts] if self.halts else list(self.results)

    @cached_property
    def runs(self) -> list[Request]:
        return [request for request in self.requests if request.runs_tool]


@dataclass(frozen=True)
class Due:
    """The `steps` that a run should take, after those in `past` if it is a resume.

    `ending` is the outcome to expect, less its messages, or None if a tool's defect should escape.
    """

    steps: Sequence[Step]
    ending: Outcome | None
    past: Sequence[Step] = ()


def plain_step(scene: Scene, reply: ModelReply) -> Step:
    return step_of(reply, [scene.request(call) for call in reply.tool_calls])


def step_of(reply: ModelReply, requests: Sequence[Request]) -> Step:
    """Every request is dealt with in order, up to the first defect."""
    for at, request in enumerate(requests):
        if request.kind == "defect":
            return Step(reply, requests[:at], halts=request)
    return Step(reply, requests)


def plain_run(scene: Scene, script: Sequence[ModelReply], max_steps: int | None) -> Due:
    """The run ends at an answer, at a tool's defect, or at the limit."""
    steps: list[Step] = []
    for reply in script[:max_steps]:
        steps.append(plain_step(scene, reply))
        if steps[-1].halts:
            return Due(steps, None)
        if not reply.tool_calls:
            return Due(steps, Outcome("answered", reply.text, len(steps)))
    return Due(steps, Outcome("limit", None, len(steps)))
