"""Writes a file whole or not at all: a draft is written beside it, and then given its name."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from grader.course.course import UsageError


class CannotWrite(UsageError):
    """The disk is full, the folder is read-only, or the like."""

    def __init__(self, path: Path, error: Exception) -> None:
        self.cause = getattr(error, "strerror", None) or str(error)
        super().__init__(
            f"{path} cannot be written: {self.cause}. Fix that, and run the command again."
        )


def create_file(path: Path, content: bytes) -> bool:
    """Write `path` unless something has that name. Returns whether it was written."""
    with _draft_for(path) as draft:
        if os.path.lexists(path):
            return False
        _write(draft, content)
        try:
            os.link(draft, path)  # which, unlike a rename, refuses a name that was just taken
        except OSError:
            if os.path.lexists(path):
                return False
            draft.rename(path)  # this file system has no hard links
    return True


def replace_file(path: Path, content: bytes) -> None:
    """Write `path`. If that fails, it holds what it held before."""
    with _draft_for(path) as draft:
        _write(draft, content)
        draft.replace(path)


@contextlib.contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    """An unused name. Afterwards every draft of `path` is removed, a killed command's too."""
    try:
        yield path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    except OSError as error:
        raise CannotWrite(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.draft"):
                draft.unlink()


def _write(draft: Path, content: bytes) -> None:
    with contextlib.suppress(FileExistsError):  # a file in the way, which `open` names better
        draft.parent.mkdir(parents=True)
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
