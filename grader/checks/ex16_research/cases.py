"""Builds the cases that the parts share."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeVar

from grader.checking.evidence import quote_call
from grader.checking.findings import blaming
from grader.checks import Case, Failed, Scene, Student, awkward, expect, judge_cases
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.judge import Seen, ToolRecord
from grader.checks.ex16_research.scenarios import (
    Page,
    Setting,
    SocketTimeoutError,
    call_tool,
    play_each,
)
from grader.kit.errors import ModelError

T = TypeVar("T")

HTTPX_ERRORS = ["ReadTimeout", "ConnectError", "InvalidURL", "TooManyRedirects", "HTTPError"]
ERROR_STATUSES = [403, 500, 400, 404, 429, 599]
URL_ENDINGS = ["", "/", "?b=1+(2)&utm_source=a", "#top", ".pdf", "/Caf\u00e9,.", f"/{'long' * 60}"]
"""Each makes another URL, which careless tidying would change or take for the first."""


def new_url(scene: Scene) -> str:
    return f"https://site.example/Page{scene.number()}"


def new_page(scene: Scene, length: int = 0) -> Page:
    text = awkward.long_text(scene, length) if length else scene.phrase()
    return {"title": scene.phrase(), "text": text}


def near_urls(url: str) -> list[str]:
    """URLs that are not `url`, but only just."""
    respelt = [url.lower(), url.replace("https:", "http:"), url.replace("site", "SITE"), url[:-1]]
    return [*(url + ending for ending in URL_ENDINGS[1:4]), *respelt, f"{url}."]


def defects(scene: Scene) -> list[Exception]:
    """One of each kind that an `except` round a request or a model is likely to name."""
    kinds: list[type[Exception]] = [RuntimeError, ValueError, KeyError, TypeError, AttributeError]
    kinds += [IndexError, AssertionError, ConnectionError, SocketTimeoutError, ModelError]
    return [kind(scene.phrase()) for kind in kinds]


def tool_case(
    name: str,
    args: dict[str, Any],
    setting: Setting,
    judge: Callable[[ToolRecord], None],
    about: Callable[[], list[str]],
    earlier: str,
) -> Case:
    """One call of a tool. `about` gives the lines that tell the setting."""

    def judge_call(seen: Seen) -> None:
        record = ToolRecord(name, **seen)
        expect(not record.closed, m.CLIENT_MISUSED, f"`{name}` closed `job.client`.")
        for method in record.methods:
            expect(method == "GET", m.WRONG_METHOD, f"`{name}` sent a {method}, and not a GET.")
        context = f"The same call had been made before, on {earlier}."
        with blaming(m.STATE_KEPT, context) if earlier else nullcontext():
            judge(record)

    def written_out() -> str:
        header = quote_call(name, args).replace("(", "(job, ", 1)
        return "\n".join([header, *about()])

    return Case(call_tool, (name, [*args.values()], setting, earlier), judge_call, written_out)


def with_rules(case: Case, *rules: Callable[[Seen], None]) -> Case:
    """The case, with further rules. Few checks have them, so that a breach costs few points."""

    def judge(seen: Seen) -> None:
        for rule in (case.judge, *rules):
            rule(seen)

    return replace(case, judge=judge)


def judge_on_one_loop(student: Student, cases: Iterable[Case]) -> None:
    """As `judge_cases`, without the cost of a new event loop and new threads for each case."""
    cases = list(cases)
    played = student.run(play_each, [(case.scenario, case.args) for case in cases])
    for case, seen in zip(cases, played, strict=True):
        try:
            case.judge(seen)
        except Failed:
            judge_cases(student, [case])  # alone, so that the report has its input and its output
            raise


def together(student: Student, build: Callable[[Sequence[T]], Case], items: Sequence[T]) -> Case:
    """One case of all the items, for speed. If it fails, an item that fails alone is reported."""
    case = build(items)

    def judge(seen: Seen) -> None:
        try:
            case.judge(seen)
        except Failed:
            judge_cases(student, (build([item]) for item in items))
            raise

    return replace(case, judge=judge)
