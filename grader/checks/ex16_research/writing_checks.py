"""Checks on the tools that write: `summarize_page` and `write_report`."""

from typing import Any

import pytest

from grader.checks import Failed, Scene, compare, expect, show
from grader.checks.ex16_research import mistakes
from grader.checks.ex16_research.bench import Bench, Use
from grader.checks.ex16_research.reading_checks import LONGEST_MARK
from grader.kit.errors import ModelError
from grader.kit.messages import ModelReply

SUMMARY_LIMIT = 12_000
_MARKUP = " {fare} is 5% of $9"  # upsets a prompt that is formatted once the text is in it


def _summarize(bench: Bench, url: str, reply: Any = None) -> Use:
    """The script has a spare, so that a second call is seen and not stopped."""
    scene = bench.scene
    summaries = [reply or scene.answer] * 9
    return bench.use("summarize_page", url, scene.task + _MARKUP, summaries=summaries)


def _request(use: Use) -> str:
    use.result(str)
    expect(
        len(use.sent) == 1,
        mistakes.WRONG_REQUEST,
        f"`job.summarizer` should be invoked once, and was invoked {len(use.sent)} times.",
    )
    match use.sent[0]:
        case [{"role": "user", "content": str(content)}]:
            return content
    happened = f"It should be sent one user message, and was sent {show(use.sent[0], 200)}."
    raise Failed(mistakes.WRONG_REQUEST, happened)


class SummaryChecks:
    @pytest.mark.points(2)
    def test_summary(self, bench: Bench, scene: Scene) -> None:
        """`summarize_page` sends the question and the page, and returns the model's text."""
        other = bench.pages[bench.fetched()]["text"]
        for length in (0, SUMMARY_LIMIT, SUMMARY_LIMIT + 500):
            url = bench.fetched(length)
            bench.pages[url]["text"] += "" if length else _MARKUP
            text, use = bench.pages[url]["text"], _summarize(bench, url)
            request = _request(use)
            needed = text[: SUMMARY_LIMIT - LONGEST_MARK * (length > SUMMARY_LIMIT)]
            for holds, fault in [
                (scene.task in request, "lacks the question"),
                (needed in request, f"lacks some of the page's first {len(needed)} characters"),
                (other not in request, "holds another page too"),
            ]:
                happened = f"Your message {fault}: {show(request, 200)}"
                expect(holds, mistakes.WRONG_REQUEST, happened)
            expect(
                length <= SUMMARY_LIMIT or text[: SUMMARY_LIMIT + 10] not in request,
                mistakes.WRONG_CLIP,
                f"Your message holds more than {SUMMARY_LIMIT} of a page's {length} characters.",
            )
            expect(
                use.value == scene.answer.text,
                mistakes.WRONG_SHAPE,
                f"The summarizer said {scene.answer.text!r}, and `summarize_page` {use.did}.",
            )

    def test_summary_in_thread(self, bench: Bench) -> None:
        """`summarize_page` invokes its model in a thread."""
        use = _summarize(bench, bench.fetched())
        _request(use)
        expect(not use.blocked, mistakes.BLOCKS, "`summarize_page` called `invoke` directly.")

    def test_summary_of_nothing(self, bench: Bench) -> None:
        """`summarize_page` refuses a page that has not been fetched."""
        _summarize(bench, bench.fetched()).result(str)
        url = bench.publish()
        use = _summarize(bench, url)
        message = use.refusal("a page was found but not fetched", mistakes.UNFETCHED_SUMMARY)
        expect(
            not use.sent and not use.requests,
            mistakes.UNFETCHED_SUMMARY,
            "`summarize_page` used the summarizer or the web before it refused.",
        )
        expect(url in message, mistakes.NO_REASON, f"{show(message)} does not hold {url}.")

    def test_summary_failures(self, bench: Bench, scene: Scene) -> None:
        """`summarize_page` refuses when the model fails or says nothing."""
        url = bench.fetched()
        _summarize(bench, url).result(str)
        for when, reply in {
            "the summarizer raised a ModelError": ModelError(scene.phrase()),
            "the summarizer failed for good": ModelError(scene.phrase(), retryable=False),
            "the summary was empty": ModelReply(""),
            "the summary was only white space": ModelReply(" \n"),
        }.items():
            use = _summarize(bench, url, reply)
            use.refusal(when, mistakes.FAILURE_HIDDEN, mistakes.FAILURE_ESCAPES)
            happened = f"When {when}, it was invoked {len(use.sent)} times, and not once."
            expect(len(use.sent) == 1, mistakes.WRONG_REQUEST, happened)


def _report(bench: Bench, body: str) -> dict[str, Any]:
    title = f" {bench.scene.phrase()} <i>&"
    use = bench.use("write_report", title, body)
    report: dict[str, Any] = use.result(dict)
    expect(
        report.keys() == {"title", "body", "references", "word_count"},
        mistakes.WRONG_SHAPE,
        f"`write_report` returned a dict with the keys {show(list(report))}.",
    )
    happened = f"The title was {title!r}, and the report has {show(report['title'])}."
    expect(report["title"] == title, mistakes.WRONG_SHAPE, happened)
    expect(
        (use.pages, set(use.found), use.requests, use.sent) == (bench.pages, bench.found, [], []),
        mistakes.JOB_CHANGED,
        "`write_report` changed the job's records, or used its client or its model.",
    )
    return report


class ReportChecks:
    @pytest.mark.points(2)
    def test_references(self, bench: Bench, scene: Scene) -> None:
        """`write_report` numbers the cited pages in the order of their first citation."""
        stem = bench.url().replace("https:", "http:")
        # Fetched in one order, sorted in another, and cited in a third. One is never cited.
        two, _, three, one = (bench.fetched(url=stem + end) for end in ("", "/x", "?a=1+(2)", "/b"))
        text = f" {scene.phrase()} [{{}}].\n\nA & B [sic] [{{}}][{{}}], as {stem} says [{{}}].\n"
        body = text.format(one, two, one, three)
        report = _report(bench, body)
        wanted = text.format(1, 2, 1, 3)
        expect(
            report["body"] == wanted,
            mistakes.WRONG_NUMBERS,
            f"The body {show(body, 300)} should become {wanted!r}. It became "
            f"{show(report['body'], 300)}.",
        )
        references = [
            {"number": number, "title": bench.pages[url]["title"], "url": url}
            for number, url in enumerate([one, two, three], 1)
        ]
        got = report["references"]
        expect(
            got == references,
            mistakes.WRONG_NUMBERS,
            "Four pages were fetched. Three were cited, one of them twice.",
            compare(
                "References",
                [show(reference, 200) for reference in references],
                [show(reference, 200) for reference in (got if isinstance(got, list) else [got])],
            ),
        )

    def test_word_count(self, bench: Bench, scene: Scene) -> None:
        """`write_report` counts the body's words, without citations or stray punctuation."""
        url, more = bench.fetched(), scene.random.randrange(1, 6)
        for text, words in [
            ("Late again [{0}]", 2),
            ("Late  again [{0}].\nIt's 41 - or\nso [{0}] ___ !", 6),
            ("A half-hour wait[{0}], at 14:30 in Århus à pied", 9),
        ]:
            body = "very " * more + text.format(url)
            got = _report(bench, body)["word_count"]
            happened = f"{body!r} has {words + more} words, and you counted {show(got)}."
            expect(got == words + more, mistakes.WRONG_COUNT, happened)

    @pytest.mark.points(2)
    def test_unfetched_citation(self, bench: Bench) -> None:
        """`write_report` refuses a citation of a page that was never fetched, and names it."""
        read = bench.fetched()
        _report(bench, f"True [{read}].")
        for when, urls in {
            "the body cited a page that was found but never fetched": [bench.publish()],
            "the body cited two made-up pages": [f"{read}/more", bench.url()],
        }.items():
            body = " ".join(f"True [{url}]." for url in [read, *urls])
            message = bench.use("write_report", "Title", body).refusal(when, mistakes.BAD_CITATION)
            for url in urls:
                expect(url in message, mistakes.NO_REASON, f"{show(message, 200)} lacks {url}.")

    def test_no_citation(self, bench: Bench, scene: Scene) -> None:
        """`write_report` refuses a body with no citation, or with a number that poses as one."""
        read = bench.fetched()
        _report(bench, f"True [{read}].")
        for body in (scene.phrase(), "", f"True [{read}]. So is this [1].", f"[12] A [{read}]"):
            use = bench.use("write_report", "Title", body)
            use.refusal(f"the body was {body!r}", mistakes.BAD_CITATION)
