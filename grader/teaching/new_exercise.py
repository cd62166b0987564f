"""Starts an instructor's own exercise: a small one that works, to be rewritten."""

import re
import tempfile
from collections.abc import Collection
from pathlib import Path

from grader.course.course import Course, UsageError, bundled_checks
from grader.course.files import create_file
from grader.submission.names import exercise_typed
from grader.teaching.generate import Files, render
from grader.teaching.stubs import write_stub


def new_id(course: Course, typed: str, commands: Collection[str]) -> str:
    name = typed.lower().replace("_", "-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 60:
        raise UsageError(
            f"{typed!r} cannot name an exercise. Use up to 60 English letters, digits and hyphens, "
            "beginning with a letter, as in: clip-results"
        )
    if name in commands:
        raise UsageError(f"`grade {name}` is a command already. Choose another name.")
    # The settings may leave an exercise out of the course, and its name is still taken.
    modules = course.root.glob("checks/*.py") if course.root else []
    if taken := exercise_typed(
        name, [*bundled_checks(), *(p.stem.replace("_", "-") for p in modules)]
    ):
        raise UsageError(f"There is an exercise called {taken} already. Choose another name.")
    return name


def new_exercise(name: str) -> Files:
    """The lesson, the solution, the checks and the stub, in that order."""
    number = name.removeprefix("exercise-")
    lesson = f"lessons/{int(number):02}-{name}" if number.isdecimal() else f"lessons/{name}"
    values = {"name": name, "title": name.replace("-", " ").capitalize(), "lesson": lesson}
    solution = render("new/solution.ipynb", **values)
    return {
        f"{lesson}.ipynb": render("new/lesson.ipynb", **values),
        f"solutions/{name}.ipynb": solution,
        f"checks/{name.replace('-', '_')}.py": render("new/checks.py", **values),
        f"exercises/{name}.ipynb": _stub_of(solution),
    }


def _stub_of(solution: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, stub = Path(folder, "solution.ipynb"), Path(folder, "stub.ipynb")
        create_file(source, solution)
        write_stub(source, stub)
        return stub.read_bytes()
