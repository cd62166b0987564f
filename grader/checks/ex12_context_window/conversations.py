"""Seeded conversations. Their texts have fixed lengths, so a seed moves no cut point."""

import re
from collections.abc import Sequence
from typing import Any

from grader.checks import Scene, compare
from grader.kit.messages import Message
from grader.kit.pictures import describe, shorten
from grader.kit.tokens import count_tokens
from grader.report.data import Comparison

TEXT = re.compile(r"Note \d{4} x* end \d{4}")
"""Finds what `text` made."""


def text(scene: Scene, length: int = 24) -> str:
    """Unique letters, digits and spaces. Both ends are unique, so that a cut shows."""
    return f"Note {scene.number()} ".ljust(length - 9, "x") + f" end {scene.number()}"


def user(scene: Scene, length: int = 24) -> list[Message]:
    return [{"role": "user", "content": text(scene, length)}]


def block(scene: Scene, calls: int = 1, length: int = 24) -> list[Message]:
    """A reply and its results, each of this length. Every block uses the same ids."""
    made = [
        {"name": f"tool{scene.number()}", "args": {"item": text(scene)}, "id": f"c{n}"}
        for n in range(1, calls + 1)
    ]
    reply = {"role": "assistant", "content": text(scene), "tool_calls": made}
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": text(scene, length)}
        for call in made
    ]
    return [reply, *results]


def steady(scene: Scene, blocks: int) -> list[Message]:
    """A task, and blocks of one call each."""
    return user(scene) + [message for _ in range(blocks) for message in block(scene)]


def varied(scene: Scene) -> list[Message]:
    """Blocks of every kind and size, with extra keys and an argument that is not text."""
    messages = user(scene, 90) + block(scene) + block(scene, 3) + block(scene, 0) + user(scene)
    messages += block(scene, 1, 400) + block(scene) + block(scene, 2)
    messages[-1]["is_error"] = messages[2]["is_error"] = True
    messages[3]["tool_calls"][1]["args"]["serial"] = scene.number() * 10_000 + scene.number()
    messages[-3]["provider_data"] = {"signature": text(scene)}
    return messages


def tails(messages: Sequence[Message]) -> list[list[Message]]:
    """Every list that a trim may give, from the whole conversation down to the least."""
    starts = [at for at in range(1, len(messages)) if messages[at]["role"] != "tool"]
    return [[messages[0], *messages[at:]] for at in starts or [1]]


class Cuts:
    """The tails of a conversation and their costs, counted once for all the budgets."""

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages
        task, *rest = (count_tokens([message]) for message in messages)
        self._priced = [
            (tail, task + sum(rest[len(messages) - len(tail) :])) for tail in tails(messages)
        ]
        self.whole = self._priced[0][1]
        self.shortest, self.least = self._priced[-1]

    def within(self, budget: int) -> list[Message] | None:
        """The longest tail that fits, if any does."""
        return next((tail for tail, cost in self._priced if cost <= budget), None)


def cut_points(messages: Sequence[Message]) -> list[int]:
    """For each message, the budget that just reaches back to it, and one token less."""
    costs = [count_tokens([messages[0], *messages[at:]]) for at in range(1, len(messages))]
    return [budget for cost in costs for budget in (cost, cost - 1)]


def picture(title: str, expected: Sequence[Any], actual: Sequence[Any]) -> Comparison:
    return compare(title, [*map(line, expected)], [*map(line, actual)])


def line(message: Any) -> str:
    speaker, said = describe(message)
    calls = message.get("tool_calls") if isinstance(message, dict) else None
    if isinstance(calls, list) and calls and all(isinstance(call, dict) for call in calls):
        said = "asks for " + ", ".join(f"[{call.get('id')}] {call.get('name')}" for call in calls)
    return f"{speaker}: {shorten(said, 60)}"
