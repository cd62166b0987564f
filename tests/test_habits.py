"""A right answer that works under Run All passes, by `check()`, `grade` and `grade class` alike."""

import json
import re

import nbformat
import pytest

from grader.kit.notebook import UNATTENDED
from grader.teaching.notebooks import run_in_kernel
from tests.answers import edit, solution
from tests.answers.loops import LOOP, START
from tests.classroom.classes import NAME, as_folders, notebook, results, run_class, write_folder
from tests.support import grade, grade_cells, using_grader

TURN = """
def take_turn(model, tools, messages):
    reply = model.invoke(messages)
    messages.append(reply.as_message())
    for call in reply.tool_calls:
        result = tools[call["name"]](**call["args"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return reply
"""
AGENT = """
def run_agent(model, tools, task, max_steps):
    messages = [{"role": "user", "content": task}]
    for _ in range(max_steps):
        reply = take_turn(model, tools, messages)
        if not reply.tool_calls:
            return reply.text
    return "LIMIT_REACHED"
"""
READS = edit(LOOP, '"LIMIT_REACHED"', "LIMIT")
HELPERS = {"helpers.py": TURN.encode()}
TEXT = {"prompt.txt": b"LIMIT_REACHED"}
BREAKS = b"raise SystemExit('This is not the module that you are looking for.')"

# Each is a notebook's cells, and the files beside it.
HABITS = {
    "runs a notebook": (["%run ./first.ipynb", AGENT], {"first.ipynb": notebook("%ls", TURN)}),
    "runs a script": (["%run helpers.py", AGENT], HELPERS),
    "runs a script by its stem": (["name = 'helpers'\n%run -i $name" + AGENT], HELPERS),
    "runs a script that has its own names": (
        ["%run helpers.py", "LIMIT = 7"],
        {"helpers.py": f"LIMIT = 'LIMIT_REACHED'{READS}".encode()},
    ),
    "writes a module": (["%%writefile helpers.py" + TURN, "from helpers import *", AGENT], {}),
    "adds to a module": (
        ["%%writefile -a helpers.py" + AGENT, "from helpers import run_agent"],
        HELPERS,
    ),
    "imports two at once": (
        ["import json, helpers\ntake_turn = helpers.take_turn", AGENT],
        HELPERS,
    ),
    "imports a package": (
        ["from mylib import take_turn", AGENT],
        {"mylib/__init__.py": b"from .loop import take_turn", "mylib/loop.py": TURN.encode()},
    ),
    "extends the path": (
        ["import sys; sys.path.append('../lib')\nfrom helpers import take_turn", AGENT],
        {"../lib/helpers.py": TURN.encode()},
    ),
    "changes folder": (
        ["%cd code\nfrom helpers import *", AGENT],
        {"code/helpers.py": TURN.encode()},
    ),
    "reads a file": (['LIMIT = open("prompt.txt").read()' + READS], TEXT),
    "reads the file above": (
        ['LIMIT = open("../prompt.txt").read()' + READS],
        {"../prompt.txt": b"LIMIT_REACHED"},
    ),
    "reads a file that it never names": (
        [edit(LOOP, '"LIMIT_REACHED"', 'open(__import__("glob").glob("*/*.md")[0]).read()')],
        {"data/été.md": b"LIMIT_REACHED"},
    ),
    "sets a variable": (
        ["%env END=LIMIT_REACHED\nimport os\nLIMIT = os.environ['END']" + READS],
        {},
    ),
    "shadows the library": (
        ["import json, trace  # pickle, asyncio, cloudpickle, grader" + LOOP],
        {f"{name}.py": BREAKS for name in ("json", "trace", "pickle", "asyncio")},
    ),
    "sleeps": (
        ["import time" + edit(LOOP, "        reply =", "        time.sleep(1); reply =")],
        {},
    ),
    "reuses a helper's name": (
        ["def mk(text): return text" + edit(LOOP, "reply.text", "mk(reply.text)"), "mk = 3"],
        {},
    ),
    "reuses a module's name and a built-in's": (
        [
            "import copy" + edit(LOOP, "(messages)", "(list(copy.copy(messages)))"),
            "copy = list = []",
        ],
        {},
    ),
    "sets a value on purpose": (
        ["def LIMIT(): return 'LIMIT_REACHED'" + READS, "LIMIT = LIMIT()"],
        {},
    ),
}
# These fail in a kernel here, and ran where the student wrote them.
ELSEWHERE = {
    "from Colab": (["from google.colab import drive\ndrive.mount('/content/drive')" + LOOP], {}),
    "lacks a package": (
        ["import not_installed, copy" + edit(LOOP, "(messages)", "(copy.copy(messages))")],
        {},
    ),
}


def workspace(habit):
    cells, files = (HABITS | ELSEWHERE)[habit]
    beside = {
        re.sub(r"^exercises/\.\./", "", f"exercises/{name}"): data for name, data in files.items()
    }
    return {f"exercises/{NAME}": notebook(*cells), **beside}


def checked(folder, cells, exercise):
    """What `check()` shows after these cells, in a kernel."""
    ask = f"import os\ndel os.environ[{UNATTENDED!r}]\nfrom grader import check\ncheck({exercise})"
    live = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, [*cells, ask])])
    run_in_kernel(live, folder / "unsaved.ipynb")
    return " ".join(live.cells[-1].outputs[-1].data["text/plain"].split())


@pytest.mark.parametrize("habit", HABITS | ELSEWHERE)
def test_by_grade(tmp_path, habit):
    write_folder(tmp_path, workspace(habit))
    before = sorted(tmp_path.rglob("*"))
    report = json.loads(grade("3", "--json", cwd=tmp_path).stdout)
    assert (report["status"], report["score"]) == ("passed", 11), report["diagnosis"]
    assert sorted(tmp_path.rglob("*")) == before
    if habit in ELSEWHERE:
        assert [note[:13] for note in report["notes"]] == ["Cell 1 failed"]
    if habit.startswith("reuses"):
        assert report["notes"][0].startswith("Cell 2 uses the name")


@pytest.mark.parametrize("habit", HABITS)
def test_by_check(tmp_path, habit):
    write_folder(tmp_path, workspace(habit))
    (tmp_path / "exercises" / NAME).unlink()
    assert "passed, 11 of 11" in checked(tmp_path / "exercises", HABITS[habit][0], 3)


def test_by_grade_class(tmp_path):
    students = {habit: workspace(habit) for habit in HABITS | ELSEWHERE}
    write_folder(tmp_path / "in", as_folders(students))
    run_class(tmp_path)
    graded = results(tmp_path / "out")
    assert [exercise["id"] for exercise in graded["exercises"]] == ["exercise-3"]
    assert {s["name"]: s["score"] for s in graded["students"]} == dict.fromkeys(students, 11)


@pytest.mark.parametrize("start", ["from __future__ import annotations\n", ""])
def test_check_follows_names_in_annotations_that_are_text(tmp_path, start):
    source = solution("exercise-16")
    source = start + source if start else edit(source, "job: Job", 'job: "Job"')
    assert "passed, 45 of 45" in checked(tmp_path, [source], 16)


def test_a_failed_statement_that_the_answer_needs_is_pointed_to():
    report = grade_cells(
        "import not_installed" + edit(LOOP, START, START + "    not_installed.go()\n")
    )
    assert (report.mistake, report.score) == ("crash", 0)
    assert "No module named 'not_installed'" in report.notes[0]


@pytest.mark.parametrize("stop", ["raise Exception('old work below')", "raise SystemExit"])
def test_what_stands_below_a_deliberate_stop_is_not_run(stop):
    assert grade_cells(LOOP + stop + edit(LOOP, "reply.text", "reply")).status == "passed"


def test_an_answer_below_a_line_that_ends_the_process_counts():
    assert grade_cells("import os\nos._exit(0)" + LOOP).status == "passed"


def test_a_crash_in_a_students_module_shows_its_line(tmp_path):
    broken = edit(TURN, 'call["name"]', "call.name").encode()
    write_folder(tmp_path, {NAME: notebook("from lib.turn import *", AGENT), "lib/turn.py": broken})
    report = using_grader(lambda grader: grader.grade_file("exercise-3", tmp_path / NAME, 1))
    assert report.diagnosis.frames[-1].place == "turn.py, line 6, in take_turn"
