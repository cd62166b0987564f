"""Finds out how far this system can confine a worker, and says so. See docs/confinement.md."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PORTABLE = "AGENT_LOOP_LAB_PORTABLE"
"""Set this variable to grade on Linux the way it is done on Windows and macOS."""

_ACTS = {
    "read": "read other files",
    "write": "write outside its folder",
    "metadata": "change files' permissions or dates",
    "tcp": "open TCP connections",
    "sockets": "use other sockets",
    "signal": "signal the grader",
    "linger": "leave processes behind",
    "spawn": "start programs",
}


@dataclass(frozen=True)
class Confinement:
    """What every worker must put in force, or else be a fault of the grader.

    `abi` is Landlock's version, or 0 for no confinement. `lack` says why it is not complete.
    """

    hidden: tuple[str, ...] = ()
    abi: int = 0
    seccomp: bool = False
    lack: str = ""

    @property
    def prevents(self) -> dict[str, bool]:
        filtered = self.abi >= 1 and self.seccomp
        return {
            "read": self.abi >= 1,
            "write": self.abi >= 3,  # before that, any file can be truncated
            "metadata": filtered,
            "tcp": self.abi >= 4 or filtered,
            "sockets": filtered,
            "signal": self.abi >= 6 or filtered,
            "linger": self.abi >= 6 or filtered,  # the fork server ends them, unless it is killed
            "spawn": filtered,
        }

    @property
    def complete(self) -> bool:
        """Whether all that `--require-sandbox` demands is in force."""
        return all(self.prevents.values())

    @property
    def summary(self) -> str:
        why = f" ({self.lack})" if self.lack else ""
        if not self.abi:
            return f"Not confined{why}: students' code could do whatever the grader's user can."
        means = f"Landlock ABI {self.abi}" + (" and seccomp" if self.seccomp else "")
        if self.complete:
            return f"Confined by {means}: students' code could not {self._acts(True, 'or')}."
        return (
            f"Partly confined by {means}{why}: students' code could not "
            f"{self._acts(True, 'or')}, but could {self._acts(False, 'and')}."
        )

    def to_json(self) -> dict[str, Any]:
        """For a report, which should not give away the instructor's paths."""
        return {
            "complete": self.complete,
            "summary": self.summary,
            "landlock_abi": self.abi,
            "seccomp": self.seccomp,
            "prevents": self.prevents,
        }

    def _acts(self, prevented: bool, joint: str) -> str:
        *most, last = (_ACTS[act] for act, held in self.prevents.items() if held == prevented)
        return f"{', '.join(most)} {joint} {last}" if most else last


def plan_confinement(hidden: Iterable[str | Path] = ()) -> Confinement:
    """The most that this system offers.

    A worker can read nothing but Python and its libraries. `hidden` paths stay unreadable even
    if they lie among those, and need not exist yet.
    """
    paths = tuple(sorted({os.path.realpath(path) for path in hidden}))
    if not can_fork():
        lack = f"{PORTABLE} is set" if sys.platform == "linux" else "that takes Linux"
        return Confinement(paths, lack=lack)
    abi = _landlock_abi()
    if not abi:
        return Confinement(paths, lack="this kernel or container does not offer Landlock")
    seccomp = _has_seccomp()
    lacks = ["the kernel is older than Linux 6.2"] if abi < 3 else []
    lacks += [] if seccomp else ["libseccomp is missing or cannot be used"]
    return Confinement(paths, abi, seccomp, ", and ".join(lacks))


def can_fork() -> bool:
    return sys.platform == "linux" and not os.environ.get(PORTABLE)


def _landlock_abi() -> int:
    from landlockpy import abi_version
    from landlockpy.flags import LATEST_ABI

    try:
        return min(abi_version(), LATEST_ABI)
    except OSError:
        return 0


def _has_seccomp() -> bool:
    try:
        from grader.worker import confine_calls
    except (RuntimeError, OSError):  # pyseccomp found no libseccomp
        return False
    return confine_calls.is_available()
