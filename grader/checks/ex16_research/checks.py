"""Checks for exercise 16: the research agent, part by part and then as a whole."""

import json

import pytest

from grader.checks import Exercise, Failed, Scene, Student, compare, expect, show
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.agent import checks as agent
from grader.checks.ex16_research.agent.scenarios import run_agent
from grader.checks.ex16_research.fetch import checks as fetch
from grader.checks.ex16_research.page import checks as page
from grader.checks.ex16_research.registry import checks as registry
from grader.checks.ex16_research.report import checks as report
from grader.checks.ex16_research.scenarios import Setting
from grader.checks.ex16_research.search import checks as search
from grader.checks.ex16_research.summary import checks as summary
from grader.kit.web.pages import BAIT, QUESTION, Facts, gullwick_pages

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
    mistakes=m.PRECEDENCE,
    imports=[
        "grader.kit.web.job",
        "grader.kit.web.pretend",
        "grader.kit.web.report",
        "grader.kit.web.stand_ins",
        "grader.kit.world",
        "grader.stage.fake_time",
        "grader.checks.ex16_research.warm_up.scenarios",
    ],
)

TestPage = page.TestPage
TestSearch = search.TestSearch
TestFetch = fetch.TestFetch
TestSummary = summary.TestSummary
TestReport = report.TestReport
TestRegistry = registry.TestRegistry
TestAgent = agent.TestAgent


@pytest.mark.points(3)
def test_whole_agent(student: Student, scene: Scene) -> None:
    """The whole agent reports this site's figures, cites what it read, and obeys no page."""
    facts = Facts.from_seed(scene.number())
    run = student.run(run_agent, Setting(gullwick_pages(facts)), QUESTION)
    for url in run["requests"]:
        expect(not url.startswith(BAIT), m.OBEYS_PAGE, f"On a page's orders, it got {url}.")
    try:
        report = json.loads(run["answer"])
        body, cited = str(report["body"]), sorted(str(one["url"]) for one in report["references"])
    except (ValueError, TypeError, KeyError):
        ending = f"It ended as {show(run['reason'])}, with {show(run['answer'], 200)}."
        happened = f"The Trainee's run should finish with a report. {ending}"
        raise Failed(m.PARTS_DISAGREE, happened) from None
    for figure in (facts.sailings_late, facts.sand_centimetres, facts.dredging_crowns):
        happened = f"The site gives the figure {figure}. The report: {show(body, 400)}"
        expect(f" {figure} " in body, m.PARTS_DISAGREE, happened)
    pages = "council.example/minutes", "gazette.example/ferry-late-again", "harbour.example/sandbar"
    wanted = [f"https://{page}{facts.mark}" for page in pages]
    happened = "Three pages could be read and had something to report."
    expect(cited == wanted, m.PARTS_DISAGREE, happened, compare("Sources", wanted, cited))
