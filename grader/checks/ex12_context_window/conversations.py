"""Conversations to shorten, and the places where they may be cut.

Each `@` in a template becomes a unique mark, by which a judge follows that text wherever it goes.
Marks have one length, so a seed moves no cut point.
"""

import json
import re
from itertools import pairwise
from typing import Any

from grader.checks import Scene, awkward
from grader.kit.messages import Message, ModelReply
from grader.kit.tokens import count_tokens

Messages = list[Message]

_MARK = re.compile(r"N\d{4}_\d{4}")


def written(scene: Scene, template: Any) -> Any:
    """A copy of the template, with a new mark for each `@`."""
    number, (start, *rest) = scene.number(), json.dumps(template).split("@")
    return json.loads(start + "".join(f"N{number}_{at:04}{text}" for at, text in enumerate(rest)))


def edited(messages: Messages, old: str, new: str) -> Messages:
    """A copy, with one text of its JSON replaced by another."""
    return list(json.loads(json.dumps(messages).replace(old, new)))


def marks(value: Any) -> set[str]:
    return set(_MARK.findall(str(value)))


def with_its_words(mark: str, value: Any) -> str:
    """A mark and the words before it, as in 'Result N4821_0003', for a report."""
    return repr(re.findall(rf"(?:\b[A-Za-z]+[ ,_]+){{0,2}}{mark}", str(value))[0])


def long_text(length: int) -> str:
    """A template for text of about this length, with a mark in every hundred characters."""
    return "@" + (" and so on" * 9 + " @") * (length // 100)


def user(content: str = "Note @", **keys: Any) -> Messages:
    return [{"role": "user", "content": content, **keys}]


def block(
    calls: int = 1, result: str = "Result @", said: str = "Next, @", args: Any = None, **keys: Any
) -> Messages:
    """A reply and its results, each with these further keys. Every block uses the same ids."""
    ids = [f"c{number}" for number in range(calls, 0, -1)]
    args = {"item": "Sack @"} if args is None else args
    made = [{"name": "open_@", "args": args, "id": id} for id in ids]
    results = [{"role": "tool", "tool_call_id": id, "content": result, **keys} for id in ids]
    return [{"role": "assistant", "content": said, "tool_calls": made, **keys}, *results]


TASK = user("Find @")
STEP = block()
LARGE = block(2, long_text(400))
ALIKE = edited(STEP, "@", "N0000_0000")
"""A block that is exactly the same each time."""
LONG = TASK + STEP * 6
BUDGET = 320
"""Room for the task and five steps, of which two are recent."""

_ODD = (
    """  It's "@"\n\n- {0} %s \\n  <b>@</b> &amp;\r\n\t```Caf\u00e9 e\u0301 \u6e2f\u5cf6 @``` \n"""
)
_NAMES = [*awkward.NAMES, "provider_data", "tool_call_id", "is_error", "_hidden", "token"]
_KEYS: Any = {"provider_data": {"id": 1}, "name": None, "summary": True, "pinned": True, "_n": 0}
_VALUES = {"a": None, "b": 0, "c": 1 / 3, "d": [{"id": ["@"] * 12}], "e": {"f": {"g": "@"}}}
_SHUFFLED = [block(3)[at] for at in (0, 2, 3, 1)]  # its results are not in the order of its calls
ROWS = [
    block(0) + user() + block(2) + user(),
    user() + user("Summary: @", **_KEYS) + block(said="") + block(0),
    block(args=dict.fromkeys(_NAMES, "@")) + block(args=_VALUES, **_KEYS) + _SHUFFLED,
    block(1, "Error: @") + block(is_error=True) + STEP + block(is_error=True),
    user(_ODD) + block(1, '{"content": "@", "id": "@"}') + block(1, _ODD, _ODD, {"item": _ODD}),
    block(result="") + block(0, said="") + user("") + block(1, " ", "\n", {}) + block(0, said=""),
    ALIKE * 2 + STEP + ALIKE,
    block(12) + STEP + block(7),
    user(long_text(5500)) + block(1, long_text(12_000), long_text(5500), {"a": long_text(5500)}),
]
"""Rows of blocks, among which is every kind."""
MANY = user() * 50 + STEP + user() * 50
TASKS = [user("Find N0000_0000"), user(_ODD + long_text(5500), **_KEYS)]

_DETAILS = {"to": 0, "serial": 2**53, "rate": 1e-15, "sizes": [1, 2], "size": 40}
DETAILED = user("Go on.") * 2 + block(
    1, f"-5 at \u6e2f Quay {'x' * 600} mid {'x' * 600}", args=_DETAILS
)
EDITS_OF_SUBSTANCE = [
    *[("Quay", "quay"), (" mid ", " end "), ("[1, 2]", "[2, 1]"), (str(2**53), str(2**53 + 1))],
    *[("-5 at", "5 at"), ("\\u6e2f", "\\u5cf6"), ("1e-15", "0.0"), ('"to"', '"from"')],
    *[('"from": 0', '"from": null'), ('"from": null, ', "")],
]
"""Changes to `DETAILED`, one after another, that any layout of a request must show."""
EDITS = [
    *EDITS_OF_SUBSTANCE[:3],
    *[("Go on.", "Go on. "), ('"size": 40', '"size": "40"'), ('"c1"', '"c2"'), ("open_", "shut_")],
    *(('"tool",', f'"tool", "{key}": true,') for key in ("is_error", "provider_data")),
]
"""Changes to `DETAILED` that make it another conversation."""

_CALLS = STEP[0]["tool_calls"]
SUMMARY = ModelReply("So far, @")
USABLE = [
    *map(ModelReply, [_ODD, "Summary: @...", "Error: I cannot say", "None", "?", long_text(5500)]),
    ModelReply("A call as well, @", _CALLS, provider_data={"id": "x"}),
]
USELESS = [
    *map(ModelReply, ["", " \t\r\n\u00a0", long_text(3000), "\u6e2f" * 200]),
    *[ModelReply("A whole sentence, @.\n", cut_off=True), ModelReply("", _CALLS)],
]
REPLY = ModelReply("One more sack.", _CALLS)
REPLIES = [
    *[ModelReply(_ODD), ModelReply(), ModelReply("Half of @", cut_off=True)],
    ModelReply("", _CALLS, provider_data={"id": "x"}),
]


class Cuts:
    """A conversation's tails: the task, with the blocks from some one on. Longest first."""

    def __init__(self, messages: Messages) -> None:
        self.messages = messages
        starts = [at for at, message in enumerate(messages) if at and message["role"] != "tool"]
        self._starts = starts or [1]
        task, *blocks = (count_tokens(messages[a:b]) for a, b in pairwise([0, *self._starts, None]))
        self.costs = [task + sum(blocks[at:]) for at in range(len(blocks))]
        self.whole, self.least = self.costs[0], self.costs[-1]

    def within(self, budget: int) -> tuple[Messages, int]:
        """The longest tail that fits, or else the shortest, and its cost."""
        at = next((at for at, cost in enumerate(self.costs) if cost <= budget), -1)
        return [self.messages[0], *self.messages[self._starts[at] :]], self.costs[at]
