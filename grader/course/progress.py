"""What a workspace remembers: how many hints of each exercise have been shown."""

import contextlib
import json
from pathlib import Path
from typing import Any

FORMAT = 1


class Progress:
    """With no workspace, or one that cannot be written to, it lasts as long as the process."""

    def __init__(self, workspace: Path | None) -> None:
        self._path = workspace / ".agent-loop-lab" / "progress.json" if workspace else None
        self._data: dict[str, Any] = {"format": FORMAT, "hints": {}}

    def take_hint(self, exercise_id: str, total: int) -> int:
        """Count one more hint as shown, and return how many now are."""
        self._read()
        before = self._data["hints"].get(exercise_id)
        shown = min(total, (max(before, 0) if type(before) is int else 0) + 1)
        self._data["hints"][exercise_id] = shown
        self._write()
        return shown

    def _read(self) -> None:
        if self._path is None:
            return
        with contextlib.suppress(OSError):
            try:
                data = json.loads(self._path.read_bytes())
            except ValueError:
                data = None
            if isinstance(data, dict) and isinstance(data.get("hints"), dict):
                self._data = data
            else:
                self._path.replace(self._path.with_suffix(".damaged"))

    def _write(self) -> None:
        if self._path is None:
            return
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            draft = self._path.with_suffix(".draft")
            draft.write_text(json.dumps(self._data, indent=1), encoding="utf-8")
            draft.replace(self._path)
