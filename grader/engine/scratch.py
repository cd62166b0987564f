"""The folder that a worker may write in."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path


class Scratch:
    """One that was left untouched serves the next worker too, and so do its confinement rules."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="agent-loop-lab-"))
        self._fresh = self._state()

    def is_untouched(self) -> bool:
        try:
            return self._state() == self._fresh and not any(self.path.iterdir())
        except OSError:
            return False

    def holds(self, megabytes: float) -> bool:
        """Whether this much has been written, or more."""
        room = megabytes * 2**20
        folders = [str(self.path)]
        while folders and room > 0:
            with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    room -= max(entry.stat(follow_symlinks=False).st_size, 4096)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return room <= 0

    def remove(self) -> None:
        with contextlib.suppress(RecursionError):
            shutil.rmtree(self.path, ignore_errors=True)

    def _state(self) -> tuple[int, int]:
        status = self.path.lstat()
        return status.st_mode, status.st_ctime_ns
