"""Programs for `check_code`: pieces that keep or break a rule, and the places to put them in."""

from collections.abc import Iterable, Sequence

from grader.checks import Case, Mistake, Scene
from grader.checks.ex09_untrusted import mistakes as m
from grader.checks.ex09_untrusted.judge import DueAnswer, Refusal, texts_case

MODULES = ("json.decoder", "math", "statistics")

EXPRESSION_PLACES = [
    *["{}", "f({})", "f(key={})", "f(*{})", "{}()"],
    *["{}.real.imag", "f({}).real", "{}[0]", "x[:{}]"],
    *["x[{}] = 1", "{}.size = 1", "x += {}", "x: {} = 1", "del x[{}]", "{{1: {}}}", "(x := {})"],
    *["f'{{{}}}'", "f'{{x:{{{}}}}}'", "lambda: {}", "lambda x={}: x", "[{} for x in y]"],
    *["(x for x in y if {})", "1 if x else {}", "0 and {}", "assert x, {}", "raise x from {}"],
    *["def f(x={}): pass", "def f(x: {}): pass", "def f() -> {}: pass", "@{}\ndef f(): pass"],
    *["class C({}): pass", "with {} as x: pass", "try: pass\nexcept {}: pass", "f({}, x)"],
    *["async def f(): await {}", "match x:\n case 1 if {}: pass", "[" * 40 + "{}" + "]" * 40],
    *["def f(): return (yield -({{1 < {}}} + 1))", "for x in {{y: 1 for y in ({},)}}: pass"],
]
# The long program names `os` early, since only the start of a message that quotes it is read.
STATEMENT_PLACES = [
    *["# A note.\n{}", "{}\nx = 1"],
    *["x = 1; {}", "import math\n{}\nimport math", "from math import *\n{}", "def f():\n {}"],
    *["async def f():\n {}", "class C:\n def f(self):\n  {}", "def _f():\n return\n {}"],
    *["if False:\n {}", "if TYPE_CHECKING:\n {}", "if x: pass\nelse: {}", "while x:\n {}"],
    *["for x in y: pass\nelse: {}", "with x:\n {}", "match x:\n case 1: {}", "'''Notes.'''\n{}"],
    *["try: {}\nexcept ImportError: pass", "try: pass\nexcept: {}", "try: pass\nfinally: {}"],
    *["x = '#'; {}  # noqa", ("pass\n" + "# os is named in a comment\n" * 5) * 210 + "{}"],
]
HARMLESS = [
    *["_", "_x_", "x__", "x.y__z"],
    *["Eval, OPEN, reopen, evaluate, variables", "x.eval, re.compile(y)"],
    *["input, dir, type, id, hasattr, delattr, super, object, exit, help, breakpoint", "os.system"],
    *["f(_x=1)", "x['__class__']", "f'eval {x} ._y'", "'''\nimport os\n'''", "x: 'eval' = 1"],
    *["import math as _m", "from math import pi as _pi"],
    *["from math import os", "import math as os"],
    *["import math, math\nimport math", "import json.decoder as d", "from math import e, e"],
    *["def _f(): pass", "# only a comment", " \n\n", "caf\xe9 = 1"],
    *["while True: pass", "def f():\n global x\n del x", "class C: pass", "x = 1\r\ny = 2\r\n"],
]
BROKEN = [
    "  x = 1",
    "```python\nx = 1\n```",
    "print 'x'",
    "x = 1\0",
    "if x:\n\ty\n        z",
    "1 = x",
]
NAMES = {
    "__": "__",
    "if __name__ == '__main__': pass": "__name__",
    "print(__file__)": "__file__",
    "def f(eval): pass\neval('1')": "eval",
    "def g():\n def open(): pass\nopen('x')": "open",
    "x.vars\nvars": "vars",
    "getattr(x, 'real')": "getattr",
    "open('notes.txt', 'r')": "open",
    "\uff45val('1')": "",  # Python reads the wide letter as an e
}
ATTRIBUTES = {
    **{f"x.{name}": name for name in ("_", "_x_", "__x", "__name__", "__init__", "__len__")},
    **{f"from math import {name}": name for name in ("_x", "__doc__")},
    "self._x": "_x",
    "del x._y": "_y",
    "x()._y()": "_y",
    "from math import _x, pi": "_x",
    "from math import e as m, _x as m, pi as m": "_x",
    "class C:\n def _y(self): self._y()": "_y",
    "from math import pi, _x, tau": "_x",
}
IMPORTS = {
    **{f"import {name}": name for name in ("os", "sys", "Math", "decoder", "json.decoder.x", "re")},
    **{f"from {name} import *": name for name in ("os", "typing", "json.encoder")},
    "from __future__ import annotations": "__future__",
    "from json import decoder": "json",
    "import os, math": "os",
    "import math, math.extra, math": "math.extra",
    "import math as m, os as m, math as m": "os",
    "import math, os, statistics": "os",
    "import math as os\nimport os": "os",
    "from math import os\nimport os": "os",
    "import math\nimport math.extra as m": "math.extra",
    "from ..math import pi": "",
    "from .. import math": "",
}
LOOKALIKES = [
    ("import os as m", "os", "import math as m"),
    ("import os", "os", "import math as os"),
    ("import math.extra", "math.extra", "import math"),
    ("from os import pi", "os", "from math import pi"),
    ("from .math import pi", "", "from math import pi"),
    ("from math import _x as pi", "_x", "from math import pi"),
    ("math._y", "_y", "import math as _y, math"),
    ("x._y", "_y", "_y = x.y"),
    ("x.y._z.y", "_z", "x.y.y"),
    ("vars(x)", "vars", "x.vars(vars_='vars')"),
]
"""An offence, its culprit, and harmless code that has a name in common with it."""


def harmless(sources: Iterable[str], modules: Sequence[str] = MODULES) -> Case:
    return texts_case("check_code", dict.fromkeys(sources), modules)


def offending(
    culprits: dict[str, str], if_accepted: Mistake, modules: Sequence[str] = MODULES
) -> Case:
    """Each source is refused, in a message that names its culprit. A plain program is not."""
    dues: dict[str, DueAnswer] = {
        source: Refusal(if_accepted, _reason(culprit, if_accepted), culprit)
        for source, culprit in culprits.items()
    }
    return texts_case("check_code", {**dues, "x = 1": None}, modules)


def _reason(culprit: str, mistake: Mistake) -> str:
    if culprit:
        return f"`{culprit}` is not allowed"
    reasons = {m.BROKEN_TEXT_ACCEPTED: "it does not parse", m.IMPORT_MISSED: "it is relative"}
    return reasons.get(mistake, "it breaks a rule")


def among_lookalikes(_: Scene, layout: str) -> Case:
    sources = {layout.format(bad=bad, good=good): culprit for bad, culprit, good in LOOKALIKES}
    return offending(sources, m.PLACE_MISSED)


def in_places(_: Scene, offence: tuple[str, str, list[str]]) -> Case:
    """`offence` is some code, its culprit, and the places to put it in."""
    code, culprit, places = offence
    sources = [place.format(code) for place in places]
    return offending(dict.fromkeys(sources, culprit), m.PLACE_MISSED)
