"""What a worker sent, as the checks see it. Nothing here trusts its shape."""

import json
from typing import Any

from grader.kit.pictures import shorten
from grader.report.data import Frame
from grader.stage.plain import TAG
from grader.stage.planted import label


class Snapshot:
    """An object from the worker: the name of its type, and its attributes as plain data."""

    def __init__(self, type_name: str, fields: dict[str, Any]) -> None:
        self.type_name = type_name
        self.fields = fields

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["fields"][name]
        except KeyError:
            raise AttributeError(f"a {vars(self).get('type_name')} has no {name!r}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and vars(self) == vars(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.fields.items())
        return f"{self.type_name}({fields})"


class Raised(Snapshot):
    """An exception from the worker, with the student's own frames."""

    def __init__(self, data: dict[str, Any], fields: dict[str, Any] | None = None) -> None:
        self.lineage = [str(name) for name in data["lineage"]]
        super().__init__(self.lineage[0], fields or {})
        self.message = str(data["message"])
        self.frames = read_frames(data["frames"])
        self.planted = str(data.get("planted", ""))
        """Empty, unless this is the very object that a scenario's tool or model raised."""

    def is_same_as(self, planted: BaseException) -> bool:
        """Whether this is the object that `give` raised for `planted`, and not a copy."""
        return self.planted == label(planted)

    def is_a(self, type_name: str) -> bool:
        return type_name in self.lineage

    def __repr__(self) -> str:
        return f"{self.type_name}: {shorten(self.message, 300)}".removesuffix(": ")


def observe(text: str | bytearray) -> Any:
    """A worker's JSON as plain data, with a `Snapshot` wherever it had some other object."""
    return json.loads(text, object_hook=_observed)


def _observed(value: dict[str, Any]) -> Any:
    if TAG not in value or type(fields := value.get("fields")) is not dict:
        return value
    return Raised(value, fields) if "lineage" in value else Snapshot(str(value[TAG]), fields)


def read_frames(data: Any) -> list[Frame]:
    try:
        return [
            Frame(str(f["cell"])[:200], int(f["line"]), str(f["function"])[:200], str(f["source"]))
            for f in data[:10]
        ]
    except (TypeError, KeyError, ValueError, OverflowError):
        return []


def strings_in(value: Any) -> list[str]:
    """Every string that can be reached through containers and attributes."""
    found = []
    pending = [value]
    for item in pending:  # which grows on the way
        if type(item) is str:
            found.append(item)
        elif isinstance(item, dict):
            found += item
            pending += item.values()
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, Snapshot):
            pending += item.fields.values()
    return found


def show(value: Any, length: int = 120) -> str:
    """A value as a report quotes it."""
    return shorten(repr(value), length)
