"""Registers tools, calls them and looks at the registry, one step after another."""

import inspect
from collections import defaultdict
from functools import cache, update_wrapper
from typing import Any

from grader.stage.attempt import STOPS, Attempt, attempt, attempt_async
from grader.stage.plain import AlreadyPlain, plain
from grader.stage.planted import give


class OwnValidationError(ValueError):
    """In its place, a handler raises the ValidationError of a pydantic model of its own."""


async def take_steps(code: Any, steps: list[tuple[Any, ...]]) -> list[Any]:
    """A step is the name of a method of `_Steps`, a registry's number, and that method's args."""
    registries, taker = defaultdict[int, Any](code.Registry), _Steps()
    return [await getattr(taker, step)(registries[number], *args) for step, number, *args in steps]


class _Steps:
    def __init__(self) -> None:
        from grader.checks.ex07_contracts.typed_tools import scenarios as typed_tools

        self._typed_tools = typed_tools
        self._runs: list[Any] = []
        self._gives: Any = None
        self._function = cache(self._define)

    async def register(
        self, registry: Any, header: str, doc: str, options: dict[str, Any], wraps: bool
    ) -> Any:
        """A handler in `options` is a `def` line. Two options are passed by position."""
        self._runs, function = [], self._function(header, doc)
        if wraps:  # a new function, since this changes it
            handler = update_wrapper(self._define(options["handler"], None), function)
            options = options | {"handler": handler}
        elif "handler" in options:
            options = options | {"handler": self._function(options["handler"], "Stand in.")}
        args, keywords = (options.values(), {}) if len(options) == 2 else ((), options)
        return attempt(registry.register, function, *args, **keywords).error, self._runs

    async def look(self, registry: Any) -> Any:
        tools = registry.tools()
        names = list(tools) if isinstance(tools, dict) else repr(tools)
        return AlreadyPlain(plain([registry.specs(), names]))  # read now, as it may change

    async def request(self, registry: Any, name: str, args: Any, gives: Any, by_call: bool) -> Any:
        """`gives` is what the handler raises, or an expression for what it returns."""
        if isinstance(gives, OwnValidationError):
            gives = attempt(self._typed_tools.Address).error
        self._runs, self._gives = [], gives
        tools = registry.tools()
        entry: Any = tools.get(name) if isinstance(tools, dict) else None
        is_async = inspect.iscoroutinefunction(entry) if callable(entry) else None
        try:
            made = attempt(registry.call, name, args) if by_call else attempt(entry, **args)
            if is_async is not False and inspect.isawaitable(made.value):
                made = await attempt_async(made.value)
        except STOPS as stop:
            made = Attempt(error=stop)
        stops = isinstance(made.error, RuntimeError)
        return is_async, self._runs, made, made.error.__cause__ if stops else None

    def _define(self, header: str, doc: str | None) -> Any:
        def body(args: dict[str, Any]) -> Any:
            args = args.get("any_args", args)
            self._runs.append((header, {name: repr(value) for name, value in args.items()}))
            is_source = isinstance(self._gives, str)
            return eval(self._gives, vars(self._typed_tools)) if is_source else give(self._gives)

        return self._typed_tools.define(header, body, doc)
