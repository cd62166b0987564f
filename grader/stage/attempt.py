"""Calls student code that may raise."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from grader.kit.model import ScriptStopped


class NobodyToAsk(EOFError):
    """Raised by `input()` in a worker."""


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


async def attempt_async(awaitable: Awaitable[Any]) -> Attempt:
    try:
        return Attempt(value=await awaitable)
    except _FATAL:
        raise
    except (Exception, ScriptStopped) as error:
        return Attempt(error=error)
