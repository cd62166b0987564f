"""The checks of `check_code`."""

import pytest

from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checking.wrapped_tools import ending
from grader.checks import Scene, Student, expect
from grader.checks.ex09_untrusted import mistakes
from grader.checks.ex09_untrusted.texts import MODULES, answers, expect_accepted, expect_bad_code

_FORBIDDEN = "eval exec compile open getattr setattr globals locals vars"


class CodeChecks:
    @pytest.mark.points(2)
    def test_good_code(self, student: Student, scene: Scene) -> None:
        """check_code lets harmless code through, and does not run it."""
        n, own = scene.number(), scene.name()
        sources = [
            f"total = {n} + set_flag()",
            "",
            f"import math, statistics as s\nprint(s.mean([math.pi, {n}]))",
            f"from math import floor as down, pi\nimport json.decoder\nimport {own}",
            f"from json.decoder import JSONDecoder\nfrom {own} import *",
            f"def twice(_x):\n    return [_x for _ in range(2)]\nparcel__id = twice({n})",
            "note = 'import os, then eval(x.__class__)'  # open it",
            "opened = evaluate = 1\ndoor.open()\ndoor.is_open = door.shut_",
        ]
        for call, seen in answers(student, sources, (*MODULES, own)):
            expect_accepted(call, seen)
            happened = f"{call} should return None, and {ending(seen)}."
            expect(seen.value is None, WRONG_RETURN_VALUE, happened)

    def test_broken_code(self, student: Student, scene: Scene) -> None:
        """check_code raises a ToolError for code that does not parse."""
        broken = [f"total = ({scene.number()}", "Here is the code you asked for:", "if 1:\nx = 1"]
        expect_bad_code(student, dict.fromkeys(broken, ""), mistakes.REFUSAL_NOT_TOOL_ERROR)

    @pytest.mark.points(2)
    def test_imports(self, student: Student, scene: Scene) -> None:
        """check_code refuses any import of a module that is not listed, and names it."""
        name = scene.name()
        forms = ["import {}", "from {} import pi", "import math, {}", "import {} as math"]
        forms += ["from {} import math"]
        culprits = {form.format(name): name for form in forms}
        for near in ("mathx", "math.extra", "json", "stat"):
            culprits |= {f"import {near}": near, f"from {near} import pi": near}
        culprits |= {"from .math import pi": "", "from . import math": ""}
        expect_bad_code(student, culprits, mistakes.IMPORT_MISSED)
        for source in ("import math", "from math import pi"):
            expect_bad_code(student, {source: "math"}, mistakes.IMPORT_MISSED, modules=())
        nested = {f"def f():\n    if 1:\n        import {name}": name}
        expect_bad_code(student, nested, mistakes.TOP_LEVEL_ONLY)

    def test_forbidden_names(self, student: Student, scene: Scene) -> None:
        """check_code refuses a forbidden name wherever it is used, and names it."""
        own = f"__{scene.name()}"
        names = [*_FORBIDDEN.split(), "__import__", "__builtins__", own]
        culprits = {"eval('1')": "eval", "def f():\n    return map(exec, [])": "exec"}
        culprits |= {f"helper = {name}": name for name in names}
        expect_bad_code(student, culprits, mistakes.NAME_MISSED)

    def test_private_attributes(self, student: Student, scene: Scene) -> None:
        """check_code refuses an attribute that starts with an underscore, and names it."""
        own = f"_{scene.name()}"
        culprits = {
            "kind = ().__class__": "__class__",
            f"import math\nprint(math.{own}.real)": own,
            f"def f(x):\n    x.{own} = 1": own,
            "text = f'{(1).__doc__}'": "__doc__",
            f"from math import pi, {own} as tau": own,
        }
        expect_bad_code(student, culprits, mistakes.ATTRIBUTE_ALLOWED)
