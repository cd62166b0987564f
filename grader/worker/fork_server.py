"""Forks one worker at a time, on Linux, so that imports are paid for once.

The server never sees a submission or a check, so no worker can inherit one. It adopts whatever
a worker leaves running, and ends that too, also when the grader itself is killed.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import signal
import socket
from pathlib import Path

from grader.worker import serve

_PR_SET_CHILD_SUBREAPER = 36


def main(control_fd: int) -> None:
    control = socket.socket(fileno=control_fd)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with contextlib.suppress(ConnectionError):
        while _serve_one(control):
            pass
    os._exit(0)


def _serve_one(control: socket.socket) -> bool:
    request, fds, _, _ = socket.recv_fds(control, 65536, 1)
    if not request:
        return False
    for module in json.loads(request)["imports"]:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    gc.freeze()  # or a worker's first collection would copy every page
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setsid()
            serve.on_socket(fds[0])
        finally:
            os._exit(1)
    os.close(fds[0])
    try:
        control.send(str(pid).encode())
        control.recv(16)  # "end", or nothing when the grader has gone
    finally:
        _end_all(pid)
    control.send(b"ended")
    return True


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
