"""Which of the grader's modules a worker can import: no check, judge or expectation."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

import grader

PACKAGE = Path(grader.__file__).resolve().parent
VISIBLE = ("kit", "stage", "worker")
SCENARIOS = "scenarios.py"
"""The only file that a worker may read in an exercise's folder, or in a part's."""


class _Finder:
    @staticmethod
    def find_spec(name: str, *_: Any) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != "grader" or not parts or parts[0] in VISIBLE:
            return None
        path = PACKAGE.joinpath(*parts)
        if parts[0] == "checks" and path.is_dir():
            return ModuleSpec(name, None, is_package=True)  # empty: its __init__.py is not run
        if parts[0] == "checks" and f"{path.name}.py" == SCENARIOS:
            return spec_from_file_location(name, path.with_name(SCENARIOS))
        raise ImportError(f"{name} is the grader's own, and cannot be imported by an answer")


def hide_the_rest() -> None:
    sys.meta_path.insert(0, _Finder())
