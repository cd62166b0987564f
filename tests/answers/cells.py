"""For a solution notebook that has worked examples between its answers."""

from grader.course.notebooks import read_notebook
from tests.answers import ROOT


def answer_cells(exercise_id):
    """The first code cell, which holds the imports, and the answers, as one script."""
    notebook = read_notebook(ROOT / "solutions" / f"{exercise_id}.ipynb")
    imports, *rest = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    return "\n\n\n".join([imports, *(cell for cell in rest if "### BEGIN SOLUTION" in cell)]) + "\n"
