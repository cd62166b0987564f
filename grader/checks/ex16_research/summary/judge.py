"""Judges one call of `summarize_page`."""

from grader.checks import Failed, expect, quote, show
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.judge import LONGEST_MARK, ToolRecord, expect_same
from grader.checks.ex16_research.scenarios import Setting
from grader.kit.errors import ModelError

SUMMARY_LIMIT = 12_000


def judge_summary(url: str, question: str, setting: Setting, record: ToolRecord) -> None:
    if url in setting.pages:
        _judge_request(url, question, setting, record)
        _judge_reply(setting, record)
    else:
        record.expect_refusal("that URL is not in `job.pages`", m.UNFETCHED_SUMMARY, url)
        happened = "`summarize_page` used the summarizer or the web before it refused."
        expect(not record.sent and not record.requests, m.UNFETCHED_SUMMARY, happened)
    record.expect_job(setting.found, setting.pages)


def _judge_request(url: str, question: str, setting: Setting, record: ToolRecord) -> None:
    fetched = f"The page is in `job.pages`, and you requested {quote(record.requests)}."
    expect(not record.requests, m.WRONG_REQUEST, fetched)
    if not record.sent:
        record.result(str)
    match record.sent:
        case [[{"role": "user", "content": str(content)}]]:
            text = setting.pages[url]["text"]
        case [messages]:
            happened = f"It should be sent one user message, and was sent {show(messages, 200)}."
            raise Failed(m.WRONG_REQUEST, happened)
        case _:
            happened = f"The summarizer should be invoked once, and not {len(record.sent)} times."
            raise Failed(m.WRONG_REQUEST, happened)
    too_long = len(text) > SUMMARY_LIMIT
    needed = text[: SUMMARY_LIMIT - LONGEST_MARK * too_long]
    others = [page["text"] for other, page in setting.pages.items() if other != url]
    rest = content.replace(needed, "").replace(question, "")
    for holds, fault in [
        (question in content, "lacks the question, as it was given"),
        (needed in content, f"lacks some of the page's first {len(needed):,} characters"),
        (not any(other in content for other in others), "holds another page too"),
        (any(map(str.isalpha, rest)), "holds no instructions"),
    ]:
        if not holds:
            raise Failed(m.WRONG_REQUEST, f"Your message {fault}: {show(content, 300)}")
    uncut = too_long and (text[: SUMMARY_LIMIT + 1] in content or text[-20:] in content)
    happened = f"Your message holds more than the first {SUMMARY_LIMIT:,} characters of the page."
    expect(not uncut, m.WRONG_CLIP, happened)


def _judge_reply(setting: Setting, record: ToolRecord) -> None:
    reply = setting.summary
    if isinstance(reply, ModelError):
        record.expect_refusal(f"the summarizer raised {reply!r}", m.FAILURE_HIDDEN)
    elif isinstance(reply, Exception):
        record.expect_defect(reply, "The summarizer")
    elif not reply.text.strip():
        record.expect_refusal(f"the summary was {reply.text!r}", m.FAILURE_HIDDEN)
    elif record.result(str) not in (reply.text.strip(), reply.text.lstrip(), reply.text.rstrip()):
        expect_same(record.value, reply.text, m.WRONG_SHAPE, "The summary that you return")
