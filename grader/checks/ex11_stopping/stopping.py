"""Plays a script to exercise 11's loop, and works out what each step should come to."""

from collections.abc import Sequence

from grader.checking.loop import outcome_mistakes as m
from grader.checking.loop.due import Barred, Due, Step
from grader.checking.loop.loop import Loop
from grader.checking.loop.outcome_ending import OutcomeJudge
from grader.checking.scene import Request
from grader.checks import Play
from grader.kit.messages import Call, ModelReply
from grader.kit.outcome import Outcome, Reason

_STOPPED = {
    "cut-off": (m.CUT_OFF_CALL_RUN, "its reply was cut off"),
    "repeating": (m.RUN_AFTER_STOP, "the run was ending as a repeat"),
    "limit": (m.RUN_AFTER_STOP, "no step was left in which to read its result"),
}


class Stopping:
    """A scene with a terminal tool."""

    def __init__(self, play: Play) -> None:
        self.loop = Loop(play, "run_to_outcome", OutcomeJudge)
        self._scene = play.scene
        self.terminal = f"wrap_up_{play.scene.number()}"  # sorts after every other tool
        play.scene.signatures[self.terminal] = "summary"

    def hand_in(self, gives: str | BaseException | None = None, id: str | None = None) -> Call:
        """A call of the terminal tool."""
        name = "".join(self.terminal)  # equal, and another object, as a real model's would be
        return self._scene.call(name, {"summary": self._scene.phrase()}, gives=gives, id=id)

    def lookalikes(self) -> list[Call]:
        """Calls of two ordinary tools: one name is part of the terminal's, and one holds it."""
        names = [self.terminal[:-1], f"{self.terminal}_draft"]
        self._scene.signatures.update(dict.fromkeys(names, "item"))
        return [self._scene.call(name, {"item": self._scene.number()}) for name in names]

    def ends(
        self,
        reason: Reason | None,
        script: Sequence[ModelReply],
        max_steps: int = 20,
        has_terminal: bool = True,
    ) -> None:
        """The run takes every reply of `script`, and ends so. With None, it ends in a defect."""
        scene, terminal = self._scene, self.terminal if has_terminal else None
        spare = [scene.ask() for _ in range(3)]
        given = {"task": scene.new_task(), "max_steps": max_steps, "terminal": terminal}
        due = [self._step(reply, terminal) for reply in script[:-1]]
        due += [self._step(reply, terminal, reason) for reply in script[-1:]]
        answer = script[-1].text if reason == "answered" else None
        if reason == "finished":
            answer = due[-1].results[0].text
        ending = Outcome(reason, answer, len(script)) if reason else None
        self.loop.follows([*script, *spare], Due(due, ending), **given)

    def _step(self, reply: ModelReply, terminal: str | None, ends: Reason | None = None) -> Step:
        calls = reply.tool_calls
        handed_in = [call for call in calls if call["name"] == terminal]
        lone = len(handed_in) == len(calls) == 1
        barred = []
        if ends in _STOPPED and not (lone and ends == "limit"):
            barred = [Barred(call, *_STOPPED[ends]) for call in calls]
        elif not lone:
            because = "it is a terminal call with other calls beside it"
            barred = [Barred(call, m.TERMINAL_NOT_ALONE, because) for call in handed_in]
        # A declined call is like one with bad arguments: not run, and an error in any words.
        declined = {bar.call["id"]: Request(bar.call, "bad-args") for bar in barred}
        requests = [declined.get(call["id"]) or self._scene.request(call) for call in calls]
        for at, request in enumerate(requests):
            if request.kind == "defect":
                return Step(reply, requests[:at], halts=request)
        if not handed_in or (ends in _STOPPED and not lone):
            return Step(reply, requests, barred)
        mistake = m.FAILED_TERMINAL_ENDS if lone else m.TERMINAL_NOT_ALONE
        return Step(reply, requests, barred, if_finished=mistake)
