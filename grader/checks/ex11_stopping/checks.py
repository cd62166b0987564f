"""Checks for exercise 11: knowing when to stop."""

from itertools import product
from typing import Any

import pytest

from grader.checking.findings import blaming
from grader.checking.loop import outcome_mistakes as m
from grader.checking.loop.loop import reply_of
from grader.checking.loop.shared_checks import odd_results, stuck
from grader.checks import Exercise, Play, Scene, Student
from grader.checks.ex11_stopping.decisions import (
    call_each,
    judge_declined,
    judge_reasons,
    judge_repeats,
)
from grader.checks.ex11_stopping.stopping import Stopping
from grader.kit.errors import ModelError, ToolError
from grader.kit.messages import Message, ModelReply

EXERCISE = Exercise(
    title="Knowing when to stop",
    defines=[
        "def is_repeating(messages)",
        "def decline(calls, why)",
        "def why_stop(reply, terminal, steps_left, repeating)",
        "def run_to_outcome(model, tools, task, max_steps, terminal)",
    ],
    hints=[
        "What would you have to rub out of a stuck conversation for its rounds to look exactly "
        "alike? And at each `return` of your loop, which calls still have no result?",
        "For `is_repeating`, boil each reply down to a list of (name, args) and a list of its "
        "results' contents; `==` on dicts ignores the order of keys. `why_stop` is its table, row "
        "by row. The loop asks it after appending the reply, and before running anything.",
        "Count `step` from 1, so that `max_steps - step` are left. Given a reason, extend the "
        "messages with `decline(...)` and return. Otherwise go through the calls: decline a "
        "terminal one if the reply has more than one call, and run the rest. Finish if the only "
        'call was terminal and its result has no "is_error". After the loop, it is "limit".',
    ],
    mistakes=m.PRECEDENCE,
)

Round = list[tuple[str, dict[str, Any], str]]
"""The name, args and result of each call in one reply."""

LOOKALIKE = "A tool's name was much like the terminal tool's."


@pytest.fixture
def loop(play: Play) -> Stopping:
    return Stopping(play)


def conversation(
    scene: Scene, *rounds: Round, new_ids: bool = False, talk: bool = False, errors: bool = False
) -> list[Message]:
    """The last round has no results yet. An empty round is an answer, and a follow-up to it."""
    messages: list[Message] = [{"role": "user", "content": scene.task}]
    for number, round in enumerate(rounds, 1):
        ids = [scene.call_id() if new_ids else f"c{at + 1}" for at in range(len(round))]
        asked = list(zip(ids, round, strict=True))
        calls = [{"name": name, "args": dict(args), "id": id} for id, (name, args, _) in asked]
        messages.append(ModelReply(scene.phrase() * talk, calls).as_message())
        for id, (_, _, result) in asked if number < len(rounds) else []:
            flag = {"is_error": True} if errors else {}
            messages.append({"role": "tool", "tool_call_id": id, "content": result, **flag})
        if not round:
            messages.append(follow_up(scene))
    return messages


def follow_up(scene: Scene) -> Message:
    return {"role": "user", "content": scene.phrase()}


def lookup(scene: Scene) -> Round:
    return [(scene.name(), {"item": scene.number(), "port": scene.number()}, scene.phrase())]


def varied(round: Round, name: str = "", args: Any = None, result: str | None = None) -> Round:
    """`round`, with something changed in its last call."""
    *others, last = round
    return [*others, (name or last[0], args or last[1], last[2] if result is None else result)]


@pytest.mark.points(2)
def test_repeat_noticed(student: Student, scene: Scene) -> None:
    """is_repeating notices a third identical request, whatever its ids, text and key order."""
    a, b = lookup(scene), lookup(scene)
    turned = varied(a, args=dict(reversed(a[0][1].items())))
    nested = varied(a, args={"items": [scene.number()], "size": {"w": 1, "h": 2}})
    inner_turned = varied(nested, args={**nested[0][1], "size": {"h": 2, "w": 1}})
    failed_once, interrupted = conversation(scene, a, a, a), conversation(scene, a, a, a)
    failed_once[2]["is_error"] = True
    interrupted.insert(3, follow_up(scene))
    stale = varied(a, result=scene.phrase())
    same, missed, hidden = "The same request came three times", m.REPEAT_MISSED, m.REPEAT_HIDDEN
    cases = [
        (same, conversation(scene, a, a, a), missed),
        (f"{same} after other work", conversation(scene, b, a, a, a), missed),
        (f"{same} after an answer", conversation(scene, [], a, a, a), missed),
        (f"{same} since its result last changed", conversation(scene, stale, a, a, a), missed),
        ("The same request came four times", conversation(scene, a, a, a, a), missed),
        ("The same two calls came three times", conversation(scene, *[a + b] * 3), missed),
        ("The same eight calls came three times", conversation(scene, *[(a + b) * 4] * 3), missed),
        (f"{same} and failed alike", conversation(scene, a, a, a, errors=True), missed),
        (f"{same} with new ids", conversation(scene, a, a, a, new_ids=True), hidden),
        (f"{same} with equal results, one marked as an error", failed_once, hidden),
        (f"{same} with a user message in between", interrupted, hidden),
        (f"{same} with new remarks", conversation(scene, a, a, a, talk=True), hidden),
        (f"{same} with its keys reordered", conversation(scene, a, turned, a), hidden),
        (
            f"{same} with nested keys reordered",
            conversation(scene, nested, nested, inner_turned),
            hidden,
        ),
    ]
    judge_repeats(student, True, cases)


@pytest.mark.points(2)
def test_work_is_no_repeat(student: Student, scene: Scene) -> None:
    """is_repeating leaves alone a model that asks for, or is told, something new."""
    a, b = lookup(scene), lookup(scene)
    renamed = varied(a, name=scene.name())
    other = varied(a, args={**a[0][1], "port": scene.number()})
    one, two = a[0][1].values()
    swapped = varied(a, args={"port": one, "item": two})
    route, way_back = (varied(a, args={"via": stops}) for stops in ([one, two], [two, one]))
    essay, revised = (varied(a, args={"text": "x" * 2000 + scene.phrase()}) for _ in range(2))
    working = [
        ("The model had made one request", [a]),
        ("The model had made a request twice", [a, a]),
        ("A request came twice after other work", [b, a, a]),
        ("One reply held the same call three times", [a * 3]),
        ("The third request was for another tool", [a, a, renamed]),
        ("The third request had other arguments", [a, a, other]),
        ("The third request gave its values to other keys", [a, a, swapped]),
        ("The third request had a list in another order", [route, route, way_back]),
        ("A long argument had changed only at its end", [essay, essay, revised]),
        ("The model had answered before its third request", [a, a, [], a]),
        ("The second request had other arguments", [a, other, a]),
        ("The first request had other arguments", [other, a, a]),
        ("A request came three times, but not in a row", [a, a, b, a]),
        ("The model had repeated itself, and then moved on", [a, a, a, b]),
        ("The third reply asked for one call more", [a, a, a + b]),
        ("The third reply differed in its second call", [b + a, b + a, b + other]),
        ("The third reply differed in its first call", [a + b, a + b, other + b]),
        ("The third reply had its calls in another order", [a + b, a + b, b + a]),
    ]
    news = varied(a, result=scene.phrase())
    traded = varied(a, result=b[0][2]) + varied(b, result=a[0][2])
    page = scene.phrase() * 100
    long, longer = varied(a, result=page), varied(a, result=page + scene.phrase())
    first_empty = varied(a, result="") + varied(b, result=page)
    last_empty = long + varied(b, result="")
    polling = [
        ("Two calls had each got the other's earlier result", [a + b, traded, a + b]),
        ("The same request had got two different results", [a, news, a]),
        ("The second of two calls had got a new result", [b + a, b + news, b + a]),
        ("The first of two calls had got a new result", [a + b, news + b, a + b]),
        ("A long result had changed only at its end", [long, longer, long]),
        ("An empty result had moved from one call to the other", [first_empty, last_empty, a + b]),
    ]
    cases = [
        (about, conversation(scene, *rounds), mistake)
        for group, mistake in [(working, m.FALSE_REPEAT), (polling, m.PROGRESS_IGNORED)]
        for about, rounds in group
    ]
    judge_repeats(student, False, cases)


@pytest.mark.points(2)
def test_decline(student: Student, scene: Scene) -> None:
    """decline gives every call an error result that says why."""
    cases = [(scene.ask(calls).tool_calls, scene.phrase()) for calls in (1, 3, 0)]
    for (calls, why), results in zip(cases, call_each(student, "decline", cases), strict=True):
        judge_declined(calls, why, results)


@pytest.mark.points(3)
def test_why_stop(student: Student, scene: Scene, loop: Stopping) -> None:
    """why_stop gives the first reason that applies, or None."""
    terminal, lone = loop.terminal, reply_of(loop.hand_in())
    answers = [scene.answer, reply_of()]
    asking = [
        scene.ask(),
        scene.ask(2, text=scene.phrase()),
        reply_of(loop.hand_in(), scene.call()),
        reply_of(scene.call(), loop.hand_in()),
        reply_of(loop.hand_in(), loop.hand_in()),
    ]
    cut = [reply_of(*r.tool_calls, text=r.text, cut_off=True) for r in (*asking, lone, *answers)]
    names, some, any_left = [terminal, None], [scene.random.randint(2, 9), 1], [3, 0]
    going_on = [*product([*asking, lone], names, some, [False]), (lone, terminal, 0, False)]
    at_limit = [*product(asking, names, [0], [False]), (lone, None, 0, False)]
    judge_reasons(student, None, going_on)
    judge_reasons(student, "answered", [*product(answers, names, any_left, [False, True])])
    judge_reasons(student, "limit", at_limit)
    with blaming(m.TERMINAL_MISTAKEN, LOOKALIKE):
        judge_reasons(
            student, "limit", [(reply_of(c), terminal, 0, False) for c in loop.lookalikes()]
        )
    judge_reasons(student, "repeating", [*product([*asking, lone], names, any_left, [True])])
    judge_reasons(student, "cut-off", [*product(cut, names, any_left, [False, True])])


@pytest.mark.points(2)
def test_answer(loop: Stopping, scene: Scene) -> None:
    """The loop runs each call, and an answer ends it with its text, steps and messages."""
    loop.ends("answered", [scene.ask(), scene.answer])
    loop.ends("answered", [reply_of(text=f" {scene.phrase()}\n")])
    loop.ends("answered", [scene.ask(3, text=scene.phrase()), reply_of()])
    odd = [reply_of(scene.call(gives=text)) for text in odd_results(scene)]
    loop.ends("answered", [*odd, *stuck(scene, 12), scene.answer])


def test_failures(play: Play, loop: Stopping, scene: Scene) -> None:
    """A ToolError becomes an error result, and a defect reaches the caller."""
    failing = scene.call(gives=ToolError(scene.phrase()))
    loop.ends("answered", [reply_of(failing, scene.call()), scene.answer])
    loop.ends(None, [reply_of(scene.call(gives=TypeError(scene.phrase())), scene.call())])
    loop.ends(None, [reply_of(loop.hand_in(KeyError(scene.phrase())))])
    loop.loop.lets_out(ModelError(scene.phrase()), terminal=loop.terminal)


@pytest.mark.points(2)
def test_limit(loop: Stopping, scene: Scene) -> None:
    """At the limit the last calls are declined, and an answer on the last step counts."""
    for limit in (2, scene.random.randint(4, 6), 1, 0):
        loop.ends("limit", stuck(scene, limit), max_steps=limit)
    loop.ends("limit", stuck(scene, 5, calls=3, text=scene.phrase()), max_steps=5)
    loop.ends("answered", [scene.ask(), scene.answer], max_steps=2)
    with blaming(m.OLD_ID_MATCHED, "Every reply used the id c1."):
        loop.ends("limit", [reply_of(scene.call(id="c1")) for _ in range(4)], max_steps=4)


@pytest.mark.points(2)
def test_terminal(loop: Stopping, scene: Scene) -> None:
    """A lone terminal call that works finishes the run, even on the last step."""
    loop.ends("finished", [scene.ask(), reply_of(loop.hand_in(), text=scene.phrase())])
    for result in odd_results(scene):
        loop.ends("finished", [reply_of(loop.hand_in(result))])
    loop.ends("finished", [scene.ask(), reply_of(loop.hand_in())], max_steps=2)
    refused = reply_of(loop.hand_in(ToolError(scene.phrase())))
    loop.ends("finished", [scene.ask(), refused, reply_of(loop.hand_in())])
    loop.ends("limit", [scene.ask(), refused], max_steps=2)
    loop.ends("answered", [reply_of(loop.hand_in()), scene.answer], has_terminal=False)
    with blaming(m.OLD_ID_MATCHED, "Every reply used the id c1."):
        refused = reply_of(loop.hand_in(ToolError(scene.phrase()), id="c1"))
        accepted = reply_of(loop.hand_in(id="c1"))
        loop.ends("finished", [reply_of(scene.call(id="c1")), refused, accepted])
    with blaming(m.TERMINAL_MISTAKEN, LOOKALIKE):
        alone = [reply_of(call) for call in loop.lookalikes()]
        loop.ends("answered", [*alone, scene.answer])


@pytest.mark.points(2)
def test_beside_terminal(loop: Stopping, scene: Scene) -> None:
    """A terminal call beside others is declined, and the others run."""
    for calls in (
        [scene.call(), loop.hand_in()],
        [loop.hand_in(), scene.call()],
        [scene.call(), loop.hand_in(), scene.call()],
        [loop.hand_in(), loop.hand_in()],
    ):
        loop.ends("finished", [reply_of(*calls), reply_of(loop.hand_in())])
    loop.ends("answered", [scene.ask(2), scene.answer])
    with blaming(m.TERMINAL_MISTAKEN, LOOKALIKE):
        loop.ends("answered", [reply_of(*loop.lookalikes()), scene.answer])
    loop.ends("limit", [reply_of(scene.call(), loop.hand_in())], max_steps=1)


@pytest.mark.points(2)
def test_cut_off(loop: Stopping, scene: Scene) -> None:
    """A reply that was cut off ends the run, and none of its calls is run."""
    for calls in ([scene.call()], scene.ask(3).tool_calls, [loop.hand_in()], []):
        loop.ends("cut-off", [scene.ask(), reply_of(*calls, text=scene.phrase(), cut_off=True)])
    loop.ends("cut-off", [reply_of(scene.call(), cut_off=True)], max_steps=1)


@pytest.mark.points(2)
def test_repeating(loop: Stopping, scene: Scene) -> None:
    """The loop stops a model that repeats itself, and not one that is getting news."""
    tool, args, result = scene.tool("item"), {"item": scene.number()}, scene.phrase()

    def again(times: int, gives: str | None = result) -> list[ModelReply]:
        return [reply_of(scene.call(tool, args, gives=gives)) for _ in range(times)]

    loop.ends("repeating", [scene.ask(), *again(3)])
    loop.ends("repeating", again(3), max_steps=3)
    report, refusal = {"summary": scene.phrase()}, ToolError(scene.phrase())
    refused = [reply_of(scene.call(loop.terminal, report, gives=refusal)) for _ in range(3)]
    loop.ends("repeating", refused)
    for _ in range(2):
        loop.ends("answered", [*again(2), scene.answer])
    with blaming(m.PROGRESS_IGNORED, "The same call gave a new result each time."):
        loop.ends("answered", [*again(4, gives=None), scene.answer])
    twice = reply_of(scene.call(tool, args), scene.call(tool, args))
    loop.ends("answered", [twice, scene.answer])
