"""Judges `run_traced`: as a loop like any other, and by the events that it sends."""

from itertools import groupby
from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checking.loop.due import Due
from grader.checking.loop.loop import Loop
from grader.checking.play import Script
from grader.checks import (
    Failed,
    Mistake,
    Run,
    Scene,
    Student,
    compare,
    crashed,
    expect,
    show,
)
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.traced_loop.scenarios import MODEL_CALLED, watch
from grader.kit.errors import ToolError
from grader.kit.hooks import Event, Redirect
from grader.kit.messages import ModelReply

_KEYS = {
    "iteration_start": ["step"],
    "tool_call": ["step", "tool", "call_id", "status"],
    "iteration_end": ["step"],
    "exit": ["reason", "steps"],
}


class TracedLoop(Loop):
    def judge(self, run: Run, due: Due, ends_itself: bool = True) -> None:
        for earlier, call in zip(run.calls, run.calls[1:], strict=False):
            _require_single_results(call.messages[len(earlier.messages) :], earlier.gave)
        super().judge(run, due, ends_itself)


def _require_single_results(added: list[Any], reply: Any) -> None:
    results = [one for one in added if isinstance(one, dict) and one.get("role") == "tool"]
    if len(results) <= len(getattr(reply, "tool_calls", results)):
        return
    for id, group in groupby(results, lambda result: result.get("tool_call_id")):
        texts = [show(result.get("content"), 80) for result in group]
        happened = f"The call {id} was answered with {' and again with '.join(texts)}."
        expect(len(texts) == 1, m.TWO_RESULTS, happened)


class Trace:
    def __init__(self, student: Student, scene: Scene) -> None:
        self._student = student
        self._scene = scene
        self._outcomes: dict[str, Any] = {}

    def ask(self, *outcomes: str | BaseException | None) -> ModelReply:
        """A reply with a call for each outcome. `None` stands for a tool that does not exist."""
        scene, calls = self._scene, []
        for outcome in outcomes:
            name = scene.name()
            calls.append({"name": name, "args": {"item": scene.number()}, "id": scene.call_id()})
            if outcome is not None:
                self._outcomes[name] = outcome
        return ModelReply(tool_calls=calls)

    def tells(self, script: Script, max_steps: int = 9) -> None:
        """The events of this run are those of the contract, each at its moment."""
        due = self._timeline(script, max_steps)
        seen = self._student.run(watch, script, self._outcomes, self._scene.task, max_steps)
        if seen["error"] and not seen["planted"] and due[-1]["reason"] != "crashed":
            raise crashed(seen["error"])
        timeline = [
            entry if isinstance(entry, str) else _known(*entry) for entry in seen["timeline"]
        ]
        if due[-1]["reason"] == "crashed":
            ending = f"raised {seen['error']!r}" if seen["error"] else "returned as usual"
            source = "The model" if due[-2] == MODEL_CALLED else "A tool"
            happened = (
                f"{source} raised an exception that should reach the caller. The run {ending}."
            )
            if seen["error"] and seen["error"].is_a("UnboundLocalError"):
                raise crashed(seen["error"])
            expect(seen["error"] and seen["planted"], loop.DEFECT_SWALLOWED, happened)
        if timeline != due:
            picture = compare(
                "The run, as it happened", [*map(_line, due)], [*map(_line, timeline)]
            )
            raise Failed(*_fault(due, timeline), picture)

    def _timeline(self, script: Script, max_steps: int) -> list[Any]:
        due: list[Any] = []

        def ending(reason: str, steps: int) -> list[Any]:
            return [*due, {"event": "exit", "reason": reason, "steps": steps}]

        for step, reply in enumerate(script[:max_steps], 1):
            due += [{"event": "iteration_start", "step": step}, MODEL_CALLED]
            if isinstance(reply, BaseException):
                return ending("crashed", step - 1)
            for call in reply.tool_calls:
                outcome = self._outcomes.get(call["name"])
                due += [f"({call['name']} runs)"] * (outcome is not None)
                if not isinstance(outcome, str | ToolError | None):
                    return ending("crashed", step)
                failure = "redirected" if isinstance(outcome, Redirect) else "error"
                status = "ok" if isinstance(outcome, str) else failure
                about = {"tool": call["name"], "call_id": call["id"], "status": status}
                due.append({"event": "tool_call", "step": step, **about})
            due.append({"event": "iteration_end", "step": step})
            if not reply.tool_calls:
                return ending("answered", step)
        return ending("limit", max_steps)


def _known(event: Any) -> Event:
    """An event without the keys that the student added."""
    is_event = isinstance(event, dict) and isinstance(event.get("event"), str)
    expect(is_event, m.WRONG_EVENTS, f'{show(event)} is not a dict with a name under "event".')
    return {key: event[key] for key in ["event", *_KEYS.get(event["event"], [])] if key in event}


def _fault(due: list[Any], timeline: list[Any]) -> tuple[Mistake, str]:
    ours, theirs = ([one for one in run if isinstance(one, dict)] for run in (due, timeline))
    exits = [event for event in theirs if event["event"] == "exit"]
    if len(ours) > 1 and len(theirs) > 1 and len(exits) == len(theirs):
        return m.WRONG_EVENTS, "Every event that was sent now reads as the last. Is it one dict?"
    if len(exits) != 1 and (theirs or len(ours) == 1):
        reason = ours[-1]["reason"]
        return m.EXIT_NOT_ONCE, f"A run that ended as {reason!r} sent {len(exits)} exit events."
    for wanted, sent in zip(ours, [*theirs, None], strict=False):
        if wanted == sent:
            continue
        happened = f"The next event should be `{_line(wanted)}`, and was `{_line(sent)}`."
        if sent and sent["event"] == wanted["event"] == "exit":
            return m.WRONG_EXIT, happened
        only_status = (
            sent and "status" in sent and wanted == {**sent, "status": wanted.get("status")}
        )
        return m.WRONG_STATUS if only_status else m.WRONG_EVENTS, happened
    if len(theirs) > len(ours):
        return m.WRONG_EVENTS, f"After the exit came `{_line(theirs[len(ours)])}`."
    skipped = [entry for entry in due if entry not in timeline]
    if skipped:
        return loop.CALLS_SKIPPED, f"The events are right, but this never happened: {skipped[0]}."
    return m.EVENTS_MISTIMED, "The events are right, but not their places among the calls."


def _line(entry: Any) -> str:
    if not isinstance(entry, dict):
        return entry or "nothing"
    fields = [f"{key}={value!r}" for key, value in entry.items() if key != "event"]
    return " ".join([entry["event"], *fields])
