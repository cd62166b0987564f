"""Measures what a worker uses. Time in which a busy machine keeps it from a core is not counted."""

import contextlib
import sys
import time
from typing import Literal

LOOK_SECONDS = 0.04
_MOST_WAIT_A_LOOK = 0.25  # a longer gap means that the grader itself was held up

Excess = Literal["cpu", "clock", "memory", "exit"]


class Stopwatch:
    """Looks at a worker now and then, once a request has taken more than a moment.

    `total` is all the time that it has counted, of both kinds.
    """

    def __init__(self, pid: int, memory_mb: float) -> None:
        self.total = 0.0
        self._pid = pid
        self._most_bytes = memory_mb * 2**20
        self.allow(0, 0)
        self.start()

    def allow(self, cpu_seconds: float, wait_seconds: float) -> None:
        """From here on: this much processor time, and this much waiting for anything else."""
        self._cpu_left, self._wait_left = cpu_seconds, wait_seconds

    def start(self) -> None:
        self._last_look = time.monotonic()
        self._last_cpu: float | None = None

    def is_due(self) -> bool:
        return time.monotonic() >= self._last_look + LOOK_SECONDS

    def excess(self) -> Excess | None:
        import psutil

        try:
            worker = psutil.Process(self._pid)
            status = worker.status()
            # On Windows, a virtual environment's python.exe starts the real one.
            family = [worker, *(worker.children(recursive=True) if sys.platform == "win32" else [])]
        except psutil.Error:
            return "exit"
        if status == psutil.STATUS_ZOMBIE:
            return "exit"
        cpu, memory = 0.0, 0
        for process in family:
            with contextlib.suppress(psutil.Error):  # it has just ended
                cpu += sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        # Only Linux tells a process that is in line for a core from one that sleeps.
        self._count(cpu, in_line=sys.platform == "linux" and status == psutil.STATUS_RUNNING)
        if memory > self._most_bytes:
            return "memory"
        if self._cpu_left < 0:
            return "cpu"
        return "clock" if self._wait_left < 0 else None

    def _count(self, cpu: float, in_line: bool) -> None:
        now = time.monotonic()
        worked = 0 if self._last_cpu is None else max(0, cpu - self._last_cpu)
        waited = 0 if worked or in_line else min(now - self._last_look, _MOST_WAIT_A_LOOK)
        self._last_look, self._last_cpu = now, cpu
        self._cpu_left -= worked
        self._wait_left -= waited
        self.total += worked + waited
