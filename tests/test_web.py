"""The capstone's site, and the report that it ends in."""

import asyncio
import json

import httpx
import pytest
from bs4 import BeautifulSoup

from grader.kit.web.pages import QUESTION, Facts, gullwick_pages
from grader.kit.web.report import show_report
from grader.kit.web.site import SEARCH_URL, Web


def get(url, web=None, **options):
    return asyncio.run((web or Web()).client().get(url, **options))


def search(query, web=None):
    results = get(SEARCH_URL, web, params={"q": query, "format": "json"}).json()["results"]
    return [result["url"] for result in results]


def test_search_ranks_by_shared_words():
    assert search("vanilla buns") == ["https://bakery.example/buns"]
    assert search("captain ferry")[0] == "https://ferry.example/captains-log"
    assert search("the zeppelin") == search("") == []


def test_what_is_not_there_fails_as_on_the_real_web():
    assert get("https://bakery.example/cakes").status_code == 404
    with pytest.raises(httpx.ConnectError, match="nowhere"):
        get("https://nowhere.example/")
    for timeout in (10, None):
        with pytest.raises(httpx.ReadTimeout):
            get("https://lighthouse.example/weather", timeout=timeout)


def test_a_seed_changes_every_figure_and_address():
    plain, seeded = Facts(), Facts.from_seed(1)
    assert seeded == Facts.from_seed(1) != Facts.from_seed(2)
    assert all(vars(plain)[name] != value for name, value in vars(seeded).items())
    before, after = search(QUESTION), search(QUESTION, Web(gullwick_pages(seeded)))
    assert [url + seeded.mark for url in before] == after


def test_the_councils_figure_lies_past_the_cut():
    minutes = BeautifulSoup(get("https://council.example/minutes").text, "html.parser")
    assert minutes.main.get_text().index(str(Facts().dredging_crowns)) > 3000


def report(text="Words", url="https://a.example/"):
    references = [{"number": 1, "title": text, "url": url}]
    return {"title": text, "body": f"{text} [1]", "references": references, "word_count": 1}


def drawn(data):
    return BeautifulSoup(show_report(json.dumps(data))._repr_html_(), "html.parser")


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script>", '"><img src=x>', "</div> &amp; ![a](b) $x$"]
)
def test_page_text_stays_text(text):
    page = drawn(report(text))
    assert page.get_text().count(text) == 3
    assert [tag.name for tag in page(True)] == [tag.name for tag in drawn(report())(True)]


def test_only_a_web_address_becomes_a_link():
    assert drawn(report(url="javascript:alert(1)")).a is None
    awkward = 'https://a.example/"onclick="x'
    link = drawn(report(url=awkward)).a
    assert (link["href"], link.text, link.get("onclick")) == (awkward, awkward, None)


def test_page_text_cannot_steer_a_terminal():
    assert repr(show_report(report("a\x1b[2J\u202eb\nc"))).startswith("a[2Jb c\n")


@pytest.mark.parametrize("answer", [None, "I give up.", "[]", {"title": "Half"}])
def test_an_answer_that_is_no_report_is_explained(answer):
    with pytest.raises(ValueError, match='reason is "finished"'):
        show_report(answer)
