"""What the parts' judges share: refusals, defects, the job's records, printing and threads."""

from dataclasses import dataclass, replace
from typing import Any

from grader.checking.defects import not_passed_on
from grader.checking.evidence import difference, outcome_of, quote, same
from grader.checks import Failed, Mistake, Raised, compare, crashed, expect, show
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.scenarios import Page

Seen = dict[str, Any]
"""What a scenario sent back."""

LONGEST_MARK = 100

_EXPECTED_FAILURES = [
    *["HTTPError", "InvalidURL", "JSONDecodeError", "UnicodeDecodeError", "ModelError"],
    *["ToolError", "ExceptionGroup"],
]


@dataclass(frozen=True)
class ToolRecord:
    """What one call of a tool returned or raised, and what it did to the job and the web."""

    name: str
    value: Any
    error: Raised | None
    printed: str
    requests: list[str]
    methods: list[str]
    most_at_once: int
    closed: bool
    found: Any
    pages: Any
    fields_set: list[str]
    sent: list[list[Any]]
    blocked: bool

    @property
    def did(self) -> str:
        return f"`{self.name}` {outcome_of(self)}"

    @property
    def let_failure_out(self) -> bool:
        return self.error is not None and any(map(self.error.is_a, _EXPECTED_FAILURES))

    def result(self, kind: type) -> Any:
        """The value of a call that had no cause to fail."""
        if self.error and self.error.is_a("ToolError"):
            happened = f"Nothing was wrong with the request, and {self.did}."
            raise Failed(m.GOOD_REFUSED, happened, error=self.error)
        if self.error:
            raise crashed(self.error)
        if not isinstance(self.value, kind):
            raise Failed(m.WRONG_SHAPE, f"{self.did}, which is not a {kind.__name__}.")
        return self.value

    def expect_refusal(self, because: str, accepted: Mistake, *urls: str) -> None:
        """`accepted` is the mistake of not refusing. The message must hold the `urls`."""
        error, happened = self.error, f"A ToolError was due, since {because}. {self.did}."
        if error is None or error.is_a("KeyError"):
            raise Failed(accepted, happened, error=error)
        other = m.FAILURE_ESCAPES if self.let_failure_out else m.WRONG_REFUSAL
        expect(error.is_a("ToolError"), other, happened, error=error)
        empty = f"`{self.name}` rightly refused, since {because}, but with an empty message."
        expect(error.message.strip(), m.NO_REASON, empty)
        for url in urls:
            lacks = f"The refusal {show(error.message, 200)} lacks {url}."
            expect(url in error.message, m.NO_REASON, lacks)

    def expect_defect(self, defect: Exception, source: str) -> None:
        expect_let_out(defect, self.error, f"{source} raised {defect!r}, a defect. {self.did}.")

    def expect_job(self, found: set[str], pages: dict[str, Page]) -> None:
        wanted, kept = sorted(found), sorted(map(str, self.found))
        if kept != wanted:
            happened = f"After `{self.name}`, `job.found` is not what the searches have returned."
            raise Failed(m.FOUND_WRONG, happened, compare("job.found", wanted, kept))
        expect_same(self.pages, pages, m.PAGES_WRONG, f"After `{self.name}`, `job.pages`")


def expect_let_out(defect: BaseException, error: Raised | None, happened: str) -> None:
    if not (error and error.is_same_as(defect)):
        failed = not_passed_on(defect, error, happened)
        raise replace(failed, mistake=m.own(failed.mistake))


def expect_same(found: Any, wanted: Any, mistake: Mistake, what: str) -> None:
    if not same(found, wanted):
        raise Failed(mistake, f"{what} is wrong: {difference(found, wanted)}.")


def uses_client(seen: Seen) -> None:
    """For the plainest call. In any other, a request may be missing for some other cause."""
    record = ToolRecord("Your tool", **seen)
    if not record.requests and not record.let_failure_out:  # another client's requests fail
        record.result(list)
    happened = f"No request went through `job.client`. Your tool {outcome_of(record)}."
    expect(record.requests, m.CLIENT_MISUSED, happened)


def prints_nothing(seen: Seen) -> None:
    expect(not seen["printed"], m.PRINTS, f"Your code printed {quote(seen['printed'])}.")


def invokes_in_thread(seen: Seen) -> None:
    expect(not seen["blocked"], m.BLOCKS, "Your code called `invoke` directly.")
