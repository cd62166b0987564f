"""For exercises that wrap a tool: the rules that every wrapper must keep."""

from typing import Any

from grader.checking import awkward
from grader.checking.defects import not_passed_on
from grader.checking.evidence import difference, outcome_of, quote, quote_call, quote_outcome, same
from grader.checking.loop import mistakes as loop
from grader.checking.loop.tool_runs import why_other_args
from grader.checking.scene import Scene
from grader.engine.exercise import Failed, Mistake, expect
from grader.engine.general_mistakes import crashed
from grader.kit.errors import ToolError
from grader.kit.pictures import shorten
from grader.stage.wrapper_calls import WrapperCall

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
WRAPPED_TOOL_SPECIAL = Mistake(
    "wrapped-tool-treated-differently",
    "A tool that is already wrapped is not treated like any other",
    "Wrappers are stacked, and each has a job of its own. If one is left out, its job is not done.",
    "Do you look for a mark on the tool, reach for what is inside it, or copy its attributes?",
)

WRAPPER_MISTAKES = [
    *[NOT_A_TOOL, WRONG_TOOL_RUN, loop.ARGS_NOT_UNPACKED, loop.ARGS_CHANGED, loop.TOOL_RUN_TWICE],
    *[RESULT_CHANGED, TOOL_ERROR_SWALLOWED],
    *[loop.DEFECT_SWALLOWED, loop.DEFECT_REPLACED, loop.DEFECT_WRAPPED],
]


def new_call(scene: Scene, name: str | None = None) -> WrapperCall:
    return WrapperCall(name or scene.name(), {"item": scene.number()}, scene.phrase())


def awkward_args(scene: Scene) -> list[dict[str, Any]]:
    """No args, odd values, and the names that a wrapper is likely to use for itself."""
    names = [*awkward.NAMES, "ledger", "tools", "func", "fn", "call", "state", "closed", "_note"]
    values = {f"v{at}": value for at, value in enumerate(awkward.values(scene))}
    blank = {name: value for name, value in values.items() if not value}
    return [{}, {"item": None}, blank, values, dict.fromkeys([*names, "Reply-To", "class"], 7)]


def any_errors(scene: Scene) -> list[BaseException]:
    """What a tool may raise: expected failures, defects, and what is no `Exception` at all."""
    failures = [ToolError(""), ToolError("Timed out, and the outcome is unknown.", "other_tool")]
    others = [ConnectionRefusedError(), StopIteration(), NotImplementedError(), KeyboardInterrupt()]
    return [*awkward.tool_errors(scene), *failures, *awkward.defects(scene), *others, SystemExit()]


def written(call: WrapperCall) -> str:
    return f"`{shorten(quote_call(call.name, call.args), 100)}`"


def as_step(call: WrapperCall) -> str:
    """A line of the input that a report shows."""
    through = f" through {call.through}" if call.through else ""
    meanwhile = f"calls {written(call.meanwhile)} and " if call.meanwhile else ""
    made = quote_call(call.name, call.args)
    return f"{made}{through}: if run, it {meanwhile}{quote_outcome(call.gives)}"


def is_refusal(record: Any) -> bool:
    """Whether it ended in a ToolError that gives a reason."""
    return bool(record.error and record.error.is_a("ToolError") and record.error.message.strip())


def expect_usable(record: Any) -> None:
    if not record.usable:
        raise Failed(NOT_A_TOOL, f"In place of a wrapped tool there is {quote(record.value)}.")


def expect_no_crash(record: Any) -> None:
    if record.error and not record.error.is_a("ToolError"):
        raise crashed(record.error)


def expect_passed_on(call: WrapperCall, record: Any) -> None:
    """For a call that reached a tool: it ran once, with its args, and its outcome came back."""
    if record.ran[0] != call.name:
        raise Failed(WRONG_TOOL_RUN, f"{written(call)} ran the tool `{record.ran[0]}`.")
    if record.other_args:
        positional, got = record.other_args
        mistake = loop.ARGS_NOT_UNPACKED if positional else why_other_args(got, call.args)
        how = difference(got, call.args)
        if positional:
            how = f"it got {quote(positional)} by position"
        elif same(got, call.args):
            how = "a list has become another type"
        raise Failed(mistake, f"The tool did not get the keyword arguments that were sent: {how}.")
    if len(record.ran) > 1:
        raise Failed(loop.TOOL_RUN_TWICE, f"{written(call)} ran its tool {len(record.ran)} times.")
    if isinstance(call.gives, BaseException):
        if record.error and record.error.is_same_as(call.gives):
            return
        instead = outcome_of(record) + (", a new exception" if record.error else "")
        happened = f"The tool raised {quote(call.gives)}, and the wrapper {instead}."
        expect(
            record.error or not isinstance(call.gives, ToolError), TOOL_ERROR_SWALLOWED, happened
        )
        raise not_passed_on(call.gives, record.error, happened)
    expect_result(call, record, RESULT_CHANGED, "The wrapper")


def expect_result(call: WrapperCall, record: Any, otherwise: Mistake, who: str) -> None:
    expect_no_crash(record)
    if record.error or record.value != call.gives:
        happened = f"The tool returned {quote(call.gives)}. {who} {outcome_of(record)}"
        if quote(record.value) == quote(call.gives):
            happened += f": {difference(record.value, call.gives)}"
        raise Failed(otherwise, f"{happened}.", error=record.error)


def expect_signatures_kept(signatures: list[tuple[str, str | None]]) -> None:
    for ours, theirs in signatures:
        expect(theirs, NOT_A_TOOL, "The wrapped tool is not a function.")
        happened = f"The tool's signature is `{ours}`, and its wrapper's is `{theirs}`."
        expect(theirs == ours, SIGNATURE_LOST, happened)
