import io
import json
import shutil
import subprocess
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from grader.teaching.wheel import WHEEL
from tests.support import ROOT, grade, write_notebook
from tests.teaching.courses import PRIVATE, RIGHT_CLIP, SOLVED, contents, refusal, succeed

CHOICE = ["--exercise", "clip-results", "--exercise", "3"]


def unpacked(files):
    with zipfile.ZipFile(io.BytesIO(files[WHEEL])) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


def test_it_holds_what_was_chosen_and_nothing_secret(course, tmp_path):
    (course / "checks" / "exercise_3.py").write_text(PRIVATE, encoding="utf-8")  # a wrong place
    write_notebook(course / "exercises" / "my-try.ipynb", RIGHT_CLIP)
    succeed("release", tmp_path / "out", *CHOICE, cwd=course)
    files = contents(tmp_path / "out")
    assert [n for n in sorted(files) if n.startswith(("exercises", "checks", "solutions"))] == [
        "checks/clip_results.py",
        "exercises/clip-results.ipynb",
        "exercises/exercise-3.ipynb",
    ]
    lessons = {name.removeprefix("lessons/") for name in files}
    assert {"00-start-here.ipynb", "03-the-step-limit.ipynb", "clip-results.ipynb"} <= lessons
    assert "04-failure-modes.ipynb" not in lessons
    for name, content in {**files, **unpacked(files)}.items():
        assert b"PRIVATE-" not in content, name
        assert not name.endswith(".ipynb") or b"BEGIN SOLUTION" not in content, name
    assert tomllib.loads(files["pyproject.toml"].decode())["tool"]["agent-loop-lab"] == {
        "exercises": ["exercise-3", "clip-results"],
        "points": {"exercise-3": 20, "clip-results": 10},
        "limits": {"cell_seconds": 60.5},
    }
    assert f"pip install ./{WHEEL}" in files["README.md"].decode()


def test_it_never_overwrites(course, tmp_path):
    out = tmp_path / "out"
    succeed("release", out, *CHOICE, cwd=course)
    write_notebook(out / "exercises" / "clip-results.ipynb", RIGHT_CLIP)
    (out / "README.md").unlink()
    before = contents(out)
    assert "exercises/clip-results.ipynb" in refusal("release", out, *CHOICE, cwd=course)
    assert contents(out) == before


def test_a_failed_release_leaves_no_file(course, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "vendor").write_text("a file, where a folder must go")
    assert "cannot be written" in refusal("release", tmp_path / "out", *CHOICE, cwd=course)
    assert list(contents(tmp_path / "out")) == ["vendor"]


def test_what_would_give_an_answer_away_is_refused(course, tmp_path):
    assert "holds solutions/" in refusal("release", ".", cwd=course)
    stub = write_notebook(course / "exercises" / "clip-results.ipynb", RIGHT_CLIP)
    assert "not an untouched stub" in refusal("release", tmp_path / "out", *CHOICE, cwd=course)
    stub.unlink()
    assert "has no stub" in refusal("release", tmp_path / "out", *CHOICE, cwd=course)
    assert not (tmp_path / "out").exists()


def test_the_checkout_can_be_released(tmp_path):
    succeed("release", tmp_path, "--exercise", "3", cwd=ROOT)
    assert "exercise-3 The step limit not started 0 of 1 passed" in succeed(cwd=tmp_path)
    metadata = next(v for k, v in unpacked(contents(tmp_path)).items() if k.endswith("METADATA"))
    for needed in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        assert f"Requires-Dist: {needed}\n" in metadata.decode()
    assert grade("4", cwd=tmp_path).returncode == 2


@pytest.mark.xdist_group("installed")
def test_the_wheel_installs_and_can_do_it_all_again(course, tmp_path):
    """With no network: the other packages come from the environment that runs the tests."""
    out, empty, place = tmp_path / "out", tmp_path / "empty", tmp_path / "out" / ".venv"
    succeed("release", out, *CHOICE, cwd=course)
    venv.create(place, with_pip=True)
    paths = sysconfig.get_paths("venv", vars={"base": place, "platbase": place})

    def run(program, *arguments, cwd):
        command = [Path(paths["scripts"], program), *arguments]
        done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return " ".join(done.stdout.split())

    run("python", "-m", "pip", "install", "--no-index", "--no-deps", WHEEL, cwd=out)
    Path(paths["purelib"], "others.pth").write_text(sysconfig.get_path("purelib"))
    assert ".venv" in run("python", "-c", "import grader; print(grader.__file__)", cwd=out)

    shutil.copy(SOLVED, out / "exercises")
    write_notebook(out / "exercises" / "clip-results.ipynb", RIGHT_CLIP)
    assert "2 of 2 passed, 30 of 30 points" in run("grade", "actions", cwd=out)
    run("grade", "reset", "clip-results", cwd=out)
    assert "1 of 2 passed" in run("grade", cwd=out)

    empty.mkdir()
    run("grade", "new", "mine", cwd=empty)
    assert "1 exercise, 0 problems" in run("grade", "verify", cwd=empty)
    assert (
        json.loads(run("grade", "mine", "solutions/mine.ipynb", "--json", cwd=empty))["score"] == 3
    )
    run("grade", "release", "again", "--exercise", "mine", "--exercise", "3", cwd=empty)
    first, second = (unpacked(contents(folder)) for folder in (out, empty / "again"))
    assert {k: v for k, v in first.items() if "material" not in k and "RECORD" not in k} == {
        k: v for k, v in second.items() if "material" not in k and "RECORD" not in k
    }
