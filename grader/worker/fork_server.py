"""Forks one worker at a time, on Linux, so that imports are paid for once.

The server never sees a submission or a check, so no worker can inherit one. It adopts whatever
a worker leaves running, and ends that too, also when the grader itself is killed.
"""

import contextlib
import ctypes
import functools
import gc
import json
import os
import shutil
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grader.worker import serve

_PR_SET_CHILD_SUBREAPER = 36
_LONGEST_REQUEST = 1 << 17


def main(control_fd: int) -> None:
    control = socket.socket(fileno=control_fd)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    request: dict[str, Any] = {}
    with contextlib.suppress(ConnectionError):
        while True:
            message, fds, _, _ = socket.recv_fds(control, _LONGEST_REQUEST, 1)
            if not message:
                break
            request = json.loads(message)
            _serve_one(control, fds[0], **request)
    if request:  # a grader that was killed could not do this
        shutil.rmtree(request["scratch"], ignore_errors=True)
    os._exit(0)


def _serve_one(
    control: socket.socket, channel: int, imports: list[str], scratch: str, confine: Any = None
) -> None:
    serve.preload(imports)
    enter = _prepare(scratch, tuple(confine[0]), *confine[1:]) if confine else _stay_free
    gc.freeze()  # or a worker's first collection would copy every page
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setsid()
            serve.on_socket(channel, enter())
        finally:
            os._exit(1)
    os.close(channel)
    try:
        control.send(str(pid).encode())
        control.recv(16)  # "end", or nothing when the grader has gone
    finally:
        _end_all(pid)
    control.send(b"ended")


@functools.lru_cache(maxsize=1)
def _prepare(
    scratch: str, hidden: tuple[str, ...], abi: int, seccomp: bool
) -> Callable[[], str | None]:
    """What a new worker calls to confine itself. That returns the reason, if it fails."""
    try:
        from grader.worker.confine import Rules

        rules = Rules(scratch, hidden, abi, seccomp)
    except Exception as error:
        return functools.partial(str, error)

    def enter() -> str | None:
        try:
            rules.enter()
        except Exception as error:
            return str(error)
        return None

    return enter


def _stay_free() -> str:
    return "it was not asked to be"


def _end_all(worker: int) -> None:
    """Kill the worker, then each orphan that falls to this process, until none is left."""
    children = [worker]
    while children:
        for child in children:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    kill(child, signal.SIGKILL)
        for child in children:
            os.waitpid(child, 0)
        children = _children()


def _children() -> list[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children
