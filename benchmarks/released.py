"""Times this checkout beside the released commit: python -m benchmarks.released [NUMBER ...]

Each grades its own solutions: one at a time from a cold start, and then a class on all of them.
"""

import argparse
import io
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import ROOT, Timing, medians_in_turn, run

RELEASED = "d8d846b"
GRADE = [sys.executable, "-P", "-m", "grader"]
STUDENTS = 20


def unpack_release(folder: Path) -> None:
    archive = subprocess.run(
        ["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def time_one(number: int, work: Path, checkout: Path) -> Timing:
    solution = checkout / "solutions" / f"exercise-{number}.ipynb"
    return run([*GRADE, number, solution], work, "passed", PYTHONPATH=str(checkout))


def time_class(numbers: list[int], work: Path, checkout: Path) -> Timing:
    """Each student's notebooks differ by a comment, so that none is spared a grading."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        for student in range(STUDENTS):
            (home := Path(folder, "in", f"student{student}")).mkdir(parents=True)
            for name in (f"exercise-{number}.ipynb" for number in numbers):
                text = (checkout / "solutions" / name).read_text("utf-8")
                (home / name).write_text(text.replace("### BEGIN", f"# {student}"), "utf-8")
        command = [*GRADE, "class", "in", "--out", "out"]
        return run(command, Path(folder), PYTHONPATH=str(checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, default=range(1, 17))
    numbers = parser.parse_args().numbers
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as work:
        unpack_release(Path(old))
        rows = {f"`grade {n}`": (31 if n <= 5 else 7, partial(time_one, n)) for n in numbers}
        rows[f"a class of {STUDENTS}"] = 3, partial(time_class, numbers)
        print(f"| work | {RELEASED}, seconds | now, seconds | ratio |\n|---|--:|--:|--:|")
        for label, (rounds, time) in rows.items():
            both = {str(each): partial(time, Path(work), Path(each)) for each in (old, ROOT)}
            before, now = (timing.seconds for timing in medians_in_turn(rounds, both).values())
            print(f"| {label} | {before:.3f} | {now:.3f} | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    main()
