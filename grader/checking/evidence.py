"""Compares values exactly, and writes them out for a report."""

from typing import Any

from grader.engine.observations import show
from grader.kit.pictures import shorten

_LONGEST_TEXT = 60
_MOST_ITEMS = 8


def same(found: Any, wanted: Any) -> bool:
    """Equal, with the same types throughout: 1 is neither 1.0 nor True."""
    if type(found) is not type(wanted) or found != wanted:
        return False
    if isinstance(wanted, dict):
        return all(same(found[key], item) for key, item in wanted.items())
    return not isinstance(wanted, list) or all(map(same, found, wanted))


def quote(value: Any) -> str:
    """A value as Python writes it. Of a long text or list, only the ends and the length."""
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return f"{f'{value[:24]} ... {value[-16:]}'!r} ({len(value):,} characters)"
    if isinstance(value, list):
        if len(value) > _MOST_ITEMS:
            return f"[{quote(value[0])}, ..., {quote(value[-1])}] ({len(value):,} items)"
        return f"[{', '.join(map(quote, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {quote(item)}" for key, item in value.items()) + "}"
    return show(value, 200)


def quote_call(name: str, args: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={quote(value)}' for key, value in args.items())})"


def quote_outcome(outcome: Any) -> str:
    """`raises ...` or `returns ...`, for what a scripted tool is to give."""
    return f"{'raises' if isinstance(outcome, BaseException) else 'returns'} {quote(outcome)}"


def abridged(lines: list[str], first: int, last: int) -> list[str]:
    """The first and the last lines. Any two or more between them are only counted."""
    left_out = len(lines) - first - last
    return lines if left_out < 2 else [*lines[:first], f"... ({left_out} more)", *lines[-last:]]


def difference(found: Any, wanted: Any, where: str = "") -> str:
    """The first place where two values differ, as in "at ['a'][0] it is 1, and should be '1'"."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in {**wanted, **found}:
            if key not in found or key not in wanted:
                return (
                    f"{where}[{key!r}] {'is missing' if key in wanted else 'should not be there'}"
                )
            if not same(found[key], wanted[key]):
                return difference(found[key], wanted[key], f"{where}[{key!r}]")
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        for at, (one, other) in enumerate(zip(found, wanted, strict=True)):
            if not same(one, other):
                return difference(one, other, f"{where}[{at}]")
    if isinstance(found, str) and found != wanted and quote(found) == quote(wanted):
        at = next(at for at in range(len(found)) if found[at] != wanted[at])
        return difference(found[at : at + 20], wanted[at : at + 20], f"{where}[{at}:{at + 20}]")
    return f"{f'at {where} ' * bool(where)}it is {quote(found)}, and should be {quote(wanted)}"


def outcome_of(attempt: Any) -> str:
    """`raised ...` or `returned ...`, on one line and with no full stop."""
    if attempt.error is None:
        return f"returned {quote(attempt.value)}"
    return "raised " + shorten(" ".join(repr(attempt.error).split()), 200).rstrip(".")
