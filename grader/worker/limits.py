"""Limits that the system itself enforces, where it can."""

import contextlib
import sys


def apply(memory_mb: float, files_mb: float) -> None:
    if sys.platform != "linux":
        return
    import resource

    for kind, megabytes in [
        (resource.RLIMIT_AS, memory_mb),
        (resource.RLIMIT_FSIZE, files_mb),
        (resource.RLIMIT_CORE, 0),
    ]:
        with contextlib.suppress(ValueError):  # the system's own limit is lower still
            resource.setrlimit(kind, (int(megabytes * 2**20),) * 2)
