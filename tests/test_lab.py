"""`grade lab` with a real server on loopback, and no browser."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
from dataclasses import dataclass

import httpx
import pytest
import websocket

from tests.support import command, grade

OPTIONS = [
    *["--no-browser", "--ip=127.0.0.1", "--LabApp.news_url=None"],
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
ADDRESS = re.compile(r"(http://127\.0\.0\.1:\d+)/\S*token=(\w+)")

# `grade`, with a Ctrl-C for each line of its input, and Windows' handling of that key.
WITH_CTRL_C = """
import signal, sys, threading
from grader.cli import lab, main

def press():
    for _ in sys.stdin:
        signal.raise_signal(signal.SIGINT)

if sys.platform != "win32":
    lab.confirm_ctrl_c()
threading.Thread(target=press, daemon=True).start()
sys.exit(main())
"""


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    token: str

    def ask(self, method, path):
        patient = httpx.HTTPTransport(retries=8)  # Jupyter gives its address before it listens
        with httpx.Client(transport=patient, params={"token": self.token}, timeout=120) as client:
            return client.request(method, f"{self.url}/api/{path}").raise_for_status().json()

    def type_in_terminal(self, line):
        """What a new terminal shows, once `line` has run."""
        name = self.ask("POST", "terminals")["name"]
        url = f"ws{self.url.removeprefix('http')}/terminals/websocket/{name}?token={self.token}"
        connection = websocket.create_connection(url, timeout=120, http_no_proxy=["127.0.0.1"])
        with contextlib.closing(connection):
            connection.send(json.dumps(["stdin", f"{line}; echo ended with $?\r"]))
            shown = ""
            while not re.search(r"ended with \d", shown):
                kind, text = json.loads(connection.recv())[:2]
                shown += text if kind == "stdout" else ""
        return shown


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    for name in ("_CONFIG", "_DATA", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES"):
        monkeypatch.setenv(f"JUPYTER{name}_DIR", str(tmp_path / name))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("PATH", os.defpath)  # so the environment is not active
    (tmp_path / ".profile").write_text(f"PATH={os.defpath}\n")


@contextlib.contextmanager
def started(arguments, cwd):
    """A server whose output is redirected."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with socket.create_server(("127.0.0.1", 0)) as free:
        arguments = [*arguments, *OPTIONS, f"--port={free.getsockname()[1]}"]
    with subprocess.Popen(arguments, cwd=cwd, text=True, **pipes) as process:
        try:
            found = next(filter(None, map(ADDRESS.search, process.stdout)))
            server = Server(process, *found.groups())
            server.ask("GET", "status")
            yield server
        finally:
            process.terminate()


@pytest.mark.skipif(sys.platform == "win32", reason="types into a POSIX shell")
def test_a_terminal_finds_grade_and_starts_no_second_server(tmp_path):
    with started(command("lab"), tmp_path) as server:
        assert "exercise-3" in server.type_in_terminal("grade 3")
        for folder in (".", "exercises", tmp_path / "_RUNTIME"):
            shown = server.type_in_terminal(f"cd {folder}; grade lab {' '.join(OPTIONS)}")
            assert f"{server.url}/lab?token={server.token}" in shown
            assert "ended with 0" in shown
    assert not (tmp_path / "_RUNTIME" / "workspace").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="types into a POSIX shell")
def test_the_users_own_choice_of_shell_stands(tmp_path):
    settings = {"terminado_settings": {"shell_command": ["env", "CHOSEN=mine", "sh"]}}
    (tmp_path / "_CONFIG").mkdir()
    (tmp_path / "_CONFIG/jupyter_server_config.json").write_text(
        json.dumps({"ServerApp": settings})
    )
    with started(command("lab"), tmp_path) as server:
        assert "it is mine" in server.type_in_terminal("echo it is $CHOSEN")


def test_a_workspace_has_one_server_and_another_workspace_its_own(tmp_path):
    with started(command("lab"), tmp_path) as first:
        again = grade("lab", *OPTIONS, cwd=tmp_path / "workspace" / "lessons")
        assert again.returncode == 0
        assert again.stdout.splitlines()[-1] == f"{first.url}/lab?token={first.token}"
        with started(command("lab", "other"), tmp_path) as second:
            assert second.token != first.token


def test_a_server_that_is_listed_but_gone_is_not_pointed_to(tmp_path):
    (tmp_path / "_RUNTIME").mkdir()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        listed = {"url": f"http://127.0.0.1:{deaf.getsockname()[1]}/", "token": "old"}
        listed |= {"pid": os.getpid(), "root_dir": str(tmp_path / "workspace")}
        (tmp_path / "_RUNTIME" / "jpserver-1.json").write_text(json.dumps(listed))
        with started(command("lab"), tmp_path) as server:
            assert server.token != "old"


def test_on_windows_it_takes_a_second_ctrl_c_to_stop(tmp_path):
    with started([sys.executable, "-c", WITH_CTRL_C, "lab"], tmp_path) as server:
        process = server.process
        print(file=process.stdin, flush=True)
        server.ask("GET", "status")  # which also wakes the server
        assert any("press Ctrl-C again" in line for line in process.stdout)
        assert server.ask("GET", "contents/exercises")["type"] == "directory"
        print(file=process.stdin, flush=True)
        assert "Shutting down" in process.stdout.read()
        assert process.wait() == 0
    assert not list((tmp_path / "_RUNTIME").glob("jpserver-*.json"))
