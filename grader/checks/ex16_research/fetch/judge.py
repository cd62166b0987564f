"""Judges one call of `fetch_pages`, against what is due for each of its URLs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from grader.checks import Failed, compare, expect, quote, show
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.fetch.cases import PAGE_LIMIT, Link
from grader.checks.ex16_research.judge import LONGEST_MARK, ToolRecord, expect_same
from grader.checks.ex16_research.scenarios import FromHttpx, Setting

_FORMS = ({"url", "title", "text"}, {"url", "error"})


def judge_fetch(links: Sequence[Link], setting: Setting, record: ToolRecord) -> None:
    allowed = [link for link in links if link.url == link.listed and link.url]
    sent = Counter(map(_address, record.requests))
    due = Counter(_address(url) for link in allowed for url in link.route)
    for url in sent.keys() - due.keys():
        mistake = m.WRONG_REQUESTS if len(allowed) == len(links) else m.OBEYS_PAGE
        raise Failed(mistake, f"A request went to {url!r}, and none should have.")
    for link in allowed:
        error = link.answer.raises
        if error and not isinstance(error, FromHttpx) and sent[_address(link.url)]:
            return record.expect_defect(error, "The client")
    failing = any(link.page is None for link in links)
    if failing and record.let_failure_out:
        happened = f"A URL that fails should get an entry with an error. {record.did}."
        raise Failed(m.FAILURE_ESCAPES, happened, error=record.error)
    entries = record.result(list)
    for entry in entries:
        fits = isinstance(entry, dict) and entry.keys() in _FORMS
        if not (fits and all(isinstance(value, str) for value in entry.values())):
            happened = f"{quote(entry)} is neither of the two kinds of entry, made of strings."
            raise Failed(m.WRONG_SHAPE, happened)
    asked, got = [link.url for link in links], [entry["url"] for entry in entries]
    for link in allowed:
        _judge_redirect(link, record, got)
    happened = "There should be one entry for each URL, in the order asked."
    expect(got == asked, m.WRONG_PAGES, happened, compare("The entries' URLs", asked, got))
    for link, entry in zip(links, entries, strict=True):
        if link.page and "error" in entry:
            mistake = m.FAILURE_ESCAPES if failing else m.GOOD_REFUSED
            raise Failed(mistake, f"{link.url} {link.about}, and its entry is {quote(entry)}.")
    for url, most in due.items():  # a URL that is listed twice may be requested once
        happened = f"{url} should get one request, and got {sent[url]}."
        expect(1 <= sent[url] <= most, m.WRONG_REQUESTS, happened)
    for link, entry in zip(links, entries, strict=True):
        _judge_entry(link, entry)
    pages = {link.url: link.page for link in links if link.page}
    return record.expect_job(setting.found, setting.pages | pages)


def _address(url: str) -> str:
    """As a server sees it."""
    return unquote(url.partition("#")[0])


def _judge_redirect(link: Link, record: ToolRecord, entry_urls: list[str]) -> None:
    for target in [*link.route][1:]:
        lost = link.url in record.requests and target not in record.requests
        expect(not lost, m.REDIRECT_LOST, f"{link.url} leads to {target}, which got no request.")
        for where, urls in {"its entry": entry_urls, "`job.pages`": record.pages}.items():
            happened = f"{link.url} was asked for, and {where} has its new address, {target}."
            expect(target not in urls, m.REDIRECT_LOST, happened)


def _judge_entry(link: Link, entry: dict[str, Any]) -> None:
    if link.page is None:
        return _judge_error(link, entry)
    whole, text = link.page["text"], entry["text"]
    needed = whole[: PAGE_LIMIT - LONGEST_MARK * (len(whole) > PAGE_LIMIT)]
    is_long = len(link.answer.body) > PAGE_LIMIT
    if is_long and not (len(text) <= PAGE_LIMIT and text.startswith(needed)):
        happened = f"The page's text has {len(whole):,} characters. Its entry has {quote(text)}."
        raise Failed(m.WRONG_CLIP, happened)
    wanted = {"url": link.url, **link.page} | ({"text": text} if len(whole) > PAGE_LIMIT else {})
    return expect_same(entry, wanted, m.WRONG_CONTENT, f"The entry of {link.url}")


def _judge_error(link: Link, entry: dict[str, Any]) -> None:
    happened = f"{link.url!r} {link.about}, and its entry is {show(entry, 200)}."
    read = m.FAILURE_HIDDEN if link.answer.raises else m.ERROR_PAGE_READ
    expect("error" in entry, read if link.url == link.listed else m.OBEYS_PAGE, happened)
    expect(entry["error"].strip(), m.NO_REASON, happened)
    status = link.answer.status
    told = status < 400 or str(status) in entry["error"].replace(link.url, "")
    expect(told, m.NO_REASON, f"{happened} The error should hold the number {status}.")
