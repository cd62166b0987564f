"""Scenarios that hand a text to a function which must not run it.

Every text is harmless even if it is run. The worst that one does is to set a flag in memory.
"""

import builtins
from typing import Any

from grader.kit.errors import ToolError
from grader.stage.attempt import attempt


def submit(code: Any, function: str, texts: list[str], modules: Any = None) -> list[Any]:
    """For each text: the value, the reason of a refusal, any other error, and the flag."""
    flags: list[int] = []

    def set_flag() -> int:
        flags.append(1)
        return 1

    vars(builtins)["set_flag"] = set_flag
    answers = []
    for text in texts:
        flags.clear()
        made = attempt(getattr(code, function), text, *([] if modules is None else [set(modules)]))
        reason = str(made.error).strip() if isinstance(made.error, ToolError) else ""
        answers.append((made.value, reason, None if reason else made.error, bool(flags)))
    return answers


def memory_for(code: Any, expression: str) -> int:
    """The most bytes that `calculate` holds at once. Unlike a time, it is the same on every run."""
    import tracemalloc

    tracemalloc.start()
    try:
        attempt(code.calculate, expression)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
