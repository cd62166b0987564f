"""Scenarios that hand a text to a function which must not run it."""

import builtins
from types import SimpleNamespace
from typing import Any

from grader.stage.attempt import attempt


def submit(code: Any, function: str, texts: list[str], modules: Any) -> list[SimpleNamespace]:
    flags: list[int] = []

    def set_flag() -> int:
        flags.append(1)
        return 1

    vars(builtins)["set_flag"] = set_flag
    answers = []
    for text in texts:
        flags.clear()
        made = attempt(getattr(code, function), text, *([] if modules is None else [set(modules)]))
        answers.append(SimpleNamespace(flag_set=bool(flags), **vars(made)))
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
