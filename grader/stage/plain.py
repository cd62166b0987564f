"""Any value as plain data, read from what it holds and never from what it claims.

A subclass counts as its base type, so an `__eq__` that always agrees gains nothing. Any other
object becomes a dict under `TAG`, which the grader reads as a `Snapshot`.
"""

import contextlib
from collections import deque
from collections.abc import Container, Iterable
from enum import Enum
from types import FunctionType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from grader.kit.model import ScriptedModel
from grader.stage import frames

TAG = "\0type"

_DEEPEST = 40
_MOST_VALUES = 200_000
_MOST_CHARACTERS = 20_000_000
_SIMPLE = (int, str, float)
_SEQUENCES: tuple[Any, ...] = (list, tuple, deque, set, frozenset)
_CLOSED = (type, ModuleType, FunctionType, MethodType, ScriptedModel)
_known_slots: dict[int, tuple[type, list[tuple[str, Any]]]] = {}
"""By id, since a student's class may not be hashable. Keeping the class keeps its id taken."""


class TooLarge(BaseException):
    """The value is too large to send to the grader."""


class AlreadyPlain(list[Any]):
    """A list of what `plain` has given, which need not be read again."""


def plain(value: Any, leave_out: Container[int] = ()) -> Any:
    """`leave_out` holds the ids of objects that are not to be followed into."""
    return _Reader(leave_out).read(value, 0)


class _Reader:
    def __init__(self, left_out: Container[int]) -> None:
        self._left_out = left_out
        self._open: set[int] = set()
        self._count = self._characters = 0

    def read(self, value: Any, depth: int) -> Any:
        kind = type(value)
        self._count += 1
        if self._count > _MOST_VALUES:
            raise TooLarge(f"it holds more than {_MOST_VALUES:,} values")
        if kind is str:
            return self._read_text(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is AlreadyPlain:
            return value
        if issubclass(kind, _SIMPLE):
            return self._read_simple(value, kind)
        elsewhere = depth and (id(value) in self._open or id(value) in self._left_out)
        if elsewhere or depth > _DEEPEST:
            return _closed(kind)
        self._open.add(id(value))
        try:
            return self._read_inside(value, kind, depth + 1)
        finally:
            self._open.discard(id(value))

    def _read_simple(self, value: Any, kind: type) -> Any:
        if issubclass(kind, int):
            return int.__int__(value) if int.bit_length(value) < 10_000 else _closed(kind)
        if issubclass(kind, str):
            return self._read_text(str.__str__(value))
        return float.__float__(value)

    def _read_text(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            raise TooLarge(f"it holds more than {_MOST_CHARACTERS:,} characters")
        return text

    def _read_inside(self, value: Any, kind: type, depth: int) -> Any:
        if issubclass(kind, dict):
            return self._read_items(dict.items(value), depth)
        if kind is MappingProxyType:
            return self._read_items(value.items(), depth)
        for base in _SEQUENCES:
            if issubclass(kind, base):
                items = list(base.__iter__(value))
                return [self.read(item, depth) for item in items if id(item) not in self._left_out]
        if issubclass(kind, _CLOSED):
            return _closed(kind)
        fields = _fields(value, kind)
        snapshot = {TAG: kind.__name__, "fields": self._read_items(fields.items(), depth)}
        if issubclass(kind, BaseException):
            snapshot.update(frames.of_error(value))
        return snapshot

    def _read_items(self, items: Iterable[tuple[Any, Any]], depth: int) -> dict[str, Any]:
        read = {}
        for key, item in list(items):
            name = key if type(key) is str else str(self.read(key, depth))
            is_short_text = type(item) is str and len(item) < 100  # most are, and need no reading
            read[name] = item if is_short_text else self.read(item, depth)
        return read


def _closed(kind: type) -> dict[str, Any]:
    return {TAG: kind.__name__, "fields": {}}


def _slots(kind: type) -> list[tuple[str, Any]]:
    if id(kind) not in _known_slots:
        members = [member for base in kind.__mro__[:-1] for member in vars(base).items()]
        slots = [(n, m) for n, m in members if type(m) is MemberDescriptorType and n[:2] != "__"]
        _known_slots[id(kind)] = kind, slots
    return _known_slots[id(kind)][1]


def _fields(value: Any, kind: type) -> dict[str, Any]:
    if issubclass(kind, bytes | bytearray):
        return {"hex": value.hex()}
    if issubclass(kind, Enum):
        return {"name": value.name, "value": value.value}
    fields = {}
    for name, slot in _slots(kind):
        with contextlib.suppress(AttributeError):  # a slot that was never filled
            fields[name] = slot.__get__(value)
    try:
        fields.update(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        if hasattr(kind, "getvalue"):
            fields["value"] = value.getvalue()
    if fields or issubclass(kind, BaseException):
        return fields
    return {k: v for k, v in vars(kind).items() if type(v) is str and not k.startswith("__")}
