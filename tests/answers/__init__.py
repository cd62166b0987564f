"""Right and wrong answers to each exercise.

Each module has `RIGHT`, a dict from a style's name to its source, and `WRONG`, a list of
(mistake id, source).
"""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]


def edit(source, *pairs):
    """`source` with each (old, new) replaced. Give the pairs flat: old, new, old, new."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source, f"{old!r} is not in the source"
        source = source.replace(old, new)
    return source


def solution(exercise_id):
    """The import and answer cells of the course's own solution, as one script."""
    notebook = json.loads((ROOT / "solutions" / f"{exercise_id}.ipynb").read_text("utf-8"))
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    last = max(at for at, cell in enumerate(cells) if "### BEGIN SOLUTION" in cell)
    return "\n\n\n".join(cells[: last + 1]) + "\n"
