"""Looks at how a run ends: after another run has been made, or when something raises."""

from typing import Any

from grader.stage.attempt import Attempt, attempt
from grader.stage.play import Props, play


def play_and_start_again(code: Any, name: str, parameters: Any, given: Any, *props: Any) -> Any:
    """As `play`. A second run, with no steps, comes before the first one's outcome is read."""
    record = play(code, name, parameters, given, *props)
    play(code, name, parameters, {**given, "task": "Another task.", "max_steps": 0}, *props)
    return record


def play_with_each(code: Any, errors: list[Exception], name: str, *setting: Any) -> list[Attempt]:
    """A run for each error. A tool that fails raises it, and so does the model after its script."""
    parameters, given, plan, tools = setting

    def run(error: Exception) -> Attempt:
        failing = {
            tool: (
                signature,
                [(a, gives if isinstance(gives, str) else error) for a, gives in uses],
            )
            for tool, (signature, uses) in tools.items()
        }
        props = Props(parameters, given, [([*script, error], n) for script, n in plan], failing)
        return attempt(getattr(code, name), *props.arguments)

    return [*map(run, errors)]
