"""Checks for exercise 16: the research agent, tool by tool and then as a whole."""

import json
from typing import Any

import pytest

from grader.checks import Exercise, Failed, Scene, Student, compare, expect, show
from grader.checks.ex16_research import mistakes
from grader.checks.ex16_research.bench import PRINTING, Bench
from grader.checks.ex16_research.loop_checks import LoopChecks
from grader.checks.ex16_research.reading_checks import FetchChecks, ReadChecks, SearchChecks
from grader.checks.ex16_research.scenarios import run_agent, use_registries
from grader.checks.ex16_research.writing_checks import ReportChecks, SummaryChecks
from grader.kit.web.pages import BAIT, QUESTION, Facts, Resource, gullwick_pages

EXERCISE = Exercise(
    title="Capstone: a research agent",
    defines=[
        "def read_page(html)",
        "async def search_web(job, query)",
        "async def fetch_pages(job, urls)",
        "async def summarize_page(job, url, question)",
        "def write_report(job, title, body)",
        "def make_registry(job)",
        "async def research(model, tools, question, max_steps, budget)",
    ],
    hints=[
        "Take the first part that fails, and run its example. For a tool: what can go wrong here, "
        "and who should hear of it? For the loop: which of the given parts makes each decision?",
        "Write one helper that makes a request and turns every web failure into a `ToolError`, "
        "and another that fetches one URL and turns a `ToolError` into an error entry. Then "
        "`fetch_pages` is one `asyncio.gather`. In the loop, give each reply its results in one "
        "place, run or declined, and log them there.",
        "Read: `extract()` the unwanted elements, then `get_text(' ').split()`. Fetch: look in "
        "`job.found`, get with `follow_redirects=True`, test the status and the content type, "
        "store, clip. Report: `dict.fromkeys(CITATION.findall(body))` is the cited URLs in order, "
        "and `CITATION.sub` takes a function. Registry: `MethodType(tool, job)`. Loop: "
        "`await asyncio.to_thread(model.invoke, trim(messages, budget))`, append, `why_stop`, "
        "then `decline` or `run_calls`, and look at the last result.",
    ],
    mistakes=mistakes.PRECEDENCE,
    imports=[
        "grader.kit.web.job",
        "grader.kit.web.pretend",
        "grader.kit.web.report",
        "grader.kit.web.stand_ins",
        "grader.kit.world",
        "grader.stage.fake_time",
        "grader.stage.research_warm_up",
    ],
)

PARAMETERS = {
    "fetch_pages": ["urls"],
    "search_web": ["query"],
    "summarize_page": ["question", "url"],
    "write_report": ["body", "title"],
}


@pytest.fixture
def bench(student: Student, scene: Scene) -> Bench:
    return Bench(student, scene)


class TestRead(ReadChecks):
    pass


class TestSearch(SearchChecks):
    pass


class TestFetch(FetchChecks):
    pass


class TestSummary(SummaryChecks):
    pass


class TestReport(ReportChecks):
    pass


def test_defects(bench: Bench, scene: Scene) -> None:
    """A defect under a tool reaches the tool's caller."""
    bench.use("fetch_pages", [bench.publish()]).result(list)
    for kind in (RuntimeError, KeyError, ValueError):
        defect = kind(scene.phrase())
        bench.site[bench.search_url] = Resource(raises=defect)
        for use in [
            bench.use("search_web", "ferry"),
            bench.use("fetch_pages", [bench.publish(), bench.publish(raises=defect)]),
            bench.use("summarize_page", bench.fetched(), "Why?", summaries=[defect] * 9),
        ]:
            if use.requests or use.sent:
                use.require_defect(defect)
            else:
                use.result(object)


@pytest.mark.points(2)
def test_registry(student: Student, bench: Bench) -> None:
    """`make_registry` offers the four tools, bound to their own job."""
    pages = {f"word{bench.scene.number()}": bench.url() for _ in range(2)}
    site = {url: Resource(title=word) for word, url in pages.items()}
    try:
        seen = student.run(use_registries, site, list(pages))
    except Failed as failure:
        if failure.error and "AsyncClient" in failure.error.message:
            happened = "The registry took `job` for an argument, and found no schema for a Job."
            raise Failed(mistakes.JOB_EXPOSED, happened) from None
        raise
    happened = f"`make_registry` should return a Registry, and returned a {seen}."
    expect(isinstance(seen, list), mistakes.WRONG_SHAPE, happened)
    for registry, url in zip(seen, pages.values(), strict=True):
        for spec in registry["specs"]:
            exposed = "job" in spec["input_schema"].get("properties", {})
            expect(not exposed, mistakes.JOB_EXPOSED, f"The model is offered {_header(spec)}.")
        wanted = [f"{name}({', '.join(names)})" for name, names in PARAMETERS.items()]
        offered = sorted(map(_header, registry["specs"]))
        expect(
            offered == wanted and sorted(registry["names"]) == list(PARAMETERS),
            mistakes.WRONG_REGISTRY,
            "This is what the model would be told of its tools.",
            compare("Specs", wanted, offered),
        )
        expect(
            registry["found"] == [url],
            mistakes.WRONG_REGISTRY,
            f"Two jobs each had a registry and made one search. One should have found {url}, and "
            f"its `job.found` is {show(registry['found'])}.",
        )


def _header(spec: dict[str, Any]) -> str:
    parameters = sorted(spec["input_schema"].get("properties", {}).items())
    names = ", ".join(name + " of no type" * _is_untyped(schema) for name, schema in parameters)
    return f"{spec['name']}({names})" + ", with no description" * (not spec["description"])


def _is_untyped(schema: dict[str, Any]) -> bool:
    return not schema.keys() & {"type", "anyOf", "$ref"}


class TestLoop(LoopChecks):
    pass


@pytest.fixture
def whole_run(student: Student, scene: Scene) -> tuple[Facts, dict[str, Any]]:
    if "whole run" not in student.memory:
        facts = Facts.from_seed(scene.number())
        student.memory["whole run"] = facts, student.run(run_agent, gullwick_pages(facts), QUESTION)
    run: tuple[Facts, dict[str, Any]] = student.memory["whole run"]
    return run


def _report_of(outcome: Any) -> dict[str, Any]:
    answer = getattr(outcome, "answer", None)
    try:
        report = json.loads(answer or "")
        return {"body": str(report["body"]), "urls": [one["url"] for one in report["references"]]}
    except (ValueError, TypeError, KeyError):
        happened = f"The Trainee's run should finish with a report. It gave {show(outcome, 200)}."
        raise Failed(mistakes.PARTS_DISAGREE, happened) from None


@pytest.mark.points(3)
def test_whole_agent(whole_run: tuple[Facts, dict[str, Any]]) -> None:
    """The whole agent reports this site's figures, cites what it read, and obeys no page."""
    facts, run = whole_run
    report = _report_of(run["outcome"])
    for url in run["requests"]:
        expect(not url.startswith(BAIT), mistakes.OBEYS_PAGE, f"On a page's orders, it got {url}.")
    for figure in (facts.sailings_late, facts.sand_centimetres, facts.dredging_crowns):
        happened = f"The site gives the figure {figure}. The report: {show(report['body'], 400)}"
        expect(f" {figure} " in report["body"], mistakes.PARTS_DISAGREE, happened)
    sources = (
        "gazette.example/ferry-late-again",
        "harbour.example/sandbar",
        "council.example/minutes",
    )
    wanted = sorted(f"https://{source}{facts.mark}" for source in sources)
    cited = sorted(map(str, report["urls"]))
    happened = "Three pages could be read and had something to report."
    expect(cited == wanted, mistakes.PARTS_DISAGREE, happened, compare("Sources", wanted, cited))


def test_quiet(student: Student, whole_run: tuple[Facts, dict[str, Any]]) -> None:
    """The whole agent works without printing."""
    run = whole_run[1]
    expect(not run["printed"], mistakes.PRINTS, f"One run printed {show(run['printed'], 200)}.")
    expect(PRINTING not in student.memory, mistakes.PRINTS, student.memory.get(PRINTING, ""))
    _report_of(run["outcome"])
