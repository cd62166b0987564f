"""Makes a student's workspace, and never overwrites anything in it."""

import itertools
import os
from pathlib import Path

from grader.course.course import Course, UsageError, material
from grader.course.files import CannotWrite, create_file, replace_file

PRISTINE = Path(".agent-loop-lab", "stubs")
"""Where a workspace keeps the stubs of an instructor's own exercises, for `grade reset`."""

_UNFINISHED = ".unfinished-workspace"
"""An empty file that lies in a workspace until `fill` has reached its end."""


def course_files(course: Course) -> dict[Path, Path]:
    """Each file of a fresh workspace, and where it comes from."""
    homes = [material(), course.root] if course.root and course.is_source else [material()]
    files = {
        path.relative_to(home): path
        for home in homes
        for folder in ("lessons", "exercises")
        for path in sorted((home / folder).glob("*.*"))
        if path.is_file() and not path.name.startswith(".")
    }
    if course.root and course.is_source:
        for path in (course.root / "checks").glob("*.py"):
            files[Path("checks", path.name)] = path
            stub = Path("exercises", f"{path.stem.replace('_', '-')}.ipynb")
            if stub in files:
                files[PRISTINE / stub.name] = files[stub]
    return files


def fill(course: Course, folder: Path) -> tuple[int, int]:
    """Add the files that `folder` lacks. Returns how many were added, and how many were kept."""
    files = course_files(course)
    try:
        if not all(os.path.lexists(folder / name) for name in files):
            create_file(folder / _UNFINISHED, b"")
        added = sum(create_file(folder / name, path.read_bytes()) for name, path in files.items())
    except CannotWrite as error:
        raise UsageError(
            f"No workspace can be made in {folder}: {error.cause}. Fix that, and run the command "
            "again: it adds what is missing."
        ) from None
    if is_unfinished(folder):
        (folder / _UNFINISHED).unlink(missing_ok=True)
    return added, len(files) - added


def is_unfinished(folder: Path) -> bool:
    """Whether `fill` was stopped before it had added every file."""
    return (folder / _UNFINISHED).exists()


def reset(course: Course, exercise_id: str) -> Path | None:
    """Put a fresh stub in place. Returns where the old file now is, if it held anything else."""
    notebook = course.notebook(exercise_id)
    if course.is_source and course.workspace == course.root:
        raise UsageError(
            "This folder is the course's source, and its stubs come from `grade build`. Work in a "
            "workspace instead: `grade lab` makes one."
        )
    stubs = [course_files(course).get(Path("exercises", notebook.name))]
    stubs.append(notebook.parents[1] / PRISTINE / notebook.name)
    stub = next((path.read_bytes() for path in stubs if path and path.is_file()), None)
    if stub is None:
        raise UsageError(f"There is no fresh stub of {exercise_id} here. Ask your instructor.")
    if create_file(notebook, stub) or notebook.read_bytes() == stub:
        return None
    old = notebook.read_bytes()
    names = (notebook.parent / "old" / f"{exercise_id}-{n}.ipynb" for n in itertools.count(1))
    kept = next(path for path in names if create_file(path, old))
    replace_file(notebook, stub)
    return kept
