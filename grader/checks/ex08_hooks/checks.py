"""Checks for exercise 8: hooks and approval."""

from grader.checks import Exercise
from grader.checks.ex08_hooks import mistakes as m
from grader.checks.ex08_hooks.gate import checks as gate
from grader.checks.ex08_hooks.traced_loop import checks as traced_loop
from grader.checks.ex08_hooks.wrapper import checks as wrapper

EXERCISE = Exercise(
    title="Hooks and approval",
    defines=[
        "def with_hooks(tool, validate, before, after)",
        "class ApprovalGate",
        "def run_traced(model, tools, task, max_steps, on_event)",
    ],
    hints=[
        "At which moments can the arguments change? What exactly has a person said yes to? And "
        "how many ways are there out of your loop?",
        "`with_hooks` needs `functools.wraps`, `copy.deepcopy`, `is not None`, and no `try`. The "
        "gate needs two lists of `(name, args)`, since `in` and `remove` compare dicts by their "
        "contents. The loop needs a `finally`.",
        "Wrapper: copy, validate, then for each before hook take its rewrite and validate again. "
        "Gate: `check` removes an approval and returns, or else adds to `pending` and raises. "
        'Loop: start with `reason = "crashed"`, change it just before each `return`, and send the '
        "exit event in `finally`. One `except ToolError` builds the result and picks the status.",
    ],
    mistakes=m.PRECEDENCE,
)

TestWrapper = wrapper.TestWrapper
TestGate = gate.TestGate
TestTracedLoop = traced_loop.TestTracedLoop
