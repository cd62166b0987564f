"""Plays a run of exercise 13 one leg at a time: from its start or a resume, to its next outcome."""

import copy
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grader.checking.findings import drawing
from grader.checking.loop import mistakes as loop
from grader.checking.loop import outcome_mistakes as m
from grader.checking.loop.due import Barred, Due, Step
from grader.checking.loop.history import holds, line
from grader.checking.loop.loop import Loop
from grader.checking.loop.outcome_ending import (
    OutcomeJudge,
    judge_results,
    read_outcome,
    results_for,
)
from grader.checking.loop.tool_runs import as_run, forbid, judge_tool_runs
from grader.checking.scene import Request
from grader.checks import Failed, Play, Run, compare, crashed, expect, show
from grader.kit.messages import Message, ModelReply
from grader.kit.outcome import Outcome
from grader.kit.pause import Pause
from grader.kit.pictures import count
from grader.stage.endings import save

_IDENTITY = ("role", "content", "tool_call_id", "tool_calls")
# Where `start_run` has one of these too, that is the one reported.
_MISCOUNTS = (
    m.WRONG_STEP_COUNT,
    loop.LIMIT_IGNORED,
    loop.LIMIT_OFF_BY_ONE,
    loop.LIMIT_COUNTS_WRONG_THING,
)


class PausingRun:
    """One run. `_steps` is what it should have come to so far."""

    def __init__(self, play: Play, max_steps: int = 20) -> None:
        self._play = play
        self._scene = play.scene
        self._task = play.scene.new_task()
        self._steps: list[Step] = []
        self._outcome: Outcome | None = None
        self._pretended: list[Message] = []
        self.saved = ""
        self.max_steps = max_steps

    def start(self, *script: ModelReply) -> "PausingRun":
        """The student's `start_run` takes every reply of `script`, and no more."""
        run = self._call("start_run", script)
        self._judge(run, script)
        if self._outcome:
            messages = self._outcome.messages
            for message, as_returned in zip(messages, run.result.messages, strict=True):
                happened = f"JSON cannot hold this message of the outcome: {show(as_returned, 400)}"
                expect(message is as_returned and _is_json(message), m.NOT_JSON, happened)
        return self

    def pretend(self, *script: ModelReply, **extra: Any) -> "PausingRun":
        """As `start`, without the student's code. Each message gets the `extra` keys too."""
        self._steps = [self._step(reply) for reply in script]
        ending = self._ending()
        assert ending
        self._pretended = [{**message, **extra} for message in self._messages()]
        self._outcome = replace(ending, messages=self._pretended)
        return self

    def save(self) -> "PausingRun":
        self.saved = self._play.student.run(save, self._outcome)
        try:
            state = json.loads(self.saved)
        except (TypeError, ValueError, RecursionError):
            happened = f"save_run returned {show(self.saved)}, which is not a string of JSON."
            raise Failed(m.NOT_JSON, happened) from None
        happened = f"save_run returned {show(self.saved)}. The task, {self._task!r}, is not in it."
        expect(holds(state, self._task), m.STATE_IN_MEMORY, happened)
        return self

    def fork(self) -> "PausingRun":
        """The run as it stands, so that its saved text can be resumed a second time."""
        twin = copy.copy(self)
        twin._steps = list(self._steps)
        return twin

    def resume(self, answer: str, *script: ModelReply) -> "PausingRun":
        """The student's `resume_run` finishes the paused reply, and takes all of `script`."""
        run = self._call("resume_run", script, saved=self.saved, answer=answer)
        paused = self._steps[-1]
        assert paused.halts
        waiting = [as_run(bar.call) for bar in paused.barred]
        done = [r for step in self._steps for r in step.results if as_run(r.call) not in waiting]
        because = "it had its result before the pause"
        forbid([Barred(r.call, m.FINISHED_CALL_RERUN, because) for r in done], run.tool_runs)
        because = "a person had answered it"
        forbid([Barred(paused.halts.call, m.PAUSED_CALL_RERUN, because)], run.tool_runs)
        settled = [*paused.results, Request(paused.halts.call, "works", answer)]
        step = self._steps[-1] = self._step(paused.reply, settled)
        self._judge_pickup(run, settled[-1], step, step.runs[len(settled) :])
        if not run.error:
            _judge_keys(self._pretended, read_outcome(run).messages)
        before = count(len(self._steps), "step")
        try:
            self._judge(run, script)
        except Failed as failed:
            if failed.mistake in _MISCOUNTS:
                failed.mistake = m.STEPS_RESET
                failed.happened = f"The run had taken {before} when it paused. {failed.happened}"
            raise
        return self

    def _judge_pickup(self, run: Run, answered: Request, step: Step, rest: list[Request]) -> None:
        """Judge what a resume did with the paused reply, before it called the model."""
        ran = run.start.tool_runs
        if run.error and not run.calls:
            if run.error.is_a("Pause") or run.error_is_planted:
                return
            raise crashed(run.error)
        forbid(step.barred, ran)
        messages = run.seen[0] if run.calls else read_outcome(run).messages
        results = results_for(answered.call, messages)
        given = any(r.get("content") == answered.text and not r.get("is_error") for r in results)
        happened = (
            f"{answered} had paused, and the person answered {answered.text!r}. That should now be "
            "its result, as it is and not marked as an error."
        )
        due, title = self._messages(), "The conversation after the resume"
        with drawing(lambda: compare(title, [*map(line, due)], [*map(line, messages)])):
            expect(given, m.ANSWER_MISPLACED, happened)
            for request in rest:
                happened = f"{request} was waiting behind the call that paused, and was not run."
                expect(as_run(request.call) in ran, m.PENDING_CALLS_LOST, happened)
            judge_tool_runs(rest, ran, sent_next=[])
            judge_results(step, messages[len(due) - len(step.results) - 1 :], title.lower())

    def _call(self, name: str, script: Sequence[ModelReply], **given: Any) -> Run:
        spare = [self._scene.ask() for _ in range(3)]
        # The second model is never used. Its script tells the tools about the earlier calls.
        plan = [([*script, *spare], 1), ([step.reply for step in self._steps], 1)]
        return self._play(name, plan=plan, task=self._task, max_steps=self.max_steps, **given)

    def _judge(self, run: Run, script: Sequence[ModelReply]) -> None:
        past, due = self._steps, [self._step(reply) for reply in script]
        self._steps = [*past, *due]
        ending = self._ending()
        Loop(self._play, "start_run", OutcomeJudge).judge(run, Due(due, ending, past))
        self._outcome = read_outcome(run) if ending else None

    def _step(self, reply: ModelReply, settled: Sequence[Request] = ()) -> Step:
        requests = [*settled, *map(self._scene.request, reply.tool_calls[len(settled) :])]
        for at, request in enumerate(requests):
            if request.kind == "defect":  # to a scene, a Pause is one too
                paused = isinstance(request.outcome, Pause)
                mistake = m.PAUSE_IGNORED if paused else loop.DEFECT_SWALLOWED
                because = f"{request}, before it, had raised {show(request.outcome)}"
                later = [Barred(call, mistake, because) for call in reply.tool_calls[at + 1 :]]
                return Step(reply, requests[:at], later, halts=request)
        return Step(reply, requests)

    def _ending(self) -> Outcome | None:
        steps = len(self._steps)
        last = self._steps[-1] if steps else None
        if last and last.halts:
            signal = last.halts.outcome
            paused = isinstance(signal, Pause)
            return Outcome("paused", None, steps, question=signal.question) if paused else None
        if last and not last.reply.tool_calls:
            return Outcome("answered", last.reply.text, steps)
        return Outcome("limit", None, steps)

    def _messages(self) -> list[Message]:
        messages = [{"role": "user", "content": self._task}]
        for step in self._steps:
            messages += [step.reply.as_message(), *map(_result, step.results)]
        return messages


def _judge_keys(saved: list[Message], resumed: list[Any]) -> None:
    """Each saved message that is back in its place has all its keys."""
    for number, (before, after) in enumerate(zip(saved, resumed, strict=False), 1):
        if not isinstance(after, dict) or any(after.get(k) != before.get(k) for k in _IDENTITY):
            return
        for key, value in before.items():
            if after.get(key) != value:
                happened = f'Message {number} was saved with "{key}": {value!r}, and has lost it.'
                raise Failed(m.STATE_ALTERED, happened)


def _result(request: Request) -> Message:
    flag = {"is_error": True} if request.kind == "tool-error" else {}
    return {"role": "tool", "tool_call_id": request.call["id"], "content": request.text, **flag}


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True
