"""Times a command together with every process that it starts."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.kit.notebook import UNATTENDED

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Timing:
    """`cores` is the machine's busy time over the time on the clock, so keep the machine idle."""

    seconds: float
    cores: float = 0
    megabytes: float = 0


Measure = Callable[[], Timing]


def run(
    command: Sequence[object], cwd: Path, says: str = "", memory: bool = False, **extra: str
) -> Timing:
    """Run a command, which must succeed and print `says`."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), UNATTENDED: "1", **extra}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    environment["PATH"] = f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    peak = 0.0
    with tempfile.TemporaryFile("w+") as output:
        busy, began = _busy_seconds(), time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], cwd=cwd, env=environment, stdout=output, stderr=output
        )
        while memory and process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.1)
        status = process.wait()
        seconds = time.perf_counter() - began
        output.seek(0)
        printed = output.read()
    if status or says not in printed:
        raise SystemExit(f"{command} did not do its work:\n{printed[-3000:]}")
    return Timing(seconds, (_busy_seconds() - busy) / seconds, peak)


def median(times: int, measure: Measure) -> Timing:
    """The median of several runs, after one that warms the disk cache."""
    return _median([measure() for _ in range(times + 1)][1:])


def medians_in_turn(rounds: int, measures: dict[str, Measure]) -> dict[str, Timing]:
    """The same for several commands. They take turns, so that a slow spell slows them all."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds + 1)]
    return {name: _median([each[name] for each in taken[1:]]) for name in measures}


def _median(timings: list[Timing]) -> Timing:
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cores for timing in timings),
    )


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.system


def _megabytes(pid: int) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
    return total / 2**20
