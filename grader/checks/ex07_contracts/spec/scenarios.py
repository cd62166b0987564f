"""Asks for the spec of a function."""

from typing import Any


def describe(code: Any, header: str, doc: str | None) -> Any:
    """The spec of the function with this `def` line, and the calls that were made of it."""
    from grader.checks.ex07_contracts.typed_tools.scenarios import define

    runs: list[Any] = []
    return code.tool_spec(define(header, runs.append, doc)), runs
