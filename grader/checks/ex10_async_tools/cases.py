"""Builds the cases of exercise 10: calls, the shapes of the sweeps, and their input in words."""

from copy import deepcopy
from functools import partial
from itertools import cycle
from typing import Any

from grader.checking.evidence import quote_call, quote_outcome
from grader.checking.findings import showing
from grader.checks import Case, Failed, Scene, awkward
from grader.checks.ex10_async_tools.judge import InvocationJudge, judge_clips, marker_for
from grader.checks.ex10_async_tools.mistakes import STATE_SHARED
from grader.checks.ex10_async_tools.scenarios import Form, Invocation, SlowCall, clip_at, observe
from grader.kit.errors import ToolError
from grader.kit.pause import Pause
from grader.stage.planted import caused_by

Traits = dict[str, Any]
"""Keys of a call, and fields of a `SlowCall`."""


def slow_call(scene: Scene, traits: Traits, at: int = 0) -> SlowCall:
    """A call of a new async tool that works, but for its `traits`.

    No sort by name or by id leaves the calls at 0, 1 and 2 in that order.
    """
    verb, number = ("sort", "weigh", "count")[at % 3], scene.number()
    tool = traits.get("tool", f"{verb}_{number}")
    usual = {"name": tool, "args": {"item": number}, "id": f"{verb[0]}{number}"}
    call = {key: traits.get(key, value) for key, value in usual.items()}
    rest = {key: value for key, value in traits.items() if key not in call}
    return SlowCall(call, **{"tool": tool, "gives": f"Parcel {number} is here", **rest})


def case(*invocations: Invocation) -> Case:
    def judge(observed: list[Any]) -> None:
        for asked, seen in zip(invocations, observed, strict=True):
            with showing(_written, asked):
                InvocationJudge(asked, seen).judge()

    return Case(observe, invocations, judge)


def each_call(scene: Scene, calls: list[Traits], **settings: Any) -> Case:
    """An invocation for each call, one after another."""
    slow = [slow_call(scene, traits) for traits in calls]
    return case(*(Invocation([c], delay=100 * at, **settings) for at, c in enumerate(slow)))


def all_calls(scene: Scene, calls: list[Traits], cap: int, **settings: Any) -> Case:
    slow = [slow_call(scene, traits, at) for at, traits in enumerate(calls)]
    return case(Invocation(slow, cap, **settings))


def in_both_forms(calls: list[Traits]) -> list[Traits]:
    return [*calls, *({**deepcopy(traits), "form": "blocking"} for traits in calls)]


def _written(asked: Invocation) -> str:
    header = f"run_calls with timeout={asked.timeout:g} and max_parallel={asked.max_parallel}"
    lines = [header if asked.max_parallel else f"run_call with timeout={asked.timeout:g}"]
    if asked.cancel_at is not None:
        lines[0] += f", cancelled after {asked.cancel_at:g} s"
    for slow in asked.calls:
        call, header = slow.call, "def" if slow.form == "blocking" else "async def"
        does = quote_outcome(slow.gives)
        tool = f"{header} {slow.tool}({slow.parameters}): after {slow.seconds:g} s, {does}"
        tool += " (it wraps a plain function)" * (slow.form == "async round plain")
        lines.append(f"  call {call['id']!r}: {quote_call(call['name'], call['args'])}")
        lines.append(f"    {tool if slow.tool else 'there is no such tool'}")
    return "\n".join(lines)


def failures(scene: Scene) -> list[Traits]:
    """One of each of the four. The last is too slow for a timeout of up to 50 s."""
    return [
        {"gives": ToolError(scene.phrase())},
        {"name": f"tool_{scene.number()}", "tool": ""},
        {"parameters": "size"},
        {"seconds": 90},
    ]


def good_calls(scene: Scene) -> list[Traits]:
    """Calls that work. The first few, which are played most often, are the most awkward."""
    results = [*awkward.texts(scene), "The ferry timed out", "Error"]
    names = [
        *awkward.NAMES,
        "timeout",
        "func",
        "fn",
        "call",
        "loop",
        "extra",
        "_hidden",
        "Item",
        "a b",
    ]
    values, padded = awkward.values(scene), f" {''.join(results) * 2}\n"
    return [
        {"args": {}, "parameters": "", "gives": "", "id": "", "seconds": 0},
        {"args": dict(zip(names, cycle(values))), "id": " Call_A "},
        {"args": {"port": None, "item": " 2"}, "parameters": "item, port", "gives": padded},
        {"args": {"port": None}, "parameters": "size='usual', port='usual'", "id": "007"},
        {"args": {"item": None, "port": ""}, "parameters": "item, *, port, size='usual'"},
        {"args": {"item": "40", "size": 1}, "parameters": "item: int, size: str"},
        {"args": {"item": 0, "port": 2}, "parameters": "item, **extra", "id": "toolu_" + "7" * 70},
        {"tool": " _Look-up.v2 ", "form": "async round plain"},
        *({"gives": r, "args": {"item": v}} for r, v in zip(results, values, strict=False)),
    ]


def failing_calls(scene: Scene) -> list[Traits]:
    """Arguments that do not bind, ToolErrors, and names that are nearly a tool's."""
    errors = [*awkward.tool_errors(scene), ToolError(f' It\'s "{scene.phrase()}" {{0}} %s\n')]
    errors += [ToolError(""), caused_by(ToolError(scene.phrase(), "other"), TimeoutError())]
    near = ["Look_up", " look_up ", "look-up", "look", "look_ups", "tools.look_up", "look_up" * 40]
    misfits: list[tuple[str, dict[str, Any]]] = [
        *(("item", args) for args in ({}, {"Item": 1}, {"item": 1, "_size": None})),
        *[("", {"item": 1}), ("item, *, port", {"item": 1}), ("item, **extra", {"size": 1})],
        ("item, size='usual'", {"item": 1, "port": 2}),
    ]
    return [
        *({"parameters": parameters, "args": args} for parameters, args in misfits),
        *({"gives": error} for error in errors),
        *({"tool": "look_up", "name": name} for name in [*near, "", "keys", "find_address"]),
    ]


def defects(scene: Scene) -> list[Traits]:
    """Without a tool's own TimeoutError, which the text leaves open."""
    errors = [
        *(defect for defect in awkward.defects(scene) if not isinstance(defect, TimeoutError)),
        Pause(scene.phrase()),
        ExceptionGroup(scene.phrase(), [KeyError(scene.phrase()), OSError()]),
        caused_by(ConnectionError("The line timed out"), TimeoutError()),
    ]
    return [{"gives": error} for error in errors]


def defects_beside_work(scene: Scene) -> Case:
    """Each defect in a reply of its own, beside a call that it has to stop."""
    work, bugs = slow_call(scene, {"seconds": 9}), reversed(defects(scene))
    return case(*(Invocation([work, slow_call(scene, bug, 1)], 2) for bug in bugs))


def too_slow(scene: Scene, timeout: float, form: Form) -> Case:
    """The tool needs twice the timeout. The defect that it then raises must not come out."""
    traits = {"seconds": 2 * timeout, "form": form, "gives": KeyError(scene.phrase())}
    return each_call(scene, [traits], timeout=timeout)


def twice(scene: Scene, cap: int | None, first: Traits, form: Form, delay: float) -> Case:
    """The same calls in two invocations, of which the second has other tools that work."""
    calls = [slow_call(scene, {"seconds": 4, **first}) for _ in range(cap or 1)]
    again = [SlowCall(c.call, c.call["name"], scene.phrase(), 30, form) for c in calls]
    runs = Invocation(calls, cap, 20), Invocation(again, cap, 50, delay=delay)

    def judge(observed: list[Any]) -> None:
        case(runs[0]).judge(observed[:1])
        try:
            InvocationJudge(runs[1], observed[1]).judge()
        except Failed as failed:
            failed.mistake = STATE_SHARED
            failed.given = f"{_written(runs[0])}\n{delay} s after its start: {_written(runs[1])}"
            raise

    return Case(observe, runs, judge)


def reply(
    scene: Scene, event: Traits | None, where: int, size: int, cap: int, form: Form, second: float
) -> Case:
    """A reply in which one call has the traits `event`, and the one before it fails.

    With no event, the run is cancelled. All times are in units of `second`.
    """
    calls: list[Traits] = [{"seconds": seconds} for seconds in (7, 9, 2, 4, 8)[:size]]
    if size > 2:
        calls[where - 1] |= {"seconds": 1, "gives": ToolError(scene.phrase())}
    calls[where] |= {"seconds": 90} if event is None else event
    calls[where]["form"] = form
    if event is None or isinstance(event.get("gives"), KeyError):  # the run ends beside a thread
        calls[(where + 1) % size]["form"] = form
    calls = [{**traits, "seconds": traits["seconds"] * second} for traits in calls]
    cancel_at = 5.5 * second if event is None else None
    return all_calls(scene, calls, cap, timeout=10 * second, cancel_at=cancel_at)


def unusual_replies(scene: Scene) -> list[Case]:
    same = {"tool": f"tool_{scene.number()}", "args": {}}
    blocking = {"form": "blocking", "tool": f"tool_{scene.number()}"}
    ids = ["c1", "C1", "c1 ", "c10", "c2", "10", "9", "09"]
    uneven = [{"id": id, "seconds": (9, 2, 4)[at % 3]} for at, id in enumerate(ids)]
    return [
        all_calls(scene, [same], 1),
        each_call(scene, [*failures(scene), defects(scene)[0]], max_parallel=2, timeout=10),
        *(all_calls(scene, [same | fault] * 2, 1) for fault in failures(scene)[:3]),
        all_calls(scene, [same, {}], 2, cancel_at=0),
        all_calls(scene, [same] * 3, 1),
        all_calls(scene, [{**same, "seconds": 90}] * 4 + [{}], 1, timeout=10),
        all_calls(scene, [blocking] * 5, 5),  # no machine's pool has fewer threads
        all_calls(scene, good_calls(scene)[:8], 3),
        all_calls(scene, [*uneven, *failing_calls(scene), {}], 2, timeout=10),
        all_calls(scene, [same] * 12, 1, timeout=1.1),
        all_calls(scene, [same] * 67, 66, timeout=2),
    ]


def clips(text: str, limits: list[int]) -> Case:
    return Case(clip_at, (text, limits), partial(judge_clips, text, limits))


def clips_at_edges(_: Scene, text: str) -> Case:
    """The limits round the text's length and round the marker's."""
    edges = [len(text), len(marker_for(text))]
    return clips(text, [edge + step for edge in edges for step in (1, 0, -1)] + [0])
