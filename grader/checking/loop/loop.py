"""Plays scripts to a student's loop, and has each run judged."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from grader.checking.cases import Case, judge_cases
from grader.checking.defects import expect_reaches_caller
from grader.checking.evidence import abridged, quote
from grader.checking.loop.due import Due, plain_run
from grader.checking.loop.judge import Judge
from grader.checking.loop.probes import Probes
from grader.checking.loop.text_ending import TextJudge
from grader.checking.play import Play, Run, Script
from grader.checking.scene import Scene
from grader.kit.messages import Call, ModelReply


class Loop:
    """The student's function `name`. Each call of it gets the arguments in `given`.

    `judge` reads its ending. `any_shape` accepts messages that are not in the course format.
    """

    def __init__(
        self,
        play: Play,
        name: str = "run_agent",
        judge: type[Judge] = TextJudge,
        any_shape: bool = False,
        **given: Any,
    ) -> None:
        self.play, self.any_shape = play, any_shape
        self._name, self._judge, self._given = name, judge, given

    def on(self, scene: Scene) -> Self:
        """The same loop, with the tools and calls of another scene."""
        other = copy.copy(self)
        other.play = self.play.on(scene)
        return other

    def case(self, script: Sequence[ModelReply], due: Due | None = None, **given: Any) -> Case:
        """Without `due`, the run ends at an answer, at a tool's defect, or at the limit."""
        scene, given = self.play.scene, self._given | given

        def judge(run: Run) -> None:
            self.judge(run, due or plain_run(scene, script, run.max_steps))

        def written_out() -> str:
            steps = (due or plain_run(scene, script, given.get("max_steps"))).steps
            shown = {name: value for name, value in given.items() if not callable(value)}
            settings = ", ".join(f"{name}={quote(value)}" for name, value in shown.items())
            lines = script_lines(scene, script[: len(steps)])
            return "\n".join([settings, *lines] if settings else lines)

        return replace(self.play.case(self._name, judge, script, **given), given=written_out)

    def follows(self, script: Sequence[ModelReply], due: Due | None = None, **given: Any) -> None:
        """Play one case."""
        judge_cases(self.play.student, [self.case(script, due, **given)])

    def follows_each(self, *scripts: Sequence[ModelReply], **given: Any) -> None:
        """Play several scripts in one batch, each for a task of its own."""
        new_task = self.play.scene.new_task
        judge_cases(self.play.student, [self.case(s, task=new_task(), **given) for s in scripts])

    def lets_out(self, error: BaseException, **given: Any) -> None:
        """An exception from the model reaches the caller."""
        run = self.run([self.play.scene.ask(), error, self.play.scene.answer], **given)
        happened = (
            f"The model raised {error!r}, which should reach the caller. Your code {run.did}."
        )
        expect_reaches_caller(error, run.error, happened)

    def run(self, script: Script, **given: Any) -> Run:
        """Play a script, and judge nothing."""
        return self.play(self._name, script, **self._given | given)

    def judge(self, run: Run, due: Due, ends_itself: bool = True) -> None:
        """With `ends_itself` false, only the steps are judged, and not how the run ended."""
        judge = self._judge(self.play, Probes(self.play, self.run), run, due, self.any_shape)
        judge.judge_steps()
        if ends_itself:
            judge.judge_ending()


def reply_of(*calls: Call, text: str = "", cut_off: bool = False) -> ModelReply:
    """The calls' ids are dealt out again, highest first, so that no seed leaves them sorted."""
    for call, id in zip(calls, sorted((call["id"] for call in calls), reverse=True), strict=True):
        call["id"] = id
    return ModelReply(text, list(calls), cut_off=cut_off)


def script_lines(scene: Scene, script: Sequence[ModelReply]) -> Iterator[str]:
    """A line for each reply and each call. A long script is shown by its ends."""
    for number, reply in enumerate(script, 1):
        if 2 < number < len(script) - 2:
            yield from ["..."] * (number == 3)
            continue
        calls = [asked(scene, call) for call in reply.tool_calls]
        said = [f"says {quote(reply.text)}"] if reply.text or not calls else []
        first, *rest = said + abridged(calls, 2, 1)
        yield f"reply {number}{' (cut off)' * reply.cut_off}: {first}"
        yield from (f"         {line}" for line in rest)


def asked(scene: Scene, call: Call) -> str:
    """A call and what comes of it, with its tool's parameters unless they are the args' names."""
    request = scene.request(call)
    outcome, parameters = quote(request.outcome), scene.signatures.get(call["name"], "")
    sequel = {
        "works": f"gives {outcome}",
        "unknown-tool": "does not exist",
        "bad-args": "does not fit the tool",
    }.get(request.kind, f"raises {outcome}")
    names = set(filter(None, parameters.split(", ")))
    if request.kind != "unknown-tool" and names != set(call["args"]):
        sequel += f". The tool takes ({parameters.replace('DEFAULT', '...')})"
    return f"[{call['id']}] {request}, which {sequel}"
