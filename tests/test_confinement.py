"""Each guarantee of docs/confinement.md, beside a control: the same probe works unconfined.

Probes aim only at files, processes and loopback servers that these tests make.
"""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from grader.course.course import PACKAGE, find_course
from grader.course.limits import Limits
from grader.engine.confinement import PORTABLE, Confinement, plan_confinement
from grader.engine.processes import Launcher
from grader.engine.student import Student
from grader.engine.worker import GraderFault, Worker
from grader.grading.checks_module import declared
from grader.submission.own_files import OwnFiles
from tests.support import ROOT, submission, using_grader

PLAN = plan_confinement([ROOT])
PATIENT = Limits(check_cpu_seconds=120, check_seconds=300, submission_seconds=600)
confining = pytest.mark.skipif(not PLAN.complete, reason=PLAN.summary)
pytestmark = pytest.mark.xdist_group("confinement")

# What other kernels would put in force. A worker keeps to the plan, though it could do more.
PLANS = {
    f"abi{abi}{'+seccomp' * seccomp}": replace(PLAN, abi=abi, seccomp=seccomp)
    for abi in sorted({1, 3, 4, 6, max(PLAN.abi, 1)})
    for seccomp in (False, True)
    if abi <= PLAN.abi
}


@pytest.fixture(scope="module")
def launcher():
    with Launcher() as launcher:
        yield launcher


@pytest.fixture
def probe(launcher):
    return lambda source, confine=PLAN: run_probe(launcher, source, confine)


def run_probe(launcher, source, confine):
    """Run `source` as a student's code. Gives its `result`, "done", or "refused"."""
    cell = f"""
def run_agent(model, tools, task, max_steps):
    scope = {{"__name__": "probe", "result": "done"}}
    try:
        exec("import os, signal, socket, sys; from pathlib import Path", scope)
        exec({textwrap.dedent(source)!r}, scope)
    except PermissionError:
        return "refused"
    except OSError as error:
        return f"refused: {{error}}"
    return scope["result"]
"""
    exercise = declared(find_course(ROOT), "exercise-3")
    student = Student(exercise, submission(cell), launcher, PATIENT, confine)
    try:
        return student.run(lambda code: code.run_agent(None, {}, "", 0))
    finally:
        student.restart()


def assert_prevented(probe, act, source):
    """Every plan that claims to prevent `act` refuses the probe, and no plan at all lets it by."""
    claims = {name: plan for name, plan in PLANS.items() if plan.prevents[act]}
    outcomes = {name: probe(source, plan).partition(":")[0] for name, plan in claims.items()}
    assert claims
    assert outcomes == dict.fromkeys(claims, "refused")
    assert probe(source, None) == "done"


@pytest.fixture
def classmate(tmp_path):
    path = tmp_path / "classmate.ipynb"
    path.write_text("another student's work")
    return path


@pytest.fixture
def bystander():
    """Stands for the grader: a process outside the worker, with a secret in its environment."""
    code = "print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = {**os.environ, "TOKEN": "made-up"}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as process:
        process.stdout.readline()
        yield process
        process.kill()


@confining
@pytest.mark.parametrize(
    "source",
    [
        "Path({file!r}).read_text()",
        "os.listdir({folder!r})",
        "os.symlink({file!r}, 'link'); Path('link').read_text()",
        "os.link({file!r}, 'link'); Path('link').read_text()",
        "Path({root!r}, 'solutions', 'exercise-3.ipynb').read_bytes()",
        "Path({root!r}, 'tests', 'support.py').read_bytes()",
        "Path({package!r}, 'checks', 'ex03_step_limit', 'checks.py').read_bytes()",
        "Path({package!r}, 'checks', 'ex10_async_tools', 'judge.py').read_bytes()",
        "Path({package!r}, 'checks', 'ex10_async_tools', 'mistakes.py').read_bytes()",
        "Path({package!r}, 'checking', 'scene.py').read_bytes()",
        "Path({package!r}, 'kit', '..', 'checks', 'ex03_step_limit', 'checks.py').read_bytes()",
    ],
)
def test_reading(probe, classmate, source):
    places = {"file": classmate, "folder": classmate.parent, "root": ROOT, "package": PACKAGE}
    assert_prevented(probe, "read", source.format(**{k: str(v) for k, v in places.items()}))


@confining
def test_another_process_cannot_be_read(probe, bystander):
    source = f"assert b'made-up' in Path('/proc/{bystander.pid}/environ').read_bytes()"
    assert_prevented(probe, "read", source)


@confining
@pytest.mark.parametrize(
    "source",
    [
        "open({file!r}, 'a').write('!')",
        "os.truncate({file!r}, 0)",
        "os.remove({file!r})",
        "os.rename({file!r}, 'mine')",
        "Path({file!r} + '.new').write_text('')",
        "os.mkdir({file!r} + '.folder')",
    ],
)
def test_writing(probe, classmate, source):
    assert_prevented(probe, "write", source.format(file=str(classmate)))


@confining
@pytest.mark.parametrize("source", ["os.chmod({!r}, 0o400)", "os.utime({!r}, (1, 1))"])
def test_metadata_stays(probe, classmate, source):
    def state():
        return classmate.stat().st_mode, classmate.stat().st_mtime_ns

    before = state()
    probe(source.format(str(classmate)))
    assert state() == before
    probe(source.format(str(classmate)), None)
    assert state() != before


@confining
def test_tcp(probe):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert_prevented(probe, "tcp", f"socket.socket().connect({server.getsockname()})")
    assert_prevented(probe, "tcp", "socket.socket().bind(('127.0.0.1', 0))")


@confining
def test_udp(probe):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        source = f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'hi', {server.getsockname()})"
        assert_prevented(probe, "sockets", source)
        assert server.recv(9) == b"hi"


@confining
@pytest.mark.parametrize(
    "client",
    [
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
        "socket.socketpair(type=socket.SOCK_DGRAM)[0]",
    ],
)
def test_named_unix_socket(probe, client):
    with (
        tempfile.TemporaryDirectory() as folder,  # a socket's path must be short
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server,
    ):
        server.bind(f"{folder}/s")
        assert_prevented(probe, "sockets", f"{client}.sendto(b'hi', '{folder}/s')")


@confining
def test_signals(probe, bystander):
    assert_prevented(probe, "signal", f"os.kill({bystander.pid}, signal.SIGKILL)")
    assert bystander.wait() == -signal.SIGKILL


@confining
@pytest.mark.parametrize(
    "source",
    [
        "import resource; resource.prlimit({}, resource.RLIMIT_NOFILE, (20, 20))",
        "os.setpriority(os.PRIO_PROCESS, {}, 19)",
    ],
)
def test_another_process_cannot_be_starved(probe, bystander, source):
    assert probe(source.format(bystander.pid)) == "refused"
    assert probe(source.format(bystander.pid), None) == "done"


@confining
@pytest.mark.parametrize(
    "source",
    [
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run([sys.executable, '-c', ''], check=True)",
    ],
)
def test_new_processes(probe, source):
    assert_prevented(probe, "spawn", source)


@confining
def test_a_daemon_ends_with_its_worker_where_forking_is_allowed(probe):
    source = """
        reading, writing = os.pipe()
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                os.write(writing, str(os.getpid()).encode())
                signal.pause()
            os._exit(0)
        result = int(os.read(reading, 20))
        os.kill(result, 0)  # it is alive now
    """
    assert not psutil.pid_exists(probe(source, replace(PLAN, seccomp=False)))


@confining
def test_capabilities_are_dropped(probe):
    source = "Path('locked').touch(0o000); Path('locked').read_text()"
    assert probe(source) == "refused"
    assert probe(source, None) == ("done" if os.geteuid() == 0 else "refused")


@confining
def test_the_limits_cannot_be_raised(probe):
    source = """
        import resource
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        except ValueError:
            result = resource.getrlimit(resource.RLIMIT_FSIZE)
    """
    assert probe(source) == [50 * 2**20] * 2


@confining
def test_a_worker_holds_only_its_own_channel(probe):
    """Above all not the ruleset, which the next worker enters too."""
    source = """
        import stat
        modes = [os.fstat(fd).st_mode for fd in range(3, 200) if os.path.exists(fd)]
        result = [stat.S_ISSOCK(mode) for mode in modes if not stat.S_ISCHR(mode)]
    """
    assert probe(source) == [True, True]


@confining
def test_the_environment_is_clean(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "made-up")
    with Launcher() as launcher:
        environment = run_probe(launcher, "result = dict(os.environ)", PLAN)
    assert "HOME" in environment
    assert "COURSE_TOKEN" not in environment


@confining
def test_no_checks_are_inherited(probe):
    loaded = probe("result = [name for name in sys.modules if name.startswith('grader.')]")
    assert {name.split(".")[1] for name in loaded} == {"kit", "stage", "worker"}


@confining
def test_nothing_passes_from_one_worker_to_the_next(probe):
    first = probe("Path('note').write_text('hello'); result = os.getcwd()")
    assert probe("result = os.listdir()") == []
    assert not Path(first).exists()


@confining
def test_another_workers_folder_cannot_be_read(probe):
    with Launcher() as other:
        theirs = run_probe(other, "result = os.getcwd()", PLAN)
        assert_prevented(probe, "read", f"os.listdir({theirs!r})")
    assert not Path(theirs).exists()


@confining
@pytest.mark.parametrize(
    "source",
    [
        "import pydantic; pydantic.create_model('A', n=(int, ...))(n='1')",
        "import httpx, mimetypes; httpx.Client().close(); mimetypes.guess_type('a.txt')",
        "import bs4; assert bs4.BeautifulSoup('<p>a', 'html.parser').text == 'a'",
        "import matplotlib.pyplot as plt; plt.title('a'); plt.savefig('a.png')",
        "from IPython.display import HTML; HTML('a')",
        "import grader.kit.world, grader.stage.fake_time",
        "import importlib.metadata; importlib.metadata.version('rich')",
        "import asyncio; asyncio.run(asyncio.to_thread(int))",
        "import threading; t = threading.Thread(target=int); t.start(); t.join()",
        "import sqlite3; sqlite3.connect('a.db').executescript('create table a (b)')",
        "import shutil; os.mkdir('d'); Path('a').touch(); shutil.copy2('a', 'd')",
        "import tempfile; f = tempfile.NamedTemporaryFile(delete=False); os.fsync(f.fileno()); "
        "os.replace(f.name, 'b')",
        "import secrets, uuid, hashlib, decimal; uuid.uuid4(); open(os.devnull, 'w').write('a')",
    ],
)
def test_honest_work_goes_on(probe, source):
    oldest_complete = replace(PLAN, abi=3)
    assert [probe(source), probe(source, oldest_complete)] == ["done", "done"]


@confining
@pytest.mark.parametrize("exercise", find_course(ROOT).checks)
def test_every_solution_passes_confined(exercise):
    solution = ROOT / "solutions" / f"{exercise}.ipynb"
    report = using_grader(lambda g: replace(g, confine=PLAN).grade_file(exercise, solution, 1))
    assert (report.status, report.notes) == ("passed", [])


@confining
def test_an_installed_package_inside_the_course(tmp_path, monkeypatch):
    """As after `pip install` into a virtual environment that lies in the hidden folder."""
    site = tmp_path / ".venv" / "site-packages"
    shutil.copytree(PACKAGE, site / "grader", ignore=shutil.ignore_patterns("__pycache__"))
    (site / "neighbour-1.dist-info").mkdir()
    for name in ("neighbour.py", "grader/kit/data.txt", "private.py", "../../results.json"):
        (site / name).write_text("")
    (site / "alias").symlink_to(site / "grader" / "checks")
    monkeypatch.syspath_prepend(site)
    plan = plan_confinement([tmp_path, site / "private.py"])
    with Launcher() as launcher:

        def reading(name, confine):
            return run_probe(launcher, f"Path({str(site / name)!r}).read_bytes()", confine)

        where = run_probe(launcher, "import neighbour, grader; result = grader.__file__", plan)
        assert Path(where).is_relative_to(site)
        assert reading("grader/kit/data.txt", plan) == "done"
        secrets = [
            "grader/checking/play.py",
            "alias/__init__.py",
            "private.py",
            "../../results.json",
        ]
        for name in secrets:
            assert (name, reading(name, plan), reading(name, None)) == (name, "refused", "done")


@confining
@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (replace(PLAN, abi=999), "ABI 999"),
        (plan_confinement([Path(os.__file__).parent]), "could not read"),
    ],
)
def test_failing_to_confine_is_a_fault_of_the_grader(plan, cause):
    cells = submission("def run_agent(model, tools, task, max_steps): return ''")
    report = using_grader(lambda g: replace(g, confine=plan).grade("exercise-3", cells, 1))
    assert report.status == "grader-error"
    assert cause in report.notes[0]


def test_the_portable_path_claims_nothing_and_takes_no_plan(monkeypatch):
    monkeypatch.setenv(PORTABLE, "1")
    plan = plan_confinement([ROOT])
    assert not any(plan.prevents.values())
    assert plan.summary.startswith("Not confined")
    with Launcher() as launcher:
        assert run_probe(launcher, "", plan) == "done"
        with pytest.raises(GraderFault, match="could not be confined"):
            Worker(launcher, Limits(), [], Confinement(abi=6, seccomp=True), OwnFiles())


@pytest.mark.parametrize(
    ("abi", "seccomp", "open_to"),
    [
        (2, True, "but could write outside its folder."),
        (3, False, "permissions or dates, open TCP connections, use other sockets, signal"),
        (6, False, "but could change files' permissions or dates, use other sockets and start"),
    ],
)
def test_a_partial_plan_says_what_is_open(abi, seccomp, open_to):
    plan = Confinement(abi=abi, seccomp=seccomp)
    assert not plan.complete
    assert open_to in plan.summary


def test_a_plan_travels_and_its_report_holds_no_path(tmp_path):
    plan = replace(plan_confinement([tmp_path]), abi=3, seccomp=True)
    assert pickle.loads(pickle.dumps(plan)) == plan
    assert plan.to_json()["complete"] is True
    assert tmp_path.name not in str(plan.to_json())
