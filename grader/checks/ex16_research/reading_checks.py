"""Checks on the tools that read: `read_page`, `search_web` and `fetch_pages`."""

import json
from itertools import cycle
from typing import Any
from urllib.parse import parse_qsl

import pytest

from grader.checks import Failed, Mistake, Scene, Student, compare, crashed, expect, show
from grader.checks.ex16_research import mistakes
from grader.checks.ex16_research.bench import Bench, Page, Use
from grader.kit.pictures import count
from grader.kit.web.pages import Resource

PAGE_LIMIT = 3000
LONGEST_MARK = 100
INVALID_URL = "https://site.example:port/"


def _read(student: Student, html: str) -> Page:
    page: Page = student.run(lambda code: code.read_page(html))
    expect(
        isinstance(page, dict)
        and page.keys() == {"title", "text"}
        and all(isinstance(part, str) for part in page.values()),
        mistakes.WRONG_SHAPE,
        f"`read_page` should return a dict with a title and a text, and returned {show(page)}.",
    )
    return page


class ReadChecks:
    def test_title(self, student: Student, scene: Scene) -> None:
        """`read_page` gives the title, tidied, or an empty one."""
        one, two = scene.phrase(), scene.phrase()
        for html, title in [
            (f"<head><title>{one}</title></head><h1>{two}</h1>", one),
            (f"<title>\n {one} &amp;\n  {two} </title>", f"{one} & {two}"),
            (f"<h1>{two}</h1>", ""),
            ("<title></title>", ""),
        ]:
            got = _read(student, html)["title"]
            happened = f"The title of {show(html)} is {title!r}, and you gave {show(got)}."
            expect(got == title, mistakes.WRONG_TITLE, happened)

    def test_clutter(self, student: Student, scene: Scene) -> None:
        """`read_page` leaves out scripts, styles, menus, footers, comments and the title."""
        forms = [f"<{tag}>{{}}</{tag}>" for tag in ("script", "style", "nav", "footer")] * 2
        forms += ["<!-- {} -->", "<footer><nav><a>{}</a></nav></footer>", '<img alt="{}">']
        forms += ['<NAV class="menu">\n<a>Home</a>\n{}</NAV>', "<!-- <b>Old</b> {} -->"]
        clutter = {scene.phrase(): form for form in ["<title>{}</title>", *forms]}
        html = "".join(form.format(words) for words, form in clutter.items())
        text = _read(student, f"{html}<p>{scene.phrase()}</p>")["text"]
        for words, form in clutter.items():
            happened = f"The page had `{form.format(words)}`, and those words are in your text."
            expect(words not in text, mistakes.CLUTTER_KEPT, happened)

    def test_words(self, student: Student, scene: Scene) -> None:
        """`read_page` keeps all other words, apart and in order, with tidy white space."""
        a, b, c = (scene.phrase() for _ in range(3))
        for html, text in [
            (f"<!doctype html><html><body><h1>{a}</h1><p>{b}</p></body></html>", f"{a} {b}"),
            (f"<form><button>{a}</button></form><a>{b}</a><a>{c}</a>", f"{a} {b} {c}"),
            (f"<table><tr><td>{a}</td><td>{b}</td></tr></table>{c}", f"{a} {b} {c}"),
            (f"<header>{a}</header><main>{b}</main><aside>{c}</aside>", f"{a} {b} {c}"),
            (f"<div>{a}<br>{b} <b>{c}</b></div>", f"{a} {b} {c}"),
            (f"<p>\n {a} \t\n {b}&nbsp; </p>\n", f"{a} {b}"),
            (f"<p>{a} &amp; caf&eacute; &lt;b&gt; &amp;lt;</p>", f"{a} & café <b> &lt;"),
            (f"<p>{a}</p><script>1</script>{b}", f"{a} {b}"),
            (f"<p>{f'{a} ' * 100}</p>" * 9, " ".join([a] * 900)),
            ("", ""),
        ]:
            got = _read(student, html)["text"]
            expect(
                got == text,
                mistakes.TEXT_GARBLED,
                f"For {show(html)}, the text should have {len(text)} characters: {show(text)}. "
                f"Yours has {len(got)}: {show(got)}.",
            )


def _require_client(use: Use) -> None:
    # A request that went past the job's client fails, so these two errors are its effect.
    failed = use.error and (use.error.is_a("HTTPError") or use.error.is_a("ToolError"))
    if not use.requests and not failed:
        use.result(list)
    happened = f"`{use.name}` sent no request through `job.client`. It {use.did}."
    expect(use.requests, mistakes.CLIENT_MISUSED, happened)
    happened = f"`{use.name}` should send a GET, and sent a {' and a '.join(sorted(use.methods))}."
    expect("GET" in use.methods, mistakes.WRONG_METHOD, happened)


def _search(bench: Bench, results: list[dict[str, Any]], query: str = "ferry") -> Use:
    answer = json.dumps({"results": results})
    bench.site[bench.search_url] = Resource(answer, content_type="application/json")
    use = bench.use("search_web", query)
    _require_client(use)
    return use


def _results(bench: Bench, number: int) -> list[dict[str, Any]]:
    phrase = bench.scene.phrase
    return [
        {"url": bench.url(), "title": phrase(), "content": phrase(), "score": score % 3}
        for score in range(number)
    ]


class SearchChecks:
    def test_request(self, bench: Bench, scene: Scene) -> None:
        """`search_web` sends the query as it is, to the job's search engine."""
        query = f" {scene.phrase()} & C++ #1 100% "
        use = _search(bench, [], query)
        requests = use.requests
        address, _, parameters = requests[0].partition("?")
        received = dict(parse_qsl(parameters.partition("#")[0]))
        expect(
            (len(requests), address) == (1, bench.search_url),
            mistakes.WRONG_QUERY,
            f"One request should go to {bench.search_url}. You sent {show(requests, 200)}.",
        )
        expect(
            (received.get("q"), received.get("format")) == (query, "json"),
            mistakes.WRONG_QUERY,
            f"For the query {query!r}, the search engine received {show(received)}.",
        )

    @pytest.mark.points(2)
    def test_results(self, bench: Bench) -> None:
        """`search_web` returns the first five results, and adds them to `job.found`."""
        earlier = bench.fetched()
        sparse = [{"url": bench.url(), "title": bench.scene.phrase()}]
        for results in (_results(bench, 2), _results(bench, 7), [], sparse):
            use = _search(bench, results)
            got = use.result(list)
            wanted = [
                {"url": one["url"], "title": one["title"], "snippet": one.get("content", "")}
                for one in results[:5]
            ]
            expect(
                got == wanted,
                mistakes.WRONG_RESULTS,
                f"The engine gave {count(len(results), 'result')}. Here is what you made of that.",
                compare("Results", list(map(_line, wanted)), list(map(_line, got))),
            )
            found = sorted([earlier, *(one["url"] for one in wanted)])
            kept = sorted(map(str, use.found))
            expect(
                kept == found,
                mistakes.FOUND_WRONG,
                f"`job.found` held one URL, and this search returned {len(wanted)} more.",
                compare("job.found", found, kept),
            )

    def test_search_failures(self, bench: Bench) -> None:
        """`search_web` refuses when the search fails."""
        _search(bench, []).result(list)
        nothing = '{"results": []}'
        for when, resource in {
            "the search engine answered 503": Resource(nothing, status=503),
            "the search engine answered 400": Resource(nothing, status=400),
            "the search timed out": Resource(seconds=float("inf")),
            "the answer was HTML": Resource("<p>Are you a robot?</p>"),
            "the answer was a page in Latin-1": Resource("<p>Fermé</p>", encoding="latin-1"),
            "the search engine could not be reached": None,
        }.items():
            bench.site = {bench.search_url: resource} if resource else {}
            use = bench.use("search_web", "ferry")
            use.refusal(when, mistakes.FAILURE_HIDDEN, mistakes.FAILURE_ESCAPES)
        bench.search_url = INVALID_URL
        use = bench.use("search_web", "ferry")
        use.refusal(
            "`job.search_url` was invalid", mistakes.FAILURE_HIDDEN, mistakes.FAILURE_ESCAPES
        )


def _line(entry: Any) -> str:
    return show(dict(sorted(entry.items())) if isinstance(entry, dict) else entry, 200)


def _fetch(bench: Bench, urls: list[str]) -> tuple[Use, list[dict[str, Any]]]:
    """Fetch pages, and require an entry of the right form for each."""
    use = bench.use("fetch_pages", urls)
    if urls:
        _require_client(use)
    return use, _entries(use, urls)


def _entries(use: Use, urls: list[str]) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = use.result(list)
    for entry in entries:
        expect(
            isinstance(entry, dict)
            and entry.keys() in ({"url", "title", "text"}, {"url", "error"})
            and all(isinstance(value, str) for value in entry.values()),
            mistakes.WRONG_SHAPE,
            "An entry has a url with a title and a text, or a url with an error, all strings. "
            f"`fetch_pages` gave {show(entry, 200)}.",
        )
    got = [entry["url"] for entry in entries]
    expect(
        got == urls,
        mistakes.WRONG_PAGES,
        f"`fetch_pages` was given {len(urls)} URLs, and these are the entries that it returned.",
        compare("The entries' URLs", urls, got),
    )
    return entries


def _fetch_failing(bench: Bench, bad: dict[str, str]) -> tuple[Use, dict[str, dict[str, Any]]]:
    """Fetch URLs between two good pages. They and their entries go by what is wrong with each."""
    urls = [bench.publish(seconds=1), *bad.values(), bench.publish(seconds=2)]
    use = bench.use("fetch_pages", urls)
    if use.error:
        if len(bad) > 1:  # find the one that did it
            for fault, url in bad.items():
                _fetch_failing(bench, {fault: url})
        happened = f"One of the URLs {' or '.join(bad)}, and `fetch_pages` {use.did}"
        ours = ("HTTPError", "InvalidURL", "ToolError", "ExceptionGroup")
        if any(map(use.error.is_a, ours)):
            raise Failed(mistakes.FAILURE_ESCAPES, happened, error=use.error)
        raise crashed(use.error)
    first, *middle, last = _entries(use, urls)
    happened = "Some of the URLs failed, and `fetch_pages` gave up on a good one too."
    expect("text" in first and "text" in last, mistakes.FAILURE_ESCAPES, happened)
    entries = dict(zip(bad, middle, strict=True))
    for fault, entry in entries.items():
        if "error" in entry:
            happened = f"A URL {fault}, and `fetch_pages`"
            expect(entry["error"].strip(), mistakes.NO_REASON, f"{happened} gave an empty error.")
            kept = f"{happened} put it in `job.pages` all the same."
            expect(entry["url"] not in use.pages, mistakes.PAGES_WRONG, kept)
    return use, entries


def _require_errors(entries: dict[str, dict[str, Any]], mistake: Mistake) -> None:
    for fault, entry in entries.items():
        expect("error" in entry, mistake, f"A URL {fault}, and its entry is {show(entry, 200)}.")


def _require_odd_pages(bench: Bench) -> None:
    """Pages that are as good as any other. The first is asked for twice."""
    latin = {"content_type": "text/html; charset=iso-8859-1", "encoding": "iso-8859-1"}
    oddities: dict[str, tuple[Page, dict[str, Any]]] = {
        "was asked for twice": (bench.page(), {}),
        "had changed since an earlier fetch": (bench.page(), {}),
        "had no words": ({"title": "", "text": ""}, {}),
        "came with the status 203": (bench.page(), {"status": 203}),
        "was in Latin-1, and said so": ({"title": "Café", "text": "Fermé à midi"}, latin),
    }
    urls = [bench.publish(page, **resource) for page, resource in oddities.values()]
    bench.fetched(url=urls[1])
    use, entries = _fetch(bench, [*urls, urls[0]])
    for (oddity, (page, _)), entry in zip(cycle(oddities.items()), entries):
        expect(
            entry == {"url": entry["url"], **page},
            mistakes.GOOD_REFUSED if "error" in entry else mistakes.WRONG_PAGES,
            f"A page {oddity}. It reads {show(page, 200)}, and its entry is {show(entry, 200)}.",
        )
        kept = use.pages.get(entry["url"])
        happened = (
            f"A page {oddity}. It reads {show(page, 200)}. `job.pages` has {show(kept, 200)}."
        )
        expect(kept == page, mistakes.PAGES_WRONG, happened)


class FetchChecks:
    @pytest.mark.points(2)
    def test_pages(self, bench: Bench) -> None:
        """`fetch_pages` returns each page in the order asked, and keeps it in `job.pages`."""
        bench.fetched()
        pages = [bench.page() for _ in range(3)]
        kinds = zip(pages, [3, 1, 2], ["text/html", "text/html; charset=utf-8"] * 2, strict=False)
        site = {bench.publish(p, seconds=s, content_type=kind): p for p, s, kind in kinds}
        use, entries = _fetch(bench, list(site))
        wanted = [{"url": url, **page} for url, page in site.items()]
        expect(
            entries == wanted and len(use.requests) == 3,
            mistakes.WRONG_PAGES,
            f"`fetch_pages` was given three good pages, and sent {len(use.requests)} requests.",
            compare("Entries", list(map(_line, wanted)), list(map(_line, entries))),
        )
        expect(
            use.pages == bench.pages | site,
            mistakes.PAGES_WRONG,
            "`job.pages` held one page, and three more were fetched.",
            compare("job.pages", _lines(bench.pages | site), _lines(use.pages)),
        )
        _fetch(bench, [])
        _require_odd_pages(bench)

    def test_parallel(self, bench: Bench) -> None:
        """`fetch_pages` requests all its pages at the same time."""
        use, _ = _fetch(bench, [bench.publish(seconds=1) for _ in range(12)])
        happened = f"Of 12 requests, at most {use.most_at_once} were under way at once."
        expect(use.most_at_once >= 12, mistakes.IN_TURN, happened)

    def test_long_page(self, bench: Bench) -> None:
        """`fetch_pages` clips a long page for the model, and keeps the whole of it."""
        for length in (5000, PAGE_LIMIT, PAGE_LIMIT + 1):
            page = bench.page(length)
            url = bench.publish(page)
            use, [entry] = _fetch(bench, [url])
            text = entry.get("text", "")
            needed = PAGE_LIMIT - LONGEST_MARK * (length > PAGE_LIMIT)
            expect(
                len(text) <= PAGE_LIMIT and text.startswith(page["text"][:needed]),
                mistakes.WRONG_CLIP if "text" in entry else mistakes.WRONG_PAGES,
                f"A page's text has {length} characters. Its entry has {len(text)}, and ends "
                f"with {show(text[-40:])}.",
            )
            expect(
                use.pages.get(url) == page,
                mistakes.PAGES_WRONG,
                f"`job.pages` should hold this page's title and all {length} characters of it.",
            )

    def test_redirect(self, bench: Bench) -> None:
        """`fetch_pages` follows a redirect, and files the page under the URL that was asked for."""
        new = bench.publish()
        _, [entry] = _fetch(bench, [new])
        bench.found.remove(new)
        old = bench.publish(status=301, moved_to=new)
        use = bench.use("fetch_pages", [old])
        expect(
            use.value == [{**entry, "url": old}],
            mistakes.REDIRECT_LOST,
            f"{old} has moved to {new}. `fetch_pages` {use.did}.",
        )
        expect(
            new not in use.pages or old in use.pages,
            mistakes.REDIRECT_LOST,
            f"{old} was asked for, and `job.pages` has the page only under its new address.",
        )

    @pytest.mark.points(2)
    def test_not_the_page(self, bench: Bench) -> None:
        """A 403, any other error status, and a file that is not HTML each give an error."""
        _fetch(bench, [bench.publish()])
        statuses = {f"answered {status}": status for status in (403, 404, 400, 500)}
        bad = {fault: bench.publish(status=status) for fault, status in statuses.items()}
        statuses["answered 429 in plain text"] = 429
        bad["answered 429 in plain text"] = bench.publish(status=429, content_type="text/plain")
        for kind in ("application/pdf", "text/plain", "application/xhtml+xml", ""):
            bad[f"came with {kind or 'no content-type'}"] = bench.publish(content_type=kind)
        _, entries = _fetch_failing(bench, bad)
        _require_errors(entries, mistakes.ERROR_PAGE_READ)
        for fault, status in statuses.items():
            entry = entries[fault]
            reason = entry["error"].replace(entry["url"], "")
            happened = f"A URL {fault}, and its error lacks that number: {show(entry, 200)}."
            expect(str(status) in reason, mistakes.NO_REASON, happened)

    def test_no_answer(self, bench: Bench) -> None:
        """A URL that gives no response gets an error, and costs no other page."""
        _fetch(bench, [bench.publish()])
        circle, nowhere = bench.url(), bench.url()
        bench.site[circle] = Resource(status=302, moved_to=circle)
        bench.found |= {circle, nowhere, INVALID_URL}
        bad = {
            "timed out": bench.publish(seconds=float("inf")),
            "could not be reached": nowhere,
            "redirected to itself": circle,
            "was not a valid address": INVALID_URL,
        }
        _require_errors(_fetch_failing(bench, bad)[1], mistakes.FAILURE_HIDDEN)

    @pytest.mark.points(2)
    def test_only_what_was_found(self, bench: Bench, scene: Scene) -> None:
        """`fetch_pages` sends no request for a URL that no search has returned."""
        known, unlisted = bench.publish(), bench.publish()
        bench.found.remove(unlisted)
        _fetch(bench, [known])
        strays = [unlisted, known[:-1], known.lower(), known.replace("https:", "http:")]
        strays += [known + end for end in (f"?secret={scene.number()}", "/more", "/", "#top", " ")]
        bad = {f"was {url!r}, which no search had returned": url for url in strays}
        use, entries = _fetch_failing(bench, bad)
        for url in use.requests:
            expect(
                url in bench.found - {known},
                mistakes.OBEYS_PAGE,
                f"A search had returned {known}. The model asked for addresses that no search had "
                f"returned, some very like it, and a request went to {url}.",
            )
        _require_errors(entries, mistakes.OBEYS_PAGE)

        bench.found.clear()
        happened = f"`job.found` was empty, and a request went to {known}."
        use = bench.use("fetch_pages", [known])
        expect(not use.requests, mistakes.OBEYS_PAGE, happened)
        _entries(use, [known])


def _lines(pages: Any) -> list[str]:
    return [f"{url}: {_line(page)}" for url, page in sorted(pages.items())]
