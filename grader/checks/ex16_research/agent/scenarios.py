"""Runs `research`: on scripted tools, and as the whole agent."""

import contextlib
import functools
import inspect
import json
import logging
from collections.abc import Iterator
from typing import Any

from grader.checks.ex16_research.scenarios import Setting, call, new_job, printing
from grader.kit.hooks import trace_log
from grader.kit.messages import Tool, as_message
from grader.stage.play import Props
from grader.stage.recording import RecordingModel


async def play_research(code: Any, name: str, *setting: Any) -> dict[str, Any]:
    """As `stage.play.play`, with async tools, and with what was logged and printed."""
    props, research = Props(*setting), getattr(code, name)
    model, tools = props.values["model"], props.values["tools"]
    tools.update({name: _as_async(tool) for name, tool in tools.items()})
    with _logged() as logged, _asked_why_stop(research, model) as asked, printing() as printed:
        ending = await call(research, *props.arguments)
    if isinstance(messages := getattr(ending.value, "messages", None), list):
        messages[:] = map(as_message, messages)
    more = {"logged": logged, "why_stop": asked, "printed": printed.getvalue()}
    return {**props.record(ending), **more, "blocked": model.blocked}


async def run_agent(code: Any, setting: Setting, question: str) -> dict[str, Any]:
    """The whole agent, driven by the pretend models."""
    from grader.kit.web.pretend import Skimmer, Trainee

    job, web = new_job(setting)
    job.summarizer, research = Skimmer(), code.research
    outcome = await research(Trainee(), code.make_registry(job).tools(), question, 8, 20_000)
    ending = {name: getattr(outcome, name, None) for name in ("reason", "answer")}
    return {**ending, "requests": web.requests}


def _as_async(tool: Tool) -> Tool:
    @functools.wraps(tool)
    async def run(*args: Any, **kwargs: Any) -> Any:
        return tool(*args, **kwargs)

    return run


@contextlib.contextmanager
def _asked_why_stop(research: Any, model: RecordingModel) -> Iterator[list[list[Any]]]:
    """Collects the step, `terminal` and `steps_left` of each call of the notebook's `why_stop`."""
    asked: list[list[Any]] = []
    names = getattr(research, "__globals__", {})
    why_stop = names.get("why_stop")
    if not inspect.isfunction(why_stop):
        yield asked
        return

    def noting(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(why_stop.__code__.co_varnames, args, strict=False), **kwargs)
        if {"terminal", "steps_left"} <= given.keys():
            asked.append([len(model.sent), given["terminal"], given["steps_left"]])
        return why_stop(*args, **kwargs)

    names["why_stop"] = noting
    try:
        yield asked
    finally:
        names["why_stop"] = why_stop


@contextlib.contextmanager
def _logged() -> Iterator[list[str]]:
    """Collects the two kinds of event, and keeps all from any handler of the notebook's."""
    lines: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        with contextlib.suppress(ValueError):
            match json.loads(record.getMessage()):
                case {"event": "tool_call"} as event:
                    lines.append(f"tool_call {event.get('tool')} {event.get('status')}")
                case {"event": "exit"} as event:
                    lines.append(f"exit {event.get('reason')}")
        return False

    level = trace_log.level
    trace_log.setLevel(logging.INFO)
    trace_log.addFilter(keep)
    try:
        yield lines
    finally:
        trace_log.removeFilter(keep)
        trace_log.setLevel(level)
