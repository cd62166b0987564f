import json

import pytest

from tests.support import grade, write_notebook
from tests.teaching.courses import NEVER_CUTS, RIGHT_CLIP, contents, refusal, succeed


def test_a_new_exercise_is_verified_and_built_as_it_is(course):
    before = contents(course)
    assert "1 exercise, 0 problems" in succeed("verify", cwd=course)
    succeed("build", cwd=course)
    assert contents(course) == before
    assert "clip-results Clip results not started" in succeed(cwd=course)


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        (RIGHT_CLIP, None),
        (NEVER_CUTS, "not-cut"),
        ("def clip(text, length): return text[-length:]", "not-cut"),
        ("def clip(text, length): return text[:length].ljust(length)", "short-text-changed"),
    ],
)
def test_its_checks_work(course, answer, mistake):
    write_notebook(course / "exercises" / "clip-results.ipynb", answer)
    report = json.loads(grade("clip-results", "--json", cwd=course).stdout)
    assert (report["status"], report["mistake"]) == ("failed" if mistake else "passed", mistake)


def test_a_numbered_exercise_gets_a_numbered_lesson(tmp_path):
    succeed("new", "Exercise_99", cwd=tmp_path)
    assert "exercise-99: ok" in succeed("verify", "99", cwd=tmp_path)


def test_it_also_arrives_in_the_workspace(course):
    (course / "workspace" / "exercises").mkdir(parents=True)
    succeed("new", "second", cwd=course)
    assert json.loads(grade("second", "--json", cwd=course).stdout)["status"] == "not-started"


def test_it_says_when_the_settings_leave_it_out(course):
    (course / "pyproject.toml").write_text("[tool.agent-loop-lab]\nexercises = [3]")
    assert 'Add "second" to `exercises`' in succeed("new", "second", cwd=course)
    assert "exercise-4 already" in refusal("new", "ex4", cwd=course)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../up", "cannot name"),
        ("3", "cannot name"),
        ("release", "a command"),
        ("exercise-3", "exercise-3 already"),
        ("clip_results", "clip-results already"),
        ("draft", "overwrite 1 file"),
    ],
)
def test_a_bad_name_changes_nothing(course, name, cause):
    (course / "solutions" / "draft.ipynb").write_text("my work")
    before = contents(course)
    assert cause in refusal("new", name, cwd=course)
    assert contents(course) == before
