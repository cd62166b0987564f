"""The contract of exercise 13, and the judges that hold an answer to it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.checking.defects import expect_reaches_caller, not_passed_on
from grader.checking.evidence import outcome_of
from grader.checking.findings import drawing
from grader.checking.loop import mistakes as loop
from grader.checking.loop import outcome_mistakes as outcome
from grader.checking.loop.due import Barred, Due, Step, step_of
from grader.checking.loop.history import holds, line
from grader.checking.loop.loop import Loop
from grader.checking.loop.outcome_ending import judge_results, read_outcome, results_for
from grader.checking.loop.tool_runs import ToolRun, as_run, forbid, judge_tool_runs
from grader.checking.scene import Request
from grader.checks import Failed, Run, Scene, compare, crashed, difference, expect, quote, same
from grader.checks.ex13_pausing import mistakes as m
from grader.engine.observations import strings_in
from grader.kit.messages import Message, ModelReply
from grader.kit.outcome import Outcome
from grader.kit.pause import Pause
from grader.kit.pictures import count

# Where `start_run` has one of these too, that is the one reported.
_MISCOUNTS = (
    *(outcome.WRONG_STEP_COUNT, loop.STOPS_EARLY),
    *(loop.LIMIT_IGNORED, loop.LIMIT_OFF_BY_ONE, loop.LIMIT_COUNTS_WRONG_THING),
)


def due_run(
    scene: Scene, script: Sequence[ModelReply], max_steps: int, past: Sequence[Step] = ()
) -> Due:
    """From the start, or from the steps in `past`, to the next outcome."""
    steps = list(past)
    while len(steps) < max_steps and not (steps and _ends_run(steps[-1])):
        steps.append(due_step(scene, script[len(steps)]))
    ending: Outcome | None = Outcome("limit", None, len(steps))
    if steps and (halts := steps[-1].halts):
        paused = isinstance(halts.outcome, Pause)
        ending = Outcome("paused", None, len(steps), [], str(halts.outcome)) if paused else None
    elif steps and _ends_run(steps[-1]):
        ending = Outcome("answered", steps[-1].reply.text, len(steps))
    return Due(steps[len(past) :], ending, past)


def _ends_run(step: Step) -> bool:
    return bool(step.halts or not step.reply.tool_calls)


def due_step(scene: Scene, reply: ModelReply, settled: Sequence[Request] = ()) -> Step:
    """`settled` has the calls that were dealt with before a resume."""
    requests = [*settled, *map(scene.request, reply.tool_calls[len(settled) :])]
    step = step_of(reply, requests)
    if not (step.halts and isinstance(step.halts.outcome, Pause)):  # to a scene, it is a defect
        return step
    after, because = len(step.requests), f"{step.halts}, before it, had paused"
    calls = _other_than(requests[after:], requests[len(settled) : after])
    return replace(step, barred=[Barred(call, outcome.PAUSE_IGNORED, because) for call in calls])


def _other_than(requests: Sequence[Request], allowed: Sequence[Request]) -> list[Any]:
    """The calls whose runs can be told from those of `allowed`."""
    runs = [as_run(request.call) for request in allowed]
    return [request.call for request in requests if as_run(request.call) not in runs]


def conversation(task: str, steps: Sequence[Step]) -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": task}]
    for step in steps:
        messages.append(step.reply.as_message())
        for request in step.results:
            result = {"role": "tool", "tool_call_id": request.call["id"], "content": request.text}
            messages.append({**result, "is_error": True} if request.kind != "works" else result)
    return messages


def judge_json(run: Run) -> None:
    for message in [] if run.error else run.result.messages:
        try:
            json.dumps(message)
        except TypeError:
            happened = f"JSON cannot hold this message of the outcome: {quote(message)}"
            raise Failed(m.NOT_JSON, happened) from None


def read_saved(saving: Any) -> Any:
    """The state in the text that `save_run` gave for a paused run."""
    happened = f"For a paused run, save_run {outcome_of(saving)}."
    if error := saving.error:
        if error.is_a("TypeError") and "JSON" in error.message:
            raise Failed(m.NOT_JSON, happened, error=error)
        if error.is_a("ValueError") and error.frames and "raise " in error.frames[-1].source:
            raise Failed(m.PAUSED_RUN_REFUSED, happened, error=error)
        raise crashed(error)
    try:
        return json.loads(saving.value)
    except (TypeError, ValueError, RecursionError):
        raise Failed(m.NOT_JSON, f"{happened} That is not a string of JSON.") from None


def judge_saved(saving: Any, task: str) -> None:
    state = read_saved(saving)
    happened = f"save_run {outcome_of(saving)}. The task, {quote(task)}, is no JSON value in it."
    mistake = m.NOT_JSON if holds(state, task) else m.STATE_IN_MEMORY
    expect(task in strings_in(state), mistake, happened)


def judge_refusal(reason: str, saving: Any) -> None:
    happened = f"The reason is {reason!r}, which calls for a ValueError. save_run"
    refused = saving.error and saving.error.is_a("ValueError")
    expect(refused, m.ENDED_RUN_SAVED, f"{happened} {outcome_of(saving)}.")


@dataclass(frozen=True)
class Resume:
    """What is due from one call of `resume_run`.

    The call in place `paused_at` of the last reply had paused. `saved` has the messages that went
    into the save, if they are known key by key.
    """

    due: Due
    paused_at: int
    saved: Sequence[Message]

    def judge(self, start_loop: Loop, run: Run) -> None:
        *earlier, step = self.due.past
        done = [*(r for s in earlier for r in s.results), *step.results[: self.paused_at]]
        answered, *waiting = step.requests[self.paused_at :]
        allowed = [*waiting, *(request for s in self.due.steps for request in s.requests)]
        for requests, mistake, because in [
            (done, m.FINISHED_CALL_RERUN, "it had its result before the pause"),
            ([answered], m.PAUSED_CALL_RERUN, "a person had answered it"),
        ]:
            calls = _other_than(requests, allowed)
            forbid([Barred(call, mistake, because) for call in calls], run.tool_runs)
        self._judge_paused_reply(run, answered, waiting)
        try:
            start_loop.judge(run, self.due)
        except Failed as failed:
            if failed.mistake in _MISCOUNTS:
                before = f"The run had taken {count(len(self.due.past), 'step')} when it paused."
                failed.mistake, failed.happened = m.STEPS_RESET, f"{before} {failed.happened}"
            raise

    def _judge_paused_reply(self, run: Run, answered: Request, waiting: list[Request]) -> None:
        """Judge what was done with the rest of that reply, before the model was called."""
        step, ran = self.due.past[-1], run.start.tool_runs
        forbid(step.barred, ran)
        if step.halts and not (self.due.ending or self.due.steps) and len(ran) > len(waiting):
            happened = f"{step.halts} raised {quote(step.halts.outcome)}, and more was run."
            raise not_passed_on(step.halts.outcome, run.error, happened)
        if run.error and not run.calls:
            if not (run.error.is_a("Pause") or (step.halts and as_run(step.halts.call) in ran)):
                raise crashed(run.error)
            _judge_waiting(waiting[: len(ran)] if run.error.is_a("Pause") else waiting, ran)
            return
        messages = run.seen[0] if run.calls else read_outcome(run).messages
        _judge_kept(self.saved, messages if run.error else read_outcome(run).messages)
        due, title = conversation(run.task, self.due.past), "The conversation after the resume"
        added = messages[len(due) - len(step.results) - 1 :]
        results = results_for(answered.call, messages)
        given = any(r.get("content") == answered.text and not r.get("is_error") for r in results)
        happened = (
            f"{answered} had paused, and the person answered {quote(answered.text)}. That should "
            "now be its result, as it is and not marked as an error."
        )
        with drawing(lambda: compare(title, [*map(line, due)], [*map(line, messages)])):
            expect(given, m.ANSWER_MISPLACED, happened)
            _judge_waiting(waiting, ran)
            if self.due.steps or self.due.ending:
                judge_results(step, added, title.lower())


def _judge_waiting(waiting: Sequence[Request], ran: Sequence[ToolRun]) -> None:
    try:
        judge_tool_runs(waiting, ran, sent_next=[])
    except Failed as failed:
        if failed.mistake is loop.CALLS_SKIPPED:
            lost = "Not every call that was waiting behind the one that paused was run."
            raise Failed(m.PENDING_CALLS_LOST, lost, failed.comparison) from None
        raise


def _judge_kept(saved: Sequence[Message], resumed: list[Any]) -> None:
    """If the saved messages are back in their places, each has all its keys and values."""
    roles = [isinstance(message, dict) and message.get("role") for message in resumed]
    if roles[: len(saved)] == [message["role"] for message in saved]:
        for number, (before, after) in enumerate(zip(saved, resumed, strict=False), 1):
            kept = {key: after[key] for key in before if key in after}
            if not same(kept, before):
                happened = f"After the save, message {number} differs: {difference(kept, before)}."
                raise Failed(m.STATE_ALTERED, happened)


@dataclass(frozen=True)
class Delegation:
    """A task for one of the tools, and how the second agent ends if it is run."""

    task: str
    ends: Outcome | Exception
    tool: int = 1


def judge_delegations(
    max_steps: int, budget: int, delegations: Sequence[Delegation], seen: list[Any]
) -> None:
    left = {delegation.tool: budget for delegation in delegations}
    for number, (delegation, (runs, ending)) in enumerate(zip(delegations, seen, strict=True), 1):
        steps_left, ends = left[delegation.tool], delegation.ends
        limit, error = min(max_steps, steps_left), ending.error
        setting = (
            f"At call {number}, with {count(steps_left, 'step')} of its budget left, your tool"
        )
        if limit and not runs:
            mistake = (
                m.WRONG_DELEGATION if error and not error.is_a("ToolError") else m.AGENT_NOT_RUN
            )
            if error and error.is_a("ToolError") and (number > 1 or budget <= max_steps):
                mistake = m.BUDGET_MISCOUNTED
            happened = f"{setting} did not run `agent`, and {outcome_of(ending)}."
            raise Failed(mistake, happened, error=error)
        expect(len(runs) < 2, m.AGENT_NOT_RUN, f"{setting} ran `agent` {len(runs)} times.")
        for task, given in runs:
            passed = f"{setting} gave `agent` another task: {difference(task, delegation.task)}."
            expect(task == delegation.task, m.WRONG_DELEGATION, passed)
            due = f"should be {limit}" if steps_left else "should not have run it"
            happened = f"{setting} ran `agent` with the limit {quote(given)}. It {due}."
            too_few = isinstance(given, int) and 0 <= given < limit
            expect(
                given == limit and steps_left,
                m.BUDGET_MISCOUNTED if too_few else m.NO_BUDGET,
                happened,
            )
        _judge_result(ends if runs else None, ending)
        left[delegation.tool] -= ends.steps if runs and isinstance(ends, Outcome) else 0


def _judge_result(ends: Outcome | Exception | None, ending: Any) -> None:
    """`ends` is None where the agent rightly was not run."""
    error, did = ending.error, f"Your tool {outcome_of(ending)}."
    if isinstance(ends, Exception):
        happened = f"The agent raised {quote(ends)}, which should reach the caller. {did}"
        expect_reaches_caller(ends, error, happened)
    elif ends and ends.answer is not None:
        if error and not error.is_a("ToolError"):
            raise crashed(error)
        happened = f"The agent ended as {ends.reason!r}, with {quote(ends.answer)}. {did}"
        expect(not error and ending.value == ends.answer, m.WRONG_DELEGATION, happened)
    else:
        cause = f"The agent ended as {ends.reason!r}" if ends else "No step was left"
        told = error.message if error and error.is_a("ToolError") else ""
        happened = f"{cause}, which calls for a ToolError that says so. {did}"
        expect(told and (not ends or ends.reason in told), m.FAILURE_AS_ANSWER, happened)
