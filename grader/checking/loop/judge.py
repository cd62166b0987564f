"""Plays a script to a student's `run_agent`, and judges the whole run against the contract.

The first thing that goes wrong is the finding. Where one run cannot tell two causes apart, a few
plain runs more settle it.
"""

from collections.abc import Sequence
from typing import Any

from grader.checking.loop import mistakes as m
from grader.checking.loop.history import History, is_course_format, text_of
from grader.checking.loop.limit import LIMIT_REACHED, fault_of_limit
from grader.checking.loop.tool_runs import ENDED_BY, ToolRun, crash_during, judge_tool_runs
from grader.checking.play import ModelCall, Play, Run
from grader.checking.scene import Request
from grader.engine.exercise import Failed, Mistake, compare, expect
from grader.engine.general_mistakes import crashed
from grader.engine.observations import show
from grader.kit.messages import ModelReply
from grader.kit.pictures import count
from grader.report.data import Comparison

_OWN_SHAPE = (
    "Your messages have a shape of their own, which is fine here. From exercise 4 on they must be "
    "in the course format."
)


class Loop:
    """`any_shape` accepts messages that are not in the course format."""

    def __init__(self, play: Play, any_shape: bool = False) -> None:
        self._play = play
        self._scene = play.scene
        self._any_shape = any_shape

    def follows(self, script: Sequence[ModelReply], **given: Any) -> Run:
        """The run ends where the contract says: at an answer, a tool's defect, or the limit."""
        run = self._play("run_agent", script=script, **given)
        self.judge(run, script)
        return run

    def judge(self, run: Run, script: Sequence[ModelReply], ends_itself: bool = True) -> None:
        """With `ends_itself` false, only the steps are judged, and not how the run ended."""
        calls = [call for call in run.calls if not isinstance(call.gave, BaseException)]
        due = self._replies_due(script, run.max_steps)
        self._judge_start(run)
        self._remember(run, due)
        self._judge_steps(run, calls[: len(due)], due)
        if not ends_itself:
            return
        if len(calls) > len(due):
            raise self._went_on(run, due, calls)
        if len(calls) < len(due):
            raise self._stopped(run, due, calls)
        self._judge_ending(run, due, calls)

    def _requests(self, reply: ModelReply) -> list[Request]:
        """A reply's requests, up to the first defect."""
        requests = [self._scene.request(call) for call in reply.tool_calls]
        kinds = [request.kind for request in requests]
        return requests[: kinds.index("defect") + 1] if "defect" in kinds else requests

    def _defect(self, replies: Sequence[ModelReply]) -> Request | None:
        """The defect in the last of these replies."""
        requests = self._requests(replies[-1]) if replies else []
        return requests[-1] if requests and requests[-1].kind == "defect" else None

    def _replies_due(self, script: Sequence[ModelReply], limit: int | None) -> list[ModelReply]:
        due: list[ModelReply] = []
        for reply in script[:limit]:
            due.append(reply)
            if not reply.tool_calls or self._defect(due):
                break
        return due

    def _judge_start(self, run: Run) -> None:
        kind = run.sent_instead_of_list
        first = m.HISTORY_RESET if run.calls else m.WRONG_FIRST_MESSAGE
        expect(not kind, first, f"The model was sent a {kind}, and not a list of messages.")
        judge_tool_runs([], run.start.tool_runs)
        earlier = self._play.student.memory.get("earlier texts", set())
        opening = run.seen[0] if run.calls else []
        text = text_of(opening)
        old = any(said != run.task and said in text for said in earlier)
        repeated = run.task in earlier and len(opening) > 2
        if old or repeated:
            history = History([{"role": "user", "content": run.task}], self._any_shape)
            happened = (
                f"A new run, for the task {run.task!r}, began with an earlier run's messages."
            )
            raise Failed(m.HISTORY_SHARED, happened, history.picture(opening, _sent_on(1)))

    def _remember(self, run: Run, due: list[ModelReply]) -> None:
        """Keep what would show that a later run does not start afresh."""
        memory = self._play.student.memory
        results = [r.text for reply in due[:1] for r in self._requests(reply) if r.kind == "works"]
        memory.setdefault("earlier texts", set()).update(filter(None, [run.task, *results]))
        if run.calls:
            memory["called a model"] = True

    def _judge_steps(self, run: Run, calls: list[ModelCall], due: list[ModelReply]) -> None:
        history = History([{"role": "user", "content": run.task}], self._any_shape)
        earlier: list[ToolRun] = []
        for step, call in enumerate(calls):
            history.judge(call.messages, _sent_on(step + 1))
            requests = self._requests(due[step])
            sent_next = calls[step + 1].messages if step + 1 < len(calls) else None
            passed_over = not call.tool_runs and any(request.runs_tool for request in requests)
            if sent_next == call.messages and passed_over and run.tool_runs:
                again = (
                    f"Call {step + 2} sent the same messages again, and no tool had run between."
                )
                raise Failed(m.MODEL_CALLED_TWICE, again)
            if self._defect(due[: step + 1]) and len(call.tool_runs) > len(requests):
                return  # it went on past the defect, which is the thing to report
            history.add(due[step], requests)
            try:
                judge_tool_runs(requests, call.tool_runs, earlier=earlier, sent_next=sent_next)
            except Failed as failed:
                if failed.mistake is m.CALLS_SKIPPED and sent_next is not None:
                    failed.comparison = history.picture(sent_next, _sent_on(step + 2))
                raise
            earlier += call.tool_runs
        if self._any_shape and calls and not all(map(is_course_format, calls[-1].messages)):
            self._play.student.note(_OWN_SHAPE)

    def _went_on(self, run: Run, due: list[ModelReply], calls: list[ModelCall]) -> Failed:
        picture = self._timeline(run, due, calls)
        if defect := self._defect(due):
            return self._swallowed(defect, run, calls)
        if due and not due[-1].tool_calls:
            mistake = m.ANSWER_IGNORED if due[-1].text else m.EMPTY_ANSWER_IGNORED
            happened = f"The model answered {due[-1].text!r}, with no calls, and was called again."
            return Failed(mistake, happened, picture)
        limit, made = len(due), len(calls)
        plain = made == len(run.calls) and all(self._is_plain(reply) for reply in due)
        here = m.LIMIT_OFF_BY_ONE if made == limit + 1 else m.LIMIT_IGNORED
        mistake = fault_of_limit(self._play) or (here if plain else m.LIMIT_COUNTS_WRONG_THING)
        more = " It only stopped because the script ran out." if calls[-1].gave is None else ""
        return Failed(mistake, _limit_text(run, made) + more, picture)

    def _stopped(self, run: Run, due: list[ModelReply], calls: list[ModelCall]) -> Failed:
        made = len(calls)
        requests = self._requests(due[made - 1]) if calls else []
        ran = calls[-1].tool_runs if calls else []
        failures = [request for request in requests if request.kind in ENDED_BY]
        failure = next(filter(self._ends_a_run, failures), None)
        if run.error:
            on_purpose = run.error.frames and run.error.frames[-1].source.startswith("raise ")
            if failures and not failure:
                if not on_purpose:
                    return crashed(run.error)
            elif failure or not calls or not on_purpose or len(ran) < len(requests):
                return crash_during(requests, ran, run.error)
        picture = self._timeline(run, due, calls)
        ended = f"your code {_ending(run)}"
        general = fault_of_limit(self._play) if run.max_steps is not None else None
        if general is m.MODEL_NOT_CALLED or (not calls and not general and run.max_steps != 1):
            return Failed(m.MODEL_NOT_CALLED, f"Without a call of the model, {ended}.", picture)
        tight = run.max_steps == len(due) and run.result == LIMIT_REACHED
        if general and general is not m.STOPS_EARLY:
            return Failed(general, f"{_limit_text(run, made)} Then {ended}.", picture)
        if not general and calls and due[made - 1].text and not tight:
            said = f"The model said {due[made - 1].text!r} and asked for a tool in the same reply"
            return Failed(m.TEXT_TAKEN_AS_FINAL, f"{said}. Then {ended}.", picture)
        if not general and failure and not tight:
            mistake, fault = ENDED_BY[failure.kind]
            return Failed(mistake, f"{failure} {fault}. Then {ended}.", picture)
        if not general and tight:
            mistake = m.LIMIT_OFF_BY_ONE if run.max_steps == 1 else m.LIMIT_COUNTS_WRONG_THING
            return Failed(mistake, f"{_limit_text(run, made)} Then {ended}.", picture)
        happened = f"After {count(made, 'call')} the model was still asking for tools, and {ended}."
        if failures and not general:
            happened += " It goes on after one failed call, and should after any number."
        return Failed(m.STOPS_EARLY, happened, picture, run.error)

    def _ends_a_run(self, failure: Request) -> bool:
        """Whether this failure is enough by itself, with none before it."""
        script = [ModelReply(tool_calls=[failure.call]), self._scene.answer]
        return len(self._play("run_agent", script=script).calls) < len(script)

    def _judge_ending(self, run: Run, due: list[ModelReply], calls: list[ModelCall]) -> None:
        if defect := self._defect(due):
            ran = calls[-1].tool_runs
            if run.error and len(ran) < sum(r.runs_tool for r in self._requests(due[-1])):
                raise crash_during(self._requests(due[-1]), ran, run.error)
            if not run.error_is_planted or len(ran) > len(self._requests(due[-1])):
                raise self._swallowed(defect, run, calls)
            return
        at_limit = not due or bool(due[-1].tool_calls)
        wanted = LIMIT_REACHED if at_limit else due[-1].text
        if run.error is None and run.result == wanted:
            return
        picture = self._timeline(run, due, calls)
        if at_limit:
            happened = f"With max_steps={run.max_steps} and no answer, your code {_ending(run)}."
            raise Failed(m.WRONG_LIMIT_VALUE, happened, picture, run.error)
        mistake = self._why_no_answer(run, wanted, len(due))
        if run.error and mistake is m.WRONG_RETURN_VALUE:
            raise crashed(run.error)
        last = f" on call {len(due)} of {len(due)}" if mistake is m.LAST_ANSWER_LOST else ""
        happened = f"The model answered {wanted!r}{last}, and your code {_ending(run)}."
        raise Failed(mistake, happened, picture, run.error)

    def _why_no_answer(self, run: Run, answer: str, steps: int) -> Mistake:
        ask = self._scene.ask(text=self._scene.phrase())
        ordinary = self._play("run_agent", script=[ask, self._scene.answer])
        if ordinary.result == self._scene.answer.text:
            if not answer:
                return m.EMPTY_ANSWER_IGNORED
            if steps == run.max_steps and (run.error or run.result in (LIMIT_REACHED, None)):
                return m.LAST_ANSWER_LOST
        return m.WRONG_RETURN_VALUE

    def _swallowed(self, defect: Request, run: Run, calls: list[ModelCall]) -> Failed:
        raised = f"{defect} has a bug, and raised {show(defect.outcome)}"
        if run.error:
            happened = f"{raised}. What reached the caller was not that same exception, at once."
            return Failed(m.DEFECT_SWALLOWED, happened, error=run.error)
        happened = f"{raised}. That should reach the caller, but your code {_ending(run)}."
        return Failed(m.DEFECT_SWALLOWED, happened)

    def _is_plain(self, reply: ModelReply) -> bool:
        return not reply.text and [r.kind for r in self._requests(reply)] == ["works"]

    def _timeline(self, run: Run, due: list[ModelReply], calls: list[ModelCall]) -> Comparison:
        def step(reply: Any) -> str:
            if reply is None:
                return "the model is called again"
            names = ", ".join(call["name"] for call in reply.tool_calls)
            return f"the model asks for {names}" if names else f"the model answers {reply.text!r}"

        answer = due[-1].text if due and not due[-1].tool_calls else LIMIT_REACHED
        expected = [*map(step, due), f"returned {answer!r}"]
        actual = [step(call.gave) for call in calls]
        ran_out = bool(calls) and calls[-1].gave is None
        return compare("The run, step by step", expected, actual + [_ending(run)] * (not ran_out))


def _sent_on(call: int) -> str:
    return f"the list sent on call {call}"


def _ending(run: Run) -> str:
    return f"raised {run.error!r}" if run.error else f"returned {show(run.result)}"


def _limit_text(run: Run, made: int) -> str:
    return f"With max_steps={run.max_steps}, your loop took {count(made, 'step')}."
