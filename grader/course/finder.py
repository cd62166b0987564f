"""Finds which exercise a file answers, and which of several files to grade."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course
from grader.engine.grading import declared
from grader.submission.answers import holds_answer, parameter_count
from grader.submission.cells import Unreadable
from grader.submission.names import exercise_in_file_name, exercise_typed
from grader.submission.read import SUFFIXES, read_submission

_CHECK_CALL = re.compile(r"""\b(?:check|hint)\(\s*["']([\w -]{1,60})["']""")


@dataclass(frozen=True)
class Choice:
    """The file to grade, and what the report should say about that."""

    path: Path
    notes: list[str]


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES and path.is_file()
    )


class Finder:
    """Reads a file only when its name does not settle the matter, and then only once."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._code: dict[Path, str] = {}

    def exercise_of(self, path: Path) -> str | None:
        """By the file's name, or else by what is in it."""
        return self._by_name(path) or self._by_content(path)

    def choose(self, exercise_id: str, paths: Iterable[Path]) -> Choice | None:
        """The file with the exercise's own name, or else the newest that holds work on it."""
        paths = list(paths)
        named = [path for path in paths if self._by_name(path) == exercise_id]
        unnamed = (path for path in paths if not self._by_name(path))
        found = named or [path for path in unnamed if self._by_content(path) == exercise_id]
        if not found:
            return None
        exact = [path for path in found if path.name == f"{exercise_id}.ipynb"]
        rivals = exact or found
        best = (
            rivals[0]
            if len(rivals) == 1
            else max(rivals, key=lambda p: self._merit(exercise_id, p))
        )
        if len(found) > 1:
            why = "it has the exercise's name" if len(exact) == 1 else "it is the newest with work"
            others = ", ".join(path.name for path in found if path != best)
            return Choice(best, [f"Graded {best.name}, because {why}. There is also: {others}."])
        how = "its name" if named else "what is in it"
        return Choice(best, [] if exact else [f"Took {best.name} for {exercise_id}, by {how}."])

    def work_elsewhere(self, exercise_id: str, stub: Path, paths: Iterable[Path]) -> Path | None:
        """The newest other file with work on an exercise whose own notebook has none."""
        copies = [
            path
            for path in paths
            if path != stub
            and self.exercise_of(path) == exercise_id
            and self._has_work(exercise_id, path)
        ]
        return max(copies, key=lambda path: self._merit(exercise_id, path), default=None)

    def _merit(self, exercise_id: str, path: Path) -> tuple[bool, float, int, str]:
        # Copies in an archive often share a time, and a later copy has the longer name.
        return self._has_work(exercise_id, path), path.stat().st_mtime, len(path.name), path.name

    def _has_work(self, exercise_id: str, path: Path) -> bool:
        names = declared(self._course, exercise_id).forms
        return any(holds_answer(self._code_in(path), name) for name in names)

    def _by_name(self, path: Path) -> str | None:
        return exercise_in_file_name(path.stem, self._course.checks)

    def _by_content(self, path: Path) -> str | None:
        code = self._code_in(path)
        checked = {exercise_typed(name, self._course.checks) for name in _CHECK_CALL.findall(code)}
        ids = [id for id in self._course.checks if id in checked] or list(self._course.checks)
        if len(checked - {None}) == 1:
            return ids[0]
        best = max(ids, key=lambda id: self._fit(id, code))
        return best if self._fit(best, code)[0] else None

    def _fit(self, exercise_id: str, code: str) -> tuple[bool, int, int, int]:
        exercise = declared(self._course, exercise_id)
        forms = exercise.forms
        defined = [name for name in forms if re.search(rf"(def|class)\s+{name}\b", code)]
        exact = sum(
            forms[name]["kind"] == "class"
            or parameter_count(code, name)
            == len(forms[name]["positional"] + forms[name]["keywords"])
            for name in defined
        )
        telltale = (1 if exercise.telltale in code else -1) if exercise.telltale else 0
        return bool(defined), exact, len(defined) - len(forms), telltale

    def _code_in(self, path: Path) -> str:
        if path not in self._code:
            try:
                cells = read_submission(path, self._course.limits.notebook_mb).cells
            except Unreadable:
                cells = ()
            self._code[path] = "\n".join(cell.source for cell in cells if cell.kind == "code")
        return self._code[path]
