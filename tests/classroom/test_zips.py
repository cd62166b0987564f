"""A zip leads nowhere outside itself, and one past the limits is refused unread."""

import stat
import zipfile

import pytest

from grader.classroom.download import open_download
from grader.course.course import UsageError
from grader.course.limits import Limits
from tests.classroom.classes import (
    GOOD,
    NAME,
    reports,
    results,
    run_class,
    statuses,
    words,
    write_zip,
)


def test_paths_and_links_lead_nowhere(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "secret.ipynb").write_bytes(GOOD)
    outside = ["../up.py", "ada/../../../up.py", f"{tmp_path.as_posix()}/up.py", "C:/up.py"]
    files = dict.fromkeys([*outside, "..\\up.py"], b"1")
    write_zip(tmp_path / "in", files | {f"ada/{NAME}": GOOD, f"ben\\{NAME}": GOOD})
    with zipfile.ZipFile(tmp_path / "in", "a") as archive:
        link = zipfile.ZipInfo(f"link/{NAME}")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, str(tmp_path / "secret.ipynb"))
        archive.writestr(f"odd/con/a:b?{'x' * 300}.ipynb", GOOD)
    run_class(tmp_path, TMPDIR=str(tmp_path / "tmp"))
    passed = dict.fromkeys(["ada", "ben", "odd"], "passed")
    assert statuses(tmp_path / "out") == {**passed, "link": "unreadable"}
    assert [f["file"] for f in results(tmp_path / "out")["unplaced"]] == [*outside, "../up.py"]
    assert not list(tmp_path.rglob("up.py")) and not list((tmp_path / "tmp").iterdir())


def test_a_bad_member_costs_only_its_student(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.agent-loop-lab.limits]\nnotebook_mb = 1")
    path = tmp_path / "in"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"damaged/{NAME}", GOOD + b"marker")
        archive.writestr(f"fine/{NAME}", GOOD)
        archive.writestr(f"huge/{NAME}", GOOD + b" " * 2**20, zipfile.ZIP_DEFLATED)
        archive.writestr(f"bzip/{NAME}", GOOD, zipfile.ZIP_BZIP2)
        archive.writestr(f"locked/{NAME}", GOOD)
        archive.getinfo(f"locked/{NAME}").flag_bits |= 1
        archive.writestr(f"liar/{NAME}", GOOD + b" " * 2**24, zipfile.ZIP_DEFLATED)
        archive.getinfo(f"liar/{NAME}").file_size = 10
    path.write_bytes(path.read_bytes().replace(b"marker", b"MARKER"))
    run_class(tmp_path)
    found = reports(tmp_path / "out")
    assert found.pop("fine")["status"] == "passed"
    causes = {
        "damaged": "CRC",
        "huge": "1 MB",
        "bzip": "method",
        "locked": "password",
        "liar": "CRC",
    }
    for name, cause in causes.items():
        assert found[name]["status"] == "unreadable" and cause in found[name]["notes"][0]


@pytest.mark.parametrize(
    ("setting", "told"), [("zip_files = 2", "3 files"), ("zip_mb = 2", "3.0 MB")]
)
def test_past_a_limit(tmp_path, setting, told):
    (tmp_path / "pyproject.toml").write_text(f"[tool.agent-loop-lab.limits]\n{setting}")
    write_zip(tmp_path / "in", {f"{name}/{NAME}": bytes(2**20) for name in "abc"})
    message = words(run_class(tmp_path, status=2).stderr)
    assert told in message and setting.split()[0] in message
    assert not (tmp_path / "out").exists()


def test_very_many_files_are_refused_without_listing_them(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 3)  # so that a small zip is a Zip64
    path = write_zip(tmp_path / "in.zip", {str(number): b"" for number in range(9)})
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(UsageError, match="9 files"), open_download(path, Limits(zip_files=8), path):
        pass


def test_names_in_utf8_that_do_not_say_so(tmp_path):
    path = write_zip(tmp_path / "in.zip", {"12345678/a.py": b""})
    path.write_bytes(path.read_bytes().replace(b"12345678", "Лена".encode()))
    with open_download(path, Limits(), path) as download:
        assert [entry.name for entry in download.root.children()] == ["Лена"]


def test_what_is_no_class_is_refused(tmp_path):
    whole = write_zip(tmp_path / "whole.zip", {f"ada/{NAME}": GOOD}).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-30])
    (tmp_path / "empty").mkdir()
    for source, told in [("cut.zip", "whole zip"), ("empty", "no students"), ("gone", "no folder")]:
        assert told in words(run_class(tmp_path, source=source, status=2).stderr)


def test_a_flood_of_files_does_not_hide_the_notebook(tmp_path):
    scripts = {f"ada/library/module{number}.py": b"x = 1" for number in range(400)}
    write_zip(tmp_path / "in", {**scripts, f"ada/work/week/{NAME}": GOOD, f"ben/{NAME}": GOOD})
    run_class(tmp_path)
    assert statuses(tmp_path / "out") == {"ada": "passed", "ben": "passed"}
    unplaced = results(tmp_path / "out")["students"][0]["unplaced"]
    assert (len(unplaced), unplaced[-1]["file"]) == (21, "380 more files")
