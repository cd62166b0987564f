"""Makes a function from its `def` line. Annotations and results may use any name in this file."""

import asyncio  # noqa: F401
import datetime  # noqa: F401
from collections.abc import Callable
from enum import Enum
from typing import Annotated, Any, Literal  # noqa: F401

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter  # noqa: F401

from grader.kit.messages import Tool


class Address(BaseModel):
    street: str
    number: int
    title: str | None = None


class Route(Enum):
    SEA = "sea"
    AIR = "air"

    def __repr__(self) -> str:
        return str(self)


def lower(text: str) -> str:
    return text.lower()


def define(header: str, body: Callable[[dict[str, Any]], Any], doc: str | None = None) -> Tool:
    """The function passes its arguments to `body`, as a dict."""
    pause = "await asyncio.sleep(600); " if header.startswith("async") else ""
    made: dict[str, Tool] = {}
    exec(f"{header}: {pause}return body(dict(locals()))", {**globals(), "body": body}, made)
    [function] = made.values()
    function.__doc__, function.__qualname__ = doc, f"make.<locals>.{function.__name__}"
    return function


# Pydantic loads most of itself on first use. Here, that is paid for once for a whole class.
TypeAdapter(list[Address]).json_schema()
