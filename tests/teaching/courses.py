"""What these tests share: an instructor's folder, and answers to its exercises."""

from pathlib import Path

from tests.support import ROOT, grade

SOLVED = ROOT / "solutions" / "exercise-3.ipynb"
RIGHT_CLIP = "def clip(text, length):\n    return text[:length]"
NEVER_CUTS = "def clip(text, length):\n    return text"
LOSES_AN_ACCENT = "def clip(text, length):\n    return text.replace('à', 'a')[:length]"

SETTINGS = """
[tool.agent-loop-lab.points]
exercise-3 = 20
exercise-4 = 30
clip-results = 10

[tool.agent-loop-lab.limits]
cell-seconds = 60.5
"""
PRIVATE = '''
def test_accents(student):
    """PRIVATE-NAME"""
    assert student.run(lambda code: code.clip("déjà vu", 4)) == "déjà", "PRIVATE-DETAIL"
'''


def succeed(*arguments, cwd, **environment):
    done = grade(*arguments, cwd=cwd, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def refusal(*arguments, cwd):
    done = grade(*arguments, cwd=cwd)
    assert done.returncode == 2, done.stdout + done.stderr
    return " ".join(done.stderr.split())


def contents(folder: Path):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in files if p.is_file()}
