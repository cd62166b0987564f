"""The output folder. Every file is written aside, and moved into place once all are whole."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from grader.classroom.gradebooks import write_canvas, write_grades
from grader.classroom.junit import write_junit
from grader.classroom.moodle import Worksheet
from grader.classroom.results import ClassResults, read_results, write_results
from grader.classroom.store import Store
from grader.classroom.summary import ClassSummary
from grader.course.course import UsageError

RESULTS = "results.json"

_STATE = ".grade-class"
_EXPORTS = ("canvas.csv", "moodle.csv", "junit.xml")
_OURS = (RESULTS, "grades.csv", "index.html", "feedback", *_EXPORTS)


@dataclass(frozen=True)
class Exports:
    canvas: bool = False
    moodle: Worksheet | None = None
    junit: bool = False

    @property
    def files(self) -> list[str]:
        asked = self.canvas, self.moodle, self.junit
        return [name for name, wanted in zip(_EXPORTS, asked, strict=True) if wanted]


@dataclass(frozen=True)
class Written:
    """`strangers` have no row in the Moodle worksheet. `removed` are an earlier run's exports."""

    summary: ClassSummary
    files: list[str]
    strangers: list[str]
    removed: list[str]


@contextlib.contextmanager
def claim(out: Path, inputs: list[Path]) -> Iterator[Store]:
    """Take `out` for this run, unless that would overwrite something that no run wrote."""
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. --out takes a folder.")
    for path in inputs:
        ours = [out.resolve() / name for name in (*_OURS, _STATE)]
        if path.resolve() == out.resolve() or any(map(path.resolve().is_relative_to, ours)):
            raise UsageError(f"The results would overwrite {path}. Choose another --out folder.")
    if not (out / _STATE).is_dir() and recorded_seed(out) is None:
        for name in _OURS:
            if (out / name).exists():
                raise UsageError(
                    f"{out / name} was not written by this command, and would be overwritten. "
                    "Move it away, or choose another --out folder."
                )
    is_new = not out.exists()
    (out / _STATE).mkdir(parents=True, exist_ok=True)
    store = Store(out / _STATE / "graded.sqlite")
    try:
        shutil.rmtree(out / _STATE / "new", ignore_errors=True)  # what a killed run left
        yield store
    finally:
        shutil.rmtree(out / _STATE / "new", ignore_errors=True)
        worth_keeping = store.has_reports
        store.close()
        if not worth_keeping:
            shutil.rmtree(out / _STATE, ignore_errors=True)
        if is_new and not any(out.iterdir()):
            out.rmdir()


def recorded_seed(out: Path) -> int | None:
    try:
        return int(read_results(out / RESULTS).heading.seed)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_outputs(results: ClassResults, out: Path, exports: Exports) -> Written:
    from grader.classroom.pages import write_feedback, write_index

    new = out / _STATE / "new"
    (new / "feedback").mkdir(parents=True)

    def create(name: str) -> IO[str]:
        return (new / name).open("w", encoding="utf-8", errors="backslashreplace", newline="")

    writers = {"grades.csv": write_grades, RESULTS: write_results}
    writers |= {"canvas.csv": write_canvas} if exports.canvas else {}
    writers |= {"junit.xml": write_junit} if exports.junit else {}
    for name, write in writers.items():
        with create(name) as file:
            write(results, file)
    strangers = []
    if exports.moodle:
        with create("moodle.csv") as file:
            strangers = exports.moodle.write(results, file)
    for student in results.students():
        with create(student.feedback) as file:
            write_feedback(student, file)
    summary, files = ClassSummary.of(results), ["grades.csv", *exports.files, RESULTS]
    with create("index.html") as file:
        write_index(results, summary, files, file)
    stale = [name for name in _EXPORTS if name not in files and (out / name).exists()]
    _move_into_place(new, out, ["index.html", *files], stale)
    return Written(summary, files, strangers, stale)


def _move_into_place(new: Path, out: Path, files: list[str], stale: list[str]) -> None:
    """results.json goes last. An old export goes too, or its grades would pass for these."""
    pages = [f"feedback/{page.name}" for page in (new / "feedback").iterdir()]
    old_pages = {f"feedback/{page.name}" for page in (out / "feedback").glob("*.html")}
    (out / "feedback").mkdir(exist_ok=True)
    try:
        for name in [*stale, *old_pages.difference(pages)]:
            (out / name).unlink()
        for name in [*files[:-1], *pages, *files[-1:]]:
            (new / name).replace(out / name)
    except PermissionError:
        raise UsageError(
            f"{out / name} cannot be replaced. If a program has it open, close it and run this "
            "again: nothing will be graded twice."
        ) from None
