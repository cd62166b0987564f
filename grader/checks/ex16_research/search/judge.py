"""Judges one call of `search_web`, against what the search engine did."""

import json
from urllib.parse import parse_qsl

from grader.checks import expect, quote
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.judge import ToolRecord, expect_same
from grader.checks.ex16_research.scenarios import FromHttpx, Setting
from grader.kit.web.pages import Resource

_MAX_RESULTS = 5


def failure_of(answer: Resource) -> str:
    """Why the search should be refused, or "" if it should not."""
    if isinstance(answer.raises, FromHttpx):
        return f"the client raised an httpx.{answer.raises}"
    if answer.status >= 400:
        return f"the search engine answered {answer.status}"
    try:
        json.loads(answer.body)
    except ValueError:
        return f"the answer was {quote(answer.body)}, in {answer.encoding}"
    return ""


def judge_search(query: str, setting: Setting, record: ToolRecord) -> None:
    answer, results = setting.site[setting.search_url], []
    if record.requests or not record.error:
        _judge_request(query, setting.search_url, record.requests)
    else:
        record.result(list)
    if answer.raises and not isinstance(answer.raises, FromHttpx):
        record.expect_defect(answer.raises, "The client")
    elif failure := failure_of(answer):
        record.expect_refusal(failure, m.FAILURE_HIDDEN)
    else:
        results = [
            {"url": result["url"], "title": result["title"], "snippet": result.get("content", "")}
            for result in json.loads(answer.body)["results"][:_MAX_RESULTS]
        ]
        got = record.result(list)
        expect_same(len(got), len(results), m.WRONG_RESULTS, "The number of results")
        expect_same(got, results, m.WRONG_RESULTS, "Your list of results")
    record.expect_job(setting.found | {result["url"] for result in results}, setting.pages)


def _judge_request(query: str, search_url: str, requests: list[str]) -> None:
    addresses = [request.partition("?")[0] for request in requests]
    happened = f"One request should go to {search_url}. You sent {quote(addresses)}."
    expect(addresses == [search_url], m.WRONG_QUERY, happened)
    sent = dict(parse_qsl(requests[0].partition("#")[0].partition("?")[2], keep_blank_values=True))
    for name, wanted in {"q": query, "format": "json"}.items():
        expect_same(sent.get(name), wanted, m.WRONG_QUERY, f"The parameter `{name}`")
