"""A model that follows a script, and remembers what it was sent."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from grader.kit.messages import ModelReply
from grader.kit.pictures import Picture, count, draw_calls

ScriptItem = ModelReply | BaseException | Callable[[list[Any]], ModelReply]


class ScriptStopped(BaseException):
    """The loop went off the script. `except Exception` does not catch this, on purpose."""


class ScriptedModel:
    """Gives the next item of `script` on each call.

    An item is a reply to return, an exception to raise, or a function that reads the messages
    and returns a reply. `check_growth=False` allows a conversation that skips or shrinks between
    calls, as it does for a fallback model or after compaction.
    """

    def __init__(self, script: Iterable[ScriptItem], *, check_growth: bool = True) -> None:
        self.seen: list[list[Any]] = []
        self.outcomes: list[ModelReply | BaseException] = []
        self.stopped: ScriptStopped | None = None
        self._script = iter(script)
        self._check_growth = check_growth
        self._last_reply: tuple[int, int] | None = None  # messages seen, calls asked for

    @property
    def seen_lengths(self) -> list[int]:
        """The number of messages that each call saw."""
        return [len(messages) for messages in self.seen]

    def invoke(self, messages: Iterable[Any]) -> ModelReply:
        """Record `messages`, and give the script's next item."""
        if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
            self._stop(
                f"invoke() takes a list of messages, and was given a {type(messages).__name__}. "
                "Even a single message goes in a list."
            )
        messages = list(messages)
        self.seen.append(self._copy(messages))
        try:
            self._require_growth(len(messages))
            reply = self._next_reply(messages)
        except BaseException as error:
            self.outcomes.append(error)
            raise
        self.outcomes.append(reply)
        self._last_reply = len(messages), len(reply.tool_calls)
        return reply

    def _copy(self, messages: list[Any]) -> list[Any]:
        try:
            return copy.deepcopy(messages)
        except Exception:  # a message of the student's own may hold something uncopyable
            return messages

    def _next_reply(self, messages: list[Any]) -> ModelReply:
        try:
            item = next(self._script)
        except StopIteration:
            self._stop(
                f"The model was called {count(len(self.seen), 'time')}, and its script has run "
                "out. A real model would go on, at your cost. Should the loop have stopped?"
            )
        outcome = item(messages) if callable(item) else item
        if isinstance(outcome, BaseException):
            raise outcome
        if not hasattr(outcome, "tool_calls"):
            raise TypeError(f"A script holds ModelReply objects or exceptions, not {outcome!r}.")
        return outcome

    def _require_growth(self, length: int) -> None:
        if not self._check_growth or self._last_reply is None:
            return
        before, calls = self._last_reply
        expected = before + 1 + calls
        # After an answer, the user may add a follow-up.
        if length < expected or (calls and length > expected):
            self._stop(
                f"Call {len(self.seen)} was sent {count(length, 'message')}, and should have been "
                f"sent {expected}: the {before} from before, the model's reply, and "
                f"{count(calls, 'result')}. A model remembers nothing but what is in the list."
            )

    def _stop(self, reason: str) -> NoReturn:
        self.stopped = ScriptStopped(reason)
        raise self.stopped from None

    def picture(self) -> Picture:
        """The conversation so far, call by call."""
        return draw_calls(self.seen, self.outcomes)

    def _repr_html_(self) -> str:
        return self.picture()._repr_html_()

    def __repr__(self) -> str:
        return repr(self.picture())
