"""Checks for exercise 7: tool contracts."""

from grader.checks import Exercise
from grader.checks.ex07_contracts import mistakes
from grader.checks.ex07_contracts.factory import checks as factory
from grader.checks.ex07_contracts.registry import checks as registry
from grader.checks.ex07_contracts.spec import checks as spec

EXERCISE = Exercise(
    title="Tool contracts",
    defines=[
        "def tool_spec(function)",
        "class Registry",
        "def make_refund_tool(pay, token, account, owed)",
    ],
    hints=[
        "The input schema and the input's validation both come from one pydantic model. What do "
        "you need from a function to build it? And of an entry's three steps, whose fault is a "
        "failure in each?",
        "Read the parameters with `inspect.signature`, and their types with `get_type_hints(..., "
        'include_extras=True)`. Give them to `create_model`, with `extra="forbid"`. Use a '
        "`TypeAdapter` for the return type. Make each step of an entry a helper with its own "
        "`try`, so that the plain entry and the async one can share them.",
        "A field is `(type, default)`, with `...` for no default. Step 1: `dict(model."
        "model_validate(args))`, and turn its `ValidationError` into a `ToolError`. Step 2: catch "
        "only `ToolError`, for `on_error`. Step 3: `validate_python`, then `dump_json` unless it "
        "is a string, and no `try`. In `call`, test that `json.loads` gave a dict. In the "
        "factory, make a set outside the inner function, and add to it after `pay` has returned.",
    ],
    mistakes=mistakes.PRECEDENCE,
    imports=["grader.checks.ex07_contracts.typed_tools.scenarios", "grader.stage.fake_time"],
)

TestSpec = spec.TestSpec
TestRegistry = registry.TestRegistry
TestFactory = factory.TestFactory
