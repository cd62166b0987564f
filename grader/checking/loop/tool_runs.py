"""Judges the tools that ran after one reply, against the calls in that reply."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from grader.checking.evidence import quote_call, same
from grader.checking.loop import mistakes as m
from grader.checking.loop.due import Barred
from grader.checking.play import Run
from grader.checking.scene import Request
from grader.engine.exercise import Failed, Mistake, compare
from grader.engine.general_mistakes import crashed
from grader.engine.observations import Raised
from grader.kit.messages import Call
from grader.kit.pictures import count

ToolRun = tuple[str, dict[str, Any]]

ENDED_BY = {
    "tool-error": (m.TOOL_ERROR_ESCAPES, "raised a ToolError"),
    "unknown-tool": (m.UNKNOWN_TOOL_CRASHES, "names a tool that does not exist"),
    "bad-args": (m.BAD_ARGS_CRASH, "does not fit that tool's parameters"),
}


def judge_tool_runs(
    requests: Sequence[Request],
    ran: Sequence[ToolRun],
    *,
    earlier: Iterable[ToolRun] = (),
    sent_next: list[Any] | None = None,
) -> None:
    """`sent_next` is the conversation afterwards. Without one, the step may be unfinished."""
    due = [request for request in requests if request.runs_tool]
    wanted = [as_run(request.call) for request in due]
    if list(ran) == (wanted if sent_next is not None else wanted[: len(ran)]):
        for request, run in zip(due, ran, strict=False):
            if not same(run[1], request.call["args"]):  # 40.0 for 40, or 1 for True
                got = f"The model asked for {request}. The tool got {quote_call(*run)}."
                raise Failed(m.ARGS_CHANGED, got)
        return

    def fail(mistake: Mistake, happened: str) -> NoReturn:
        lines = [quote_call(*run) for run in ran]
        raise Failed(mistake, happened, compare("Tools run", [str(r) for r in due], lines))

    for run in ran:
        if ran.count(run) > wanted.count(run):
            fail(*_why_unasked(run, ran, requests, earlier))
    missing = [r for r, run in zip(due, wanted, strict=True) if ran.count(run) < wanted.count(run)]
    for request in missing:
        if _refused(request, sent_next or []):
            fail(m.GOOD_ARGS_REJECTED, f"{request} fits its tool, and was refused as an error.")
    if missing and sent_next is not None:
        asked = f"The model asked for {count(len(requests), 'call')} in one reply"
        fail(m.CALLS_SKIPPED, f"{asked}, and {missing[0]} was not run.")
    if missing:  # too little is known of an unfinished step to name a cause
        fail(m.WRONG_RETURN_VALUE, f"The run ended, and {missing[0]} was passed over.")
    fail(m.CALLS_OUT_OF_ORDER, "The tools ran in another order than the model asked for.")


def _why_unasked(
    run: ToolRun, ran: Sequence[ToolRun], requests: Sequence[Request], earlier: Iterable[ToolRun]
) -> tuple[Mistake, str]:
    written, times = quote_call(*run), ran.count(run)
    same_tool = [request for request in requests if request.call["name"] == run[0]]
    for request in same_tool:
        if request.call["args"] == run[1] and request.kind == "defect":
            return m.DEFECT_SWALLOWED, f"{written} raised {request.outcome!r}, and was run again."
        if request.call["args"] == run[1]:
            return m.TOOL_RUN_TWICE, f"{written} ran {times} times, more than was asked for."
    if run in earlier:
        return m.TOOL_RUN_TWICE, f"{written} had run in an earlier step, and was run again."
    for request in requests:
        if not request.runs_tool and (request in same_tool or not same_tool):
            _, fault = ENDED_BY[request.kind]
            return m.ERROR_NOT_REPORTED, f"{request} {fault}, and {written} was run instead."
    if same_tool and not (run[1] and any(request.call["args"] == run[1] for request in requests)):
        mistake = why_other_args(run[1], *(request.call["args"] for request in same_tool))
        meant = next((r for r in same_tool if as_run(r.call) not in ran), same_tool[0])
        return mistake, f"The model asked for {meant}. The tool got {written}."
    return m.WRONG_TOOL, f"{written} ran, and the model's reply has no such call."


def why_other_args(got: dict[str, Any], *asked: dict[str, Any]) -> Mistake:
    """Args were passed by position if a tool got the dict itself, its keys or its values."""
    values = list(got.values())
    by_position = any(
        args and (args in values or values in (list(args), list(args.values())))
        for args in asked
        if list(args.items()) != list(got.items())
    )
    return m.ARGS_NOT_UNPACKED if by_position else m.ARGS_CHANGED


def forbid(barred: Sequence[Barred], ran: Sequence[ToolRun]) -> None:
    for bar in barred:
        if as_run(bar.call) in ran:
            raise Failed(
                bar.mistake, f"{quote_call(*as_run(bar.call))} ran, although {bar.because}."
            )


def forbid_old_tools(run: Run) -> None:
    if run.old_tool:
        old = f"This run was given new tools, and called an earlier run's `{run.old_tool}`."
        raise Failed(m.TOOLS_KEPT, old)


def as_run(call: Call) -> ToolRun:
    return call["name"], call["args"]


def _refused(request: Request, messages: list[Any]) -> bool:
    return any(
        isinstance(message, dict)
        and message.get("is_error")
        and message.get("tool_call_id") == request.call["id"]
        for message in messages
    )


def crash_during(requests: Sequence[Request], ran: Sequence[ToolRun], error: Raised) -> Failed:
    """The finding for an exception that ended a run while it dealt with these requests."""
    due = [request for request in requests if request.runs_tool]
    last_run = requests.index(due[len(ran) - 1]) if 0 < len(ran) <= len(due) else 0
    if error.is_a("ToolError") and ran and requests[last_run].kind == "tool-error":
        requests = requests[last_run : last_run + 1]
    elif ran and last_run + 1 < len(requests) and not requests[last_run + 1].runs_tool:
        requests = requests[last_run + 1 :]
    else:
        requests = requests[last_run : last_run + 2]
    for request in requests:
        if request.kind in ENDED_BY:
            mistake, fault = ENDED_BY[request.kind]
            return Failed(mistake, f"{request} {fault}, and that ended the run.", error=error)
        if error.is_a("TypeError") and error.message.startswith(f"{request.call['name']}()"):
            happened = f"The model asked for {request}, which fits the tool. Calling it failed."
            by_position = " takes " in error.message or "multiple values" in error.message
            mistake = m.ARGS_NOT_UNPACKED if by_position else m.ARGS_CHANGED
            return Failed(mistake, happened, error=error)
    return crashed(error)
