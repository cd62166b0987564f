"""Checks for exercise 9: untrusted input."""

from grader.checks import Exercise
from grader.checks.ex09_untrusted.calculator.checks import TestCalculate as TestCalculate
from grader.checks.ex09_untrusted.code_check.checks import TestCheckCode as TestCheckCode
from grader.checks.ex09_untrusted.guard.checks import TestGuard as TestGuard
from grader.checks.ex09_untrusted.mistakes import PRECEDENCE

EXERCISE = Exercise(
    title="Untrusted input",
    defines=[
        "def calculate(expression)",
        "def check_code(source, modules)",
        "def guard(tools, untrusted, irreversible)",
    ],
    hints=[
        "Print `ast.dump(ast.parse(text))` for an input that you get wrong. Which node should have "
        "decided the matter? For the guard: what single fact must all of its wrappers share?",
        "`calculate` needs a recursive helper with a case each for `Constant`, `UnaryOp` and "
        "`BinOp`, which refuses any other node. `check_code` is one loop over `ast.walk`, looking "
        "at `Import`, `ImportFrom`, `Name` and `Attribute`. `guard` needs one flag, and an inner "
        "function that wraps one tool.",
        "In the helper, evaluate both sides, test the exponent, apply the operator from a dict, "
        "and test the value's type and size before every return. Turn `SyntaxError` and "
        "`ArithmeticError` into `ToolError`. In the guard's wrapper, under `functools.wraps` and "
        "with the flag `nonlocal`: refuse if it is set and the tool is irreversible, set it if the "
        "tool is untrusted, and only then `return tool(**args)`.",
    ],
    mistakes=PRECEDENCE,
    imports=["asyncio", "tracemalloc"],
)
