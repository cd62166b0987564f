"""run_autograder, in a stand-in for /autograder. setup.sh needs a network, and is not run."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from grader.engine.confinement import PORTABLE, plan_confinement
from tests.support import write_notebook
from tests.teaching.courses import LOSES_AN_ACCENT, RIGHT_CLIP, SOLVED, refusal, succeed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the autograder is a shell script")


@pytest.fixture
def build(course, tmp_path):
    def build(*options):
        chosen = ["--exercise", "3", "--exercise", "clip-results", "--checks", "private"]
        said = succeed("gradescope", "autograder.zip", *chosen, *options, cwd=course)
        assert "30 points" in said
        root = tmp_path / "autograder"
        with zipfile.ZipFile(course / "autograder.zip") as archive:
            for script in ("setup.sh", "run_autograder"):
                assert archive.getinfo(script).external_attr >> 16 & 0o777 == 0o755
            assert not any(name.startswith("solutions") for name in archive.namelist())
            archive.extractall(root / "source")
        shutil.copy(root / "source" / "run_autograder", root)
        python = root / "venv" / "bin" / "python"
        for folder in (python.parent, root / "submission"):
            folder.mkdir(parents=True)
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        for script in (python, root / "run_autograder"):
            script.chmod(0o755)
        return root

    return build


def results_of(root):
    subprocess.run(["./run_autograder"], cwd=root, check=False)
    return json.loads((root / "results" / "results.json").read_text())


def marks(results):
    assert results["score"] == sum(test["score"] for test in results["tests"])
    assert {part["output_format"] for part in [results, *results["tests"]]} == {"text"}
    return [(t["score"], t["max_score"], t["status"], t["visibility"]) for t in results["tests"]]


def test_right_answers_in_folders_and_under_other_names(build):
    root = build()
    write_notebook(root / "submission" / "week 2" / "Untitled.ipynb", RIGHT_CLIP)
    (root / "submission" / "week 1").mkdir()
    shutil.copy(SOLVED, root / "submission" / "week 1" / "Exercise_3 (1).ipynb")
    results = results_of(root)
    assert marks(results) == [
        (20, 20, "passed", "visible"),
        (7, 7, "passed", "visible"),
        (3, 3, "passed", "after_published"),
    ]
    assert results["extra_data"]["confinement"] == plan_confinement().to_json()


def test_nothing_visible_tells_of_a_private_check(build):
    root = build()
    write_notebook(root / "submission" / "clip-results.ipynb", LOSES_AN_ACCENT)
    results = results_of(root)
    assert marks(results) == [
        (0, 20, "failed", "visible"),
        (7, 7, "passed", "visible"),
        (0, 3, "failed", "after_published"),
    ]
    assert "No file for exercise-3" in results["tests"][0]["output"]
    assert "passed, 7 of 7 points" in results["tests"][1]["output"]
    assert "PRIVATE-" not in json.dumps(results)


def test_a_damaged_file_and_a_students_own_settings(build):
    root = build()
    (root / "submission" / "exercise-3.ipynb").write_text("<!DOCTYPE html><html>")
    (root / "submission" / "pyproject.toml").write_text("[tool.agent-loop-lab.points]\nex3 = 99")
    results = results_of(root)
    assert marks(results) == [(0, 20, "failed", "visible"), (0, 10, "failed", "visible")]
    assert "unreadable" in results["tests"][0]["output"]


def test_an_empty_submission(build):
    assert [mark[0] for mark in marks(results_of(build()))] == [0, 0]


def test_there_are_results_even_if_the_grader_cannot_start(build):
    root = build()
    shutil.rmtree(root / "venv")
    assert "not your fault" in results_of(root)["output"]


def test_require_sandbox(build, monkeypatch):
    root = build("--require-sandbox")
    write_notebook(root / "submission" / "clip-results.ipynb", RIGHT_CLIP)
    monkeypatch.setenv(PORTABLE, "1")
    results = results_of(root)
    assert (results["score"], "tests" in results) == (0, False)
    assert "not your fault" in results["output"]


def test_private_checks_that_would_not_count_are_refused(course):
    options = ["--exercise", "3", "--checks", "private"]
    assert "no checks for exercise-3" in refusal("gradescope", "a.zip", *options, cwd=course)
