"""Asks for keys, and makes the pairs of requests that a key has to match or tell apart."""

from typing import Any

from grader.checks import Failed, Scene, Student, crashed, expect, show
from grader.checks.ex06_side_effects.mistakes import CALL_MUTATED, KEY_FROM_CALL_ID, KEY_NOT_TEXT
from grader.checks.ex06_side_effects.scenarios import make_keys, with_another_hash
from grader.kit.messages import Call

Args = dict[str, Any]


def keys_of(student: Student, *calls: Call, new_process: bool = False) -> list[str]:
    if new_process:
        student.restart()
        made = student.run(with_another_hash, make_keys, calls)
    else:
        made = student.run(make_keys, calls)
    for call, (key, after) in zip(calls, made, strict=True):
        if key.error and key.error.is_a("KeyError") and key.error.message == "'id'":
            happened = "Given a call without an id, request_key looked for one."
            raise Failed(KEY_FROM_CALL_ID, happened, error=key.error)
        if key.error:
            raise crashed(key.error)
        expect(isinstance(key.value, str), KEY_NOT_TEXT, f"request_key returned {show(key.value)}.")
        expect(after == call, CALL_MUTATED, f"The call {show(call)} became {show(after)}.")
    return [key.value for key, _ in made]


def reordered(scene: Scene) -> list[tuple[Args, Args]]:
    """Equal arguments, written in two orders."""
    one = {"client": scene.phrase(), "crowns": scene.number(), "note": None}
    other = dict(reversed(one.items()))
    return [(one, other), ({"to": one}, {"to": other}), ({"all": [one]}, {"all": [other]})]


def lookalikes(scene: Scene) -> list[tuple[Args, Args]]:
    """Different arguments that a careless key would merge, the plainest first."""
    one, two, text = scene.number(), scene.number(), scene.phrase()
    return [
        ({"crowns": one}, {"crowns": two}),
        ({"client": text, "crowns": one}, {"client": text, "crowns": two}),
        ({"crowns": one}, {"stamps": one}),
        ({"from": one, "to": two}, {"from": two, "to": one}),
        ({"id": one}, {"id": two}),
        ({"name": one}, {"name": two}),
        ({"crowns": one}, {"crowns": str(one)}),
        ({"crowns": one + 0.25}, {"crowns": one + 0.251}),
        ({"stops": [one, two]}, {"stops": [two, one]}),
        ({"stops": [one]}, {"stops": [one, one]}),
        ({"to": {"port": one}}, {"to": {"port": two}}),
        ({"to": {"port": one}}, {"to": [["port", one]]}),
        ({"text": text}, {"text": text.lower()}),
        ({"text": text}, {"text": text + " "}),
        ({"text": text + " é"}, {"text": text + " è"}),
        ({"text": text * 40 + "a"}, {"text": text * 40 + "b"}),
        ({"item": one}, {"item": one, "note": None}),
        ({"item": one, "count": 0}, {"item": one, "count": ""}),
        ({"a": "12", "b": "3"}, {"a": "1", "b": "23"}),
        *(({"a": "x", "b": "y"}, {"a": f"x{glue}y"}) for glue in (",b=", "&b=", "|b=", ",b:")),
    ]
