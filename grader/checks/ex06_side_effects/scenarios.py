"""Scenarios for idempotency keys, and for a wrapper that keeps a ledger."""

from collections import UserDict
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from types import SimpleNamespace
from typing import Any

from grader.kit.messages import Call
from grader.stage import clock
from grader.stage.attempt import attempt
from grader.stage.new_process import another_hash
from grader.stage.wrapper_calls import (
    YEAR,
    CallRecorder,
    WrapperCall,
    signatures,
    tools_with_signatures,
)

SECOND_WRAPPER = "a second wrapper on the same ledger"
OTHER_JOB = "a wrapper on another ledger"
STACKED = "a wrapper round a tool that `once` has wrapped for another ledger"


class JobEvent(Enum):
    """What can happen between two calls."""

    RESTART = "New wrappers are made, on a copy of the ledger."
    POWER_CUT = "The process dies in that call. New wrappers get the ledger as it was by then."
    EMPTIED = "The ledger is emptied."
    LATER = "A year passes."
    BUSY = "Hundreds of other requests are carried out."


Job = Sequence[WrapperCall | JobEvent]


class StoredLedger(UserDict[Any, Any]):
    """Behaves like a dict without being one, and notes each entry that is not text."""

    def __init__(self) -> None:
        super().__init__()
        self.not_text: list[Any] = []

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (isinstance(key, str) and isinstance(value, str)):
            self.not_text.append((key, value))
        self.data[key] = value


def as_new_process(code: Any, scenario: Callable[..., Any], *args: Any) -> Any:
    with another_hash():
        return scenario(code, *args)


def make_keys(code: Any, calls: list[Call], later: bool = False) -> list[Any]:
    """For each call: its key, the error raised instead, and the call if that has changed."""
    clock.move_on(YEAR if later else 0)
    made = []
    for call in calls:
        before = repr(call)
        key = attempt(code.request_key, call)
        made.append((key.value, key.error, None if repr(call) == before else call))
    return made


def first_to_share_key(code: Any, all_args: list[Any]) -> tuple[Any, Any] | None:
    """Two different args with one key, or the same args twice if they get no proper key."""
    seen: dict[str, Any] = {}
    for args in all_args:
        key = attempt(code.request_key, {"name": "pay_refund", "args": args, "id": "c1"}).value
        if not isinstance(key, str):
            return args, args
        if seen.setdefault(key, args) != args:
            return seen[key], args
    return None


def play_job(code: Any, steps: Job, stored: bool = False, entries: Any = ()) -> Any:
    """A record of each call, and the ledger: at the end, and midway through the last run."""
    ledger: Any = StoredLedger() if stored else dict(entries)
    not_text = ledger.not_text if stored else []
    while_running: dict[str, str] = {}
    inner_ledger: dict[str, str] = {}
    other_ledger: dict[str, str] = {}
    calls = [step for step in steps if isinstance(step, WrapperCall)]
    calls += [call.meanwhile for call in calls if call.meanwhile]

    def note_ledger() -> None:
        nonlocal while_running
        while_running = dict(getattr(ledger, "data", ledger))

    def make_wrappers() -> None:
        for through, name in dict.fromkeys((call.through, call.name) for call in calls):
            tool = recorder.tool(name)
            if through == STACKED:
                vars(tool)["__wrapped__"] = lambda **args: "What the tool is wrapped round"
                tool = code.once(name, tool, inner_ledger)
            its_ledger = other_ledger if through == OTHER_JOB else ledger
            recorder.wrappers[through, name] = code.once(name, tool, its_ledger)

    recorder, records = CallRecorder(note_ledger), []
    make_wrappers()
    for step in steps:
        match step:
            case WrapperCall():
                records.append(recorder.make(step))
                inner_ledger.clear()  # so that only the outer wrapper can stop a second run
            case JobEvent.RESTART | JobEvent.POWER_CUT:
                ledger = dict(ledger if step is JobEvent.RESTART else while_running)
                make_wrappers()
            case JobEvent.EMPTIED:
                ledger.clear()
            case JobEvent.LATER:
                clock.move_on(YEAR)
            case JobEvent.BUSY:
                attempt(_keep_busy, code.once(calls[0].name, lambda other: "Done", ledger), ledger)
    return SimpleNamespace(records=records, not_text=not_text, ledger=ledger, midway=while_running)


def _keep_busy(wrapper: Any, ledger: Any) -> None:
    for number in range(1030):
        wrapper(other=number)
        if number == 260 and len(ledger) < 100:  # a whole job in one entry is slow to fill
            return


def play_jobs(code: Any, jobs: list[Job], stored: bool) -> list[Any]:
    played = (play_job(code, steps, stored) for steps in jobs)
    return [(job.records, job.not_text) for job in played]


def key_and_job(code: Any, call: Call, steps: Job, entries: Any = ()) -> tuple[Any, Any]:
    return make_keys(code, [call])[0], play_job(code, steps, entries=entries)


def entries_for(code: Any, calls: list[WrapperCall]) -> list[str]:
    """What the ledger holds during each call, and after it."""
    played = [play_job(code, [call]) for call in calls]
    return [str(it) for job in played for it in (*job.midway.values(), *job.ledger.values())]


def count_runs(code: Any, pairs: list[tuple[Call, Call]]) -> list[int]:
    """How often a tool runs for each pair of calls. This is quicker than to record them."""
    counts: list[int] = []

    def tool(express: bool = False, **args: Any) -> str:
        counts[-1] += 1
        return "Done"

    ledger: dict[str, str] = {}
    wrapper_for = cache(lambda name: code.once(name, tool, ledger))
    for calls in pairs:
        counts.append(0)
        ledger.clear()
        for call in calls:
            attempt(wrapper_for(call["name"]), **call["args"])
    return counts


def wrapped_signatures(code: Any) -> Any:
    tools = tools_with_signatures()
    return signatures(tools, {name: code.once(name, tool, {}) for name, tool in tools.items()})
