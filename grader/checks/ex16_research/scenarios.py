"""Calls the research tools on a job. httpx is imported late, since the grader has no use for it."""

import builtins
import contextlib
import inspect
import io
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from grader.kit.web.pages import Resource
from grader.stage.attempt import Attempt, attempt, attempt_async
from grader.stage.planted import give
from grader.stage.recording import RecordingModel

Page = dict[str, str]

JOBS = SAME_JOB, OTHER_JOB = "the same job", "another job"


class FromHttpx(Exception):
    """In a `Resource`, this stands for the httpx exception that it names."""


class SocketTimeoutError(TimeoutError):
    """asyncio makes a copy of a plain `TimeoutError` that leaves a thread, but not of this."""


@dataclass
class Setting:
    """A web, what the summarizer gives, and what the job holds at the start."""

    site: dict[str, Resource] = field(default_factory=dict)
    found: set[str] = field(default_factory=set)
    pages: dict[str, Page] = field(default_factory=dict)
    summary: Any = None
    search_url: str = "https://search.example/search"


def new_job(setting: Setting) -> tuple[Any, Any]:
    """A job, and the web behind its client."""
    import httpx

    from grader.kit.web.job import Job
    from grader.kit.web.site import Web

    web = Web(setting.site)
    for url, resource in setting.site.items():
        if isinstance(resource.raises, FromHttpx):
            web.resources[url] = replace(resource, raises=getattr(httpx, str(resource.raises))(""))
        attempt(give, resource.raises)  # marks it as planted, which the web does not
    # There are spare replies, so that a second call is seen and not stopped.
    summarizer = RecordingModel([setting.summary] * 9 if setting.summary else [])
    pages = {url: dict(page) for url, page in setting.pages.items()}
    job = Job(web.client(), summarizer, setting.search_url, set(setting.found), pages)
    job.client.max_redirects = 3  # so that a circle of redirects ends soon
    return job, web


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Attempt:
    """Call a function of either kind."""
    made = attempt(function, *args, **kwargs)
    return await attempt_async(made.value) if inspect.isawaitable(made.value) else made


@contextlib.contextmanager
def printing() -> Iterator[io.StringIO]:
    """Collects what is printed, to either stream. Logging and warnings do not count."""
    usual = print

    def to_stdout(*values: Any, file: Any = None, **options: Any) -> None:
        usual(*values, file=None if file is sys.stderr else file, **options)

    vars(builtins)["print"] = to_stdout
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            yield printed
    finally:
        vars(builtins)["print"] = usual
    sys.stdout.write(printed.getvalue())  # for the report to show


async def play_each(code: Any, scenarios: list[tuple[Any, Any]]) -> list[Any]:
    return [await scenario(code, *args) for scenario, args in scenarios]


async def call_tool(
    code: Any, name: str, args: list[Any], setting: Setting, earlier: str
) -> dict[str, Any]:
    """`earlier` says on which job the same call is made first, if on any."""
    tool, (job, web) = getattr(code, name), new_job(setting)
    summarizer, fields, methods = job.summarizer, dict(vars(job)), set()

    async def note_method(request: Any) -> None:
        methods.add(request.method)

    job.client.event_hooks["request"].append(note_method)
    if earlier == OTHER_JOB:
        pages = {url: {"title": "Other", "text": "Other"} for url in setting.pages}
        other, _ = new_job(replace(setting, found={*setting.found, *setting.site}, pages=pages))
        await call(tool, other, *args)
    elif earlier == SAME_JOB:
        await call(tool, job, *args)
        web.requests.clear()
        summarizer.sent.clear()
    with printing() as printed:
        ending = await call(tool, job, *args)
    return {
        **vars(ending),
        "printed": printed.getvalue(),
        "requests": web.requests,
        "methods": methods,
        "most_at_once": web.most_at_once,
        "closed": fields["client"].is_closed,
        "found": job.found,
        "pages": job.pages,
        "fields_set": [key for key, value in vars(job).items() if value is not fields.get(key)],
        "sent": summarizer.sent,
        "blocked": summarizer.blocked,
    }
