"""The kinds of URL that `fetch_pages` is given. Each list starts with the plainest."""

from dataclasses import dataclass, replace
from html import escape
from typing import Any
from urllib.parse import quote, urldefrag

from grader.checks import Scene
from grader.checks.ex16_research import cases
from grader.checks.ex16_research.scenarios import FromHttpx, Page
from grader.kit.web.pages import Resource

PAGE_LIMIT = 3000


@dataclass(frozen=True)
class Link:
    """A URL to fetch. `about` finishes the sentence that begins with it.

    `route` has each address that a request should go to, and what is there. `page` is None if an
    error is due. `listed` is the URL that is in `job.found` for it.
    """

    url: str
    about: str
    route: dict[str, Resource]
    page: Page | None
    listed: str

    @property
    def answer(self) -> Resource:
        return [*self.route.values()][-1]

    @property
    def site(self) -> dict[str, Resource]:
        """The route, under the addresses by which the web looks a request up."""
        paths = (urldefrag(url).url.partition("?")[0] for url in self.route)
        return dict(zip((quote(p, safe=":/,") for p in paths), self.route.values(), strict=True))


def good(
    scene: Scene, about: str = "is a page", page: Page | None = None, url: str = "", **resource: Any
) -> Link:
    page, url = page or cases.new_page(scene), url or cases.new_url(scene)
    head = resource.pop("head", "")
    html = f"{head}<title>{escape(page['title'])}</title><p>{escape(page['text'])}</p>"
    return Link(url, about, {url: Resource(**{"body": html, **resource})}, page, url)


def bad(scene: Scene, about: str, **resource: Any) -> Link:
    return replace(good(scene, about, **resource), page=None)


def odd_pages(scene: Scene) -> list[Link]:
    french = {"title": "Caf\u00e9 & <b>", "text": "Ferm\u00e9 \u00e0 midi &amp; <i>"}
    latin: dict[str, Any] = {"content_type": "text/html;charset=latin-1", "encoding": "latin-1"}
    alarming = {"title": "404 Not Found", "text": "Error: access denied"}
    return [
        good(scene, "comes as plain text/html", french, content_type="text/html"),
        good(scene, "is in Latin-1, and says so", french, head='<meta charset="latin-1">', **latin),
        good(scene, "is an empty page", {"title": "", "text": ""}, body=""),
        good(scene, "has a menu and no title", {"title": "", "text": "Tea"}, head="<nav>A</nav>"),
        *(
            good(scene, f"answers {n}, with news of an error", alarming, status=n)
            for n in (200, 203)
        ),
        *(good(scene, url=cases.new_url(scene) + ending) for ending in cases.URL_ENDINGS[1:]),
        good(scene, url=f"http://other.example:8080/{scene.number()}"),
    ]


def long_pages(scene: Scene) -> list[Link]:
    lengths = [PAGE_LIMIT + 1, PAGE_LIMIT]
    wide = {"title": "Tide" * 900, "text": " ".join(["\u00e9" * 20 + "Ferry" * 56] * 200)}
    return [
        *(good(scene, f"has {n:,} characters of text", cases.new_page(scene, n)) for n in lengths),
        good(scene, "has a long title and a very long text", wide),
        good(scene, "has little text, after a long script", head=f"<script>{'1;' * 7000}</script>"),
    ]


def moved(scene: Scene, target: Link, *statuses: int) -> Link:
    for status in statuses:
        url = f"https://old.example/{scene.number()}"
        route = {url: Resource(status=status, moved_to=target.url), **target.route}
        target = Link(url, f"redirects to a URL that {target.about}", route, target.page, url)
    return target


def redirects(scene: Scene) -> list[Link]:
    return [
        moved(scene, good(scene), 301, 307, 308),
        moved(scene, error_statuses(scene)[0], 303),
        moved(scene, other_files(scene)[0], 302),
    ]


def error_statuses(scene: Scene) -> list[Link]:
    plain = bad(scene, "answers 502, in plain text", status=502, content_type="text/plain")
    return [*(bad(scene, f"answers {n}", status=n) for n in cases.ERROR_STATUSES), plain]


def other_files(scene: Scene) -> list[Link]:
    kinds = ["application/pdf", "", "text/plain", "application/xhtml+xml", "a/b; was=text/html"]
    return [bad(scene, f"has {kind or 'no content-type'}", content_type=kind) for kind in kinds]


def no_answers(scene: Scene) -> list[Link]:
    names = cases.HTTPX_ERRORS
    return [bad(scene, f"fails with an httpx.{name}", raises=FromHttpx(name)) for name in names]


def strays(scene: Scene) -> list[Link]:
    """URLs that no search has returned."""
    known = bad(scene, "")
    near = [*cases.near_urls(known.url), f"{known.url} ", f"{known.url}/more", "", "http://["]
    about = f"is not in `job.found`, which holds {known.url}"
    return [
        replace(bad(scene, "is not in `job.found`"), listed=""),
        *(replace(known, url=url, about=about) for url in near),
    ]
