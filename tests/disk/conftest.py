import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import command

SIZE = 16 * 2**20


class Disk:
    """A small tmpfs, in a mount namespace of its own.

    Commands find it at `path`, and the test itself at `seen`.
    """

    def __init__(self, path, pid):
        self.path = path
        self.seen = Path(f"/proc/{pid}/root{path}")
        self._enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]

    def leave(self, kilobytes):
        """Fill the disk, but for this much."""
        self.make_room()
        status = os.statvfs(self.seen)
        assert status.f_blocks * status.f_frsize == SIZE  # never a real disk
        (self.seen / "filler").write_bytes(
            bytes(status.f_bavail * status.f_frsize - kilobytes * 1024)
        )

    def make_room(self):
        (self.seen / "filler").unlink(missing_ok=True)

    def remount(self, options):
        mount = ["mount", "--options-mode=ignore", "-o", f"remount,{options}", self.path]
        subprocess.run([*self._enter, *mount], check=True)

    def grade(self, *arguments, status, cwd=None, **environment):
        """What the command said, on one line."""
        done = subprocess.run(
            [*self._enter, "env", f"--chdir={cwd or self.path}", *command(*arguments)],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=600,
        )
        said = " ".join((done.stdout + done.stderr).split())
        assert done.returncode == status and "Traceback" not in said, said
        return said


@pytest.fixture
def disk(tmp_path):
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("there is no unshare")
    path = tmp_path / "disk"
    path.mkdir()
    script = f'mount -t tmpfs -o size={SIZE} small "$0" && echo mounted && cat'
    holder = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("a mount namespace is refused here")
        yield Disk(path, process.pid)
