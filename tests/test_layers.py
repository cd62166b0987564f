"""Each part of the package imports only from the parts before it. See docs/architecture.md."""

import re

import pytest

from tests.support import ROOT

LAYERS = [
    {"kit"},
    {"worker", "stage"},
    {"submission"},
    {"report"},
    {"course"},
    {"engine", "checks"},
    {"classroom"},
    {"teaching"},
    {"cli"},
]
PARTS = sorted(path.parent.name for path in ROOT.glob("grader/*/__init__.py"))


@pytest.mark.parametrize("part", PARTS)
def test_imports_go_one_way(part):
    [layer] = [at for at, parts in enumerate(LAYERS) if part in parts]
    allowed = set().union(*LAYERS[: layer + 1])
    for path in (ROOT / "grader" / part).rglob("*.py"):
        imported = re.findall(r"^ *(?:from|import) grader\.(\w+)", path.read_text("utf-8"), re.M)
        assert set(imported) <= allowed, path
