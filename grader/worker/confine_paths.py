"""Which files a confined worker may read: Python, its libraries, the kit and the scenarios."""

import mimetypes
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.worker.visible_modules import PACKAGE, SCENARIOS, VISIBLE

# Never all of /etc or /usr, which may hold secrets or a course, and nothing of /proc.
_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache
    /usr/share/zoneinfo /etc/localtime /usr/share/locale /usr/share/fonts /etc/os-release
    /etc/ssl/certs /etc/ssl/openssl.cnf /usr/share/ca-certificates
    /dev/zero /dev/random /dev/urandom /sys/devices/system/cpu
"""


def library_folders() -> list[Path]:
    """The folders on `sys.path` that hold installed code. A project's own folder is not one."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path if entry)
    return [
        folder
        for folder in folders
        if folder.is_dir()
        and (folder == standard or folder.name == "lib-dynload" or any(folder.glob("*.dist-info")))
    ]


def readable(hidden: Iterable[Path]) -> set[Path]:
    """Files and whole folders. Of a library and a hidden folder, the inner one counts."""
    hidden = {*hidden, PACKAGE}
    shared_objects = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    shared_objects += filter(Path.is_absolute, map(Path, _search_path("LD_LIBRARY_PATH")))
    system = map(Path, [*_SYSTEM.split(), *mimetypes.knownfiles])
    own = [PACKAGE / name for name in ("__init__.py", *VISIBLE)]
    own += PACKAGE.glob(f"checks/**/{SCENARIOS}")
    roots = [*library_folders(), *shared_objects, *system, *own]
    return {path for root in roots for path in _around(Path(os.path.realpath(root)), hidden)}


def _search_path(variable: str) -> list[str]:
    return os.environ.get(variable, "").split(os.pathsep)


def _around(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow. So a folder that holds something hidden is allowed in pieces."""
    if path in hidden or not os.access(path, os.R_OK):
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path.is_dir():
        for entry in path.iterdir():
            if not entry.is_symlink():  # a link's target is judged by where it really lies
                yield from _around(entry, hidden)
