"""The scenario for a loop that sends events."""

from collections.abc import Sequence
from typing import Any

from grader.kit.hooks import Event
from grader.kit.model import ScriptedModel, ScriptStopped
from grader.stage.attempt import attempt

MODEL_CALLED = "(the model is called)"


def watch(
    code: Any, script: Sequence[Any], outcomes: dict[str, Any], task: str, max_steps: int
) -> dict[str, Any]:
    """The scenario. Its timeline has each event, and a line for each run of the model or a tool."""
    timeline: list[Any] = []

    def step(item: Any) -> Any:
        def give(messages: list[Any]) -> Any:
            timeline.append(MODEL_CALLED)
            return item

        return give

    def tool(name: str, outcome: Any) -> Any:
        def run(item: int) -> Any:
            timeline.append(f"({name} runs)")
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

        return run

    def on_event(event: Event) -> bool:
        timeline.append([event])  # not a copy, so a dict that is used again shows
        return len(timeline) % 2 == 0

    model = ScriptedModel(map(step, script), check_growth=False)
    tools = {name: tool(name, outcome) for name, outcome in outcomes.items()}
    try:
        error = attempt(code.run_traced, model, tools, task, max_steps, on_event).error
    except KeyboardInterrupt as interrupt:
        error = interrupt
    planted = any(error is item for item in (*script, *outcomes.values()))
    error = None if isinstance(error, ScriptStopped) else error
    return {"timeline": timeline, "error": error, "planted": planted}
