"""The processor's cores, and keeping a grading process on one of them."""

import contextlib
import os


def cores() -> list[int]:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def keep_to(*chosen: int) -> None:
    """A grader and its worker take turns, and do that faster on one core than across two."""
    if hasattr(os, "sched_setaffinity"):
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, chosen)
