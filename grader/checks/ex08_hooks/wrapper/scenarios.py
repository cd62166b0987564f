"""Wraps a tool in hooks, calls it, and records what each hook and the tool were given."""

import copy
import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import MethodType
from typing import Any

from grader.checks.ex08_hooks.scenarios import Args, change_inside
from grader.kit.errors import ToolError
from grader.kit.messages import Tool
from grader.stage.attempt import attempt_or_stop
from grader.stage.plain import AlreadyPlain, plain
from grader.stage.planted import give, label_if_planted

FORBIDDEN = -1
"""`validate` refuses arguments whose `item` is this."""

RAISERS = ["before hook", "tool", "after hook", "validate", "validate again"]

# What the tool says that it takes. A wrapper that fills in the default shows in the record.
_SIGNATURE = inspect.signature(lambda *by_position, express=False, **args: "")


@dataclass
class Behaviour:
    """What a hook or the tool does. It may change its args in place, and then `gives` or raises."""

    gives: Any = None
    overwrites_with: Args | None = None
    changes_inside: bool = False
    returns_args: bool = False

    def edit(self, args: Args) -> None:
        if self.overwrites_with is not None:
            args.clear()
            args.update(copy.deepcopy(self.overwrites_with))
        if self.changes_inside:
            change_inside(args)

    def perform(self, args: Args) -> Any:
        self.edit(args)
        return args if self.returns_args else copy.deepcopy(give(self.gives))


@dataclass
class HookSetup:
    """`calls` has the args of each call of the wrapped tool. `refusal` is what `validate` raises.

    A hook that stands in a list twice is one function, and goes by its first place.
    """

    name: str
    calls: list[Args]
    before: Sequence[Behaviour]
    tool: Behaviour
    after: Sequence[Behaviour]
    refusal: BaseException = field(
        default_factory=lambda: ToolError(f"item may not be {FORBIDDEN}")
    )
    form: str = ""

    def hooks(self, when: str) -> list[tuple[str, Behaviour]]:
        hooks = self.before if when == "before" else self.after
        places = [id(hook) for hook in hooks]
        return [(f"{when} hook {places.index(id(hook)) + 1}", hook) for hook in hooks]


def call_wrapped(code: Any, setup: HookSetup) -> list[dict[str, Any]]:
    """For each call: who ran, with what, whether `validate` had passed it, and the ending."""
    passed: list[Args] = []
    runs: list[Any] = []

    def validate(args: Args) -> None:
        if isinstance(args, dict) and args.get("item") == FORBIDDEN:
            give(setup.refusal)
        passed.append(plain(args))

    def recorded(who: str, behaviour: Behaviour) -> Callable[..., Any]:
        def hook(*given: Any) -> Any:
            args = next((value for value in reversed(given) if isinstance(value, dict)), {})
            runs.append((who, plain(given), args in passed))
            return behaviour.perform(args)

        return hook

    def hooks(when: str) -> list[Any]:
        made = {who: recorded(who, behaviour) for who, behaviour in setup.hooks(when)}
        return [made[who] for who, _ in setup.hooks(when)]

    tool = _tool(setup, recorded("the tool", setup.tool))
    before, after = hooks("before"), hooks("after")
    stranger = [recorded("a hook of another wrapper", Behaviour())]
    if setup.form == "already wrapped, with after hook 1":
        inner = code.with_hooks(tool, validate, [], after[:1])
        if inspect.isfunction(inner):  # the text does not promise that it takes anything else
            tool, after = inner, after[1:]
    if setup.form == "also in other wrappers":
        code.with_hooks(tool, validate, stranger, stranger)
    wrapped = code.with_hooks(tool, validate, before, after)
    if setup.form == "also in other wrappers":
        code.with_hooks(tool, validate, before, after)
        code.with_hooks(lambda **args: "", lambda args: None, stranger, stranger)
    if not callable(wrapped):
        return [{"not_a_tool": wrapped}]
    calls = []
    for args in map(copy.deepcopy, setup.calls):
        ending = attempt_or_stop(wrapped, **args)
        if label_if_planted(ending.error):  # its frames are slow to send, and are never shown
            ending.error.__traceback__ = None
        calls.append({"ending": ending, "runs": AlreadyPlain(runs), "args": args})
        runs.clear()
    return calls


def try_errors(code: Any, errors: list[BaseException]) -> list[tuple[str, int]]:
    """Raises each error at each place, which is quicker than a whole record of each.

    Returns the place and the error's index wherever it did not end the call and come out.
    """

    def at(place: str) -> Any:
        ran.append(place)
        return give(error) if place == who else None

    def tool(**args: Any) -> str:
        return at("tool") or "Sent."

    def validate(args: Args) -> None:
        at("validate again" if args else "validate")

    def before(name: str, args: Args) -> Args:
        return at("before hook") or {"item": 1}

    doubtful = []
    for who, (index, error) in itertools.product(RAISERS, enumerate(errors)):
        ran: list[str] = []
        wrapped = code.with_hooks(tool, validate, [before], [lambda *given: at("after hook")] * 2)
        if attempt_or_stop(wrapped).error is not error or ran[-1:] != [who] or ran.count(who) > 1:
            doubtful.append((who, index))
    return doubtful


def _tool(setup: HookSetup, run: Callable[..., Any]) -> Tool:
    def tool(*by_position: Any, **args: Any) -> Any:
        return run(*by_position[setup.form == "a method" :], args)

    if setup.form == "decorated":
        vars(tool)["__wrapped__"] = bare = lambda **args: "The decorator was left out."
        bare.__name__ = setup.name
    tool.__name__, vars(tool)["__signature__"] = setup.name, _SIGNATURE
    return MethodType(tool, object()) if setup.form == "a method" else tool


def wrap_and_inspect(code: Any, name: str, doc: str | None, as_method: bool) -> dict[str, Any]:
    """The name, docstring and signature of a tool, and of its wrapper if that is a new tool."""

    def function(office: Any, item: int, *, port: str = "Skerry") -> str:
        return ""

    def looks(tool: Any) -> list[Any]:
        return [getattr(tool, "__name__", None), tool.__doc__, str(inspect.signature(tool))]

    function.__name__, function.__doc__ = name, doc
    tool = MethodType(function, object()) if as_method else function
    old, wrapped = looks(tool), code.with_hooks(tool, lambda args: None, [], [])
    return {"old": old, "new": callable(wrapped) and wrapped is not tool and looks(wrapped)}
