"""What is written and printed, for a class whose names and output mean mischief."""

import codecs
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from grader.report.text import for_log, no_formula, safe_file_name
from tests.answers import edit
from tests.classroom.classes import (
    GOOD,
    KINDS,
    NAME,
    OFF_BY_ONE,
    as_canvas,
    as_folders,
    notebook,
    results,
    run_class,
    table,
    write_zip,
)

MISCHIEF = "<script>alert(1)<script> ]]> \x1b[2J ##[error]x\n::error::x"
NAMES = ["=1+1", "@SUM(A1)", "a;-2", "Лена", "лена", "::error::x", "[bold]x", "CON", MISCHIEF]
NOISY = notebook(edit(OFF_BY_ONE, "    messages = [", f"    print({MISCHIEF!r})\n    messages = ["))


@pytest.fixture(scope="module")
def mischief(tmp_path_factory):
    """The output folder, and what was printed."""
    folder = tmp_path_factory.mktemp("mischief")
    files = {NAME: NOISY, f"{MISCHIEF}.txt": b""}
    write_zip(folder / "in", {**as_folders(dict.fromkeys(NAMES, files)), "::x ##[y]": b""})
    done = run_class(folder, "--canvas", "--junit")
    return folder / "out", done.stdout + done.stderr


def test_json_keeps_names_as_they_are(mischief):
    found = results(mischief[0])
    assert found["format"] == 1
    assert sorted(student["id"] for student in found["students"]) == sorted(NAMES)


def test_the_log_holds_no_command(mischief):
    assert "[error]x" in mischief[1] and "[bold]x" in mischief[1]
    assert not re.search(r"::|##\[|\x1b", mischief[1])


def test_an_error_message_holds_no_command(tmp_path):
    message = run_class(tmp_path, source="##[error]x ::y::", status=2).stderr
    assert "[error]x" in message and not re.search(r"::|##\[", message)


def test_pages_hold_text_and_load_nothing(mischief):
    out = mischief[0]
    pages = list((out / "feedback").iterdir())
    assert len({page.name.casefold() for page in pages}) == len(NAMES)
    for path in [out / "index.html", *pages]:
        page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        assert "<script>alert(1)" in page.body.text
        assert not page.select("script, link, [src]")
        links = {out / unquote(link["href"]) for link in page.select("a")}
        assert links >= set(pages) if path.name == "index.html" else not links
        assert all(link.is_file() for link in links)


@pytest.mark.parametrize("name", ["grades.csv", "canvas.csv"])
def test_spreadsheets_hold_no_formula(mischief, name):
    cells = {cell for row in table(mischief[0] / name) for cell in row.values()}
    assert {"'=1+1", "'@SUM(A1)", "a;'-2", "Лена"} <= cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_excel_is_told_the_encoding(mischief):
    assert (mischief[0] / "grades.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_junit_is_well_formed_with_names_that_differ(mischief):
    cases = ElementTree.parse(mischief[0] / "junit.xml").findall("testsuite/testcase")
    assert len({case.get("name") for case in cases}) == len(NAMES)
    assert all("The step limit is off by one" in case.find("failure").text for case in cases)


def test_canvas_and_junit_tell_the_statuses_apart(tmp_path):
    kinds = ["right", "wrong", "stub", "empty", "pdf"]
    files = as_canvas({kind: KINDS[kind][1] for kind in kinds})
    write_zip(tmp_path / "in", {**files, f"by-hand/{NAME}": GOOD})
    assert "for 2 students" in run_class(tmp_path, "--canvas", "--junit").stdout
    out = tmp_path / "out"
    score = {student["name"]: student["score"] for student in results(out)["students"]}
    assert 0 < score["wrong"] < score["right"]
    assert (out / "canvas.csv").read_text("utf-8").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,exercise-3",
        f"Points Possible,,,,,{score['right']}",
        f"by-hand,,,by-hand,,{score['right']}",
        f"right,100,,,,{score['right']}",
        "stub,102,,,,0",
        f"wrong,101,,,,{score['wrong']}",
    ]
    cases = ElementTree.parse(out / "junit.xml").findall("testsuite/testcase")
    assert {c.get("classname"): [(e.tag, e.get("message")) for e in c] for c in cases} == {
        "by-hand": [],
        "right (100)": [],
        "wrong (101)": [("failure", "failed")],
        "stub (102)": [("skipped", "not-started")],
        "empty (103)": [("error", "unreadable")],
        "pdf (104)": [("skipped", "missing")],
    }


@pytest.mark.parametrize(
    ("guard", "text", "safe"),
    [
        (for_log, ":::a ###[b] ##vso[c]\r\n", ": : :a ## #[b] # #vso[c]\\r "),
        (for_log, "C# at 10:30", "C# at 10:30"),
        (no_formula, " =1", "' =1"),
        (no_formula, "Anne-Marie a@b.org", "Anne-Marie a@b.org"),
        (safe_file_name, "../a", "_._a"),
        (safe_file_name, "nul.x", "_nul.x"),
        (safe_file_name, "я" * 200, "я" * 60),
    ],
)
def test_guards(guard, text, safe):
    assert guard(text) == safe
