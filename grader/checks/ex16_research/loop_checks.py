"""Checks on `research`, with scripted tools. They hold with the stand-ins and the real parts."""

from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.checking.loop.mistakes import HISTORY_SHARED
from grader.checks import Failed, Scene, Snapshot, Student, compare, crashed, expect, show
from grader.checks.ex16_research import mistakes
from grader.checks.ex16_research.bench import Ending
from grader.checks.ex16_research.scenarios import run_loop
from grader.kit.errors import ModelError, ToolError
from grader.kit.messages import Call, Message, ModelReply
from grader.kit.pictures import count, describe, describe_call
from grader.kit.tokens import count_tokens

_ROOMY = 100_000
_SPARE_REPLIES = 4


@dataclass(frozen=True)
class Run(Ending):
    ran: list[int]
    sent: list[list[Any]]
    blocked: bool
    events: list[Any]
    asked: list[list[Any]]

    def outcome(self) -> Snapshot:
        if self.error and not self.error.is_a("ScriptStopped"):
            raise crashed(self.error)
        went_on = f"`research` called the model {len(self.sent)} times, and would have gone on."
        expect(not self.error, mistakes.WRONG_ENDING, went_on)
        expect(
            isinstance(self.value, Snapshot)
            and {"reason", "answer", "steps"} <= self.value.fields.keys()
            and isinstance(self.value.fields.get("messages"), list),
            mistakes.WRONG_SHAPE,
            f"`research` should return an Outcome, and {self.did}.",
        )
        outcome: Snapshot = self.value
        return outcome


@dataclass
class Story:
    """Writes a script, and judges a run of it. A call's `item` names its outcome."""

    student: Student
    scene: Scene
    outcomes: dict[int, Any] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)

    def call(self, name: str = "search_web", gives: Any = None) -> Call:
        item = self.scene.number()
        self.outcomes[item] = self.scene.phrase() if gives is None else gives
        return {"name": name, "args": {"item": item}, "id": self.scene.call_id()}

    def ask(self, name: str = "search_web", gives: Any = None) -> ModelReply:
        return ModelReply(self.scene.phrase(), [self.call(name, gives)])

    def repeat(self, gives: Any = None) -> list[ModelReply]:
        """Three replies that make the same call."""
        call = self.call(gives=gives)
        return [ModelReply("", [{**call, "id": self.scene.call_id()}]) for _ in range(3)]

    def result(self, reply: ModelReply) -> Any:
        return self.outcomes[reply.tool_calls[0]["args"]["item"]]

    def run(self, script: list[Any], max_steps: int = 20, budget: int = _ROOMY) -> Run:
        self.questions.append(self.scene.new_task())
        script = [*script, *(self.ask() for _ in range(_SPARE_REPLIES))]
        limits = max_steps, budget
        seen = self.student.run(run_loop, script, self.outcomes, self.questions[-1], limits)
        run = Run("research", **seen)
        run.note_printing(self.student)
        return run

    def ends(
        self,
        script: list[ModelReply],
        reason: str,
        answer: str | None = None,
        declined: ModelReply | None = None,
        max_steps: int = 20,
        budget: int = _ROOMY,
    ) -> Run:
        """Require a run that takes the whole script, and runs all calls but the `declined`."""
        run = self.run(script, max_steps, budget)
        self._require_own_question(run)
        outcome = run.outcome()
        taken = script[: len(run.sent)]
        if reason == "limit" and script and not declined and not self._ran(run, script[-1]):
            declined = None if script[-1].tool_calls[0]["name"] == "write_report" else script[-1]
        if len(run.sent) == len(script) or declined:
            self._require_calls(run, taken, declined, max_steps)
        limits = f"max_steps={max_steps}" + f" and budget={budget}" * (budget < _ROOMY)
        wanted = reason, answer, len(script)
        got = outcome.reason, outcome.answer, outcome.steps
        expect(
            got == wanted and len(run.sent) == len(script),
            mistakes.WRONG_ENDING,
            f"With {limits}, {_told(script)}. The reason, answer and steps should be "
            f"{wanted}. You gave {show(got, 200)}, after {count(len(run.sent), 'model call')}.",
        )
        history = self._history(script, declined)
        lost = mistakes.BROKEN_HISTORY
        if budget < _ROOMY and len(outcome.messages) < len(history) - 2:
            lost = mistakes.RECORD_TRIMMED
        _require_messages("`outcome.messages`", history, outcome.messages, lost)
        if budget == _ROOMY:
            replies = [at for at, message in enumerate(history) if message["role"] == "assistant"]
            for step, (at, sent) in enumerate(zip(replies, run.sent, strict=True), 1):
                _require_messages(f"What model call {step} was sent", history[:at], sent, lost)
        return run

    def _require_own_question(self, run: Run) -> None:
        heard = [describe(message)[1] for message in run.sent[0]] if run.sent else []
        expect(
            not set(heard) & set(self.questions[:-1]),
            HISTORY_SHARED,
            "The first call of a new run was sent the question of an earlier one.",
        )

    def _ran(self, run: Run, reply: ModelReply) -> bool:
        return any(call["args"]["item"] in run.ran for call in reply.tool_calls)

    def _require_calls(
        self, run: Run, taken: list[ModelReply], declined: Any, max_steps: int
    ) -> None:
        calls = [call for reply in taken for call in reply.tool_calls]
        due = [call for reply in taken if reply is not declined for call in reply.tool_calls]
        due = [call for call in due if call["name"] != "invented"]
        for call in calls:
            times = run.ran.count(call["args"]["item"])
            wanted = sum(other["args"] == call["args"] for other in due)
            expect(
                times == wanted,
                mistakes.WRONG_CALLS_RUN,
                f"With max_steps={max_steps}, {_told(taken)}. {describe_call(call)} should have "
                f"run {count(wanted, 'time')}, and ran {count(times, 'time')}.",
            )

    def _history(self, script: list[ModelReply], declined: ModelReply | None) -> list[Message]:
        history: list[Message] = [{"role": "user", "content": self.questions[-1]}]
        for reply in script:
            history.append(reply.as_message())
            for call in reply.tool_calls:
                gives = self.outcomes[call["args"]["item"]]
                failed = reply is declined or call["name"] == "invented" or type(gives) is not str
                result = {"role": "tool", "tool_call_id": call["id"], "content": gives}
                history.append({**result, "is_error": failed})
        return history


def _told(script: list[ModelReply]) -> str:
    def asked(reply: ModelReply) -> str:
        names = " and ".join(call["name"] for call in reply.tool_calls)
        return (names or "an answer") + " (cut off)" * reply.cut_off

    return f"the model's replies were: {', then '.join(map(asked, script)) or 'none'}"


def _lines(messages: list[Any]) -> list[str]:
    """An error's wording is the student's own, so only its id is shown."""

    def line(message: Any) -> str:
        if isinstance(message, dict) and message.get("is_error"):
            message = {**message, "content": "..."}
        return "{}: {}".format(*describe(message))

    return [line(message) for message in messages]


def _require_messages(title: str, wanted: list[Any], got: list[Any], mistake: Any) -> None:
    if _lines(wanted) != _lines(got):
        happened = f"{title} has {count(len(got), 'message')}, and differs from the conversation."
        raise Failed(mistake, happened, compare("Messages", _lines(wanted), _lines(got)))


def _busy_run(story: Story) -> tuple[list[ModelReply], Run]:
    """Several calls, failures among them, a refused report and then a good one."""
    down = story.call("fetch_pages", ToolError(story.scene.phrase()))
    alarming = story.call(gives=f"Error: {story.scene.phrase()} failed")
    lookalike = story.call("write_report_draft", gives="")
    several = ModelReply("", [alarming, down, story.call("invented"), lookalike])
    refused = story.ask("write_report", ToolError(story.scene.phrase()))
    script = [several, refused, story.ask("write_report")]
    return script, story.ends(script, "finished", story.result(script[-1]))


def _crowded_run(story: Story, *names: str) -> tuple[list[ModelReply], Run]:
    crowded = ModelReply("", [story.call(name) for name in names])
    script = [crowded, story.ask("write_report")]
    return script, story.ends(script, "finished", story.result(script[-1]), crowded)


def _require_why_stop_told(run: Run, max_steps: int) -> None:
    """The stand-in overlooks arguments with which the real `why_stop` would end this run early."""
    for step, terminal, steps_left in run.asked:
        expect(
            steps_left != 0 or (step, terminal) == (max_steps, "write_report"),
            mistakes.STOP_MISLED,
            f"On step {step} of {max_steps}, `why_stop` was given terminal={show(terminal)} and "
            "steps_left=0.",
        )


class LoopChecks:
    @pytest.fixture
    def story(self, student: Student, scene: Scene) -> Story:
        return Story(student, scene)

    @pytest.mark.points(2)
    def test_finishes(self, story: Story) -> None:
        """`research` goes on past failures, and finishes when a report is accepted."""
        report = story.ask("write_report")
        story.ends([story.ask(), report], "finished", story.result(report))
        _busy_run(story)

    def test_report_alone(self, story: Story) -> None:
        """`research` declines every call of a reply that has a report and anything else."""
        _crowded_run(story, "fetch_pages", "write_report")
        _crowded_run(story, "write_report", "search_web")
        _crowded_run(story, "write_report", "write_report")
        _crowded_run(story, "search_web", "write_report", "fetch_pages")

    @pytest.mark.points(2)
    def test_stops(self, story: Story, scene: Scene) -> None:
        """`research` ends on a plain answer, a cut-off reply or a repeat, and says which."""
        story.ends([story.ask(), scene.answer], "answered", scene.answer.text)
        story.ends([ModelReply("")], "answered", "")
        cut = ModelReply(scene.phrase(), [story.call("write_report")], cut_off=True)
        story.ends([story.ask(), cut], "cut-off", None, cut)
        story.ends([ModelReply(scene.phrase(), cut_off=True)], "cut-off")
        again = story.repeat()
        story.ends(again, "repeating", None, again[-1])

    def test_limit(self, story: Story, scene: Scene) -> None:
        """`research` makes at most `max_steps` model calls, and a report on the last one counts."""
        for limit in (3, 1, 0):
            story.ends([story.ask() for _ in range(limit)], "limit", max_steps=limit)
        script = [*(story.ask() for _ in range(3)), story.ask("write_report")]
        run = story.ends(script, "finished", story.result(script[-1]), max_steps=4)
        _require_why_stop_told(run, max_steps=4)
        story.ends([story.ask("write_report", ToolError("No."))], "limit", max_steps=1)
        story.ends([scene.answer], "answered", scene.answer.text, max_steps=1)

    def test_budget(self, story: Story, scene: Scene) -> None:
        """`research` trims what the model is sent, and keeps the whole record."""
        script = [story.ask(gives=scene.phrase().ljust(800, ".")) for _ in range(5)]
        story.ends([*script, scene.answer], "answered", scene.answer.text)
        run = story.ends([*script, scene.answer], "answered", scene.answer.text, budget=700)
        whole = _lines(run.outcome().messages)
        for step, sent in enumerate(run.sent):
            so_far, lines = whole[: 1 + 2 * step], _lines(sent)
            kept = [so_far[:1] + so_far[at:] for at in range(1, max(2, len(so_far)), 2)]
            expect(
                lines in kept and count_tokens(sent) <= 700,
                mistakes.BUDGET_IGNORED,
                f"With a budget of 700 tokens, model call {step + 1} should be sent the question "
                f"and the newest steps that fit. It was sent {count(len(sent), 'message')}, of "
                f"{count_tokens(sent)} tokens.",
            )
        again = story.repeat(scene.phrase().ljust(2000, "."))
        expect(
            len(story.run(again, budget=700).sent) == 3 or len(story.run(again).sent) != 3,
            mistakes.REPEAT_TRIMMED,
            "The model made the same call three times. You stopped it with a large budget, and "
            "not with one that holds a single step.",
        )

    def test_model_in_thread(self, story: Story, scene: Scene) -> None:
        """`research` invokes its model in a thread."""
        run = story.ends([story.ask(), scene.answer], "answered", scene.answer.text)
        expect(not run.blocked, mistakes.BLOCKS, "`research` called `model.invoke` directly.")

    def test_loop_defects(self, story: Story, scene: Scene) -> None:
        """A tool's defect, or a model's error, reaches the caller of `research`."""
        story.ends([story.ask(), scene.answer], "answered", scene.answer.text)
        defect, outage = KeyError(scene.phrase()), ModelError(scene.phrase())
        story.run([story.ask(gives=defect), scene.answer]).require_defect(defect)
        story.run([outage, scene.answer]).require_defect(outage)

    def test_log(self, story: Story, scene: Scene) -> None:
        """`research` logs each result, and then how the run ended."""
        cut, again = ModelReply("", [story.call()], cut_off=True), story.repeat()
        last = story.ask()
        for script, run in [
            _busy_run(story),
            _crowded_run(story, "search_web", "write_report"),
            ([cut], story.ends([cut], "cut-off", None, cut)),
            (again, story.ends(again, "repeating", None, again[-1])),
            ([last], story.ends([last], "limit", max_steps=1)),
            ([], story.ends([scene.answer], "answered", scene.answer.text)),
            ([], story.ends([], "limit", max_steps=0)),
        ]:
            outcome = run.outcome()
            calls = [call for reply in script for call in reply.tool_calls]
            results = [message for message in outcome.messages if message["role"] == "tool"]
            wanted = [
                f"tool_call {call['name']} {'error' if result.get('is_error') else 'ok'}"
                for call, result in zip(calls, results, strict=True)
            ] + [f"exit {outcome.reason}"]
            got = [line for event in run.events if (line := _event_line(event))]
            expect(
                got == wanted,
                mistakes.NOT_LOGGED,
                f"The run had {count(len(calls), 'result')}, and ended as {outcome.reason!r}.",
                compare("Events", wanted, got),
            )


def _event_line(event: Any) -> str:
    match event:
        case {"event": "tool_call"}:
            return f"tool_call {event.get('tool')} {event.get('status')}"
        case {"event": "exit"}:
            return f"exit {event.get('reason')}"
    return ""
