"""Scenarios for the research agent. They import httpx late, since the grader has no use for it."""

import contextlib
import inspect
import io
import json
import logging
import threading
from collections.abc import Callable, Iterator
from typing import Any

from grader.kit.hooks import trace_log
from grader.kit.messages import as_message
from grader.kit.model import ScriptedModel
from grader.kit.web.pages import Resource
from grader.stage.attempt import Attempt, attempt_async

Site = dict[str, Resource]


class Watched(ScriptedModel):
    """Notes whether it was invoked on the thread that made it, which runs the event loop."""

    def __init__(self, script: list[Any]) -> None:
        super().__init__(script, check_growth=False)
        self.blocked = False
        self._home = threading.get_ident()

    def invoke(self, messages: Any) -> Any:
        self.blocked |= threading.get_ident() == self._home
        return super().invoke(messages)

    def sent(self) -> list[list[Any]]:
        return [[as_message(message) for message in messages] for messages in self.seen]


async def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Attempt:
    async def finished() -> Any:
        result = function(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    return await attempt_async(finished())


def _new_job(site: Site, summarizer: Any, **fields: Any) -> tuple[Any, Any]:
    from grader.kit.web.job import Job
    from grader.kit.web.site import Web

    web = Web(site)
    job = Job(web.client(), summarizer, **fields)
    job.client.max_redirects = 3  # so that a circle of redirects ends soon
    return web, job


def _ending(ending: Attempt, planted: list[Any]) -> dict[str, Any]:
    is_planted = ending.error is not None and any(ending.error is item for item in planted)
    return {"value": ending.value, "error": ending.error, "error_is_planted": is_planted}


async def use_tool(
    code: Any, name: str, args: list[Any], site: Site, summaries: list[Any], fields: dict[str, Any]
) -> dict[str, Any]:
    """Call one tool on a new job with these `fields`."""
    summarizer = Watched(summaries)
    web, job = _new_job(site, summarizer, **fields)
    methods = set()

    async def note_method(request: Any) -> None:
        methods.add(request.method)

    job.client.event_hooks["request"].append(note_method)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        ending = await _call(getattr(code, name), job, *args)
    return {
        **_ending(ending, [*summaries, *(resource.raises for resource in site.values())]),
        "requests": web.requests,
        "methods": methods,
        "printed": printed.getvalue(),
        "most_at_once": web.most_at_once,
        "closed": job.client.is_closed,
        "found": job.found,
        "pages": job.pages,
        "sent": summarizer.sent(),
        "blocked": summarizer.blocked,
    }


async def use_registries(code: Any, site: Site, queries: list[str]) -> list[dict[str, Any]] | str:
    """Make a registry for each query, and then search in each. A misfit's type is named."""
    jobs = [_new_job(site, Watched([]))[1] for _ in queries]
    registries = [code.make_registry(job) for job in jobs]
    seen = []
    for registry, query in zip(registries, queries, strict=True):
        if not (hasattr(registry, "specs") and hasattr(registry, "tools")):
            return type(registry).__name__
        tools, specs = registry.tools(), registry.specs()
        if "search_web" in tools:
            await _call(tools["search_web"], query=query)
        seen.append({"names": list(tools), "specs": specs})
    return [{**one, "found": job.found} for one, job in zip(seen, jobs, strict=True)]


async def run_loop(
    code: Any, script: list[Any], outcomes: dict[int, Any], question: str, limits: tuple[int, int]
) -> dict[str, Any]:
    """Run `research` on scripted tools. A call's `item` picks its outcome."""
    ran = []

    async def tool(item: int) -> Any:
        ran.append(item)
        if isinstance(outcomes[item], Exception):
            raise outcomes[item]
        return outcomes[item]

    model = Watched(script)
    tools = dict.fromkeys(["search_web", "fetch_pages", "write_report", "write_report_draft"], tool)
    with (
        _listening() as events,
        _watching_why_stop(code.research, model) as asked,
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        ending = await _call(code.research, model, tools, question, *limits)
    if isinstance(messages := getattr(ending.value, "messages", None), list):
        messages[:] = map(as_message, messages)
    return {
        **_ending(ending, [*script, *outcomes.values()]),
        "ran": ran,
        "sent": model.sent(),
        "blocked": model.blocked,
        "events": events,
        "asked": asked,
        "printed": printed.getvalue(),
    }


async def run_agent(code: Any, site: Site, question: str) -> dict[str, Any]:
    """The whole agent, driven by the pretend models."""
    from grader.kit.web.pretend import Skimmer, Trainee

    web, job = _new_job(site, Skimmer())
    research = code.research
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        registry = code.make_registry(job)
        ending = await _call(research, Trainee(), registry.tools(), question, 8, 20_000)
    if ending.error:
        raise ending.error
    return {"outcome": ending.value, "requests": web.requests, "printed": printed.getvalue()}


@contextlib.contextmanager
def _watching_why_stop(research: Any, model: Watched) -> Iterator[list[list[Any]]]:
    """Collects the step, `terminal` and `steps_left` of each call of the notebook's `why_stop`."""
    asked: list[list[Any]] = []
    names = getattr(research, "__globals__", {})
    why_stop = names.get("why_stop")
    if not inspect.isfunction(why_stop):
        yield asked
        return
    signature = inspect.signature(why_stop)

    def watched(*args: Any, **kwargs: Any) -> Any:
        reason = why_stop(*args, **kwargs)
        given = signature.bind(*args, **kwargs).arguments
        if {"terminal", "steps_left"} <= given.keys():
            asked.append([len(model.seen), given["terminal"], given["steps_left"]])
        return reason

    names["why_stop"] = watched
    try:
        yield asked
    finally:
        names["why_stop"] = why_stop


@contextlib.contextmanager
def _listening() -> Iterator[list[Any]]:
    """Collects the events that are logged, and keeps them from any handler of the notebook's."""
    events: list[Any] = []

    def keep(record: logging.LogRecord) -> bool:
        with contextlib.suppress(ValueError):
            events.append(json.loads(record.getMessage()))
        return False

    level = trace_log.level
    trace_log.setLevel(logging.INFO)
    trace_log.addFilter(keep)
    try:
        yield events
    finally:
        trace_log.removeFilter(keep)
        trace_log.setLevel(level)
