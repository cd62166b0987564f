import shutil

import pytest

from tests.teaching.courses import PRIVATE, SETTINGS, succeed


@pytest.fixture(scope="session")
def first_course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    succeed("new", "clip-results", cwd=folder)
    (folder / "pyproject.toml").write_text(SETTINGS, encoding="utf-8")
    (folder / "private").mkdir()
    (folder / "private" / "clip_results.py").write_text(PRIVATE, encoding="utf-8")
    return folder


@pytest.fixture
def course(first_course, tmp_path):
    """An instructor's folder, with an exercise of their own, settings and private checks."""
    return shutil.copytree(first_course, tmp_path / "my course")
