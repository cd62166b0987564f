"""Looks at how a run ended, after another run has been made."""

from typing import Any

from grader.stage.play import play


def play_and_start_again(code: Any, name: str, parameters: Any, given: Any, *props: Any) -> Any:
    """As `play`. A second run, with no steps, comes before the first one's outcome is read."""
    record = play(code, name, parameters, given, *props)
    play(code, name, parameters, {**given, "task": "Another task.", "max_steps": 0}, *props)
    return record
