"""Makes a student's workspace, and never overwrites anything in it."""

import itertools
from pathlib import Path

from grader.course.course import Course, UsageError, material

PRISTINE = Path(".agent-loop-lab", "stubs")
"""Where a workspace keeps the stubs of an instructor's own exercises, for `grade reset`."""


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
        added = sum(_create(folder / name, source.read_bytes()) for name, source in files.items())
    except OSError as error:
        raise UsageError(f"No workspace can be made in {folder}: {error.strerror}.") from None
    return added, len(files) - added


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
    if _create(notebook, stub) or notebook.read_bytes() == stub:
        return None
    old = notebook.read_bytes()
    names = (notebook.parent / "old" / f"{exercise_id}-{n}.ipynb" for n in itertools.count(1))
    kept = next(path for path in names if _create(path, old))
    notebook.write_bytes(stub)
    return kept


def _create(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
