"""Files as they really arrive."""

import json
import os

import pytest

from grader.submission.cells import Unreadable
from grader.submission.read import read_submission
from tests.answers import edit
from tests.answers.loops import LOOP, START
from tests.support import ROOT, grade, grade_cells, notebook_json, using_grader, write_notebook

STUB = (
    'def run_agent(model, tools, task, max_steps):\n    """Run."""\n    raise NotImplementedError'
)
TEXT = json.dumps(notebook_json(("markdown", "Привет, café"), LOOP), indent=1, ensure_ascii=False)


def grade_file(path):
    return using_grader(lambda grader: grader.grade_file("exercise-3", path, 1))


def changed(**keys):
    return json.dumps({**notebook_json(LOOP), **keys}).encode()


READABLE = {
    "a BOM and CRLF": b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "a Windows code page": TEXT.encode("cp1251", "replace"),
    "CRLF in the source": json.dumps(notebook_json(LOOP.replace("\n", "\r\n"))).encode(),
    "a later 4.x": changed(nbformat_minor=99),
    "a foreign kernel": changed(metadata={"kernelspec": {"name": "conda-env-ml"}}),
    "bare cells with one id": changed(cells=[{"cell_type": "code", "id": "a", "source": LOOP}] * 2),
    "a cell of an unknown kind": changed(cells=[{"cell_type": "x"}, *notebook_json(LOOP)["cells"]]),
    "megabytes of output": changed(cells=[{"source": LOOP, "outputs": ["x" * 9_000_000]}]),
    "version 3": json.dumps(
        {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": [LOOP]}]}]}
    ).encode(),
}


@pytest.mark.parametrize("content", READABLE.values(), ids=READABLE)
def test_an_untidy_notebook_is_graded_and_left_as_it_was(tmp_path, content):
    path = tmp_path / "Задание 3.ipynb"
    path.write_bytes(content)
    assert grade_file(path).status == "passed"
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


UNREADABLE = {
    "empty": "  \n",
    "cut off": TEXT[:-60],
    "HTML page": "<!DOCTYPE html><html></html>",
    "merge-conflict": TEXT.replace(' "cells"', '<<<<<<< HEAD\n=======\n>>>>>>> main\n "cells"'),
    "no list of cells": "[1, 2]",
    "not JSON": LOOP,
    "damaged at line 3": TEXT.replace("4,\n", "4\n", 1),
    "nested too deeply": '{"a":' * 100_000,
    "cell 1 is not text": json.dumps({"cells": [{"source": 5}]}),
    "zip archive": "PK\x03\x04",
}


@pytest.mark.parametrize(("cause", "text"), UNREADABLE.items(), ids=UNREADABLE)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, cause, text):
    path = tmp_path / "exercise-3.ipynb"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(Unreadable, match=cause):
        read_submission(path)


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("größe = '€'", "cp1252"),
        ("# coding: koi8-r\nлиния = 'Привет'", "koi8-r"),
        ("# -*- coding: shift_jis -*-\nx = '表示'", "shift_jis"),
        ("x = '<meta charset=iso-8859-1> é港'", "utf-8"),
        ("é = 1", "utf-8-sig"),
        ("é = '港'", "utf-16"),
    ],
)
def test_a_script_is_read_in_its_own_encoding(tmp_path, start, encoding):
    (tmp_path / "answer.py").write_bytes((start + LOOP).encode(encoding))
    assert [cell.source for cell in read_submission(tmp_path / "answer.py").cells] == [start + LOOP]


def test_a_file_over_the_limit_is_refused(tmp_path):
    with pytest.raises(Unreadable, match=r"limit of 0\.0001 MB"):
        read_submission(write_notebook(tmp_path / "big.ipynb", LOOP), largest_mb=0.0001)


IN_PYTHON = '''
text = """
%time not a magic
!not a command
"""
rest = (7
%len("abcd"))
differ = (1
!= 2)
assert text.count("\\n%time") == text.count("\\n!not") == 1 and rest == 3 and differ
'''


@pytest.mark.parametrize(
    ("cell", "noted"),
    [
        ("%%time\n" + LOOP, "%%time"),
        ("%%capture out\n%%time\n" + LOOP, "%%capture"),
        ("!pip install it's \\\n  more\n%matplotlib inline\nfiles = !ls\nlen?\n" + LOOP, "!pip"),
        ("if True:\n    %ls ..\n%time ready = 1\nassert ready\n" + LOOP, "%ls"),
        ("%pwd\n" + IN_PYTHON + LOOP, "%pwd"),
        (IN_PYTHON + LOOP, None),
        ("import asyncio\nawait asyncio.sleep(3)\ndisplay(1)\ncheck('exercise-3')\n" + LOOP, None),
        ("from __future__ import annotations\ndef f(a: Unknown): pass\n" + LOOP, None),
        (LOOP.replace("\n", "\n  "), None),
    ],
)
def test_a_cell_runs_as_it_would_in_a_kernel(cell, noted):
    report = grade_cells(cell)
    assert report.status == "passed"
    assert [noted in note for note in report.notes] == [True] * bool(noted)


def test_a_notebook_about_something_else_is_not_run(tmp_path):
    cell = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    assert grade_cells(cell).status == "not-started"
    assert not (tmp_path / "ran").exists()
    assert grade_cells(cell, LOOP).status == "passed"
    assert (tmp_path / "ran").exists()


def test_another_language_is_not_run_as_python():
    assert grade_cells("%%writefile loop.py\n" + LOOP).status == "not-started"


def test_a_copied_stub_does_not_undo_an_answer_but_a_second_answer_does():
    assert grade_cells(STUB, LOOP, STUB).status == "passed"
    assert grade_cells(LOOP, edit(LOOP, "reply.text", "reply")).mistake == "wrong-return-value"


@pytest.mark.parametrize(
    ("cells", "status", "mistake"),
    [
        ([], "not-started", None),
        ([STUB, ("markdown", STUB), "run_agent(1, 2, 3, 4)"], "not-started", None),
        ([STUB, "def run_tool(call): return 1"], "not-started", None),
        ([STUB, ("markdown", f"```python{LOOP}```")], "failed", "answer-in-markdown"),
        ([("raw", LOOP)], "failed", "answer-in-markdown"),
        ([STUB, edit(LOOP, "run_agent", "run_agents")], "failed", "misspelt-function"),
        ([STUB, edit(LOOP, "max_steps):", "max_steps)")], "failed", "syntax-error"),
        (["@not_defined" + LOOP], "failed", "answer-cell-failed"),
        ([STUB, "from left_at_home import run_agent"], "failed", "answer-cell-failed"),
        (["run_agent = make_loop()"], "failed", "answer-cell-failed"),
        ([edit(LOOP, START, START + "    raise NotImplementedError\n")], "failed", "not-written"),
    ],
)
def test_a_missing_answer_gets_its_own_message(tmp_path, cells, status, mistake):
    report = grade_file(write_notebook(tmp_path / "exercise-3.ipynb", *cells))
    assert (report.status, report.mistake, report.score) == (status, mistake, 0)
    assert not (report.diagnosis and report.diagnosis.given)


def test_a_crash_shows_only_the_students_frames(tmp_path):
    helper = "def fetch(call):\n    return call.name"
    cells = [("markdown", "Hi"), helper, edit(LOOP, 'call["name"]', "fetch(call)")]
    frames = grade_file(write_notebook(tmp_path / "exercise-3.ipynb", *cells)).diagnosis.frames
    assert [frame.place for frame in frames] == [
        "cell 3, line 10, in run_agent",
        "cell 2, line 2, in fetch",
    ]
    assert frames[-1].source == "return call.name"


def test_one_crash_is_one_cause():
    report = grade_cells(edit(LOOP, 'call["name"]', "call.name"))
    assert {check.mistake for check in report.checks} == {"crash"}


def test_a_script_with_cells_keeps_its_line_numbers(tmp_path):
    script = tmp_path / "answer.py"
    script.write_text("# %%\n1 / 0\n# %%" + edit(LOOP, 'call["name"]', "call.name"))
    assert grade_file(script).diagnosis.frames[0].place == "answer.py, line 12, in run_agent"


def test_a_students_own_module_comes_along(tmp_path):
    (tmp_path / "my_loop.py").write_text(LOOP)
    notebook = write_notebook(tmp_path / "exercise-3.ipynb", "from my_loop import run_agent")
    assert grade_file(notebook).status == "passed"


@pytest.mark.parametrize("name", ["Exercise_3 (1)", "exercise-3-Copy1", "Untitled"])
def test_a_renamed_notebook_is_found(tmp_path, name):
    path = write_notebook(tmp_path / "exercises" / f"{name}.ipynb", LOOP)
    for typed in ("exercise-3", path):
        report = json.loads(grade(typed, "--json", cwd=tmp_path).stdout)
        assert (report["exercise"], report["status"]) == ("exercise-3", "passed")
        assert report["file"].endswith(path.name)


@pytest.mark.parametrize(
    "solution", sorted((ROOT / "solutions").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_each_exercise_is_known_by_its_code_alone(tmp_path, solution):
    from grader.course.course import find_course
    from grader.grading.finder import Finder
    from tests.answers import solution as source_of

    path = write_notebook(tmp_path / "Untitled.ipynb", source_of(solution.stem))
    assert Finder(find_course(ROOT)).exercise_of(path) == solution.stem


def test_an_untouched_stub_points_to_the_work_beside_it(tmp_path):
    stub = write_notebook(tmp_path / "exercises" / "exercise-3.ipynb", STUB)
    os.utime(stub, (0, 1e9))
    write_notebook(stub.with_name("exercise-3-Copy1.ipynb"), LOOP)
    report = json.loads(grade("3", "--json", cwd=tmp_path).stdout)
    assert report["status"] == "not-started"
    assert "exercise-3-Copy1.ipynb" in report["notes"][0]
