"""`time.sleep` moves the clock forward instead of waiting.

A sleep still counts against the time limit, but nobody has to sit through it.
"""

import threading
import time
from collections.abc import Callable

slept: list[float] = []
"""Each sleep that was skipped in this cell or scenario."""

_real_sleep = time.sleep
_skipped = 0.0
_allowed_until = 0.0


def allow(seconds: float) -> None:
    """Start a cell or a scenario that may sleep for this long."""
    global _allowed_until
    _allowed_until = _skipped + seconds
    slept.clear()


def move_on(seconds: float) -> None:
    """Let time pass between two calls. It does not count against the time limit."""
    global _skipped, _allowed_until
    _skipped += seconds
    _allowed_until += seconds


def install(out_of_time: Callable[[], None]) -> None:
    own_threads = threading.active_count()

    def sleep(seconds: float) -> None:
        global _skipped
        if seconds <= 0 or threading.active_count() > own_threads:
            _real_sleep(seconds)  # another thread may need the time
            return
        slept.append(seconds)
        _skipped += seconds
        if _skipped > _allowed_until:
            out_of_time()

    def shifted(read: Callable[[], float]) -> Callable[[], float]:
        return lambda: read() + _skipped

    vars(time)["sleep"] = sleep
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, shifted(getattr(time, name)))
