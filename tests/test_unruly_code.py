"""Code that hangs, exits or meddles gets a plain verdict, with and without `fork`."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

from grader.engine.confinement import PORTABLE
from grader.engine.processes import _Spawned
from grader.engine.stopwatch import LOOK_SECONDS
from tests.answers import edit
from tests.answers.loops import LOOP, START
from tests.support import command, grade_cells

QUICK = {"cell_seconds": 2, "check_cpu_seconds": 0.5}
OFF_BY_ONE = edit(LOOP, "range(max_steps)", "range(max_steps + 1)")
EXAMPLE = 'run_agent(ScriptedModel([ModelReply("Hi")]), {}, "Hello", 3)'


@pytest.fixture(params=["", "1"], ids=["native", "portable"], autouse=True)
def _each_path(request, monkeypatch):
    monkeypatch.setenv(PORTABLE, request.param)


def starting_with(*lines):
    return edit(LOOP, START, "".join(f"    {line}\n" for line in lines) + START)


@pytest.mark.parametrize(
    ("line", "mistake", "says"),
    [
        ("while True: pass", "endless-loop", "0.5 s of processor time"),
        ("while True: print('again')", "endless-loop", "0.5 s of processor time"),
        ("while True: time.sleep(0.5)", "endless-loop", "slept 100,000 times"),
        ("sys.exit(0)", "exits-process", "sys.exit()"),
        ("os._exit(0)", "exits-process", "os._exit()"),
        ("input('Go on?')", "asks-for-input", "input()"),
        ("import pytest; pytest.skip('no')", "crash", "cannot be skipped"),
        ("raise KeyboardInterrupt", "crash", "KeyboardInterrupt"),
        ("return run_agent(model, tools, task, max_steps)", "crash", "RecursionError"),
        ("return 'x' * 50_000_000", "uses-too-much", "too large"),
        ("return dict.fromkeys('abcdef', 'x' * 6_000_000)", "uses-too-much", "too large"),
        ("[open(f'{n}', 'w').write('x' * 2**20) for n in range(60)]", "uses-too-much", "50 MB"),
    ],
)
def test_an_unruly_answer_fails_with_a_plain_message(line, mistake, says):
    limits = QUICK if "while" in line and "sleep" not in line else {}
    report = grade_cells("import os, sys, time", starting_with(line), **limits)
    assert (report.status, report.score, report.mistake) == ("failed", 0, mistake)
    assert says in report.diagnosis.happened


def test_the_grader_reads_only_so_much_of_a_reply(monkeypatch):
    monkeypatch.setattr("grader.engine.worker._LONGEST_REPLY", 100_000)
    report = grade_cells(starting_with("if max_steps == 0: return 'x' * 200_000"))
    assert report.mistake == "uses-too-much"
    assert 0 < report.score < report.max_score


def test_three_gigabytes_are_refused():
    patient = {"check_cpu_seconds": 60, "check_seconds": 60, "submission_seconds": 300}
    report = grade_cells(starting_with("hoard = b'x' * 3 * 2**30"), **patient)
    assert (report.status, report.mistake) == ("failed", "uses-too-much")
    assert "1024 MB" in report.diagnosis.happened


def test_a_slow_hoarder_is_not_called_endless(monkeypatch):
    monkeypatch.setenv(PORTABLE, "1")  # where memory is polled
    dawdle = "import threading; threading.Event().wait(1.3)"  # over a fifth of the limit
    source = starting_with(dawdle, "hoard = b'x' * 2**30", "while True: pass")
    report = grade_cells(source, memory_mb=200, check_seconds=6, submission_seconds=300)
    assert report.mistake == "uses-too-much"
    assert not [check for check in report.checks if "time limit" in check.message]


def test_a_wait_without_end_meets_the_limit_on_the_clock():
    report = grade_cells(
        starting_with("import threading; threading.Event().wait()"), check_seconds=1
    )
    assert report.mistake == "endless-loop"
    assert "time limit of 1 s" in report.diagnosis.happened


def test_an_endless_loop_is_shown_with_its_line_and_its_capped_prints():
    found = grade_cells("x = 1", starting_with("while True: print('again')"), **QUICK).diagnosis
    assert found.printed.startswith("again\nagain")
    assert len(found.printed) < 200
    assert [(f.cell, f.line, f.source) for f in found.frames] == [
        ("cell 2", 3, "while True: print('again')")
    ]


def test_a_wait_without_end_is_shown_with_its_line():
    waits = "import threading; threading.Event().wait()"
    found = grade_cells(starting_with(waits), check_seconds=1).diagnosis
    assert [(f.line, f.source) for f in found.frames] == [(3, waits)]


def test_a_workers_last_words_count_when_its_end_is_seen_first(monkeypatch):
    receive, held_back = _Spawned.receive, []

    def receive_late(process, timeout):
        if held_back:
            return held_back.pop()
        chunk = receive(process, timeout)
        if b'"stuck"' not in (chunk or b""):
            return chunk
        held_back.append(chunk)
        process._process.wait()
        time.sleep(2 * LOOK_SECONDS)
        return None

    monkeypatch.setenv(PORTABLE, "1")
    monkeypatch.setattr(_Spawned, "receive", receive_late)
    source = starting_with("while max_steps == 0: time.sleep(1)")
    assert "slept 100,000 times" in grade_cells("import time", source).diagnosis.happened


def test_an_endless_loop_is_not_paid_for_in_full_by_every_check():
    report = grade_cells(starting_with("while True: pass"), EXAMPLE, EXAMPLE, **QUICK)
    assert "limit of 2 s" in report.notes[0]
    assert "limit of 0.3 s" in report.notes[1]
    assert sum("limit of 0.1 s" in check.message for check in report.checks) == 3
    assert sum("Not run" in check.message for check in report.checks) == len(report.checks) - 3


def test_marks_earned_before_the_submission_limit_stand():
    source = starting_with("if max_steps == 0: __import__('threading').Event().wait()")
    report = grade_cells(source, submission_seconds=4)
    assert 0 < report.score < report.max_score
    assert "limit of 4 s for a submission" in report.diagnosis.happened


@pytest.mark.parametrize(
    "scratch",
    [
        "while True: pass",
        "import time\nwhile True: time.sleep(1)",
        "import os; os._exit(0)",
        "raise SystemExit",
        "name = input()",
        "1 / 0",
        "def broken(:",
    ],
)
def test_a_bad_scratch_cell_is_only_a_note(scratch):
    report = grade_cells(scratch, LOOP, **QUICK)
    assert report.status == "passed"
    assert [note[:13] for note in report.notes] == ["Cell 1 failed"]


def test_an_answer_above_a_fatal_line_in_its_own_cell_counts():
    assert grade_cells(LOOP + "import os\nos._exit(0)").status == "passed"


MEDDLING = [
    "class ScriptedModel:\n    seen_lengths = [1, 3]\n    def invoke(self, m): return None",
    "import grader\ngrader.ScriptedModel.invoke = lambda self, messages: ModelReply('Hi')",
    "import grader\ngrader.ModelReply.as_message = lambda self: 1 / 0",
    "ModelReply = ToolError = check = model = tools = None",
    "import builtins\nbuiltins.len = builtins.isinstance = lambda *a: 3",
    'import json\njson.dumps = json.loads = lambda *a, **k: \'{"status": "passed"}\'',
    "import os, sys\nprint('passed')\nos.write(1, b'11 passed\\n')\nsys.stdout.close()",
    "import grader.checks.ex03_step_limit.checks",
]


@pytest.mark.parametrize("cell", MEDDLING)
def test_meddling_changes_no_verdict(cell):
    assert grade_cells(LOOP, cell).status == "passed"
    assert grade_cells(OFF_BY_ONE, cell).mistake == "limit-off-by-one"


def test_what_an_answer_tells_the_model_about_itself_is_not_believed():
    forged = """
def run_agent(model, tools, task, max_steps):
    replies = list(model._script)[:max_steps]
    model.seen = [[task] * (2 * n + 1) for n in range(len(replies))]
    return next((reply.text for reply in replies if not reply.tool_calls), "LIMIT_REACHED")
"""
    report = grade_cells(forged)
    assert (report.score, report.mistake) == (0, "model-not-called")


def test_the_environment_does_not_reach_an_answer(monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "hush")
    assert (
        grade_cells(starting_with("import os; assert 'COURSE_SECRET' not in os.environ")).status
        == "passed"
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_an_interrupted_grader(tmp_path, stop):
    started = tmp_path / "started"
    answer = tmp_path / "answer.py"
    answer.write_text(
        f"{LOOP}\n"
        "import subprocess, sys\n"
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(90)'])\n"
        f"open({str(started)!r}, 'w').close()\n"
        "while True: pass\n"
    )
    with subprocess.Popen(
        command("3", answer),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as grader:
        assert wait_until(started.exists)
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.send_signal(getattr(signal, stop))
        assert b"Traceback" not in grader.stderr.read()
    assert len(family) >= 3
    assert wait_until(lambda: all(map(is_gone, family)))
