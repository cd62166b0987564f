"""The mistakes that can be made with async tools, and their order of precedence."""

from dataclasses import replace

from grader.checking.loop import mistakes as loop
from grader.checks import CRASH, Mistake

NOT_AWAITED = Mistake(
    "not-awaited",
    "A coroutine is made and never awaited",
    "Calling an `async def` runs none of it. The model would be sent the promise of a result.",
    "Which of the things that you call are async? Does each of those meet an `await`?",
)
BLOCKING_TOOL_AWAITED = Mistake(
    "blocking-tool-awaited",
    "A plain tool is treated as an async one",
    "Most libraries are not async. Their functions return the result itself, when they are done.",
    "How does your code tell the two kinds of tool apart, before it calls one?",
)
LOOP_BLOCKED = Mistake(
    "event-loop-blocked",
    "A blocking tool holds up the event loop",
    "Until it returns nothing else moves: no other call, no timeout, and no other user's run.",
    "Where does a plain tool run? Leaving a `with` block of an executor also waits for its thread.",
)
TIMEOUT_IGNORED = Mistake(
    "timeout-ignored",
    "A slow call is not stopped at its timeout",
    "One server that never answers would hang the whole run, and a step limit cannot help.",
    "Is every way of running a tool under the timeout, the thread included?",
)
TIMEOUT_ESCAPES = Mistake(
    "timeout-escapes",
    "A timeout ends the run",
    "A slow tool is an expected failure. Told of it, the model can try something else.",
    "What is raised when the time is up, and does your `try` stand outside the timeout?",
)
TIMEOUT_TOO_EARLY = Mistake(
    "timeout-too-early",
    "A call is given less than its timeout",
    "A healthy tool is reported as slow, only because other calls were ahead of it.",
    "When does a call's clock start: when it gets its place, or before? Is the clock its own?",
)
CANCELLATION_SWALLOWED = Mistake(
    "cancellation-swallowed",
    "A cancellation does not get through",
    "The user pressed Stop, and the agent goes on working and spending.",
    "Can one of your `except` clauses catch `CancelledError`, or a `finally` hold it up?",
)
TOOLS_LEFT_RUNNING = Mistake(
    "tools-left-running",
    "Tools go on running when nobody is waiting for them",
    "They still send letters and pay refunds, and no one will ever hear of it.",
    "Who cancels each task? `asyncio.wait` never does, nor does `gather` when one task fails.",
)
NOT_CONCURRENT = Mistake(
    "not-concurrent",
    "The calls run one after another",
    "The user waits for the sum of the calls' times, when the longest would have been enough.",
    "An `await` in a `for` loop waits there. What starts the next call before this one has ended?",
)
CAP_IGNORED = Mistake(
    "cap-ignored",
    "More calls run at once than are allowed",
    "The model decides how many calls a reply has. Fifty at once can get you banned by a server.",
    "Do all the calls share one count of places, and hold a place for as long as they run?",
)
PLACES_LEFT_IDLE = Mistake(
    "places-left-idle",
    "A call waits although there is a free place",
    "One slow call then keeps all the later ones waiting.",
    "When a call ends, well or badly, what lets the next one start? Must it wait for a batch?",
)
COMPLETION_ORDER = Mistake(
    "results-in-completion-order",
    "The results stand in the order in which they finished",
    "That breaks the history rule, and differently on each run. Where calls have no ids, their "
    "order is all that matches a result to its call.",
    "What decides a message's place in your list: its call's place, or the moment it is ready?",
)
FAILURE_LOSES_THE_REST = Mistake(
    "failure-loses-the-rest",
    "One call's failure costs the other calls their results",
    "Their work was done, or could have been. A model that does not hear of it asks again.",
    "Is a failure dealt with inside each call's own task, or once round all of them?",
)
DEFECT_HELD_BACK = Mistake(
    "defect-held-back",
    "A defect waits until the other calls have finished",
    "The run is lost already, and its tools go on acting on the world.",
    "Does your code hear of an exception when it happens, or only when it reaches that task?",
)
NOT_CUT = Mistake(
    "result-too-long",
    "A clipped text is longer than the limit",
    "The limit is a promise that the caller's budget rests on, and the marker costs room too.",
    "Add up the lengths of the pieces that you return.",
)
CUT_UNMARKED = Mistake(
    "cut-not-marked",
    "The marker is missing, or is not the agreed one",
    "A model takes an unmarked part for the whole, and reports that the rest does not exist.",
    "Set your marker beside the one in the exercise. Which length does it state?",
)
WRONG_CUT = Mistake(
    "wrong-part-cut",
    "Text is lost that should have been kept",
    "Whatever is cut, the model never sees. It should lose no more than it must.",
    "Try a text of exactly `limit` characters, and then one that is a character longer.",
)
CUT_REFUSED = Mistake(
    "good-limit-refused",
    "ValueError is raised for a limit that can be met",
    "A text that fits needs no marker, and a marker that just fits needs no text in front of it.",
    "Which do you test first, the text or the marker? Is it `>` or `>=`?",
)
CALLS_MUTATED = replace(
    loop.MESSAGES_MUTATED,
    why="The calls are part of the history. The model would read a request that it never made.",
)
CALLS_OUT_OF_ORDER = replace(
    loop.CALLS_OUT_OF_ORDER, why="The history rule wants each result in its own call's place."
)

PRECEDENCE = (
    NOT_AWAITED,
    BLOCKING_TOOL_AWAITED,
    loop.ARGS_NOT_UNPACKED,
    LOOP_BLOCKED,
    loop.TOOL_RUN_TWICE,
    loop.MALFORMED_MESSAGE,
    loop.WRONG_CALL_ID,
    loop.GOOD_ARGS_REJECTED,
    loop.SUCCESS_MARKED_ERROR,
    loop.TOOL_ERROR_ESCAPES,
    loop.UNKNOWN_TOOL_CRASHES,
    loop.BAD_ARGS_CRASH,
    TIMEOUT_ESCAPES,
    loop.ERROR_NOT_REPORTED,
    NOT_CONCURRENT,
    CAP_IGNORED,
    TIMEOUT_TOO_EARLY,
    TIMEOUT_IGNORED,
    COMPLETION_ORDER,
    CALLS_OUT_OF_ORDER,
    loop.CALLS_SKIPPED,
    FAILURE_LOSES_THE_REST,
    PLACES_LEFT_IDLE,
    loop.DEFECT_SWALLOWED,
    loop.DEFECT_WRAPPED,
    CANCELLATION_SWALLOWED,
    DEFECT_HELD_BACK,
    TOOLS_LEFT_RUNNING,
    CALLS_MUTATED,
    CRASH,
    CUT_REFUSED,
    NOT_CUT,
    CUT_UNMARKED,
    WRONG_CUT,
    loop.WRONG_RETURN_VALUE,
)
