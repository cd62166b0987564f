"""A web that answers httpx from memory. No socket is opened, whatever the address."""

import asyncio
import re
from collections.abc import Mapping

import httpx

from grader.kit.endless import WHAT_ENDS_IT, CallLimit
from grader.kit.web.pages import Facts, Resource, gullwick_pages

SEARCH_URL = "https://search.example/search"

_TIMEOUT_SECONDS = 10
_COMMON_WORDS = {"a", "about", "and", "at", "for", "in", "is", "it", "of", "on", "the", "to"}


class Web(httpx.AsyncBaseTransport):
    """Gullwick's web, or the `resources` that are given. `requests` logs each address asked for.

    Its search engine answers `SEARCH_URL?q=...&format=json` in the form that SearXNG does.
    """

    def __init__(self, resources: Mapping[str, Resource] | None = None) -> None:
        self.resources = dict(gullwick_pages(Facts()) if resources is None else resources)
        self.requests: list[str] = []
        self.most_at_once = 0
        self._open_requests = 0
        self._limit = CallLimit(10_000, "The web was asked for a page", WHAT_ENDS_IT)

    def client(self) -> httpx.AsyncClient:
        """An ordinary httpx client, for which this is the whole internet."""
        return httpx.AsyncClient(transport=self, timeout=_TIMEOUT_SECONDS)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._limit.count()
        self.requests.append(url := str(request.url))
        address = re.split("[?#]", url)[0]
        if address in self.resources:
            return await self._serve(request, self.resources[address])
        if address == SEARCH_URL:
            return self._search(request.url.params)
        if any(httpx.URL(known).host == request.url.host for known in self.resources):
            return httpx.Response(404, html="<title>Not found</title><p>No such page.</p>")
        raise httpx.ConnectError(f"Gullwick's web has no host {request.url.host!r}.")

    async def _serve(self, request: httpx.Request, resource: Resource) -> httpx.Response:
        if resource.seconds > (request.extensions.get("timeout", {}).get("read") or 1e9):
            # Nobody has to sit through the wait. As in httpx itself, the error has no message.
            raise httpx.ReadTimeout("")
        self._open_requests += 1
        self.most_at_once = max(self.most_at_once, self._open_requests)
        try:
            await asyncio.sleep(resource.seconds)
        finally:
            self._open_requests -= 1
        if resource.raises:
            raise resource.raises
        headers = {"content-type": resource.content_type, "location": resource.moved_to}
        return httpx.Response(
            resource.status,
            headers={name: value for name, value in headers.items() if value},
            content=resource.body.encode(resource.encoding),
        )

    def _search(self, params: httpx.QueryParams) -> httpx.Response:
        if params.get("format") != "json":
            return httpx.Response(200, html="<title>Search</title><p>Add format=json.</p>")
        wanted = _words(params.get("q", ""))
        listed = [
            (len(wanted & _words(f"{page.title} {page.snippet}")), url, page)
            for url, page in self.resources.items()
        ]
        results = [
            {"url": url, "title": page.title, "content": page.snippet, "score": score}
            for score, url, page in sorted(listed, key=lambda entry: -entry[0])
            if score
        ]
        return httpx.Response(200, json={"query": params.get("q", ""), "results": results})


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _COMMON_WORDS
