"""What a student handed in."""

from dataclasses import dataclass, field

from grader.submission.own_files import OwnFiles


class Unreadable(Exception):
    """The file holds nothing that can be graded. The message gives the cause."""


@dataclass(frozen=True)
class Cell:
    """`label` is how a report points at the cell. `kind` is "code", "markdown" or "raw"."""

    label: str
    kind: str
    source: str


@dataclass(frozen=True)
class Submission:
    """The cells of a notebook, and the student's own files around it.

    `objects` stands in for the cells when a running notebook is graded. It is a pickle of what
    is defined there, and only a worker ever opens it.
    """

    cells: tuple[Cell, ...]
    files: OwnFiles = field(default_factory=OwnFiles)
    objects: str = ""
