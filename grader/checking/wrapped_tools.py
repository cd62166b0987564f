"""For exercises that wrap a tool: what any wrapper owes the tool inside it."""

from typing import Any

from grader.checking.loop.mistakes import ARGS_NOT_UNPACKED, DEFECT_SWALLOWED, TOOL_RUN_TWICE
from grader.checking.scene import Scene
from grader.engine.exercise import Mistake, expect
from grader.engine.general_mistakes import crashed
from grader.engine.observations import show
from grader.kit.errors import ToolError
from grader.kit.pictures import count
from grader.stage.tool_bench import Use, parameters_of, send_letter

NOT_A_TOOL = Mistake(
    "not-a-tool",
    "What comes back cannot be used as a tool",
    "A loop calls the wrapper later, in the tool's place, once the model has chosen the arguments.",
    "Look at what the outer function returns. Is the inner function handed back, uncalled?",
)
WRONG_TOOL_RUN = Mistake(
    "wrong-tool-run",
    "A wrapper runs some other tool than its own",
    "The model asks for an address, and a refund is paid.",
    "A function made in a loop reads the loop's variables when it is called. What are they then?",
)
TOOL_NOT_RUN = Mistake(
    "tool-not-run",
    "A good request never reaches its tool",
    "The work that the user asked for is not done, and the model may believe that it is.",
    "Follow this call through your wrapper. Which condition turns it away?",
)
INPUT_NOT_VALIDATED = Mistake(
    "input-not-validated",
    "Bad arguments reach the handler",
    "A schema is only advice to the model. By the time that the handler trips, it may have acted.",
    "What stands between the model's args and the handler? Does that step refuse this value?",
)
RESULT_CHANGED = Mistake(
    "result-changed",
    "The tool's result does not come out of the wrapper as it was",
    "What the wrapper returns is all that the model learns of the call.",
    "Look at what your wrapper returns after it has called the tool.",
)
TOOL_ERROR_SWALLOWED = Mistake(
    "tool-error-swallowed",
    "A tool's ToolError does not get past the wrapper",
    "The loop marks a result as an error only if it sees the exception. Otherwise the model "
    "takes the failure for a success.",
    "If you catch the error, what happens at the end of the `except` block?",
)
SIGNATURE_LOST = Mistake(
    "signature-lost",
    "The wrapper hides the tool's parameters",
    "A loop tests a call against the signature. If that says `**args`, any arguments get through, "
    "and the model's slip becomes a crash.",
    "What does `inspect.signature` say about your wrapper? The lesson has a decorator for this.",
)

WRAPPER_MISTAKES = [NOT_A_TOOL, WRONG_TOOL_RUN, ARGS_NOT_UNPACKED, TOOL_RUN_TWICE, TOOL_NOT_RUN]
OUTCOME_MISTAKES = [RESULT_CHANGED, TOOL_ERROR_SWALLOWED, DEFECT_SWALLOWED]


def new_use(scene: Scene, name: str | None = None) -> Use:
    return Use(name or scene.name(), {"item": scene.number()}, scene.phrase())


def awkward_args(scene: Scene) -> dict[str, Any]:
    """Arguments with the names that a wrapper is likely to use for itself."""
    names = ["name", "tool", "key", "args", "kwargs", "ledger", "self"]
    return {name: scene.number() for name in names}


def ending(seen: Any) -> str:
    """How a use ended, to finish a sentence."""
    if seen.error:
        return f"raised {seen.error.type_name}({show(seen.error.message)})"
    return f"returned {show(seen.value)}"


def is_refusal(seen: Any) -> bool:
    """Whether it ended in a ToolError that gives a reason."""
    return bool(seen.error and seen.error.is_a("ToolError") and seen.error.message.strip())


def expect_usable(seen: Any) -> None:
    expect(seen.usable, NOT_A_TOOL, f"In place of a wrapped tool there is {show(seen.value)}.")


def expect_no_crash(seen: Any) -> None:
    expect_usable(seen)
    if seen.error and not seen.same_error and not seen.error.is_a("ToolError"):
        raise crashed(seen.error)


def expect_passed_on(use: Use, seen: Any, when: str, if_not_run: Mistake = TOOL_NOT_RUN) -> None:
    """The tool ran once with its arguments, and its result or exception came out as it was."""
    if not seen.usable or not seen.runs or isinstance(use.gives, str):
        expect_no_crash(seen)
    expect(seen.runs, if_not_run, f"{when}, {use} did not run its tool. It {ending(seen)}.")
    run, times = seen.runs[0], count(len(seen.runs), "time")
    expect(run.name == use.name, WRONG_TOOL_RUN, f"{use} ran the tool `{run.name}`.")
    got = f"For {use}, the tool's keyword arguments were {show(run.args)}."
    expect(run.args == use.args, ARGS_NOT_UNPACKED, got)
    if isinstance(use.gives, Exception):
        mistake = TOOL_ERROR_SWALLOWED if isinstance(use.gives, ToolError) else DEFECT_SWALLOWED
        instead = ending(seen) + (", a new exception" if seen.error else "")
        happened = f"The tool raised {use.gives!r}, and the wrapper {instead}."
        expect(seen.same_error, mistake, happened, error=seen.error)
    else:
        happened = f"The tool returned {show(use.gives)}, and the wrapper {ending(seen)}."
        expect(seen.value == use.gives and not seen.error, RESULT_CHANGED, happened)
    expect(len(seen.runs) == 1, TOOL_RUN_TWICE, f"One call of {use} ran the tool {times}.")


def expect_signature_kept(parameters: Any) -> None:
    expect(parameters is not None, NOT_A_TOOL, "The wrapped tool is not a function.")
    ours = parameters_of(send_letter)
    happened = f"The tool takes `{ours}`, and its wrapper `{parameters}`."
    expect(parameters == ours, SIGNATURE_LOST, happened)
