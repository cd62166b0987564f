"""The `play` fixture: calls a student's function with a script, and tells what happened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from grader.checking.cases import Case
from grader.checking.evidence import outcome_of
from grader.checking.scene import Request, Scene
from grader.engine.observations import Raised
from grader.engine.student import Student
from grader.kit.messages import ModelReply
from grader.stage.attempt import Attempt
from grader.stage.play import play

Script = Sequence[ModelReply | BaseException]


@dataclass
class ModelCall:
    """One call of a model: what it saw, what it gave, and what the code did next."""

    model: int
    messages: list[Any]
    gave: ModelReply | BaseException | None  # None past the script's end
    tool_runs: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    sleeps: list[Any] = field(default_factory=list)


class Run:
    """What one call of the student's function did."""

    def __init__(self, scripts: list[Script], given: dict[str, Any], seen: dict[str, Any]) -> None:
        self.task: str = given["task"]
        self.max_steps: int | None = given.get("max_steps")
        self.result: Any = seen["result"]
        self.error: Raised | None = seen["error"]
        self.error_is_planted = bool(self.error and self.error.planted)
        """The error is the very object that a script or a tool raised."""
        inner = self.error.fields.get("errors") if self.error else None
        self.errors_are_planted = isinstance(inner, list) and all(
            isinstance(error, Raised) and error.planted for error in inner
        )
        """So is each item of the error's `.errors`."""
        self.messages: list[Any] = seen["messages"]
        """The `messages` argument, as it was afterwards."""
        self.plan_changed: bool = seen["plan_changed"]
        self.used_time_sleep: bool = seen["used_time_sleep"]
        self.sent_instead_of_list: str | None = None
        self.old_tool: str | None = None
        """A tool of an earlier run that was called in this one."""
        self.start = ModelCall(-1, [], None)
        """Holds what was done before any model was called."""
        self.calls: list[ModelCall] = []
        self._replay(seen["events"], scripts)

    def _replay(self, events: list[list[Any]], scripts: list[Script]) -> None:
        items = [iter(script) for script in scripts]
        call = self.start
        for kind, *details in events:
            if kind == "model":
                model, kept, new = details
                call = ModelCall(model, call.messages[:kept] + new, next(items[model], None))
                self.calls.append(call)
            elif kind == "tool":
                call.tool_runs.append((details[0], details[1]))
            elif kind == "sleep":
                call.sleeps.append(details[0])
            elif kind == "old tool":
                self.old_tool = details[0]
            elif kind == "not a list":
                self.sent_instead_of_list = details[0]

    @property
    def did(self) -> str:
        """How the call ended, to finish a sentence."""
        return outcome_of(Attempt(self.result, self.error))

    @property
    def seen(self) -> list[list[Any]]:
        return [call.messages for call in self.calls]

    @property
    def seen_lengths(self) -> list[int]:
        return [len(call.messages) for call in self.calls]

    @property
    def tool_runs(self) -> list[tuple[str, dict[str, Any]]]:
        """The name and arguments of each run of a scene's tool, in order."""
        return [run for call in (self.start, *self.calls) for run in call.tool_runs]


@dataclass
class EarlierRuns:
    """What one submission's runs have shown so far."""

    texts: set[str] = field(default_factory=set)
    """Tasks and results. If a later run begins with one, it did not start afresh."""
    called_a_model: bool = False
    steps_allowed: tuple[int, int, int] | None = None
    """What the probes of the limit found."""


class Play:
    def __init__(self, student: Student, scene: Scene, earlier: EarlierRuns | None = None) -> None:
        self.earlier = earlier or EarlierRuns()
        self.student = student
        self.scene = scene

    def on(self, scene: Scene) -> "Play":
        """The same, with the tools and calls of another scene."""
        return Play(self.student, scene, self.earlier)

    def __call__(
        self,
        name: str,
        script: Script = (),
        plan: Sequence[tuple[Script, int]] = (),
        **given: Any,
    ) -> Run:
        """Call the function `name` with the parameters that its exercise declares.

        `model`, `plan`, `tools`, `task` and `sleep` are made from the scene, with `script` for one
        model or `plan` for several. `max_steps` is generous. Give any parameter by keyword.
        """
        case = self.case(name, lambda run: run, script, plan, **given)
        return cast(Run, case.judge(self.student.run(case.scenario, *case.args)))

    def case(
        self,
        name: str,
        judge: Callable[[Run], object],
        /,
        script: Script = (),
        plan: Sequence[tuple[Script, int]] = (),
        **given: Any,
    ) -> Case:
        """The same call as a case, for a batch or a sweep."""
        plan = plan or [(script, 1)]
        replies = [item for items, _ in plan for item in items if isinstance(item, ModelReply)]
        parameters = self.student.exercise.forms[name]["positional"]
        given.setdefault("task", self.scene.task)
        if "max_steps" in parameters:
            given.setdefault("max_steps", len(replies) + 12)
        calls = [call for reply in replies for call in reply.tool_calls]
        calls += [given["call"]] if "call" in given else []
        tools = self._tools([self.scene.request(call) for call in calls])
        scripts = [(list(items), attempts) for items, attempts in plan]
        setting = name, parameters, given, scripts, tools
        return Case(play, setting, lambda seen: judge(Run([s for s, _ in plan], given, seen)))

    def _tools(self, requests: list[Request]) -> dict[str, tuple[str, list[Any]]]:
        return {
            tool: (
                parameters,
                [
                    (r.call["args"], r.outcome)
                    for r in requests
                    if r.call["name"] == tool and r.runs_tool
                ],
            )
            for tool, parameters in self.scene.signatures.items()
        }
