"""What a workspace remembers: how many hints of each exercise have been shown."""

import contextlib
import json
from pathlib import Path
from typing import Any

from grader.course.files import CannotWrite, replace_file

FORMAT = 1


class Progress:
    """With no workspace, or one that cannot be written to, it lasts as long as the process."""

    def __init__(self, workspace: Path | None) -> None:
        self._path = workspace / ".agent-loop-lab" / "progress.json" if workspace else None
        self._data: dict[str, Any] = {"format": FORMAT, "hints": {}}
        self.write_error: CannotWrite | None = None

    def take_hint(self, exercise_id: str, total: int) -> int:
        """Count one more hint as shown, and return how many now are."""
        if self._path and not self.write_error:  # or else the file is behind
            self._read(self._path)
        before = self._data["hints"].get(exercise_id)
        shown = min(total, (max(before, 0) if type(before) is int else 0) + 1)
        self._data["hints"][exercise_id] = shown
        if self._path:
            self.write_error = write_json(self._path, self._data)
        return shown

    def _read(self, path: Path) -> None:
        data = read_json(path)
        if isinstance(data, dict) and isinstance(data.get("hints"), dict):
            self._data = data
        else:
            with contextlib.suppress(OSError):
                path.replace(path.with_suffix(".damaged"))


def read_json(path: Path) -> Any:
    """None for a file that is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def write_json(path: Path, data: Any) -> CannotWrite | None:
    """Write the whole file, or else nothing and return why."""
    try:
        replace_file(path, json.dumps(data, indent=1).encode())
    except CannotWrite as error:
        return error
    return None
