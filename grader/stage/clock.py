"""`time.sleep` moves the clock forward instead of waiting, so a sleep costs nobody any time."""

import threading
import time
from collections.abc import Callable

MOST_SLEEPS = 100_000

slept: list[float] = []
"""Each sleep that was skipped in this cell or scenario."""

_real_sleep = time.sleep
_skipped = 0.0


def move_on(seconds: float) -> None:
    """Let time pass between two calls."""
    global _skipped
    _skipped += seconds


def install(sleeps_for_ever: Callable[[], None]) -> None:
    own_threads = threading.active_count()

    def sleep(seconds: float) -> None:
        if seconds <= 0 or threading.active_count() > own_threads:
            _real_sleep(seconds)  # another thread may need the time
            return
        slept.append(seconds)
        move_on(seconds)
        if len(slept) > MOST_SLEEPS:
            sleeps_for_ever()

    def shifted(read: Callable[[], float]) -> Callable[[], float]:
        return lambda: read() + _skipped

    vars(time)["sleep"] = sleep
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, shifted(getattr(time, name)))
