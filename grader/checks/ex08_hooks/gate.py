"""Plays approvals and requests to a student's `ApprovalGate`, and judges what gets through."""

from typing import Any

from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Mistake, Student, compare, crashed, expect, show
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.wrapper_and_gate.scenarios import Move, make_moves, use_two_gates
from grader.engine.observations import strings_in
from grader.kit.pictures import write_call


def gate_behaves(student: Student, moves: list[Move], stray: Mistake = m.GATE_OPEN) -> None:
    """Each request passes or is stopped as the contract says.

    `stray` is the cause if one passes that this gate was never given an approval of.
    """
    lines: list[str] = []
    for place, (move, seen) in enumerate(zip(moves, student.run(make_moves, moves), strict=True)):
        value, error = seen["ending"].value, seen["ending"].error
        if error and (move.method == "approve" or not _on_purpose(error)):
            raise crashed(error)
        if move.method == "approve":
            lines.append(str(move))
            continue
        earlier = moves[:place]
        approved = any(one.method == "approve" and one.request == move.request for one in earlier)
        due = move.request in _replay(earlier)[0]
        call = write_call(move.name, move.args)
        ours, theirs = (f"{move}: {'passes' if ok else 'stopped'}" for ok in (due, not error))
        picture = compare("The gate, call by call", [*lines, ours], [*lines, theirs])
        lines.append(ours)
        if not error and not due:
            refused = f"To refuse {call}, `check` returned {show(value)}. It has to raise."
            expect(value is None or value is True or value == move.args, m.WRONG_REDIRECT, refused)
            mistake = m.APPROVAL_REUSED if approved else stray
            why = "its approval was used up" if approved else "nobody had approved that request"
            approvals = [write_call(*one.request) for one in earlier if one.method == "approve"]
            other = f" The approval was for {approvals[0]}." if approvals and not approved else ""
            raise Failed(mistake, f"{call} got through, though {why}.{other}", picture)
        if error and due:
            mistake = stray if stray is m.REQUEST_NOT_COPIED else m.APPROVAL_LOST
            raise Failed(mistake, f"{call} had an unused approval, and was stopped.", picture)
        if error:
            _judge_redirect(move, error)
        returned = f"For an approved request, `check` returned {show(value)}, and not `None`."
        expect(value is None, loop.WRONG_RETURN_VALUE, returned)


def pending_behaves(student: Student, moves: list[Move], mistake: Mistake) -> None:
    """After each move, `pending` lists what the contract says."""
    for place, seen in enumerate(student.run(make_moves, moves), 1):
        pending, error = seen["pending"], seen["ending"].error
        if error and not _on_purpose(error):
            raise crashed(error)
        due = _replay(moves[:place])[1]
        expect(isinstance(pending, list), m.WRONG_PENDING, f"`pending` is {show(pending)}.")
        picture = compare(
            "`pending`", *([*map(show, one)] or ["(empty)"] for one in (due, pending))
        )
        story = "; ".join(map(str, moves[:place]))
        expect(pending == due, mistake, f"`pending` is wrong after these calls: {story}.", picture)


def gates_are_separate(student: Student, name: str, approved: Any, stopped: Any) -> None:
    gate_behaves(student, [Move("check", name, {})])
    seen = student.run(use_two_gates, name, approved, stopped)
    passed = f"{write_call(name, approved)} was approved at one gate, and got through another."
    expect(seen["error"], m.GATES_SHARED, passed)
    listed = f"{write_call(name, stopped)} was stopped at one gate, and is pending at another."
    expect(name not in strings_in(seen["pending"]), m.GATES_SHARED, listed)


def _replay(moves: list[Move]) -> tuple[list[Any], list[Any]]:
    """The unused approvals and the pending requests that these moves should leave."""
    approved: list[Any] = []
    pending: list[Any] = []
    for move in moves:
        if move.method == "approve":
            approved.append(move.request)
            pending = [request for request in pending if request != move.request]
        elif move.request in approved:
            approved.remove(move.request)
        elif move.request not in pending:
            pending.append(move.request)
    return approved, pending


def _on_purpose(error: Any) -> bool:
    raised = error.frames and error.frames[-1].source.startswith("raise ")
    return bool(error.is_a("ToolError") or (raised and not error.is_a("TypeError")))


def _judge_redirect(move: Move, error: Any) -> None:
    expect(error.is_a("Redirect"), m.WRONG_REDIRECT, f"`check` raised {error!r}")
    reason, instruction = error.fields.get("reason"), error.fields.get("instruction")
    unnamed = f"The reason for stopping {move.name} does not name it: {show(reason)}."
    expect(isinstance(reason, str) and move.name in reason, m.WRONG_REDIRECT, unnamed)
    empty = f"The Redirect's instruction is {show(instruction)}."
    expect(isinstance(instruction, str) and instruction.strip(), m.WRONG_REDIRECT, empty)
