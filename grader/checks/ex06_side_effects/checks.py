"""Checks for exercise 6: side effects, once."""

from dataclasses import replace
from typing import Any

import pytest

from grader.checking.wrapped_tools import (
    awkward_args,
    expect_passed_on,
    expect_signature_kept,
    new_use,
)
from grader.checks import Exercise, Scene, Student, compare, expect, show
from grader.checks.ex06_side_effects import mistakes
from grader.checks.ex06_side_effects.keys import keys_of, lookalikes, reordered
from grader.checks.ex06_side_effects.ledgers import (
    expect_in_doubt,
    expect_replayed,
    play_uses,
    saved,
)
from grader.kit.errors import ToolError
from grader.kit.pictures import describe_call
from grader.stage.tool_bench import Use, parameters_of, send_letter

EXERCISE = Exercise(
    title="Side effects, once",
    defines=["def request_key(call)", "def once(name, tool, ledger)"],
    hints=[
        "What stays the same when a new run asks for the same letter? And if the power failed "
        "between any two lines of your wrapper, what would the next attempt find in the ledger?",
        "For the key, write the name and the arguments as JSON, in an order that you fix. In the "
        "ledger a request is absent, started or finished, and the wrapper has a branch for each. "
        "An entry can be JSON too, so that its status and its result stay apart.",
        "The key is `json.dumps` of the name and the args, with `sort_keys=True`. In a wrapper "
        "under `functools.wraps`: if the key is in the ledger, return its result, or raise a "
        "`ToolError` if it has none. Otherwise write a started entry and call the tool. On a "
        "`ToolError` alone, delete the entry and `raise`. Last, store the result and return it.",
    ],
    mistakes=mistakes.PRECEDENCE,
)

FIRST = "On a new ledger"


class OutOfStamps(ToolError):
    pass


def call_of(name: str, args: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "args": args, "id": "c1"}


def test_key_is_stable(student: Student, scene: Scene) -> None:
    """request_key gives one request the same string every time, even in a new process."""
    call, other = scene.call(), call_of(scene.name(), {})
    first, _, again = keys_of(student, call, other, call)
    _, later = keys_of(student, other, call, new_process=True)
    for key, when in [(again, "A moment later"), (later, "In a new process")]:
        happened = f"`{describe_call(call)}` got the key {show(first)}. {when} it got {show(key)}."
        expect(key == first, mistakes.KEY_UNSTABLE, happened)


@pytest.mark.points(2)
def test_key_ignores_id(student: Student, scene: Scene) -> None:
    """request_key gives the same key under another call id, or none."""
    call = scene.call()
    bare = {"name": call["name"], "args": call["args"]}
    for other in ({**call, "id": scene.call_id()}, bare):
        first, second = keys_of(student, call, other)
        happened = (
            f"`{describe_call(call)}` got the key {show(first)}, and "
            f"`{describe_call(other)}` got {show(second)}."
        )
        expect(first == second, mistakes.KEY_FROM_CALL_ID, happened)


@pytest.mark.points(2)
def test_key_ignores_order(student: Student, scene: Scene) -> None:
    """request_key ignores the order of a dict's keys, at any depth."""
    name = scene.name()
    for one, other in reordered(scene):
        first, second = keys_of(student, call_of(name, one), call_of(name, other))
        happened = f"The args {show(one)} and {show(other)} are equal, and got different keys."
        drawn = compare("The key for the second", [first], [second])
        expect(first == second, mistakes.KEY_ORDER, happened, drawn)


@pytest.mark.points(2)
def test_keys_differ(student: Student, scene: Scene) -> None:
    """request_key gives different requests different keys."""
    name, args = scene.name(), {"name": scene.number()}
    pairs = [(call_of(name, one), call_of(name, other)) for one, other in lookalikes(scene)]
    pairs.append((call_of(name, args), call_of(scene.name(), args)))
    keys = keys_of(student, *(call for pair in pairs for call in pair))
    for (one, other), first, second in zip(pairs, keys[::2], keys[1::2], strict=True):
        happened = (
            f"`{one['name']}` with {show(one['args'])} and `{other['name']}` with "
            f"{show(other['args'])} both got the key {show(first)}."
        )
        if one["args"] != other["args"] and show(one["args"]) == show(other["args"]):
            happened += " The two texts are long, and differ only in their last letter."
        expect(first != second, mistakes.REQUESTS_MERGED, happened)


def test_new_request(student: Student, scene: Scene) -> None:
    """once runs the tool for a new request, and returns its result."""
    for args in ({"item": scene.number()}, {}, awkward_args(scene)):
        use = Use(scene.name(), args, scene.phrase())
        expect_passed_on(use, play_uses(student, use)[0], FIRST)


@pytest.mark.points(2)
def test_repeat(student: Student, scene: Scene) -> None:
    """A finished request gets its first result again, and the tool is not run."""
    name = scene.name()
    plain, listed = new_use(scene), Use(name, {"stops": [scene.number()]}, scene.phrase())
    for use in (plain, listed):
        first, *repeats = play_uses(student, use, use, use)
        expect_passed_on(use, first, FIRST)
        when = "Asked again" if use is plain else "The tool had emptied its list. Asked again"
        for seen in repeats:
            expect_replayed(use, seen, when, mistakes.ACTS_AGAIN)


def test_requests_are_told_apart(student: Student, scene: Scene) -> None:
    """once tells requests apart by name and arguments, and remembers them all."""
    one, two = new_use(scene), new_use(scene)
    pairs = [(one, new_use(scene, one.name)), (two, replace(new_use(scene), args=two.args))]
    for use, other in pairs:
        first, second, repeat = play_uses(student, use, other, use)
        expect_passed_on(use, first, FIRST)
        expect_passed_on(other, second, f"After {use}", mistakes.REQUESTS_MERGED)
        expect_replayed(use, repeat, f"Asked again after {other}", mistakes.LEDGER_DAMAGED)


def test_once_matches_like_the_key(student: Student, scene: Scene) -> None:
    """once, too, ignores the order of arguments and notices any other difference."""
    use = new_use(scene)
    uses = [
        Use(f"tool_{at}", args, scene.phrase())
        for at, pair in enumerate(lookalikes(scene) + reordered(scene))
        for args in pair
    ]
    first, repeat, *seen = play_uses(student, use, use, *uses)
    expect_passed_on(use, first, FIRST)
    expect_replayed(use, repeat, "Asked again", mistakes.ACTS_AGAIN)
    for one, other, second in zip(uses[::2], uses[1::2], seen[1::2], strict=True):
        if one.args == other.args:
            expect_replayed(one, second, f"Asked for as {other}", mistakes.KEY_ORDER)
        else:
            expect_passed_on(other, second, f"After {one}", mistakes.REQUESTS_MERGED)


@pytest.mark.points(2)
def test_ledger_outlives_the_attempt(student: Student, scene: Scene) -> None:
    """The ledger holds strings, and serves another wrapper or a new process."""
    use = new_use(scene)
    first, second = play_uses(student, use, use, wrapper_each=True)
    expect_passed_on(use, first, FIRST)
    expect(first.ledger, mistakes.LEDGER_NOT_USED, f"After {use}, the ledger was still empty.")
    when = "Through a second wrapper on the same ledger"
    expect_replayed(use, second, when, mistakes.LEDGER_NOT_USED)
    ledger = saved(first.ledger)
    [later] = play_uses(student, use, ledger=ledger, new_process=True)
    same_keys = saved(later.ledger).keys() == ledger.keys()
    cause = mistakes.LEDGER_NOT_USED if same_keys else mistakes.KEY_UNSTABLE
    expect_replayed(use, later, "In a new process, with a copy of the ledger", cause)


def test_new_ledger(student: Student, scene: Scene) -> None:
    """With a new ledger, the same request is carried out afresh."""
    use = new_use(scene)
    expect_passed_on(use, play_uses(student, use)[0], FIRST)
    again = replace(use, gives=scene.phrase())
    when = "In a second job, with its own empty ledger"
    expect_passed_on(again, play_uses(student, again)[0], when, mistakes.LEDGER_SHARED)


def test_any_result(student: Student, scene: Scene) -> None:
    """Any string counts as a result, even an empty one."""
    use = new_use(scene)
    [first] = play_uses(student, use)
    expect_passed_on(use, first, FIRST)
    # The hardest results to store are those that look like the wrapper's own entries.
    marks = [value for _, value in first.runs[0].state + first.ledger if isinstance(value, str)]
    for result in ("", f' Error: "{scene.phrase()}" | done:\n', *marks):
        use = replace(new_use(scene), gives=result)
        first, second = play_uses(student, use, use)
        expect_passed_on(use, first, FIRST)
        if_run = mistakes.ACTS_AGAIN if result else mistakes.EMPTY_RESULT_FORGOTTEN
        refused = mistakes.RESULT_TAKEN_FOR_MARK if second.error else mistakes.RESULT_NOT_REPLAYED
        when = "Asked again" if result else "Asked again after that empty result"
        expect_replayed(use, second, when, if_run, refused)


@pytest.mark.points(2)
def test_tool_error(student: Student, scene: Scene) -> None:
    """A ToolError reaches the caller, and that request alone may be tried again."""
    for error in (ToolError(scene.phrase()), OutOfStamps(scene.phrase())):
        earlier = new_use(scene)
        use = new_use(scene, earlier.name)
        failing = replace(use, gives=error)
        seen = play_uses(student, earlier, failing, use, use, earlier)
        expect_passed_on(failing, seen[1], f"After {earlier}", mistakes.REQUESTS_MERGED)
        kind = "a ToolError" if type(error) is ToolError else "a subclass of ToolError"
        when = f"After its first try had raised {kind}"
        expect_passed_on(use, seen[2], when, mistakes.FAILURE_RECORDED)
        expect_replayed(use, seen[3], "Asked a third time", mistakes.LEDGER_DAMAGED)
        when = "Asked again after another request's ToolError"
        expect_replayed(earlier, seen[4], when, mistakes.LEDGER_DAMAGED)
    saved(play_uses(student, failing)[0].ledger)


@pytest.mark.points(2)
def test_defect(student: Student, scene: Scene) -> None:
    """Any other exception reaches the caller, and that request is refused from then on."""
    for kind in (RuntimeError, TypeError, KeyError, TimeoutError):
        use = new_use(scene)
        failing, other = replace(use, gives=kind(scene.phrase())), new_use(scene, use.name)
        first, *repeats, last = play_uses(student, failing, use, use, other)
        expect_passed_on(failing, first, FIRST)
        after = f"The tool had raised {kind.__name__}, perhaps after doing its work."
        for seen in repeats:
            expect_in_doubt(use, seen, after, mistakes.DOUBT_RETRIED)
            after += " One repeat was rightly refused."
        saved(first.ledger)
        expect_passed_on(other, last, f"After {use} had crashed", mistakes.REQUESTS_MERGED)


def test_power_cut(student: Student, scene: Scene) -> None:
    """If the process dies while the tool runs, the next attempt refuses that request."""
    use = new_use(scene)
    [first] = play_uses(student, use)
    expect_passed_on(use, first, FIRST)
    left = saved(first.runs[0].state)
    [later] = play_uses(student, use, ledger=left)
    after = f"The process died while the tool was running, and left the ledger {show(left)}."
    expect_in_doubt(use, later, after, mistakes.RECORDED_TOO_LATE)


def test_signature(student: Student) -> None:
    """The wrapper has the tool's signature."""
    expect_signature_kept(
        student.run(lambda code: parameters_of(code.once("send_letter", send_letter, {})))
    )
