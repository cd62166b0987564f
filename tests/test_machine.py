"""A busy or faulty machine never costs a student marks."""

import json
import os
import subprocess
import sys
import tempfile

import pytest

from tests.answers import edit
from tests.answers.loops import LOOP, START
from tests.classroom.classes import NAME, as_folders, notebook, reports, run_class, write_folder
from tests.support import command, grade_cells

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
WORKS = "import time\nbegan = time.process_time()\nwhile time.process_time() < began + 0.4: pass"
WAITS = "__import__('threading').Event().wait()"
TIGHT = {"cell_seconds": 1, "check_seconds": 1, "submission_seconds": 2}
SETTINGS = "[tool.agent-loop-lab.limits]\n" + "\n".join(f"{k} = {v}" for k, v in TIGHT.items())


@pytest.fixture
def crowded():
    """This process and its children share one core with eight that never rest."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    spin = [
        sys.executable,
        "-c",
        "import time\nend = time.time() + 120\nwhile time.time() < end: 0",
    ]
    # A session each, as the workers have, since Linux may share a core out by session.
    crowd = [subprocess.Popen(spin, start_new_session=True) for _ in range(8)]
    yield
    for process in crowd:
        process.kill()
        process.wait()
    os.sched_setaffinity(0, cores)


@on_linux
def test_waiting_for_a_core_is_not_counted(crowded):
    report = grade_cells(
        WORKS + "\nEND = 'LIMIT_REACHED'", edit(LOOP, '"LIMIT_REACHED"', "END"), **TIGHT
    )
    assert (report.status, report.notes) == ("passed", [])


def test_a_report_that_the_clock_ended_is_tried_again(tmp_path):
    mark = f"__import__('pathlib').Path({str(tmp_path / 'waited')!r})"
    once = f"    if not {mark}.exists(): {mark}.touch(); {WAITS}\n"
    report = grade_cells(edit(LOOP, START, once + START), check_seconds=1)
    assert (report.status, report.clock_stopped) == ("passed", False)


def test_it_is_never_kept_for_the_next_run_and_an_endless_loop_is(tmp_path):
    answers = {"waits": f"if max_steps == 0: {WAITS}", "spins": "while max_steps == 0: pass"}
    students = {
        who: {NAME: notebook(edit(LOOP, START, f"    {line}\n{START}"))}
        for who, line in answers.items()
    }
    write_folder(tmp_path / "in", as_folders(students))
    (tmp_path / "pyproject.toml").write_text(SETTINGS + "\ncheck_cpu_seconds = 0.3")
    run_class(tmp_path)
    found = reports(tmp_path / "out")
    assert {who: r["clock_stopped"] for who, r in found.items()} == {"waits": True, "spins": False}
    assert "Kept 1 " in run_class(tmp_path).stdout


def test_a_temporary_folder_that_is_gone_is_the_graders_fault(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    report = grade_cells(LOOP)
    assert report.status == "grader-error"
    assert (
        "WinError 3" if sys.platform == "win32" else "No such file"
    ) in report.diagnosis.happened


def with_small_disk(folder, size, *arguments):
    """Run `grade` with a temporary folder of this size, in a mount namespace of its own."""
    (folder / "disk").mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size={size} none disk && TMPDIR="$PWD/disk" exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if sys.platform != "linux" or subprocess.run([*private, "true"], cwd=folder).returncode:
        pytest.skip("no disk can be mounted here")
    return subprocess.run(
        [*private, *command(*arguments)], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "files",
    [
        {NAME: notebook(LOOP), "data.csv": bytes(300_000)},
        {
            NAME: notebook(
                "open('x', 'w').write(' ' * 300_000)",
                "%%writefile mine.py" + LOOP,
                "from mine import *",
            )
        },
    ],
    ids=["for the copy", "for what the code writes"],
)
def test_a_full_temporary_folder_is_the_graders_fault(tmp_path, files):
    write_folder(tmp_path / "in" / "ada", files)
    alone = json.loads(with_small_disk(tmp_path, "200k", "3", "in/ada", "--json").stdout)
    done = with_small_disk(tmp_path, "200k", "class", "in", "--out", "out", "--exercise", "3")
    assert done.returncode == 3, done.stderr
    for report in (alone, reports(tmp_path / "out")["ada"]):
        assert report["status"] == "grader-error"
        assert "No space left" in report["notes"][0]
    run_class(tmp_path)
    assert reports(tmp_path / "out")["ada"]["status"] == "passed"
