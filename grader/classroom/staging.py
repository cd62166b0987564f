"""Copies one student's notebooks and scripts to a scratch folder, under names that are safe.

No path from a download is ever used as it stands, and what is hashed is what is graded.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.download import DAMAGE, Entry
from grader.classroom.results import Person, Unplaced
from grader.classroom.roster import HandIn, is_code
from grader.course.limits import Limits
from grader.report.text import safe_file_name

_MOST_FILES = 300
_DEEPEST = 10
_NOT_WORK = {"lessons", "site-packages", "node_modules"}
_COURSES_OWN = {"checks", "grader", "tests", "docs", "benchmarks"}
_LINK = "It is a link, and links are not followed. Hand in the file itself."


@dataclass(frozen=True)
class StagedFile:
    """`name` is the student's path for it. A file with a `problem` is empty at `path`."""

    name: str
    path: Path
    sha256: str | None = None
    problem: str = ""


@dataclass
class Staged:
    person: Person
    files: list[StagedFile] = field(default_factory=list)
    unplaced: list[Unplaced] = field(default_factory=list)


def stage(hand_in: HandIn, folder: Path, limits: Limits) -> Staged:
    staged = Staged(hand_in.person)
    found = [
        file
        for name, entry in hand_in.entries
        for file in _code_files((name,) if name else (), entry, staged.unplaced)
    ]
    found.sort(key=lambda file: (file[0][-1].lower().endswith(".py"), len(file[0])))
    room = 5 * limits.notebook_mb * 2**20
    places: dict[tuple[str, ...], int] = {}
    for parts, entry in found:
        name = "/".join(parts)
        if len(staged.files) >= _MOST_FILES or room < 0:
            staged.unplaced.append(Unplaced(name, "There are too many files to read this one."))
            continue
        path = folder / str(places.setdefault(parts[:-1], len(places))) / _staged_name(parts[-1])
        if path.exists():
            path = folder / f"same-name-{len(staged.files)}" / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.files.append(_copy(name, entry, path, limits.notebook_mb))
        room -= path.stat().st_size
    if hand_in.person.lms == "canvas":
        for file in staged.files:
            if not (module := file.path.with_name(module_name(file.path))).exists():
                shutil.copyfile(file.path, module)
    return staged


def module_name(path: Path) -> str:
    """What a script is imported as. Canvas calls a helper.py that is sent again helper-1.py."""
    return re.sub(r"-[0-9]+\.py$", ".py", path.name)


def _staged_name(name: str) -> str:
    stem, _, suffix = re.sub(r"(?i)(?<=\.ipynb)\.(json|txt)$", "", name).rpartition(".")
    return f"{safe_file_name(stem)}.{suffix}"


def _code_files(
    parts: tuple[str, ...], entry: Entry, unplaced: list[Unplaced]
) -> Iterator[tuple[tuple[str, ...], Entry]]:
    """The notebooks and scripts at or below `entry`. Whatever else is there goes to `unplaced`."""
    name = "/".join(parts) or entry.name
    if entry.kind != "folder":
        if parts and is_code(name):
            yield parts, entry
        else:
            unplaced.append(Unplaced(name, _LINK if entry.kind == "link" else _why_not_code(name)))
        return
    if len(parts) >= _DEEPEST:
        unplaced.append(Unplaced(name, "This folder lies too deep, and was not read."))
        return
    try:
        children = entry.children()
    except OSError as error:
        reason = f"The folder cannot be opened: {error.strerror}."
        unplaced.append(Unplaced(name, reason, unreadable=True))
        return
    names = {child.name for child in children}
    if parts and "pyvenv.cfg" in names:
        return
    is_course = "exercises" in names
    for child in children:
        if is_course and child.name == "solutions":
            reason = "In a copy of the course this folder has the course's answers. It is not read."
            unplaced.append(Unplaced("/".join((*parts, child.name)), reason))
        elif not _comes_with_the_course(entry, child, is_course):
            yield from _code_files((*parts, child.name), child, unplaced)


def _comes_with_the_course(folder: Entry, child: Entry, is_course: bool) -> bool:
    if child.kind == "folder":
        is_old = (folder.name, child.name) == ("exercises", "old")
        return is_old or child.name in _NOT_WORK or (is_course and child.name in _COURSES_OWN)
    return is_course and bool(re.fullmatch(r"LICENSE|.*\.(md|toml|txt|lock)", child.name))


def _why_not_code(name: str) -> str:
    if name.lower().endswith((".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")):
        return "It is an archive, and was not opened. The notebook has to be unpacked."
    return "It is not a notebook (.ipynb) or a script (.py)."


def _copy(name: str, entry: Entry, path: Path, largest_mb: float) -> StagedFile:
    path.touch()
    if entry.kind != "file":
        return StagedFile(name, path, problem=_LINK if entry.kind == "link" else "It is no file.")
    try:
        size, modified = entry.size_and_time()
        if size > largest_mb * 2**20:
            problem = f"The file is over the limit of {largest_mb:g} MB. Clear its outputs."
            return StagedFile(name, path, problem=problem)
        with entry.open() as source:
            content = source.read(size + 1)
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut off"
        return StagedFile(name, path, problem=f"The file cannot be read: {cause}.")
    path.write_bytes(content)
    os.utime(path, (modified, modified))
    return StagedFile(name, path, hashlib.sha256(content).hexdigest())
