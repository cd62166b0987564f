"""Builds the cases of exercise 13."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from grader.checking.loop.loop import Loop, script_lines
from grader.checking.loop.outcome_scripts import ScriptWriter, blame_same_ids
from grader.checking.scene import Request
from grader.checks import Case, Run, quote
from grader.checks.ex13_pausing import judge, scenarios
from grader.kit.messages import Call, Message, ModelReply
from grader.kit.outcome import Outcome
from grader.kit.pause import Pause
from grader.stage.planted import caused_by

COLLIDING = {"steps": 0, "question": "", "pending": [], "id": None, "name": 1 / 3, "_seen": False}
"""Keys that a saved state is likely to use too, with values that are easy to lose."""


class PausingRun(ScriptWriter):
    """A script, and then an answer. `text` is the task, and all that is asked or said."""

    def __init__(
        self, loop: Loop, replies: str, text: str | None = None, same_ids: bool = False
    ) -> None:
        super().__init__(loop.play.scene.fresh())
        self._loop, self._text, self._same_ids = loop.on(self.scene), text, same_ids
        self.task = text or self.scene.task
        answer = self.scene.answer if text is None else ModelReply(text)
        self._script = [*self.script(replies, text or "", same_ids), answer]
        self._first = judge.due_run(self.scene, self._script, len(self._script))

    def shift_ids(self, by: int) -> None:
        """Every reply uses the ids of the one before it, moved on by so many places."""
        self._same_ids = True
        for number, reply in enumerate(self._script):
            for at, call in enumerate(reply.tool_calls):
                call["id"] = f"c{(at + number * by) % 3 + 1}"

    def pause(self) -> Call:
        """Other calls of the same tool do not pause."""
        return self.work(Pause(self.scene.phrase() if self._text is None else self._text))

    def same_pause(self) -> Call:
        return self.poll(Pause("Shall I?"))

    def echo(self) -> Call:
        return self.work(self._text or "")

    def odd_args(self) -> Call:
        return self.scene.call(self.scene.tool("**extra"), dict(COLLIDING))

    def bug_from_pause(self) -> Call:
        return self.work(caused_by(RuntimeError(self.scene.phrase()), Pause("Now?")))

    def start(self, spare_steps: int = 9) -> Case:
        """The limit allows every reply before the added answer, and `spare_steps` more."""
        max_steps = len(self._script) - 1 + spare_steps
        due = judge.due_run(self.scene, self._script, max_steps)

        def judge_run(run: Run) -> None:
            self._loop.judge(run, due)
            judge.judge_json(run)

        given: dict[str, Any] = {"task": self.task, "max_steps": max_steps}
        case = self._loop.play.case("start_run", judge_run, self._script, **given)
        return self._finished(case, len(due.steps), f"max_steps={max_steps}")

    def paused(self, **extra: Any) -> Outcome:
        """The outcome at the first pause. Each message gets the `extra` keys too."""
        assert self._first.ending
        messages = judge.conversation(self.task, self._first.steps)
        return replace(self._first.ending, messages=[{**m, **extra} for m in messages])

    def resumes(self, answer: str, steps_left: int = 9, extra: Message | None = None) -> Case:
        """Saves and resumes at every pause. `steps_left` is counted from the first."""
        outcome = self.paused(**extra or {})
        max_steps = max(0, outcome.steps + steps_left)
        cases = self._resumes(answer, max_steps, outcome.messages)

        def judge_each(seen: list[Any]) -> None:
            for case, (saving, record) in zip(cases, seen, strict=True):
                judge.read_saved(saving)
                case.judge(record)

        case = Case(scenarios.save_and_resume, (outcome, [c.args for c in cases]), judge_each)
        setting = f"resumed at each pause with answer={quote(answer)} and max_steps={max_steps}"
        setting += f"\nevery saved message also has {quote(extra)}" * bool(extra)
        return self._finished(case, max(outcome.steps, max_steps), setting)

    def resume(self, saved: str, answer: str) -> Case:
        """Resumes a text that was saved at the first pause."""
        [case] = self._resumes(answer, len(self._script), [], saved=saved)
        return self._finished(case, len(self._script), f"resumed with answer={quote(answer)}")

    def _resumes(
        self, answer: str, max_steps: int, kept: Sequence[Message], **given: Any
    ) -> list[Case]:
        cases, due = [], self._first
        while due.ending and due.ending.reason == "paused":
            *earlier, paused = *due.past, *due.steps
            at, calls = len(paused.results), paused.reply.tool_calls
            settled = [*paused.results, Request(calls[at], "works", answer)]
            past = [*earlier, judge.due_step(self.scene, paused.reply, settled)]
            due = judge.due_run(self.scene, self._script, max_steps, past)
            judge_run = partial(judge.Resume(due, at, kept).judge, self._loop)
            # The second model is never used. Its script tells the tools about the waiting calls.
            plan = [(self._script[len(past) :], 1), ([ModelReply("", calls[at + 1 :])], 1)]
            given |= {"task": self.task, "answer": answer, "max_steps": max_steps}
            cases.append(self._loop.play.case("resume_run", judge_run, plan=plan, **given))
        return cases

    def _finished(self, case: Case, replies: int, setting: str) -> Case:
        def written_out() -> str:
            lines = script_lines(self.scene, self._script[:replies])
            return "\n".join([f"task={quote(self.task)}, {setting}", *lines])

        case = replace(case, given=written_out)
        return blame_same_ids(case) if self._same_ids else case


def refusal_case(outcome: Outcome) -> Case:
    judge_seen = partial(judge.judge_refusal, outcome.reason)
    given = f"{outcome!r}, with question={outcome.question!r}"
    return Case(scenarios.save, [outcome], judge_seen, lambda: given)


def delegation_case(max_steps: int, budget: int, delegations: Sequence[judge.Delegation]) -> Case:
    def written_out() -> str:
        lines = [
            f"call {number}, of tool {d.tool}: task={quote(d.task)}. If run: {quote(d.ends)}"
            for number, d in enumerate(delegations, 1)
        ]
        return "\n".join([f"max_steps={max_steps}, budget={budget}", *lines])

    plan = [(d.tool, d.task, d.ends) for d in delegations]
    judge_seen = partial(judge.judge_delegations, max_steps, budget, delegations)
    return Case(scenarios.delegate, (max_steps, budget, plan), judge_seen, written_out)
