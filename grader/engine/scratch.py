"""The folder that a worker may write in. It starts with a copy of the student's own files."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from grader.submission.own_files import OwnFiles

_BLOCK = 4096


class Scratch:
    """One that was left untouched serves the next worker too, and so do its confinement rules."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="agent-loop-lab-"))
        self._fresh = self._state()
        self._copied = 0

    def fill(self, files: OwnFiles) -> None:
        self._copied = sum(len(content) + 2 * _BLOCK for content in files.contents.values())
        for name, content in files.contents.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)

    def why_full(self) -> str:
        """The cause, if the disk takes no more. What the student's code wrote may then be lost."""
        try:
            with tempfile.TemporaryFile(dir=self.path.parent) as probe:
                probe.write(bytes(4 * _BLOCK))
        except OSError as error:
            return f"Nothing can be written in the temporary folder, {self.path.parent}: {error}."
        return ""

    def is_untouched(self) -> bool:
        try:
            return self._state() == self._fresh and not any(self.path.iterdir())
        except OSError:
            return False

    def holds(self, megabytes: float) -> bool:
        """Whether this much has been written, or more."""
        room = megabytes * 2**20 + self._copied
        folders = [str(self.path)]
        while folders and room > 0:
            with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    room -= max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return room <= 0

    def remove(self) -> None:
        with contextlib.suppress(RecursionError):
            shutil.rmtree(self.path, ignore_errors=True)

    def _state(self) -> tuple[int, int]:
        status = self.path.lstat()
        return status.st_mode, status.st_ctime_ns
