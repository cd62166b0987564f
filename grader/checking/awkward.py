"""The stock of awkward values that every sweep draws on, within what its exercise's text allows.

Each list starts with a plain value, and has the same length and order under every seed.
"""

from typing import Any

from grader.checking.scene import Scene
from grader.kit.errors import ModelError, ToolError
from grader.stage.attempt import STOPS
from grader.stage.planted import OutOfStamps, caused_by

Args = dict[str, Any]

NAMES = [
    *["item", "name", "args", "kwargs", "self", "tool", "key", "id", "title", "type"],
    *["description", "properties", "required", "default", "role", "content", "error", "result"],
]
"""Names of a user's own, which a format or a wrapper is likely to use too."""

BLANKS = ["", " ", "\n\t"]
LENGTHS = [1, 2, 3, 7, 12, 33]
"""For a run or a list: each is past a window or a cap that someone might choose."""


def long_text(scene: Scene, length: int) -> str:
    """Text of this length, in which no stretch is like another."""
    start = scene.number()
    return f"w{' w'.join(map(str, range(start, start + length // 5 + 1)))}"[: length - 1] + "."


def texts(scene: Scene) -> list[str]:
    """For a result, an answer, a task or a message."""
    phrase = scene.phrase
    return [
        phrase(),
        *BLANKS,
        f"  {phrase()} \n",
        f"{phrase()}\n\n{phrase()}\r\n\t{phrase()}",
        f"Caf\u00e9 e\u0301 \u6e2f \U0001f4e6 {phrase()}",
        f"""It's "{phrase()}" \\n {{0}} %s <b>&amp;""",
        f"Error: {phrase()}",
        f'{{"error": null, "id": {scene.number()}}}',
        *["None", "null", "0", "false"],
        long_text(scene, 700),
        long_text(scene, 12_000),
    ]


def values(scene: Scene) -> list[Any]:
    """For an argument: anything that JSON can hold."""
    number = scene.number
    return [
        number(),
        *[None, False, True, 0, "", " ", [], {}],
        *[str(number()), 40.0, 1 / 3, 1e-15, 2**53 + 1],
        f' Caf\u00e9 "{scene.phrase()}"\n',
        [number(), None, number(), ""],
        {"z": None, "title": [{"type": number(), "id": ""}], "a": {}},
        long_text(scene, 3000),
    ]


def near_texts(scene: Scene) -> list[tuple[str, str]]:
    """Pairs of texts that differ, but only just."""
    text, long = scene.phrase(), long_text(scene, 3000)
    return [
        (text, scene.phrase()),
        (text, text.lower()),
        (text, f"{text} "),
        (text, f"\n{text}"),
        (text, text.replace(" ", "  ", 1)),
        (text, " ".join(reversed(text.split()))),
        ("", " "),
        ("40", "40.0"),
        ("Caf\u00e9", "Cafe\u0301"),
        ("\u6e2f", "\u5cf6"),
        (f"{long}a", f"{long}b"),
        (f"a{long}", f"b{long}"),
        (f"{long}a{long}", f"{long}b{long}"),
    ]


def near_values(scene: Scene) -> list[tuple[Any, Any]]:
    """Pairs of values that differ, both in Python and in JSON, but only just."""
    one, two = scene.number(), scene.number()
    many = list(range(one, one + 40))
    return [
        *near_texts(scene),
        *[(40, "40"), (True, "True"), (True, "true"), (None, "None"), (None, "null")],
        *[(None, ""), (None, 0), (None, False), ("", 0), ([], {}), ([], None)],
        *[(2**53, 2**53 + 1), (0.1 + 0.2, 0.3), (1e-15, 0.0), (40.4, 40), (-1, -2), (one, -one)],
        *[([one, two], [two, one]), ([one], [one, one]), ([one], one), (["a,b"], ["a", "b"])],
        ([[one], [two]], [[one, two]]),
        ([*many, one], [*many, two]),
        ({"a": one}, [["a", one]]),
        ({"a": None}, {}),
        ({"a": [{"id": one}]}, {"a": [{"id": two}]}),
        ({"a": [40]}, {"a": ["40"]}),
    ]


EQUAL_BUT_FOR_TYPE = [(1, True), (0, False), (40, 40.0)]
"""Equal in Python, and different in JSON. Use them only where the text says which counts."""


def near_args(scene: Scene) -> list[tuple[Args, Args]]:
    """Pairs of args that differ in one thing."""
    one, two = scene.number(), scene.number()
    return [
        *(({"item": a}, {"item": b}) for a, b in near_values(scene)),
        *(({"item": one}, {"item": one, "size": nothing}) for nothing in (None, "", 0, False)),
        *(({name: one}, {name: two}) for name in (*NAMES[1:], "_hidden")),
        ({"item": one}, {"Item": one}),
        ({"item": one}, {"size": one}),
        ({"item": one, "size": two}, {"item": two, "size": one}),
        ({"a": "1", "b": "2"}, {"a": "1,b=2"}),
        ({"a": "bc"}, {"ab": "c"}),
        ({"a": None}, {"b": None}),
        ({"a": None}, {"b": one}),
        ({"b": one}, {"a": None}),
        *(({"x": {"a": {"b": 1}}}, {"x": {"a": {}, f"a{joint}b": 1}}) for joint in "./"),
    ]


def tool_errors(scene: Scene) -> list[ToolError]:
    """Expected failures, each with a message."""
    return [
        ToolError(scene.phrase()),
        OutOfStamps(scene.phrase(), "stamp"),
        ToolError(f"{scene.phrase()}\n{long_text(scene, 3000)}\n{scene.phrase()}"),
        caused_by(ToolError(scene.phrase()), KeyError(scene.phrase())),
    ]


def defects(scene: Scene) -> list[Exception]:
    """Bugs in a tool. Some look like an expected failure, or hold one."""
    kinds: list[type[Exception]] = [RuntimeError, TypeError, KeyError, ValueError, AttributeError]
    kinds += [IndexError, OSError, TimeoutError, ZeroDivisionError, AssertionError, ModelError]
    return [
        *(kind(scene.phrase()) for kind in kinds),
        TypeError("lookup() missing 1 required positional argument: 'item'"),
        ValueError(),
        caused_by(RuntimeError(scene.phrase()), ToolError(scene.phrase())),
        ExceptionGroup(scene.phrase(), [ToolError(scene.phrase())]),
    ]


def all_defects(scene: Scene) -> list[BaseException]:
    """For a text that says "any exception": `defects`, rarer kinds, and what is no `Exception`."""
    kinds = [LookupError, ConnectionError, PermissionError, FileNotFoundError, *STOPS]
    return [*defects(scene), *(kind(scene.phrase()) for kind in kinds)]
