"""Uses one tool on a seeded site, and asks the questions that every tool's checks share."""

from dataclasses import dataclass
from typing import Any

from grader.checking.loop.mistakes import DEFECT_SWALLOWED, DEFECT_WRAPPED
from grader.checks import Failed, Mistake, Raised, Scene, Student, crashed, expect, show
from grader.checks.ex16_research import mistakes
from grader.checks.ex16_research.scenarios import Site, use_tool
from grader.kit.web.pages import Resource

Page = dict[str, str]

PRINTING = "printing"
"""The key in `student.memory` of a sentence about the first call that printed."""


@dataclass(frozen=True)
class Ending:
    """What a call returned or raised."""

    name: str
    value: Any
    error: Raised | None
    error_is_planted: bool
    printed: str

    @property
    def did(self) -> str:
        return f"raised {self.error!r}" if self.error else f"returned {show(self.value)}"

    def note_printing(self, student: Student) -> None:
        """Printing costs only the last check, whichever call did it."""
        if self.printed:
            student.memory.setdefault(PRINTING, f"`{self.name}` printed {show(self.printed, 200)}.")

    def require_defect(self, defect: Exception) -> None:
        wrapped = self.error and self.error.is_a("ExceptionGroup")
        expect(
            self.error_is_planted,
            DEFECT_WRAPPED if wrapped else DEFECT_SWALLOWED,
            f"{defect!r} was raised under `{self.name}`, which {self.did}.",
        )


@dataclass(frozen=True)
class Use(Ending):
    """One call of a tool, and the job and the web after it."""

    requests: list[str]
    methods: list[str]
    most_at_once: int
    closed: bool
    found: list[str]
    pages: dict[str, Any]
    sent: list[list[Any]]
    blocked: bool

    def result(self, kind: type) -> Any:
        """The value of a call that had no cause to fail."""
        if self.error and self.error.is_a("ToolError"):
            happened = f"Nothing was wrong with the request, and `{self.name}` {self.did}"
            raise Failed(mistakes.GOOD_REFUSED, happened, error=self.error)
        if self.error:
            raise crashed(self.error)
        expect(
            isinstance(self.value, kind),
            mistakes.WRONG_SHAPE,
            f"`{self.name}` should return a {kind.__name__}, and {self.did}.",
        )
        return self.value

    def refusal(self, when: str, accepted: Mistake, escaped: Mistake | None = None) -> str:
        """The message of the ToolError that was due `when` something happened."""
        happened = f"When {when}, `{self.name}` should raise a ToolError. It {self.did}"
        if self.error is None:
            raise Failed(accepted, f"{happened}.")
        if not self.error.is_a("ToolError"):
            raise Failed(escaped or accepted, happened, error=self.error)
        expect(
            self.error.message.strip(),
            mistakes.NO_REASON,
            f"When {when}, `{self.name}` raised a ToolError with an empty message.",
        )
        return self.error.message


class Bench:
    """Builds a site and a job, page by page."""

    def __init__(self, student: Student, scene: Scene) -> None:
        self.scene = scene
        self.site: Site = {}
        self.found: set[str] = set()
        self.pages: dict[str, Page] = {}
        self.search_url = self.url()
        self._student = student

    def url(self) -> str:
        return f"https://site{self.scene.number()}.example/Page{self.scene.number()}"

    def page(self, length: int = 0) -> Page:
        """With a `length`, its text is that long, and no stretch of it is like another."""
        start = self.scene.number()
        text = " ".join(f"w{start + n}" for n in range(length // 5))[: length - 1] + "."
        return {"title": self.scene.phrase(), "text": text if length else self.scene.phrase()}

    def publish(self, page: Page | None = None, **resource: Any) -> str:
        """Put a page on the site, as one that a search has returned."""
        page, url = page or self.page(), self.url()
        html = f"<title>{page['title']}</title><p>{page['text']}</p>"
        if encoding := resource.get("encoding"):
            html = f'<meta charset="{encoding}">{html}'
        self.site[url] = Resource(html, **resource)
        self.found.add(url)
        return url

    def fetched(self, length: int = 0, url: str = "") -> str:
        """A page that is in the job already."""
        url = url or self.url()
        self.pages[url] = self.page(length)
        self.found.add(url)
        return url

    def use(self, name: str, *args: Any, summaries: list[Any] | None = None) -> Use:
        fields = {"search_url": self.search_url, "found": self.found, "pages": self.pages}
        use = Use(
            name, **self._student.run(use_tool, name, args, self.site, summaries or [], fields)
        )
        use.note_printing(self._student)
        expect(not use.closed, mistakes.CLIENT_MISUSED, f"`{name}` closed `job.client`.")
        return use
