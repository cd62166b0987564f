"""Tells whether a definition is there, is written, and can be called as the exercise says."""

import dis
import inspect
from types import FunctionType
from typing import Any


def is_stub(value: object) -> bool:
    """A function that only raises `NotImplementedError`, or a class with such a method."""
    if isinstance(value, type):
        members = vars(value).values()
        return any(is_stub(member) for member in members if isinstance(member, FunctionType))
    if not isinstance(value, FunctionType) or value.__code__.co_names != ("NotImplementedError",):
        return False
    return not any("FAST" in step.opname for step in dis.get_instructions(value))


def problem_with(
    namespace: dict[str, Any], name: str, kind: str, positional: list[str], keywords: list[str]
) -> dict[str, str] | None:
    """`kind` is "def", "async def" or "class"."""
    if name not in namespace:
        return {"problem": "missing"}
    value = namespace[name]
    if not callable(value):
        return {"problem": "form", "found": f"a {type(value).__name__}, which cannot be called"}
    if kind == "class":
        return None
    if is_stub(value):
        return {"problem": "stub"}
    if inspect.isgeneratorfunction(value):
        return {"problem": "form", "found": "a generator, because it holds a `yield`"}
    if kind == "def" and inspect.iscoroutinefunction(value):
        return {"problem": "form", "found": "an `async def`, and it is called without `await`"}
    try:
        signature = inspect.signature(value, follow_wrapped=False)
    except (TypeError, ValueError):
        return None
    names = list(signature.parameters)
    misfit = {"problem": "form", "found": f"{name}({', '.join(_written_out(signature))})"}
    try:
        signature.bind(*positional, **dict.fromkeys(keywords))
    except TypeError:
        return misfit
    given = names[: len(positional)]
    return misfit if given != positional and sorted(given) == sorted(positional) else None


def _written_out(signature: inspect.Signature) -> list[str]:
    bare = [p.replace(annotation=p.empty, default=p.empty) for p in signature.parameters.values()]
    return str(inspect.Signature(bare))[1:-1].split(", ")
