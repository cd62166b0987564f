"""What can go wrong in any exercise: code that cannot be called, crashes, or never ends."""

from grader.course.limits import Limits
from grader.engine.exercise import Failed, Mistake
from grader.engine.observations import Raised
from grader.engine.worker import Lost
from grader.stage.clock import MOST_SLEEPS

SYNTAX_ERROR = Mistake(
    "syntax-error",
    "Python cannot read your answer cell",
    "A cell with a syntax error does not run at all, so nothing in it gets defined.",
    "Look at the line shown, and at the one above it: brackets, colons and indentation.",
)
CELL_FAILED = Mistake(
    "answer-cell-failed",
    "Your answer cell stops before it defines anything to grade",
    "The grader runs your cells from the top. Your answer's definition, or its import, failed.",
    "Restart the kernel and run all cells to see it. Move experiments to a cell of their own.",
)
IN_MARKDOWN = Mistake(
    "answer-in-markdown",
    "Your answer is in a text cell",
    "Only code cells run. A Markdown or raw cell is just text, whatever it looks like.",
    "Select the cell, choose Code in the toolbar's menu, remove any ``` lines, and run it.",
)
MISSPELT = Mistake(
    "misspelt-function",
    "Your answer has another name than the exercise asks for",
    "Other code finds a function by its exact name, capitals and underscores included.",
    "Compare the name with the one in the exercise's text.",
)
WRONG_SIGNATURE = Mistake(
    "wrong-signature",
    "Your function cannot be called the way the exercise says",
    "Its callers pass exactly these arguments, in this order.",
    "Compare your `def` line with the one in the exercise's text.",
)
BORROWED = Mistake(
    "borrowed-work",
    "Your answer has the course's own code do the work",
    "The package holds working parts for the lessons. Points are for the part that you write.",
    "Remove the import or the call, and write that step yourself.",
)
CRASH = Mistake(
    "crash",
    "Your code raised an exception",
    "Nothing in this scenario should have stopped it. In a real agent, the run would be lost.",
    "Start at the last line shown. Which value there is not what you took it for?",
)
ENDLESS = Mistake(
    "endless-loop",
    "Your code did not finish",
    "Scripted models and tools answer at once, so a right answer takes a few milliseconds.",
    "What must change for the loop to end, and does every path through its body change it?",
)
EXITS = Mistake(
    "exits-process",
    "Your code ends the whole program",
    "An agent is part of a larger program, which would go down with it.",
    "Hand the outcome to the caller with `return`.",
)
ASKS_FOR_INPUT = Mistake(
    "asks-for-input",
    "Your code waits for someone to type",
    "Nobody is at the keyboard while it is graded, nor while an agent runs on a server.",
    "All that your function needs is in its arguments.",
)
TOO_BIG = Mistake(
    "uses-too-much",
    "Your code used too much memory or disk",
    "These scenarios are tiny, so something is growing that should not.",
    "Look for a list, string or file that is doubled or added to without end.",
)
NOT_WRITTEN = Mistake(
    "not-written",
    "Part of the exercise is not written yet",
    "Each part earns its own points, and the exercise passes when all of them do.",
    "Replace `raise NotImplementedError` with your code.",
)

# These keep a definition from being called at all, so no input has a part in them.
UNCALLABLE = (SYNTAX_ERROR, CELL_FAILED, IN_MARKDOWN, MISSPELT, WRONG_SIGNATURE)

# These lead a report before an exercise's own mistakes, and those before the rest.
BEFORE = (*UNCALLABLE, BORROWED, EXITS, ASKS_FOR_INPUT)
AFTER = (CRASH, ENDLESS, TOO_BIG, NOT_WRITTEN)


def crashed(error: Raised, limits: Limits | None = None) -> Failed:
    """The finding for an exception that the scenario gave no cause for."""
    if error.is_a("MemoryError"):
        limit = f" of {limits.memory_mb:g} MB" if limits else ""
        return Failed(TOO_BIG, f"It asked for more memory than the limit{limit}.", error=error)
    for type_name, mistake, happened in [
        ("NotImplementedError", NOT_WRITTEN, "It reached `raise NotImplementedError`."),
        ("Borrowed", BORROWED, f"It called the package's `{error.message}`, which earns nothing."),
        ("SystemExit", EXITS, "It called `sys.exit()` or `exit()`."),
        ("NobodyToAsk", ASKS_FOR_INPUT, "It called `input()`."),
        ("TooLarge", TOO_BIG, f"What it made is too large to judge: {error.message}."),
        ("Deadlock", ENDLESS, "Every task was waiting for something that could never happen."),
        ("Skipped", CRASH, "It called `pytest.skip()`. A check cannot be skipped."),
    ]:
        if error.is_a(type_name):
            return Failed(mistake, happened, frames=error.frames)
    return Failed(CRASH, f"It stopped with {error!r}", error=error)


def lost(loss: Lost, limits: Limits, seconds: float, cpu_seconds: float = 0) -> Failed:
    """The finding for a worker that ended, or was ended at these time limits."""
    mistake, happened = {
        "cpu": (ENDLESS, f"was stopped at the limit of {cpu_seconds:g} s of processor time"),
        "clock": (
            ENDLESS,
            f"waited for something, and was stopped at the time limit of {seconds:g} s",
        ),
        "sleep": (ENDLESS, f"slept {MOST_SLEEPS:,} times, and was stopped"),
        "memory": (TOO_BIG, f"was stopped at the memory limit of {limits.memory_mb:g} MB"),
        "files": (TOO_BIG, f"wrote files up to the limit of {limits.files_mb:g} MB"),
        "flood": (TOO_BIG, "made a value that is too large to judge"),
        "exit": (EXITS, "ended the Python process, as `os._exit()` or a hard crash does"),
        "garbled": (CRASH, "wrote into the grader's own connection to it"),
    }[loss.cause]
    return Failed(mistake, f"It {happened}.", frames=loss.frames)
