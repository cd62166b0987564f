"""What the tests share."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from grader.course.course import find_course
from grader.course.limits import Limits
from grader.engine.processes import Launcher
from grader.grading.grader import with_grader
from grader.submission.cells import Cell, Submission

ROOT = Path(__file__).parents[1]


def submission(*sources):
    return Submission(tuple(Cell(f"cell {n}", "code", s) for n, s in enumerate(sources, 1)))


def using_grader(work, **limits):
    """Call `work` with a grader of the bundled course, in this process."""
    with Launcher() as launcher:
        return with_grader(replace(find_course(ROOT), limits=Limits(**limits)), launcher, work)


def grade_cells(*sources, exercise="exercise-3", seed=1, **limits):
    return using_grader(lambda grader: grader.grade(exercise, submission(*sources), seed), **limits)


def notebook_json(*cells):
    """A cell is its source, or (kind, source)."""
    pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
    ran = {"outputs": [], "execution_count": None}
    return {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [
            {"cell_type": kind, "metadata": {}, "source": source, **(ran if kind == "code" else {})}
            for kind, source in pairs
        ],
    }


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook_json(*cells), indent=1), encoding="utf-8")
    return path


def command(*arguments):
    return [sys.executable, "-P", "-m", "grader", *map(str, arguments)]


def grade(*arguments, cwd, **environment):
    """Run the `grade` command."""
    return subprocess.run(
        command(*arguments),
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
    )
