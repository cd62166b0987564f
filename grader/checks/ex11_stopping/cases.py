"""Builds the cases of exercise 11."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

from grader.checking.evidence import abridged, quote_call
from grader.checking.findings import blamed
from grader.checking.loop.loop import Loop
from grader.checking.loop.mistakes import MESSAGES_MUTATED
from grader.checking.loop.outcome_scripts import ScriptWriter, blame_same_ids
from grader.checks import Case, Scene, awkward, expect, quote
from grader.checks.ex11_stopping.judge import (
    Round,
    due_run,
    judge_declined,
    judge_reason,
    judge_repeat,
)
from grader.checks.ex11_stopping.mistakes import TERMINAL_MISTAKEN
from grader.checks.ex11_stopping.scenarios import ask_why_stop, call_with_list
from grader.kit.errors import ToolError
from grader.kit.messages import Call, Message, ModelReply

DETAILS = {
    "none": "",
    "errors": ", and every result was an error",
    "one error": ', and only one reply\'s results had "is_error"',
    "new ids": ", with new ids each time",
    "swapped ids": ", with the same ids in another order",
    "remarks": ", with other text beside the calls",
    "key order": ", with the keys of the args in another order, at every depth",
    "follow-ups": ", with user messages in between",
    "extra keys": ", and the messages had extra keys",
}
"""What must make no difference to `is_repeating`, and how a report says that it was there."""


def repeat_case(rounds: Sequence[Round], detail: str = "none") -> Case:
    """The last round has no results yet. An empty round is an answer."""

    def judge(seen: tuple[Any, bool]) -> None:
        expect(seen[1], MESSAGES_MUTATED, "is_repeating changed the list that it was given.")
        judge_repeat(rounds, DETAILS[detail], seen[0])

    def written_out() -> str:
        lines = []
        for number, round in enumerate(rounds, 1):
            told = number < len(rounds)
            calls = [quote_call(n, args) + f" -> {quote(r)}" * told for n, args, r in round]
            shown = f"{len(calls)} calls" if len(calls) > 3 else ", ".join(calls)
            lines.append(f"reply {number}: {shown or 'an answer'}")
        return "\n".join(abridged(lines, 0, 5))

    return Case(call_with_list, ("is_repeating", _messages(rounds, detail)), judge, written_out)


def _messages(rounds: Sequence[Round], detail: str) -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": "Where is my parcel?"}]
    for number, round in enumerate(rounds, 1):
        odd_one, last = number == len(rounds) - 1, number == len(rounds)
        ids = [f"c{number}_{at}" if detail == "new ids" else f"c{at}" for at in range(len(round))]
        if odd_one and detail == "swapped ids":
            ids.reverse()
        text = f"Try {number}." if detail == "remarks" or not round else ""
        extra = {"logged_at": number} if detail == "extra keys" else {}
        failed = detail == "errors" or (odd_one and detail == "one error")
        calls, results = [], []
        for id, (name, args, result) in zip(ids, round, strict=True):
            if odd_one:  # through JSON, so that equal values are not the same objects
                written = json.dumps([name, args, result], sort_keys=detail == "key order")
                name, args, result = json.loads(written)
            calls.append({"name": name, "args": args, "id": id})
            flag = {"is_error": True} if failed else {}
            results.append({"role": "tool", "tool_call_id": id, "content": result, **flag, **extra})
        messages += [ModelReply(text, calls).as_message() | extra, *([] if last else results)]
        if not round or (detail == "follow-ups" and not last):
            messages.append({"role": "user", "content": f"Any news, on day {number}?"})
            messages += messages[:1] if detail == "follow-ups" else []  # the task, once more
    return messages


def lookups(scene: Scene, calls: int = 1) -> Round:
    """The keys of each call's args are not in sorted order, at any depth."""
    name = scene.name()
    return [
        (f"{name}_{at}", {"to": [{"y": at, "x": 1}], "item": scene.number()}, scene.phrase())
        for at in range(calls)
    ]


def changed(round: Round, at: int, change: str) -> Round:
    """`round`, with one thing changed at the call in place `at`."""
    name, args, result = call = round[at]
    other = round[at - 1]
    changes: dict[str, dict[int, Round]] = {
        "name": {at: [(name.upper(), args, result)]},
        "args": {at: [(name, {**args, "item": -1}, result)]},
        "key added": {at: [(name, {**args, "size": 1}, result)]},
        "key dropped": {at: [(name, {"to": args["to"]}, result)]},
        "result": {at: [(name, args, f"{result}!")]},
        "doubled": {at: [call, call]},
        "dropped": {at: []},
        "calls swapped": {at: [other], at - 1: [call]},
        "results swapped": {at: [(name, args, other[2])], at - 1: [(*other[:2], result)]},
    }
    return [new for place, old in enumerate(round) for new in changes[change].get(place, [old])]


def near_rounds(scene: Scene) -> list[tuple[Round, Round]]:
    """Pairs of rounds that differ, but only just."""
    [(name, args, result)] = lookups(scene)
    results = [*awkward.near_texts(scene), ("3 to go", "2 to go"), ("a\nb\nc", "a\nd\nc")]
    moved: list[tuple[Sequence[str], Sequence[str]]]
    moved = [(("ab", "c"), ("a", "bc")), (("a", ""), ("", "a")), (("a", "c"), ("b", "c"))]
    moved.append((("a", "a", "b"), ("a", "b", "b")))
    moved += [((f"a{joint}b", "c"), ("a", f"b{joint}c")) for joint in ("\n", " ", ",", ", ", "|")]
    return [
        *(([(name, a, result)], [(name, b, result)]) for a, b in awkward.near_args(scene)),
        *(([(name, args, a)], [(name, args, b)]) for a, b in results),
        *(([(name, args, r) for r in a], [(name, args, r) for r in b]) for a, b in moved),
        ([(name, {"name": 1}, result)], [(f"{name}s", {"name": 1}, result)]),
    ]


def decline_case(calls: list[Call], why: str) -> Case:
    def judge(seen: tuple[Any, bool]) -> None:
        expect(seen[1], MESSAGES_MUTATED, "decline changed the list that it was given.")
        judge_declined(calls, why, seen[0])

    given = f"calls={quote(calls)}\nwhy={quote(why)}"
    return Case(call_with_list, ("decline", calls, why), judge, lambda: given)


class TerminalScripts(ScriptWriter):
    """Adds the words for a terminal tool, and for ordinary tools with names much like its own."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.terminal = f"wrap_up_{scene.number()}"  # sorts after every other tool

    def hand_in(self, gives: str | BaseException | None = None) -> Call:
        return self.call(self.terminal, gives)

    def refused(self) -> Call:
        """Always the same call, even in its id, since an error result may quote that."""
        call = self.call(self.terminal, ToolError("The report is too short."), item=7)
        call["id"] = "c1"
        return call

    def same_hand_in(self) -> Call:
        return self.call(self.terminal, item=7)

    def bare_hand_in(self) -> Call:
        self.scene.signatures[self.terminal] = "item=DEFAULT"
        return self.scene.call(self.terminal, {})

    def hand_in_bug(self) -> Call:
        return self.hand_in(TypeError(self.scene.phrase()))

    def name_shorter(self) -> Call:
        return self.call(self.terminal[:-1])

    def name_longer(self) -> Call:
        return self.call(f"{self.terminal}_draft")

    def name_in_capitals(self) -> Call:
        return self.call(self.terminal.upper())


def why_stop_case(scene: Scene, calls: str, text: str) -> Case:
    """One reply, with every mix of the other arguments."""
    writer = TerminalScripts(scene)
    [reply] = writer.script(calls, text)
    rows = list(product([False, True], [writer.terminal, None], [2, 1, 0], [False, True]))

    def judge(reasons: list[Any]) -> None:
        for (cut_off, terminal, steps_left, repeating), found in zip(rows, reasons, strict=True):
            reply.cut_off = cut_off
            judge_reason(reply, terminal, steps_left, repeating, found)

    names = [call["name"] for call in reply.tool_calls]
    given = f"a reply with text={text!r}, which calls {', '.join(names) or 'no tool'}"
    return _blamed(Case(ask_why_stop, (reply, rows), judge, lambda: given), calls)


def run_case(
    loop: Loop,
    replies: str,
    spare_steps: int = 9,
    cut_off: bool = False,
    text: str = "",
    same_ids: bool = False,
    has_terminal: bool = True,
    handed_in: str | None = None,
) -> Case:
    """The limit allows `replies`, and `spare_steps` more. An answer follows them.

    `cut_off` is for the last of them. `handed_in` is the result of a terminal call that is added.
    """
    scene = loop.play.scene.fresh()
    writer = TerminalScripts(scene)
    script = writer.script(replies, text, same_ids)
    if handed_in is not None:
        script.append(ModelReply(text, [writer.hand_in(handed_in)]))
    if cut_off:
        script[-1].cut_off = True
    max_steps, terminal = len(script) + spare_steps, writer.terminal if has_terminal else None
    script.append(scene.answer)
    due = due_run(scene, script, max_steps, terminal)
    case = loop.on(scene).case(script, due, max_steps=max_steps, terminal=terminal)
    return _blamed(case, replies, same_ids)


def _blamed(case: Case, replies: str, same_ids: bool = False) -> Case:
    """Names the odd ids or names as the cause. The case without them is played too."""
    if same_ids:
        return blame_same_ids(case)
    if "name_" in replies:
        return blamed(case, TERMINAL_MISTAKEN, "A tool's name was much like the terminal tool's.")
    return case
