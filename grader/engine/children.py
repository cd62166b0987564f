"""What it takes to start and to end a Python process of the grader's."""

import contextlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import grader


def python_path() -> str:
    """Where a child finds the modules that this process does, but none in the current folder."""
    paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
    paths.append(str(Path(grader.__file__).parents[1]))
    return os.pathsep.join(dict.fromkeys(paths))


def wait_or_kill(process: "subprocess.Popen[bytes]", seconds: float) -> None:
    # A plain wait() with a timeout polls, which every run would pay for.
    last_resort = threading.Timer(seconds, kill_family, [process])
    last_resort.daemon = True
    last_resort.start()
    process.wait()
    last_resort.cancel()


def kill_family(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process, and all that it has started."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    process.kill()
