"""Made-up classes, in the forms in which they reach an instructor."""

import csv
import io
import json
import zipfile

from tests.answers import edit, solution
from tests.support import ROOT, grade, notebook_json


def notebook(*cells):
    return json.dumps(notebook_json(*cells), indent=1).encode()


RIGHT = solution("exercise-3")
OFF_BY_ONE = edit(RIGHT, "range(max_steps)", "range(max_steps + 1)")
GOOD, WRONG = notebook(RIGHT), notebook(OFF_BY_ONE)
STUB = (ROOT / "exercises" / "exercise-3.ipynb").read_bytes()
NAME = "exercise-3.ipynb"

KINDS = {
    "right": ("passed", {NAME: GOOD}),
    "wrong": ("failed", {NAME: WRONG}),
    "stub": ("not-started", {NAME: STUB}),
    "stub and copy": ("not-started", {NAME: STUB, "exercise-3-Copy1.ipynb": GOOD}),
    "renamed": ("passed", {"Exercise_3 (1).ipynb": GOOD}),
    "sent again": ("passed", {"exercise-3-1.ipynb": GOOD}),
    "untitled": ("passed", {"Untitled.ipynb": GOOD}),
    "saved by a browser": ("passed", {f"{NAME}.json": GOOD}),
    "script": ("passed", {"homework.py": RIGHT.encode()}),
    "helper": ("passed", {NAME: notebook("from mine import *"), "mine.py": RIGHT.encode()}),
    "windows": ("passed", {NAME: b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n")}),
    "magics": ("passed", {NAME: notebook("!pip install x", "input()", "%%time\n" + RIGHT)}),
    "exits": ("passed", {NAME: notebook("import os; os._exit(0)", RIGHT)}),
    "markdown": ("failed", {NAME: notebook(("markdown", RIGHT))}),
    "syntax": ("failed", {NAME: notebook(edit(RIGHT, "max_steps):", "max_steps)"))}),
    "empty": ("unreadable", {NAME: b""}),
    "cut off": ("unreadable", {NAME: GOOD[:300]}),
    "cut off and untitled": ("unreadable", {"Untitled.ipynb": GOOD[:300]}),
    "html": ("unreadable", {NAME: b"<!DOCTYPE html><html></html>"}),
    "conflict": ("unreadable", {NAME: b"{\n<<<<<<< HEAD\n=======\n>>>>>>> main\n}"}),
    "pdf": ("missing", {"essay.pdf": b"%PDF-1.4"}),
    "other code": ("missing", {"notes.ipynb": notebook("print(1)")}),
}
"""The status that each kind of hand-in must get, and its files."""


def as_folders(students):
    """`students` has the files of each name. The result has the content of each path."""
    return {
        f"{who}/{name}": data for who, files in students.items() for name, data in files.items()
    }


def as_canvas(students):
    return {
        f"{who.replace(' ', '')}_{id}_{id * 10 + upload}_{name}": data
        for id, (who, files) in enumerate(students.items(), 100)
        for upload, (name, data) in enumerate(files.items())
    }


def as_moodle(students):
    numbered = enumerate(students.items(), 100)
    return as_folders({f"{who}_{id}_assignsubmission_file": files for id, (who, files) in numbered})


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def worksheet(names, maximum="100.00"):
    text = io.StringIO()
    writer = csv.writer(text)
    header = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed"
    writer.writerow([*header.split(","), "Last modified (grade)", "Feedback comments"])
    for id, name in enumerate(names, 100):
        person = [f"Participant {id}", name, f"s{id}@example.org"]
        writer.writerow([*person, "Submitted for grading", "", maximum, "Yes", "-", ""])
    return ("\ufeff" + text.getvalue()).encode()


def run_class(folder, *options, source="in", out="out", status=0, **environment):
    done = grade("class", source, "--out", out, "--jobs", 2, *options, cwd=folder, **environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def results(out):
    return json.loads((out / "results.json").read_text("utf-8"))


def reports(out):
    """Each student's first report, by their name."""
    return {student["name"]: student["reports"][0] for student in results(out)["students"]}


def statuses(out):
    return {name: report["status"] for name, report in reports(out).items()}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def words(text):
    """Text without its line breaks."""
    return " ".join(text.split())
