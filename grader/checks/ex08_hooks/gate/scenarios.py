"""Makes calls of two approval gates, and records what each call did."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from grader.checks.ex08_hooks.scenarios import Args, change_inside
from grader.kit.hooks import Redirect
from grader.stage.attempt import attempt
from grader.stage.copies import deep_copy
from grader.stage.plain import plain

_ENCODER = json.JSONEncoder(default=plain)


@dataclass(frozen=True)
class GateCall:
    """`method` is "approve" or "check". With `then_changed`, the args are changed afterwards."""

    method: str
    name: str
    args: Args
    then_changed: bool = False
    gate: int = 1


def call_gates(code: Any, calls: list[GateCall]) -> list[Any]:
    """`pending` at the start. Then for each call, how it ended and `pending` after it.

    In the middle of a long list of calls, `pending` is not read.
    """
    gates = {number: code.ApprovalGate() for number in (1, 2)}
    seen: list[Any] = [_pending(gates[1])]
    for call in calls:
        gate, args = gates[call.gate], deep_copy(call.args)
        if call.then_changed and call.method == "approve":  # as an application does, if it can
            with contextlib.suppress(Exception):
                args = next(a for _, a in gate.pending if type(a) is dict and a == args)
        ending = attempt(getattr(gate, call.method), call.name, args)
        if call.then_changed:
            change_inside(args)
        if isinstance(ending.error, Redirect):  # its two parts are all that matters of it
            ending.error = [getattr(ending.error, part, None) for part in ("reason", "instruction")]
        watched = len(seen) < 12 or len(seen) >= len(calls) - 2
        seen.append([ending.value, ending.error, _pending(gate) if watched else None])
    return seen


def try_pairs(code: Any, name: str, pairs: list[tuple[Args, Args]]) -> list[str]:
    """Checks both args of each pair, approves the first, and checks the second and the first.

    Each call leaves a word, which is quicker to send than a record: "!" for a Redirect that names
    the tool, "?" for any other error or value, and the place in the pair of each pending request.
    """

    def call(method: str, at: int) -> str:
        ending = attempt(getattr(gate, method), name, deep_copy(pair[at]))
        stopped = isinstance(ending.error, Redirect) and name in str(ending.error.reason)
        mark = "!" if stopped else "?" * bool(ending.error or ending.value is not None)
        return mark + "".join(str(pair.index(args)) for _, args in gate.pending)

    def outline() -> str:
        calls = [("check", 0), ("check", 1), ("approve", 0), ("check", 1), ("check", 0)]
        return " ".join(call(*one) for one in calls)

    seen = []
    for pair in pairs:  # noqa: B007 (`call` reads it)
        gate = code.ApprovalGate()
        seen.append(attempt(outline).value)
    return seen


def _pending(gate: Any) -> str:
    """As JSON, which is quicker to send."""
    return _ENCODER.encode(getattr(gate, "pending", None))
