"""What the research tools share."""

from dataclasses import dataclass, field

import httpx

from grader.kit.messages import Model
from grader.kit.web.site import SEARCH_URL


@dataclass
class Job:
    """One piece of research. The tools see this, and the model never does."""

    client: httpx.AsyncClient
    summarizer: Model
    search_url: str = SEARCH_URL
    found: set[str] = field(default_factory=set)
    """Each URL that a search has returned."""
    pages: dict[str, dict[str, str]] = field(default_factory=dict)
    """The "title" and whole "text" of each page that has been fetched, by its URL."""
