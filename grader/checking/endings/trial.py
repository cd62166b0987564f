"""Judges one run of a loop that returns an `Outcome`, against what the contract says of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from grader.checking.endings import mistakes as m
from grader.checking.loop import mistakes as loop
from grader.checking.loop.history import History
from grader.checking.loop.tool_runs import ToolRun, crash_during, judge_tool_runs
from grader.checking.play import Play, Run
from grader.checking.scene import Request
from grader.engine.exercise import Failed, Mistake, compare, expect
from grader.engine.general_mistakes import crashed
from grader.engine.observations import Snapshot, show, strings_in
from grader.kit.errors import ModelError
from grader.kit.messages import Call, ModelReply
from grader.kit.outcome import Outcome
from grader.kit.pictures import count, write_call
from grader.report.data import Comparison

_FIELDS = ("reason", "answer", "steps", "messages")
_WENT_ON = {
    "answered": loop.ANSWER_IGNORED,
    "finished": m.TERMINAL_IGNORED,
    "repeating": m.REPEAT_IGNORED,
    "cut-off": m.CUT_OFF_IGNORED,
    "paused": m.PAUSE_IGNORED,
}
# What the reader needs to know of a scenario, to see why its ending was wrong.
_SETTING = {
    m.REPEAT_IGNORED: "The model asked a third time, after the same result twice. ",
    m.CUT_OFF_IGNORED: "A reply was cut off. ",
    m.TERMINAL_IGNORED: "A lone terminal call worked. ",
    m.TERMINAL_NOT_ALONE: "A terminal call came with other calls beside it. ",
    m.FAILED_TERMINAL_ENDS: "The terminal tool raised a ToolError. ",
    m.PAUSE_IGNORED: "A tool raised Pause. ",
    loop.EMPTY_ANSWER_IGNORED: "A reply had no calls and no text. ",
    loop.TEXT_TAKEN_AS_FINAL: "A reply had both text and calls. ",
}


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
    if_finished: Mistake = m.WRONG_REASON

    @property
    def runs(self) -> list[Request]:
        return [r for r in (*self.results, self.halts) if r and r.runs_tool]


def reply_of(*calls: Call, text: str = "", cut_off: bool = False) -> ModelReply:
    """The calls' ids are dealt out again, highest first, so that no seed leaves them sorted."""
    for call, id in zip(calls, sorted((call["id"] for call in calls), reverse=True), strict=True):
        call["id"] = id
    return ModelReply(text, list(calls), cut_off=cut_off)


def as_run(call: Call) -> ToolRun:
    return call["name"], call["args"]


def results_for(call: Call, messages: Sequence[Any]) -> list[dict[str, Any]]:
    return [r for r in messages if isinstance(r, dict) and r.get("tool_call_id") == call["id"]]


def forbid(barred: Sequence[Barred], ran: Sequence[ToolRun]) -> None:
    for bar in barred:
        happened = f"{write_call(*as_run(bar.call))} ran, although {bar.because}."
        expect(as_run(bar.call) not in ran, bar.mistake, happened)


def judge_results(step: Step, added: list[Any], where: str) -> None:
    """Judge the results of a step that paused or declined. `added` is the reply and its results."""
    if step.halts and results_for(step.halts.call, added):
        happened = f"{step.halts} is waiting for a person, and has a result in {where}."
        raise Failed(m.PAUSE_IGNORED, happened)
    for request in step.results:
        results = results_for(request.call, added)
        missing = not results and len(added) <= len(step.results)
        if step.halts:
            lost = f"{request} ran before the pause, and has no result in {where}."
            expect(not missing, m.RESULTS_LOST_AT_PAUSE, lost)
        elif not request.runs_tool:
            left = f"{request} was rightly not run, but has no result in {where}."
            expect(not missing, m.CALLS_UNANSWERED, left)
            clear = all(r.get("is_error") is True and r.get("content") for r in results)
            unclear = f"{request} was not run. Its result needs the error flag, and a reason."
            expect(clear, m.DECLINE_UNCLEAR, unclear)


def judge_model_failure(play: Play, name: str, **given: Any) -> None:
    """The loop `name` lets an exception from its model out."""
    error = ModelError(play.scene.phrase())
    run = play(name, [play.scene.ask(), error, play.scene.answer], (), **given)
    happened = f"The model raised {error!r}. That same exception should have reached the caller."
    expect(run.error_is_planted, loop.DEFECT_SWALLOWED, happened)


@contextmanager
def drawing(picture: Callable[[], Comparison]) -> Iterator[None]:
    """Give a finding this picture. It is drawn only if there is a finding."""
    try:
        yield
    except Failed as failed:
        failed.comparison = failed.comparison or picture()
        raise


@contextmanager
def blaming(mistake: Mistake, context: str) -> Iterator[None]:
    """For a scenario that differs in one thing from one that passed: that thing is the cause."""
    try:
        yield
    except Failed as failed:
        failed.mistake, failed.happened = mistake, f"{context} {failed.happened}"
        raise


def read_outcome(run: Run) -> Outcome:
    """What the loop returned. Its fields may hold anything, but `messages` is a list."""
    fields = run.result.fields if isinstance(run.result, Snapshot) else {}
    returned = f"Your loop returned {show(run.result)}, which is not an Outcome."
    expect(all(name in fields for name in _FIELDS), loop.WRONG_RETURN_VALUE, returned)
    reason, answer, steps, messages = (fields[name] for name in _FIELDS)
    listed = f"The outcome's messages are {show(messages)}, and should be the whole conversation."
    expect(isinstance(messages, list) and messages, loop.WRONG_RETURN_VALUE, listed)
    messages = [_as_message(message) for message in messages]
    return Outcome(reason, answer, steps, messages, question=fields.get("question"))


def _as_message(message: Any) -> Any:
    if isinstance(message, Snapshot) and message.type_name == "ModelReply":
        return ModelReply(message.fields.get("text", ""), message.tool_calls).as_message()
    return message


@dataclass
class Trial:
    """`due` is the steps that `run` should take, after those in `past` if it is a resume.

    `ending` is the outcome to expect, less its messages, or None if a defect should escape.
    """

    run: Run
    due: Sequence[Step]
    ending: Outcome | None
    past: Sequence[Step] = ()
    _history: History = field(init=False)

    def judge(self) -> None:
        run = self.run
        self._judge_start()
        for at, (call, step) in enumerate(zip(run.calls, self.due, strict=False), 1):
            self._history.judge(call.messages, f"the list sent on call {at}")
            self._history.add(step.reply, step.results)
            if at < min(len(run.calls), len(self.due)):
                self._judge_step(at, run.seen[at], f"the list sent on call {at + 1}")
        if len(run.calls) > len(self.due):
            raise self._went_on()
        if self.ending is None and len(run.calls) == len(self.due):
            return self._judge_defect()
        if run.error:
            raise self._crash()
        found = read_outcome(run)
        if not self.ending or (found.reason, len(run.calls)) != (self.ending.reason, len(self.due)):
            raise self._ended_otherwise(found.reason)
        if self.due:
            self._judge_step(len(self.due), found.messages, "the outcome's list of messages")
        self._history.judge(found.messages, "the outcome's list of messages")
        return self._judge_fields(found, self.ending)

    def _judge_start(self) -> None:
        run = self.run
        self._history = History([{"role": "user", "content": run.task}])
        kind = run.sent_instead_of_list
        sent = f"The model was sent a {kind}, and not a list of messages."
        expect(not kind, loop.WRONG_FIRST_MESSAGE, sent)
        for step in self.past:
            self._history.add(step.reply, step.results)
        if run.calls and not self.past:
            happened = f"A new run, for the task {run.task!r}, began with an earlier run's replies."
            fresh = "tool_call_id" not in strings_in(run.seen[0])
            with drawing(lambda: self._history.picture(run.seen[0], "the list sent on call 1")):
                expect(fresh, loop.HISTORY_SHARED, happened)

    def _judge_step(self, number: int, afterwards: list[Any], where: str) -> None:
        """Judge what was done with one reply, given the conversation `afterwards`."""
        step, call = self.due[number - 1], self.run.calls[number - 1]
        added = afterwards[len(call.messages) :]
        forbid(step.barred, call.tool_runs)
        with drawing(lambda: self._history.picture(afterwards, where)):
            if step.if_finished is m.TERMINAL_NOT_ALONE and step.runs and not call.tool_runs:
                happened = f"{step.runs[0]} stood beside a terminal call, and was not run."
                raise Failed(m.BESIDE_TERMINAL_DROPPED, happened)
            judge_tool_runs(step.runs, call.tool_runs, sent_next=added)
            if afterwards == call.messages:
                mistake = m.RESULTS_LOST_AT_PAUSE if step.halts else loop.REPLY_NOT_APPENDED
                raise Failed(mistake, f"The model's last reply is not in {where}.")
            judge_results(step, added, where)

    def _judge_defect(self) -> None:
        went_on = self.due and len(self.run.calls[-1].tool_runs) > len(self.due[-1].runs)
        if went_on or not self.run.error_is_planted:
            raise self._swallowed()

    def _swallowed(self) -> Failed:
        defect = [*self.past, *self.due][-1].halts
        assert defect
        happened = (
            f"{defect} has a bug, and raised {show(defect.outcome)}. That same exception should "
            "have reached the caller, at once."
        )
        error = self.run.error
        instead = None if error and error.is_a("ScriptStopped") else error
        return Failed(loop.DEFECT_SWALLOWED, happened, error=instead)

    def _crash(self) -> Failed:
        error, calls = self.run.error, self.run.calls
        assert error
        if error.is_a("Pause"):
            happened = f"A tool asked {error.message!r}, and your loop raised that to its caller."
            return Failed(m.PAUSE_ESCAPES, happened, error=error)
        if calls and (error.is_a("ToolError") or error.is_a("TypeError")):
            return crash_during(self.due[len(calls) - 1].runs, calls[-1].tool_runs, error)
        return crashed(error)

    def _went_on(self) -> Failed:
        run, ending = self.run, self.ending
        if ending is None:
            return self._swallowed()
        if ending.reason == "cut-off":
            forbid(self.due[-1].barred, run.tool_runs)
        one_more = len(run.calls) == len(self.due) + 1
        at_limit = loop.LIMIT_OFF_BY_ONE if one_more else loop.LIMIT_IGNORED
        mistake = _WENT_ON.get(ending.reason, at_limit)
        if (ending.reason, ending.answer) == ("answered", ""):
            mistake = loop.EMPTY_ANSWER_IGNORED
        return self._finding(mistake, "called the model again")

    def _ended_otherwise(self, reason: Any) -> Failed:
        taken = len(self.past) + len(self.run.calls)
        did = f"ended after {count(taken, 'step')}, with the reason {show(reason)}"
        return self._finding(self._why_ended(reason, taken), did)

    def _why_ended(self, reason: Any, taken: int) -> Mistake:
        made = len(self.run.calls)
        early = made < len(self.due)
        wanted = self.ending.reason if self.ending and not early else None
        step = self.due[made - 1] if made else None
        if wanted == "cut-off" and step:
            forbid(step.barred, self.run.calls[-1].tool_runs)
            return m.CUT_OFF_IGNORED if reason == "answered" else m.WRONG_REASON
        if reason == "repeating":
            return m.FALSE_REPEAT
        if reason == "finished" and step:
            return step.if_finished
        if reason == "answered" and step and step.reply.text and wanted != "finished":
            return loop.TEXT_TAKEN_AS_FINAL
        if reason == "limit" and early:
            one_short = taken + 1 == self.run.max_steps
            return loop.LIMIT_OFF_BY_ONE if one_short else loop.LIMIT_COUNTS_WRONG_THING
        if reason == "limit" and wanted in ("answered", "finished") and taken == self.run.max_steps:
            # A terminal call that was run, to no effect, was not lost to the limit.
            return m.TERMINAL_IGNORED if self.run.calls[-1].tool_runs else m.LAST_ANSWER_LOST
        return loop.STOPS_EARLY if early else m.WRONG_REASON

    def _finding(self, mistake: Mistake, did: str) -> Failed:
        run, ending = self.run, self.ending
        should = f"end as {ending.reason!r}" if ending else "raise a tool's defect"
        steps = count(len(self.past) + len(self.due), "step")
        happened = f"With max_steps={run.max_steps}, the run should {should} after {steps}."
        past = [_said(step.reply) for step in self.past]
        expected = [*past, *(_said(step.reply) for step in self.due), _ends(ending)]
        actual = [*past, *(_said(call.gave) for call in run.calls)]
        actual += [_ends(run.result)] if isinstance(run.result, Snapshot) else []
        picture = compare("The run, step by step", expected, actual)
        return Failed(mistake, f"{_SETTING.get(mistake, '')}{happened} Your loop {did}.", picture)

    def _judge_fields(self, found: Outcome, ending: Outcome) -> None:
        for name, mistake in [
            ("steps", m.WRONG_STEP_COUNT),
            ("question", m.QUESTION_LOST),
            ("answer", m.WRONG_ANSWER),
        ]:
            value, wanted = getattr(found, name), getattr(ending, name)
            happened = (
                f"The run rightly ended as {ending.reason!r}, after {count(ending.steps, 'step')}. "
                f"The outcome has {name}={show(value)}, and should have {name}={show(wanted)}."
            )
            expect(value == wanted, mistake, happened)


def _said(reply: Any) -> str:
    if not isinstance(reply, ModelReply):
        return "the model is called again"
    calls = ", ".join(write_call(*as_run(call)) for call in reply.tool_calls)
    said = f"asks for {calls}" if calls else f"says {reply.text!r}"
    return said + " [cut off]" * reply.cut_off


def _ends(outcome: Any) -> str:
    return f"ends as {getattr(outcome, 'reason', None)!r}" if outcome else "raises the defect"
