"""Describes the typed functions of parts 1 and 2, and what pydantic makes of each annotation."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.checks import Scene, awkward, same

NAMES = [name for name in awkward.NAMES if name != "self"] + ["handler", "maxWeight"]
"""For parameters. `self` is left out, since only a method has one."""


@dataclass(repr=False)
class Instance:
    """A value that JSON cannot hold: as Python writes it, and as it is written in JSON."""

    source: str
    in_json: Any

    def __repr__(self) -> str:
        return self.source


def as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=lambda instance: instance.in_json))


@dataclass(frozen=True)
class Annotation:
    """A type, its schema, and values that validation keeps, converts and refuses."""

    source: str
    schema: dict[str, Any]
    kept: Sequence[Any] = ()
    converted: Sequence[tuple[Any, Any]] = ()
    refused: Sequence[Any] = ()

    def refuses(self, value: Any) -> bool:
        return any(same(value, bad) for bad in self.refused)

    def validated(self, value: Any) -> Any:
        return next((after for before, after in self.converted if same(value, before)), value)


@dataclass(frozen=True)
class Function:
    name: str
    parameters: dict[str, Annotation]
    returns: Annotation
    defaults: dict[str, Any] = field(default_factory=dict)
    kind: str = "def"
    doc: str | None = "Do the job."

    @property
    def header(self) -> str:
        """Its `def` line. From the third on, the parameters are keyword-only."""
        parts = [
            f"{name}: {annotation.source}"
            + (f" = {self.defaults[name]!r}" if name in self.defaults else "")
            for name, annotation in self.parameters.items()
        ]
        if len(parts) > 2:
            parts.insert(2, "*")
        return f"{self.kind} {self.name}({', '.join(parts)}) -> {self.returns.source}"


class Annotations:
    """The annotations that examples use by name, and `all` for a sweep."""

    def __init__(self, scene: Scene) -> None:
        n, text = scene.number(), scene.phrase()
        integer, string, null = {"type": "integer"}, {"type": "string"}, {"type": "null"}
        texts = [text, "", f' "{text}" \u6e2f\n', "40", "null", f"{text}. " * 500]
        to_int = [(str(n), n), (f"{n}.0", n), (40.0, 40)]
        not_int: list[Any] = [text, None, 0.5, "", []]
        self.whole = Annotation("int", integer, [n, 0, -(2**53) - 1], to_int, not_int)
        maybe = [n, None, 0, 2**53 + 1]
        self.optional = Annotation("int | None", {"anyOf": [integer, null]}, maybe, [], [""])
        self.text = Annotation("str", string, texts, [], [None, n, [text]])
        self.nothing = Annotation("None", null, [None], [], [text])
        self.bounded = Annotation(
            f"Annotated[int, Field(gt={n}, description={text!r})]",
            {**integer, "exclusiveMinimum": n, "description": text},
            kept=[n + 1],
            refused=[n],
        )
        place = {"street": text, "number": n}
        made = Instance(
            f"Address(street={text!r}, number={n}, title=None)", place | {"title": None}
        )
        self.address = Annotation(
            "'Address'",
            {"properties": {"street": string, "number": integer, "title": {"default": None}}},
            converted=[(place | {"token": "secret"}, made), (place | {"number": str(n)}, made)],
            refused=[{"street": text}, json.dumps(place)],
        )
        day = Instance("datetime.date(2031, 5, 4)", "2031-05-04")
        self.day = Annotation("datetime.date", {"format": "date"}, [], [(day.in_json, day)], [text])
        anything = [{"title": None, "z": [{"default": ""}]}, "[1]", True, 1, 1.0, None, "None"]
        self.anything = Annotation("Any", {}, [*anything, texts])
        sent = ["sea", "2031-05-04T10:30:00", [n]]
        trip = Instance(f"(Route.SEA, datetime.datetime(2031, 5, 4, 10, 30), {{{n}}})", sent)
        self.all = [
            *[self.optional, self.whole, self.text, self.bounded, self.address, self.day],
            Annotation("bool", {"type": "boolean"}, [True, False], [("no", False)], [2, None]),
            Annotation("float", {"type": "number"}, [1 / 3, 1e-15, 1e300], [(3, 3.0)], [text]),
            Annotation("str | None", {"anyOf": [string, null]}, [text, None, "", "None"], [], [0]),
            self.anything,
            Annotation("Literal['sea', 'air']", {"enum": ["sea", "air"]}, ["air"], [], ["Sea"]),
            Annotation(
                "tuple[Route, datetime.datetime, set[int]]",
                {"maxItems": 3},
                converted=[(sent, trip)],
                refused=[sent[:2]],
            ),
            Annotation(
                "list[int]",
                {"type": "array", "items": integer},
                kept=[[n, 0, n], [], list(range(120))],
                converted=[([str(n)], [n])],
                refused=["[1]", [n, text], n],
            ),
            Annotation(
                "dict[str, list[Address]]",
                {"additionalProperties": {"items": self.address.schema}},
                kept=[{}],
                converted=[({"title": [place]}, {"title": [made]})],
                refused=[{"title": [{"street": text}]}],
            ),
            Annotation(
                "'Annotated[str, Field(max_length=3), AfterValidator(lower)] | None'",
                {"anyOf": [{**string, "maxLength": 3}, null]},
                kept=["sea", None],
                converted=[("Air", "air")],
                refused=["ferry"],
            ),
        ]
