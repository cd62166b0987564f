"""Finds the student's own files around a notebook. Its code runs in a private copy of them."""

import contextlib
import hashlib
import itertools
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MOST_FILES = 500
MOST_MB = 20
DEEPEST = 10
_NOT_OWN = {"lessons", "site-packages", "node_modules", "__pycache__", "__MACOSX"}
_COURSES_OWN = {"solutions", "checks", "grader", "tests", "docs", "benchmarks"}
_SECRET = {"solutions", "checks", "private", "grader"}
_MOST_ENTRIES = 20_000
_MOST_SEARCHED = 2000
"""How many entries are looked at in sub-folders that the code does not name."""
_CODE = (".py", ".ipynb")


@dataclass(frozen=True)
class OwnFiles:
    """`contents` is by path, and the notebook's code starts in `folder`.

    `named` has the paths that the code refers to. `left_out` is a note, if a limit was passed.
    """

    contents: dict[str, bytes] = field(default_factory=dict)
    folder: str = "."
    named: frozenset[str] = frozenset()
    left_out: str = ""

    @property
    def digest(self) -> str:
        hashes = sorted((p, hashlib.sha256(c).hexdigest()) for p, c in self.contents.items())
        return hashlib.sha256(ascii((hashes, self.left_out)).encode()).hexdigest()

    @property
    def named_code(self) -> list[bytes]:
        return [self.contents[path] for path in self.named if path.lower().endswith(_CODE)]


def own_files(notebook: Path, code: str) -> OwnFiles:
    """What lies in the notebook's folder and below it, with no link followed.

    Some files come only if `code`, or code that it names, has their name: other notebooks and
    scripts, which may be other people's, and whatever lies beside a folder called exercises.
    """
    root = root_of(notebook)
    home = notebook.absolute().parent.relative_to(root)
    found, folders = _listing(root, Path(), _MOST_ENTRIES)
    in_a_course = Path("exercises") in folders
    beside = {folder for folder in folders if in_a_course and folder.name != "exercises"}
    texts = [code.encode(errors="replace")]
    found += _walk(root, [f for f in folders if f not in beside], words_in(texts[0]))
    found = [path for path in found if path != home / notebook.name]
    copy = _Copy(root)
    for text in texts:  # which grows on the way
        words = words_in(text)
        opened = {folder for folder in beside if os.fsencode(folder) in words}
        found, beside = [*found, *_walk(root, sorted(opened), words)], beside - opened
        named = {path: copy.add(path) for path in found if is_named(path.parts, text, words)}
        found = [path for path in found if path not in named]
        texts += [content for path, content in named.items() if path.suffix.lower() in _CODE]
    referred_to = frozenset(copy.contents)
    for path in found:
        if path.suffix.lower() not in _CODE and (path.parts[0] == "exercises" or not in_a_course):
            copy.add(path)
    return OwnFiles(copy.contents, home.as_posix(), referred_to, copy.left_out)


def root_of(notebook: Path) -> Path:
    """The top of the copy: the notebook's folder, or the workspace if that is exercises/."""
    folder = notebook.absolute().parent
    return folder.parent if folder.name == "exercises" else folder


def closed_folders(folder: str, holds: set[str]) -> set[str]:
    """Sub-folders that have no work of the student's, in a folder that `holds` these names."""
    closed = _NOT_OWN | _COURSES_OWN if "exercises" in holds else _NOT_OWN
    return closed | {"old"} if folder == "exercises" else closed


def words_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[\w\x80-\xff]+", text))


def is_named(parts: tuple[str, ...], text: bytes, words: set[bytes]) -> bool:
    """Whether code has this file's whole name, or that of its module or of a folder above it."""
    *folders, name = map(os.fsencode, parts)
    module = [name.removesuffix(b".py")] if name.endswith(b".py") else []
    if not name.lower().endswith(b".ipynb") and words & ({*folders, *module} - {b"exercises"}):
        return True
    return name in text and bool(re.search(rb"(?<![\w-])%b(?!\w)" % re.escape(name), text))


class _Copy:
    def __init__(self, root: Path) -> None:
        self.contents: dict[str, bytes] = {}
        self.left_out = ""
        self._root = root
        self._room = MOST_MB * 2**20

    def add(self, path: Path) -> bytes:
        """The file's content, if it fits and can be read."""
        with contextlib.suppress(OSError):
            file = self._root / path
            if len(self.contents) < MOST_FILES and file.stat().st_size <= self._room:
                content = self.contents[path.as_posix()] = file.read_bytes()
                self._room -= len(content)
                return content
            self.left_out = self.left_out or (
                f"Your code ran without {path.as_posix()}. Of the files around a notebook, the "
                f"grader takes at most {MOST_FILES} files and {MOST_MB} MB."
            )
        return b""


def _walk(root: Path, folders: list[Path], words: set[bytes]) -> Iterator[Path]:
    """The files in and below these folders, the nearest first."""
    room = _MOST_SEARCHED
    for folder in folders:  # which grows on the way
        wanted = folder == Path("exercises") or words & set(map(os.fsencode, folder.parts))
        files, below = _listing(root, folder, _MOST_ENTRIES if wanted else room)
        room = max(0, room - len(files) - len(below))
        folders += below if len(folder.parts) < DEEPEST else []
        yield from files


def _listing(root: Path, folder: Path, most: int) -> tuple[list[Path], list[Path]]:
    """One folder's files and sub-folders, without those that are hidden or not the student's."""
    try:
        with os.scandir(root / folder) as entries:
            shown = (e for e in entries if not e.name.startswith(".") and not is_link(e))
            found = sorted(itertools.islice(shown, most), key=lambda entry: entry.name)
    except OSError:
        return [], []
    names = {entry.name for entry in found}
    if folder.parts and "pyvenv.cfg" in names:
        return [], []
    closed = closed_folders(folder.name, names) | (set() if folder.parts else _SECRET)
    return (
        [folder / entry.name for entry in found if entry.is_file()],
        [folder / entry.name for entry in found if entry.is_dir() and entry.name not in closed],
    )


def is_link(entry: os.DirEntry[str]) -> bool:
    """A symbolic link, or on Windows a junction."""
    if entry.is_symlink() or os.name != "nt":
        return entry.is_symlink()
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)
    return tag == getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
