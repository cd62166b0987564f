"""Confines a worker, on Linux. The fork server prepares the rules, and each worker enters them."""

import ctypes
import functools
import os
import struct
from collections.abc import Sequence
from pathlib import Path

import cloudpickle
from landlockpy import AccessFS, Ruleset, Scope
from landlockpy.flags import fs_for_abi, net_for_abi, scope_for_abi

from grader.worker import confine_paths
from grader.worker.visible_modules import PACKAGE

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR
_NOT_IN_SCRATCH = AccessFS.EXECUTE | AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)
_capset, _prctl = _libc.capset, _libc.prctl


class Rules:
    """Serves any number of workers, one after another, that use the same scratch folder."""

    def __init__(self, scratch: str, hidden: Sequence[str], abi: int, seccomp: bool) -> None:
        libraries, grants = _grants(tuple(hidden))
        self._ruleset = Ruleset(
            handled_fs=fs_for_abi(abi),
            handled_net=net_for_abi(abi),
            scoped=scope_for_abi(abi),
            best_effort=False,
        )
        if abi > self._ruleset.abi_version:
            raise OSError(f"Landlock ABI {abi} is not offered by this kernel")
        for path, access in [*grants, (scratch, ~_NOT_IN_SCRATCH)]:
            self._ruleset.allow_path(path, access)
        self._filter = _filter(Scope.SIGNAL not in self._ruleset.scoped) if seccomp else None
        self._needed = [*libraries, os.__file__, cloudpickle.__file__, __file__]
        self._forbidden = str(PACKAGE / "checks" / "__init__.py")

    def enter(self) -> None:
        """Confine this process for good. It must have only one thread."""
        self._ruleset.restrict()
        self._ruleset.close()  # or student code could add rules for the workers after it
        _require(_capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)), "capset")
        if self._filter:
            mode, program = ctypes.c_ulong(_SECCOMP_MODE_FILTER), ctypes.byref(self._filter)
            _require(_prctl(_PR_SET_SECCOMP, mode, program), "seccomp")
        self._prove()

    def _prove(self) -> None:
        """An import that failed later would be blamed on the student."""
        for path in self._needed:
            if not _can_open(path):
                raise OSError(f"it needs {path}, and could not read that")
        if _can_open(self._forbidden):
            raise OSError("it could still read the checks")


class _Program(ctypes.Structure):
    _fields_ = (("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p))


@functools.cache
def _filter(refuse_signals: bool) -> _Program:
    from grader.worker.confine_calls import compile_filter

    code = compile_filter(refuse_signals)
    return _Program(len(code) // 8, code)


@functools.cache
def _grants(hidden: tuple[str, ...]) -> tuple[list[str], list[tuple[str, AccessFS]]]:
    """The library folders, and what a worker may do with each path outside its scratch folder."""
    libraries = [str(folder) for folder in confine_paths.library_folders()]
    grants = [
        (str(path), _READ if path.is_dir() else AccessFS.READ_FILE)
        for path in confine_paths.readable(map(Path, hidden))
    ]
    # To import from a folder, Python lists it, even where only pieces of it may be read.
    grants += [(folder, AccessFS.READ_DIR) for folder in libraries if folder not in hidden]
    grants.append((os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE))
    return libraries, grants


def _require(result: int, call: str) -> None:
    if result != 0:
        raise OSError(f"{call} failed: {os.strerror(ctypes.get_errno())}")


def _can_open(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
