"""Runs `grade`, and kills it just before it gives a file a certain name."""

import subprocess
import sys

_PROGRAM = """
import os, sys
from grader.cli import main

def stop(event, arguments):
    if event in ("os.link", "os.rename") and str(arguments[1]).endswith(sys.argv[1]):
        os._exit(99)

sys.addaudithook(stop)
main(sys.argv[2:])
"""


def kill_before(name, *arguments, cwd):
    command = [sys.executable, "-P", "-c", _PROGRAM, name, *map(str, arguments)]
    assert subprocess.run(command, cwd=cwd, timeout=600).returncode == 99
