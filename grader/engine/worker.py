"""The grader's end of one worker: asks it things, and holds it to the limits."""

import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from grader.course.limits import Limits
from grader.engine.confinement import Confinement
from grader.engine.observations import read_frames
from grader.engine.processes import Launcher
from grader.report.data import Frame

Cause = Literal["cpu", "clock", "sleep", "memory", "files", "exit", "garbled", "flood"]

_POLL_SECONDS = 0.04
_LONGEST_REPLY = 32 * 2**20
_START_SECONDS = 60


class GraderFault(Exception):
    """The grader, or a check, is broken. This is never the student's fault."""


@dataclass
class Lost(Exception):
    """The worker has ended, or has to be ended."""

    cause: Cause
    frames: list[Frame] = field(default_factory=list)
    printed: str = ""


@dataclass
class Allowance:
    """What a request may use: a moment on `time.monotonic`, and seconds of processor time."""

    deadline: float
    cpu_seconds: float = float("inf")


class Worker:
    def __init__(
        self,
        launcher: Launcher,
        limits: Limits,
        imports: Iterable[str],
        confine: Confinement | None = None,
    ) -> None:
        self._launcher = launcher
        self._limits = limits
        self._unread = bytearray()
        self._ticket = ""
        self._scratch = launcher.lend_scratch()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(launcher.take_back, self._scratch)
            try:
                self._process = launcher.launch(imports, self._scratch, confine)
            except (OSError, ValueError) as error:
                raise GraderFault(f"A worker could not be started ({error}).") from None
            on_failure.callback(self._process.end)
            self._set_up(must_be_confined=bool(confine and confine.abi))
            on_failure.pop_all()

    def _set_up(self, must_be_confined: bool) -> None:
        """No student code has reached the worker yet, so its reply can be believed."""
        rlimits = {"memory_mb": self._limits.memory_mb, "files_mb": self._limits.files_mb}
        request = {
            "do": "set up",
            "scratch": str(self._scratch.path),
            "output_kb": self._limits.output_kb,
            "rlimits": rlimits if self._launcher.forks else None,
        }
        self.send(request)
        try:
            reply = self.receive(Allowance(time.monotonic() + _START_SECONDS))
        except Lost as lost:
            raise GraderFault(f"A worker could not be started ({lost.cause}).") from None
        if must_be_confined and reply["unconfined"] is not None:
            raise GraderFault(f"A worker could not be confined: {reply['unconfined']}.")

    def send(self, request: dict[str, Any]) -> None:
        self._ticket = os.urandom(8).hex()
        self._process.send(json.dumps({**request, "ticket": self._ticket}).encode() + b"\n")

    def receive(
        self, allowance: Allowance, on_progress: Callable[[Any], None] | None = None
    ) -> dict[str, Any]:
        """The worker's next reply. Raises `Lost` when there is none within the limits."""
        watch = _Watch(self._process.pid, allowance, self._limits)
        while True:
            message = self._next_message()
            if message is not None and "stuck" in message:
                raise _stuck("sleep", message)
            if message is not None and "at" not in message:
                if self._wrote_too_much():
                    raise Lost("files")
                return message
            if message is not None and on_progress:
                on_progress(message["at"])
            if watch.is_due() and (cause := watch.excess() or self._wrote_too_much()):
                raise self._last_words(cause)

    def end(self) -> None:
        self._process.end()
        self._launcher.take_back(self._scratch)

    def _next_message(self) -> dict[str, Any] | None:
        if b"\n" not in self._unread:
            chunk = self._process.receive(_POLL_SECONDS)
            if chunk == b"":
                raise Lost("exit")
            self._unread += chunk or b""
            if len(self._unread) > _LONGEST_REPLY:
                raise Lost("flood")
        end = self._unread.find(b"\n")
        if end < 0:
            return None
        line = self._unread[:end]
        del self._unread[: end + 1]
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            raise Lost("garbled") from None
        if not isinstance(message, dict) or message.get("ticket") != self._ticket:
            raise Lost("garbled")
        return message

    def _last_words(self, cause: Cause) -> Lost:
        """Ask a worker that is out of time where it is stuck."""
        if sys.platform != "win32" and cause in ("cpu", "clock"):
            with contextlib.suppress(Lost, ProcessLookupError):
                os.kill(self._process.pid, signal.SIGUSR1)
                for _ in range(5):
                    if message := self._next_message():
                        return _stuck(cause, message)
        return Lost(cause)

    def _wrote_too_much(self) -> Cause | None:
        return "files" if self._scratch.holds(self._limits.files_mb) else None


def _stuck(cause: Cause, message: dict[str, Any]) -> Lost:
    return Lost(cause, read_frames(message.get("frames")), str(message.get("printed", "")))


class _Watch:
    """Looks at a worker now and then, once a request has taken more than a moment."""

    def __init__(self, pid: int, allowance: Allowance, limits: Limits) -> None:
        self._pid = pid
        self._allowance = allowance
        self._most_bytes = limits.memory_mb * 2**20
        self._next_look = time.monotonic() + _POLL_SECONDS
        self._cpu_at_start: float | None = None

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_look

    def excess(self) -> Cause | None:
        import psutil

        self._next_look = time.monotonic() + _POLL_SECONDS
        try:
            family = [psutil.Process(self._pid)]
            if sys.platform == "win32":  # a virtual environment's python.exe starts the real one
                family += family[0].children(recursive=True)
            if family[0].status() == psutil.STATUS_ZOMBIE:
                return "exit"
            cpu = sum(sum(process.cpu_times()[:2]) for process in family)
            memory = sum(process.memory_info().rss for process in family)
        except psutil.Error:
            return "exit"
        if self._cpu_at_start is None:
            self._cpu_at_start = cpu
        if memory > self._most_bytes:
            return "memory"
        if cpu - self._cpu_at_start > self._allowance.cpu_seconds:
            return "cpu"
        return "clock" if time.monotonic() > self._allowance.deadline else None
