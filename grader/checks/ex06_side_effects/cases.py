"""Builds the cases: pairs of requests for the key, and jobs for the wrapper."""

from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

from grader.checking import wrapped_tools as wrapped
from grader.checking.findings import blamed
from grader.checks import Case, Mistake, Scene, awkward
from grader.checks.ex06_side_effects import mistakes as m
from grader.checks.ex06_side_effects import scenarios
from grader.checks.ex06_side_effects.judge import judge_jobs, judge_keys
from grader.checks.ex06_side_effects.scenarios import Job, JobEvent
from grader.kit.errors import ToolError
from grader.kit.messages import Call
from grader.stage.wrapper_calls import WrapperCall

Pair = tuple[Call, Call]

_NEAR_VALUES = [
    *[("a\r\nb", "a\nb"), ("a\tb", "a b"), ("\xb2", "2"), ("\xe9", "e"), ("a.", "a"), ("'", '"')],
    *[("007", "7"), ("[1]", [1]), ('{"a":1}', '{"a": 1}'), (2, True), (10**30, 10**30 + 1)],
    *[(["a", "b"], ["b", "a"]), ([{"a": 1}, {"b": 2}], [{"b": 2}, {"a": 1}]), ([7, None], [7])],
    *[({"a": {"b": 7}}, {"a.b": 7}), ({"a": []}, {}), ({"a": {}}, {}), ([7], {"0": 7})],
    *[({"a": 7}, {"A": 7}), ({"a": 7}, {"a ": 7})],
    ({"a": {"b": 7}, "c": 8}, {"a": {"b": 7, "c": 8}}),
    *[([7, 8], [[7, 8]]), ({"a": "x", "b": "y"}, {"a": "x,b:y"}), (['a","b'], ["a", "b"])],
    *[([[7], [8]], [[8], [7]]), ([7, 8, 7, 8], [7, 8, 8, 7]), ([0.5, -0.5], [-0.5, 0.5])],
    ({"a": [7], "b": [8]}, {"a": [8], "b": [7]}),
]
_NEAR_NAMES = ["Pay_refund", "pay_refund ", "pay-refund", "pay_refunds", "bank.pay_refund"]
_PASSING_DETAILS = ["call_id", "request_id", "idempotency_key", "timestamp", "nonce", "note"]
"""Arguments that look as if they were no part of the request."""


def pair(one: dict[str, Any], other: dict[str, Any], other_name: str = "pay_refund") -> Pair:
    first = {"name": "pay_refund", "args": one, "id": "c1"}
    return first, {**first, "name": other_name, "args": other}


def deep(value: Any) -> dict[str, Any]:
    for _ in range(6):
        value = {"in": [value]}
    return {"to": value}


def reordered(scene: Scene) -> list[Pair]:
    """Equal arguments, written in two orders. The plainest come first."""
    one = {"client": scene.phrase(), "crowns": scene.number(), "note": None}
    dicts: list[Any] = [one, {"a": 7, "A": 7, "1": 7, "01": 7}, {f"to_{n}": n for n in range(40)}]
    places: list[Any] = [dict, lambda it: {"to": it}, lambda it: {"all": [7, [it]]}, deep]
    return [pair(put(it), put(dict(reversed(it.items())))) for it in dicts for put in places]


def lookalikes(scene: Scene) -> list[Pair]:
    """Different requests that a careless key would merge."""
    args = awkward.near_args(scene) + [({"item": a}, {"item": b}) for a, b in _NEAR_VALUES]
    args += [({name: 7}, {name: 8}) for name in _PASSING_DETAILS]
    args += [({"a": "x", "b": "y"}, {"a": f"x{glue}y"}) for glue in ("&b=", "|b=", ";b=", ",b:")]
    args += [(deep(a), deep(b)) for a, b in [("a", "A "), (40, "40"), ([7, 8], [8, 7])]]
    args += [({"all": [a]}, {"all": [b]}) for a, b in [("a", "A"), ("a", "a "), (2**53, 2**53 + 1)]]
    many = {f"to_{n}": n for n in range(40)}
    args += [({**many, "z": 7}, {**many, "z": 8}), ({}, {"item": None})]
    args.append(({"item": 7}, {"item": 7, "express": False}))  # the tool's default
    pairs = [pair(one, other) for one, other in args]
    pairs += [pair({"item": 7}, {"item": 7}, name) for name in _NEAR_NAMES]
    pairs += [pair(its, its, "send") for its in ({}, {"name": 7, "tool": 7, "args": 7})]
    return [*pairs, pair({"s_to": 7}, {"_to": 7}, "pay_refunds")]


@cache
def _trees(size: int) -> list[Any]:
    """Every JSON value of this many parts, with few leaves and few keys."""
    if size == 1:
        return [7, [], {}]
    trees = [tree for it in _trees(size - 1) for tree in ([it], {"a": it}, {"b": it})]
    for first in range(1, size - 1):
        for a, b in product(_trees(first), _trees(size - 1 - first)):
            trees += [[a, b], {"a": a, "b": b}]
    return trees


def many_args(scene: Scene) -> list[dict[str, Any]]:
    """All small trees, and each short lookalike in each place that can hold it."""
    near = [it for both in awkward.near_values(scene) + _NEAR_VALUES for it in both]
    short = {repr(it): it for it in near if len(repr(it)) < 50}.values()
    values = [tree for size in range(1, 5) for tree in _trees(size)]
    values += [placed for it in short for placed in ([it], {"a": it})]
    names = [{it: 7} for it in short if isinstance(it, str)]
    return [*({"item": value} for value in values + names), *names]


def keys(pairs: list[Pair], if_apart: Mistake = m.KEY_ORDER) -> Case:
    calls = [call for both in pairs for call in both]
    return Case(scenarios.make_keys, [calls], partial(judge_keys, calls, if_apart=if_apart))


def jobs(*steps: Job, if_forgotten: Mistake | None = None, stored: bool = False) -> Case:
    """Each list of steps is played on a ledger of its own."""
    judge = partial(judge_jobs, steps, if_forgotten=if_forgotten)
    return Case(scenarios.play_jobs, [steps, stored], judge)


def one_after_another(pairs: list[Pair]) -> Case:
    steps = [
        [WrapperCall(call["name"], call["args"], f"Receipt {n}") for n, call in enumerate(both, 1)]
        for both in pairs
    ]
    return jobs(*steps, if_forgotten=m.KEY_ORDER)


def repeats(call: WrapperCall, results: list[str], if_forgotten: Mistake | None) -> Case:
    return jobs(*([replace(call, gives=it)] * 2 for it in results), if_forgotten=if_forgotten)


ENDINGS = ["result", "defect", "power cut", "ToolError"]
INTERLUDES = {
    "nothing": None,
    "another result": m.LEDGER_DAMAGED,
    "another ToolError": m.LEDGER_DAMAGED,
    "another defect": m.LEDGER_DAMAGED,
    "inner call": m.LEDGER_DAMAGED,
    "second wrapper": m.LEDGER_NOT_USED,
    "restart": m.LEDGER_NOT_USED,
    "other job": m.LEDGER_SHARED,
    "emptied": m.LEDGER_SHARED,
    "later": m.RECORD_EXPIRES,
    "stacked": wrapped.WRAPPED_TOOL_SPECIAL,
}
"""What comes between a request and its repeat, and the mistake if the request is then forgotten."""

HISTORIES = [
    *product(ENDINGS, ["another defect", "inner call", "later"]),
    *product(["result"], ["another result", "emptied", "stacked"]),
    *product(["defect"], ["another ToolError", "other job", "emptied", "stacked"]),
    *product(["defect", "ToolError"], ["second wrapper", "restart"]),
    *product(["power cut"], ["another result", "another ToolError", "restart"]),
]
"""The endings and interludes that the examples leave to the sweep."""


def changed_list(scene: Scene, ending: str) -> Case:
    """The tool empties its list, however its call ends. An empty list makes another request."""
    call = with_list(scene)
    steps = [*_ended(scene, call, ending), call, replace(call, args={"stops": [], "to": []})]
    return blamed(jobs(steps), m.KEY_MADE_LATE, "The tool emptied its list.")


def with_list(scene: Scene) -> WrapperCall:
    return replace(wrapped.new_call(scene), args={"stops": [scene.number()], "to": [{"via": [7]}]})


def _ended(scene: Scene, call: WrapperCall, ending: str) -> Job:
    errors = {"defect": RuntimeError, "ToolError": ToolError}
    if ending in errors:
        return [replace(call, gives=errors[ending](scene.phrase()))]
    return [call, JobEvent.POWER_CUT] if ending == "power cut" else [call]


def history(
    scene: Scene, ending: str, interlude: str, failures: int = 0, listed: bool = False
) -> Case:
    """A request fails a few times, has its `ending`, and after the `interlude` is repeated."""
    call = with_list(scene) if listed else wrapped.new_call(scene)
    other = wrapped.new_call(scene, call.name)
    if interlude == "stacked":
        call = replace(call, through=scenarios.STACKED)
    nested = interlude == "inner call" and ending != "power cut"
    between: dict[str, Job] = {
        "another result": [replace(other, gives=call.gives)] * 2 if listed else [other],
        "another ToolError": _ended(scene, other, "ToolError"),
        "another defect": _ended(scene, other, "defect"),
        "inner call": [other],
        "second wrapper": [replace(call, through=scenarios.SECOND_WRAPPER)],
        "restart": [JobEvent.RESTART],
        "other job": [replace(call, through=scenarios.OTHER_JOB, gives=other.gives)],
        "emptied": [JobEvent.EMPTIED],
        "later": [JobEvent.LATER],
    }
    steps = [step for _ in range(failures) for step in _ended(scene, call, "ToolError")]
    steps += _ended(scene, replace(call, meanwhile=other if nested else None), ending)
    steps += [*between.get(interlude, []), call]
    steps += [call] if interlude == "nothing" else []
    return jobs(steps, if_forgotten=INTERLUDES[interlude], stored=True)
