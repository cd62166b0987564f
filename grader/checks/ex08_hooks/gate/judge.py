"""The contract of `ApprovalGate`, and the judge of what gets through and what is pending."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from grader.checking.defects import raised_on_purpose
from grader.checking.evidence import abridged
from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checks import Case, Failed, Raised, compare, crashed, expect, quote
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.gate.scenarios import GateCall, call_gates

_EFFECTS_OF_A_CHANGE = (m.APPROVAL_TRANSFERRED, m.APPROVAL_LOST, m.WRONG_PENDING)


@dataclass
class DueGate:
    """What a gate should remember. A request is `[name, args]`."""

    unused: list[Any] = field(default_factory=list)
    used: list[Any] = field(default_factory=list)
    pending: list[Any] = field(default_factory=list)

    def take(self, call: GateCall) -> bool:
        """Whether the call should return, and not raise."""
        request = [call.name, call.args]
        if call.method == "approve":
            self.unused.append(request)
            self.pending = [other for other in self.pending if other != request]
        elif request in self.unused:
            self.unused.remove(request)
            self.used.append(request)
        else:
            self.pending = self.pending + [request] * (request not in self.pending)
            return False
        return True


def gate_case(calls: list[GateCall], with_pending: bool = True) -> Case:
    """What gets through is judged first, since a fault there often upsets `pending` too."""

    def judge(seen: list[Any]) -> None:
        at_first, gates, listed = json.loads(seen[0]), {1: DueGate(), 2: DueGate()}, []
        for made, (call, (value, error, _)) in enumerate(zip(calls, seen[1:], strict=True), 1):
            gate, other = gates[call.gate], gates[3 - call.gate]
            with _after(calls[:made]):
                _judge_ending(call, value, error, gate, other)
            listed.append((gate.pending, other.pending))
        if with_pending and isinstance(at_first, list) and at_first:
            raise Failed(m.GATES_SHARED, f"A new gate's `pending` already holds {quote(at_first)}.")
        for made, (due, elsewhere) in enumerate(listed if with_pending else [], 1):
            if seen[made][2] and (pending := json.loads(seen[made][2])) != due:
                with _after(calls[:made]):
                    raise _wrong_pending(pending, due, elsewhere)

    return Case(call_gates, [calls], judge, lambda: _written_out(calls))


@contextmanager
def _after(calls: list[GateCall]) -> Iterator[None]:
    """Show a finding with the calls that led to it."""
    try:
        yield
    except Failed as failed:
        if failed.mistake in _EFFECTS_OF_A_CHANGE and any(call.then_changed for call in calls):
            failed.mistake = m.REQUEST_NOT_COPIED
        failed.given = _written_out(calls)
        raise


def _judge_ending(call: GateCall, value: Any, error: Any, gate: DueGate, other: DueGate) -> None:
    """`error` is None, the two parts of a Redirect, or any other exception."""
    passes = gate.take(call)
    if isinstance(error, Raised):
        if call.method == "approve" or not _is_meant_to_stop(error):
            raise crashed(error)
        expect(passes, m.WRONG_REDIRECT, f"`check` raised {error!r}")
    if call.method == "approve":
        expect(not error, None, "`approve` raised a Redirect.")
        return
    request, last = [call.name, call.args], "In the last call, the request"
    if passes:
        expect(not error, m.APPROVAL_LOST, f"{last} had an unused approval, and was stopped.")
        returned = f"{last} was approved, and `check` returned {quote(value)} in place of `None`."
        expect(value is None, WRONG_RETURN_VALUE, returned)
    elif error:
        _judge_redirect(call.name, *error)
    elif not (value is None or value is True or value == call.args):
        refused = f"To stop the request, `check` returned {quote(value)}. It has to raise."
        raise Failed(m.WRONG_REDIRECT, refused)
    else:
        through = f"{last} got through, though"
        expect(request not in gate.used, m.APPROVAL_REUSED, f"{through} its approval was used up.")
        expect(request not in other.unused, m.GATES_SHARED, f"{through} another gate approved it.")
        mistake = m.APPROVAL_TRANSFERRED if gate.unused or gate.used else m.GATE_OPEN
        raise Failed(mistake, f"{through} nobody had approved that very request.")


def _is_meant_to_stop(error: Raised) -> bool:
    return error.is_a("ToolError") or (raised_on_purpose(error) and not error.is_a("TypeError"))


def _judge_redirect(name: str, reason: Any, instruction: Any) -> None:
    if not (isinstance(reason, str) and name in reason):
        raise Failed(m.WRONG_REDIRECT, f"The reason does not name the tool: {quote(reason)}.")
    if not (isinstance(instruction, str) and instruction.strip()):
        raise Failed(m.WRONG_REDIRECT, f"The Redirect's instruction is {quote(instruction)}.")


def _wrong_pending(pending: Any, due: list[Any], elsewhere: list[Any]) -> Failed:
    if not isinstance(pending, list):
        return Failed(m.WRONG_PENDING, f"`pending` is {quote(pending)}.")
    picture = compare("`pending`", *([*map(quote, one)] or ["(empty)"] for one in (due, pending)))
    if any(entry in elsewhere and entry not in due for entry in pending):
        return Failed(m.GATES_SHARED, "`pending` has a request that another gate stopped.", picture)
    happened = f"After the last call, `pending` {_how_it_differs(pending, due)}."
    return Failed(m.WRONG_PENDING, happened, picture)


def _how_it_differs(pending: list[Any], due: list[Any]) -> str:
    for entry in pending:
        if not (isinstance(entry, list) and len(entry) == 2 and isinstance(entry[1], dict)):
            return f"holds {quote(entry)}, which is not a pair of a name and its args"
        if entry not in due:
            return f"lists {quote(entry)}, though no such request is waiting for approval"
        if pending.count(entry) > 1:
            return f"lists {quote(entry)} more than once"
    for entry in due:
        if entry not in pending:
            return f"lacks {quote(entry)}, which was stopped and has not been approved since"
    return "does not have the oldest request first"


def _written_out(calls: list[GateCall]) -> str:
    lines = [
        f"gate_{call.gate}.{call.method}({call.name!r}, {quote(call.args)})"
        + "  # afterwards the args are changed in place" * call.then_changed
        for call in calls
    ]
    return "\n".join(abridged(lines, 4, 9))
