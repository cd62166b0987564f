"""What a check can do with a registry. `registry` is its number, where a case has several."""

from dataclasses import dataclass, field
from typing import Any

from grader.checking.evidence import quote, quote_call
from grader.checks.ex07_contracts.functions import Function


@dataclass(frozen=True)
class Register:
    """`options` may have an `on_error`, and the `def` line of a `handler`.

    With `wraps`, that handler is decorated with `functools.wraps(function)`.
    """

    function: Function
    options: dict[str, Any] = field(default_factory=dict)
    registry: int = 0
    wraps: bool = False

    @property
    def worker(self) -> str:
        """The `def` line of the function that does the work."""
        return str(self.options.get("handler", self.function.header))

    @property
    def stops_on_error(self) -> bool:
        return self.options.get("on_error") == "raise"

    def sent(self) -> tuple[Any, ...]:
        function = self.function
        return "register", self.registry, function.header, function.doc, self.options, self.wraps

    def __str__(self) -> str:
        decorator = "@wraps(function) " if self.wraps else ""
        options = [
            f", {key}=<{decorator}{value}>" if key == "handler" else f", {key}={value!r}"
            for key, value in self.options.items()
        ]
        return f"register(<{self.function.header}>{''.join(options)})"


@dataclass(frozen=True)
class Look:
    registry: int = 0

    def sent(self) -> tuple[Any, ...]:
        return "look", self.registry

    def __str__(self) -> str:
        return "specs() and tools()"


@dataclass(frozen=True)
class EntryCall:
    """A call of an entry, or of `call`. `gives` is what the handler returns or raises."""

    name: str
    args: Any
    gives: Any = "done"
    by_call: bool = False
    registry: int = 0

    def sent(self) -> tuple[Any, ...]:
        gives = self.gives if isinstance(self.gives, BaseException) else repr(self.gives)
        return "request", self.registry, self.name, self.args, gives, self.by_call

    def __str__(self) -> str:
        if self.by_call:
            return f"call({self.name!r}, {quote(self.args)})"
        return quote_call(f"tools()[{self.name!r}]", self.args)


RegistryStep = Register | Look | EntryCall
