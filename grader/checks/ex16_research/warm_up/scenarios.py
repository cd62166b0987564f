"""Importing this does the work that Beautiful Soup, pydantic and httpx put off until first use.

The fork server imports it once, and every worker inherits the tables that they build.
"""

import httpx
from bs4 import BeautifulSoup
from pydantic import validate_call

from grader.kit.tool_specs import tool_specs


def _tool(text: str, texts: list[str]) -> None:
    """Has the kinds of parameter that the research tools have."""


BeautifulSoup("<title>Tides</title><p>High &amp; low</p>", "html.parser")(["title", "nav"])
validate_call(_tool)
tool_specs({"tool": _tool})
httpx.Response(200, html="", request=httpx.Request("GET", "https://site.example/?q=a"))
