"""What the command and its grading processes tell each other."""

import hashlib
import sys
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.private import files_below
from grader.classroom.results import Json, StudentResult
from grader.course.course import PACKAGE, Course
from grader.engine.confinement import Confinement

Known = dict[str, Json]
"""Reports, by a digest of the files that they were made from."""


@dataclass(frozen=True)
class Plan:
    """With nothing `asked`, every exercise that a student handed in is graded."""

    course: Course
    asked: list[str]
    seed: int
    private: dict[str, list[Path]]
    confinement: Confinement


@dataclass
class Marked:
    """A student's result, the reports that were made for it, and how many were known already."""

    result: StudentResult
    fresh: Known = field(default_factory=dict)
    reused: int = 0


def setup_digest(course: Course, private_folder: Path | None) -> str:
    """Changes with the grader's code, the checks, the limits and the points, and not with where
    they are kept."""
    settings = sys.version_info[:2], course.limits, sorted(course.points.items())
    digest = hashlib.sha256(ascii(settings).encode())
    for folder in (PACKAGE, course.root and course.root / "checks", private_folder):
        digest.update(b"\0")
        for path in files_below(folder) if folder else []:
            assert folder
            if folder != PACKAGE or path.suffix in (".py", ".ini"):
                name, content = path.relative_to(folder).as_posix(), path.read_bytes()
                digest.update(ascii((name, len(content))).encode() + content)
    return digest.hexdigest()
