"""Typed functions made to order, and a record of what a registry does with them."""

import asyncio
import datetime
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from grader.kit.errors import ToolError
from grader.kit.messages import Tool
from grader.stage.attempt import attempt, attempt_async


class Address(BaseModel):
    street: str
    number: int


class Receipt(BaseModel):
    reference: str
    crowns: int


class OutOfStamps(ToolError):
    pass


def own_validation_error() -> ValidationError:
    """What a handler raises when it gives bad data to a model of its own."""
    error: ValidationError = attempt(Address).error
    return error


_NAMES = {
    "__name__": __name__,  # where pydantic looks up an annotation that is a string
    "Address": Address,
    "Annotated": Annotated,
    "Field": Field,
    "Literal": Literal,
    "OutOfStamps": OutOfStamps,
    "Receipt": Receipt,
    "ToolError": ToolError,
    "asyncio": asyncio,
    "date": datetime.date,
    "own_validation_error": own_validation_error,
}


def define(header: str, body: Callable[[dict[str, Any]], Any], doc: str | None = None) -> Tool:
    """The function with this `def` line. It passes its arguments to `body`, as a dict."""
    pause = "await asyncio.sleep(1); " if header.startswith("async") else ""
    made: dict[str, Tool] = {}
    exec(f"{header}: {pause}return body(dict(locals()))", {**_NAMES, "body": body}, made)
    [function] = made.values()
    function.__doc__ = doc
    return function


@dataclass
class Used:
    """What came of one call through a registry. `runs` holds ("function" or "handler", args)."""

    runs: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    starts_empty: bool = True
    has_entry: bool = False
    entry_is_async: bool = False
    value: Any = None
    error: Any = None
    handler_raises: bool = False
    same_error: bool = False
    caused_by_it: bool = False


async def use(
    registry: Any, header: str, requests: list[tuple[Any, str, str | None]], options: dict[str, str]
) -> list[Used]:
    """Register a tool, and make each (args, gives, call) request of it in turn.

    A request goes to the entry, or to `registry.call` with the name in `call`. `gives` is an
    expression: the tool's result, or what it raises. A handler in `options` is a `def` line.
    """
    if isinstance(held := registry.tools(), dict) and held:
        return [Used(starts_empty=False)]
    record: list[Used] = []
    outcome = None

    def body(who: str) -> Callable[[dict[str, Any]], Any]:
        def run(args: dict[str, Any]) -> Any:
            if record:
                record[-1].runs.append((who, args))
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

        return run

    function = define(header, body("function"), "Do the job.")
    given: dict[str, Any] = dict(options)
    if "handler" in options:
        given["handler"] = define(options["handler"], body("handler"))
    registry.register(function, **given)
    tools = registry.tools()
    entry = tools.get(function.__name__) if isinstance(tools, dict) else None
    if not callable(entry):
        return [Used(value=tools)]
    for args, gives, call in requests:
        outcome = eval(gives, dict(_NAMES))
        used = Used(has_entry=True, entry_is_async=inspect.iscoroutinefunction(entry))
        record.append(used)
        result = attempt(entry, **args) if call is None else attempt(registry.call, call, args)
        if used.entry_is_async and inspect.isawaitable(result.value):
            result = await attempt_async(result.value)
        used.value, used.error = result.value, result.error
        used.handler_raises = isinstance(outcome, BaseException)
        if result.error is not None:
            used.same_error = result.error is outcome
            used.caused_by_it = result.error.__cause__ is outcome
    return record


# Pydantic loads most of itself on first use. Here, that is paid for once for a whole class.
TypeAdapter(list[Address]).json_schema()
