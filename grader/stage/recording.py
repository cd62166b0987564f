"""The model that every check uses, and the log of a run."""

import marshal
import threading
from collections.abc import Iterable
from typing import Any

from grader.kit.messages import as_message
from grader.kit.model import ScriptedModel, ScriptStopped
from grader.stage.plain import AlreadyPlain, TooLarge, plain
from grader.stage.planted import give

_MOST_EVENTS = 1000
_MOST_MESSAGES = 5000


class RunLog:
    """What models and tools were asked to do, in order. An event is its kind and plain data."""

    def __init__(self) -> None:
        self.events = AlreadyPlain()
        self._last: list[Any] = []
        self._fingerprint = b""

    def add(self, *event: Any) -> None:
        if len(self.events) >= _MOST_EVENTS:
            raise ScriptStopped("The run went on and on.")
        self.events.append(event)

    def add_conversation(self, model: int, messages: list[Any]) -> list[Any]:
        """Log how much of the last conversation stands, and what is new. Returns all of it."""
        if len(messages) > _MOST_MESSAGES:
            raise TooLarge(f"the model was sent {len(messages):,} messages")
        shown = [as_message(message) for message in messages]
        kept = len(self._last)
        if not self._fingerprint or _fingerprint(shown[:kept]) != self._fingerprint:
            kept = 0
        # A message that points at its neighbours does not hold their text.
        neighbours = {id(message) for message in messages if not isinstance(message, str)}
        now = self._last[:kept] + [plain(message, neighbours) for message in shown[kept:]]
        if not kept and now[: len(self._last)] == self._last:
            kept = len(self._last)
        self._last, self._fingerprint = now, _fingerprint(shown)
        self.add("model", model, kept, now[kept:])
        return now


def _fingerprint(messages: list[Any]) -> bytes:
    try:
        return marshal.dumps(messages, 2)
    except ValueError:  # not built-in types throughout
        return b""


class RecordingModel(ScriptedModel):
    """Follows a script, and lets a wrong conversation go on so that a check sees all of it.

    `sent` has each conversation as plain data. `blocked` says whether it was invoked on the thread
    that made it, which in an async scenario runs the event loop.
    """

    def __init__(self, script: Iterable[Any], log: RunLog | None = None, number: int = 0) -> None:
        super().__init__(map(_planting, script), check_growth=False)
        self.sent = AlreadyPlain()
        self.blocked = False
        self._log, self._number, self._home = log or RunLog(), number, threading.get_ident()

    def invoke(self, messages: Iterable[Any]) -> Any:
        self.blocked |= threading.get_ident() == self._home
        if isinstance(messages, str | dict) or not isinstance(messages, Iterable):
            self._log.add("not a list", type(messages).__name__)
        return super().invoke(messages)

    def _copy(self, messages: list[Any]) -> list[Any]:
        self.sent.append(self._log.add_conversation(self._number, messages))
        return messages


def _planting(item: Any) -> Any:
    return (lambda _: give(item)) if isinstance(item, BaseException) else item
