"""Tells whether a stored report still holds."""

import hashlib
import sys
from pathlib import Path

from grader.course.course import PACKAGE, Course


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


def files_below(folder: Path) -> list[Path]:
    """Every file, leaving out hidden ones and Python's caches."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)
        and path.is_file()
    )
