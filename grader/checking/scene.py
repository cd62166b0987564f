"""Seeded material for one check. A seed changes the values in a scenario, never its shape."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from grader.checking.evidence import quote_call
from grader.engine.worker import GraderFault
from grader.kit.errors import ToolError
from grader.kit.messages import Call, ModelReply

_VERBS = ["find", "weigh", "trace", "price", "stamp", "sort", "count"]
_THINGS = ["parcel", "letter", "crate", "sack", "card", "barrel", "trunk"]
_PLACES = ["Skerry", "Eastport", "Gullwick", "North Point", "the Quay", "Beacon Hill"]
_MOST_NUMBERS = 8000


@dataclass(frozen=True)
class Request:
    """A call in a script, and what should come of it: a result, or an error to raise."""

    call: Call
    kind: Literal["works", "tool-error", "unknown-tool", "bad-args", "defect"]
    outcome: Any = None

    @property
    def runs_tool(self) -> bool:
        return self.kind not in ("unknown-tool", "bad-args")

    @property
    def text(self) -> str:
        """What its tool message must hold."""
        if self.kind == "unknown-tool":
            return str(self.call["name"])
        return "" if self.kind == "bad-args" else str(self.outcome)

    def __str__(self) -> str:
        return quote_call(self.call["name"], self.call["args"])


class Scene:
    """`taken` and `names` hold the numbers and the tools' names of one submission's earlier scenes.

    Code that keeps values from run to run would score by luck if they could come up twice.
    """

    def __init__(
        self, seed: str | random.Random, taken: set[int], names: set[str] | None = None
    ) -> None:
        self.random = seed if isinstance(seed, random.Random) else random.Random(seed)
        self.signatures: dict[str, str] = {}
        """The parameters of each tool, by its name."""
        self._requests: dict[int, Request] = {}
        self._own: set[int] = set()
        self._taken = taken
        self._names = set() if names is None else names

    def fresh(self) -> "Scene":
        """A scene with none of this one's tools and calls, and other values."""
        return Scene(self.random, self._taken, self._names)

    def number(self) -> int:
        """Four digits that have not been used before."""
        if len(self._taken) >= _MOST_NUMBERS:
            self._taken.intersection_update(self._own)
        if len(self._own) >= _MOST_NUMBERS:
            raise GraderFault(f"One check may use at most {_MOST_NUMBERS} numbers of its scene.")
        number = 1000 + int(self.random.random() * 9000)
        while number in self._taken:  # no second draw, so that the scene's other values stay
            number = 1000 + (number - 1000 + 7919) % 9000
        self._own.add(number)
        self._taken.add(number)
        return number

    def phrase(self) -> str:
        """Unique text of letters, digits and spaces, such as `Crate 4821 at Skerry`."""
        thing, place = self.random.choice(_THINGS), self.random.choice(_PLACES)
        return f"{thing.capitalize()} {self.number()} at {place}"

    def name(self) -> str:
        """A name for a tool that has not been used before, such as `weigh_crate`."""
        name = f"{self.random.choice(_VERBS)}_{self.random.choice(_THINGS)}"
        number = self.number()  # drawn either way, so that the scene's other values stay
        if name in self._names:  # the number goes inside, so that no name is part of another
            name = name.replace("_", f"_{number}_")
        self._names.add(name)
        return name

    def call_id(self) -> str:
        return f"c{self.number()}"

    def new_task(self) -> str:
        return f"Where is {self.random.choice(_THINGS)} {self.number()}"

    @cached_property
    def task(self) -> str:
        return self.new_task()

    @cached_property
    def answer(self) -> ModelReply:
        """A final reply."""
        return ModelReply(text=self.phrase())

    def tool(self, parameters: str) -> str:
        """Add a tool with these parameters, and return its name.

        Write an optional parameter as `size=DEFAULT`, and further keywords as `**extra`.
        """
        name = self.name()
        self.signatures[name] = parameters
        return name

    def call(
        self,
        tool: str | None = None,
        args: dict[str, Any] | None = None,
        *,
        gives: str | BaseException | None = None,
        id: str | None = None,
    ) -> Call:
        """A call that fits its tool. `gives` is the tool's result, or what it raises."""
        if tool is None:
            tool, args = self._usual_call(0)
        outcome = self.phrase() if gives is None else gives
        call = {"name": tool, "args": args or {}, "id": id or self.call_id()}
        if isinstance(outcome, str):
            return self._keep(Request(call, "works", outcome))
        expected = isinstance(outcome, ToolError)
        return self._keep(Request(call, "tool-error" if expected else "defect", outcome))

    def unknown_call(self) -> Call:
        call = {"name": self.name(), "args": {"item": self.number()}, "id": self.call_id()}
        return self._keep(Request(call, "unknown-tool"))

    def misfit_call(self, tool: str, args: dict[str, Any]) -> Call:
        """A call whose arguments do not bind to its tool."""
        return self._keep(Request({"name": tool, "args": args, "id": self.call_id()}, "bad-args"))

    def ask(self, calls: int = 1, text: str = "") -> ModelReply:
        """A reply that asks for tools. With three or more, no sort keeps their order."""
        ids = _unsorted([self.call_id() for _ in range(calls)])
        made = [self.call(*self._usual_call(at), id=id) for at, id in enumerate(ids)]
        return ModelReply(text, made)

    def request(self, call: Call) -> Request:
        """What should come of a call. One that this scene did not make is taken to work."""
        return self._requests.get(id(call)) or Request(call, "works", "")

    def _keep(self, request: Request) -> Call:
        self._requests[id(request.call)] = request
        return request.call

    @cached_property
    def _usual_tools(self) -> list[str]:
        names = _unsorted([self.name() for _ in range(3)])
        self.signatures.update(zip(names, ["item", "item, port", "item"], strict=True))
        return names

    def _usual_call(self, position: int) -> tuple[str, dict[str, Any]]:
        tool, args = self._usual_tools[position % 3], {"item": self.number()}
        # The second tool's arguments come in another order than its parameters.
        return tool, {"port": self.random.choice(_PLACES), **args} if position % 3 == 1 else args


def _unsorted(names: list[str]) -> list[str]:
    ordered = sorted(names)
    return ordered[1:] + ordered[:1]
