"""Calls student code that may raise."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from grader.kit.model import ScriptStopped


class NobodyToAsk(EOFError):
    """Raised by `input()` in a worker."""


class Shutdown(BaseException):
    """An application's own way to stop, which is no `Exception`."""


STOPS = (KeyboardInterrupt, SystemExit, Shutdown)

# These end a check, whatever the scenario was about.
_FATAL = (NotImplementedError, MemoryError, NobodyToAsk)


@dataclass
class Attempt:
    """What a call returned, or what it raised."""

    value: Any = None
    error: Any = None


def attempt(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Attempt:
    try:
        return Attempt(value=function(*args, **kwargs))
    except _FATAL:
        raise
    except (Exception, ScriptStopped) as error:
        return Attempt(error=error)


def attempt_or_stop(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Attempt:
    try:
        return attempt(function, *args, **kwargs)
    except STOPS as stop:
        return Attempt(error=stop)


async def attempt_async(awaitable: Awaitable[Any]) -> Attempt:
    try:
        return Attempt(value=await awaitable)
    except _FATAL:
        raise
    except (Exception, ScriptStopped) as error:
        return Attempt(error=error)
