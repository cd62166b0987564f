"""Picks one definition out of a notebook, with what it needs and none of the experiments."""

import ast
import posixpath
import re
import symtable
from collections.abc import Sequence

from grader.submission.answers import holds_answer
from grader.submission.cells import Cell, Submission, Unreadable
from grader.submission.own_files import OwnFiles
from grader.submission.read import cells_in
from grader.worker.magics import parse_cell

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def source_of(submission: Submission, names: list[str]) -> str:
    """The top-level statements that define `names`, and those that they rely on, in order."""
    statements = _statements(submission.cells, submission.files)
    needed = set(names)
    kept: set[int] = set()
    while more := {at for at, s in enumerate(statements) if _binds(s) & needed} - kept:
        kept |= more
        for at in more:
            needed |= _uses(statements[at])
    kept |= {at for at, statement in enumerate(statements) if "*" in _binds(statement)}
    lines = ["from grader import *", *(ast.unparse(statements[at]) for at in sorted(kept))]
    futures = [ast.unparse(statement) for statement in statements if _is_future(statement)]
    return "\n\n".join(futures + lines)


def _statements(cells: Sequence[Cell], files: OwnFiles) -> list[ast.stmt]:
    """Those of a file that is `%run` stand in the magic's place."""
    statements = []
    for cell in cells:
        for name in re.findall(r"""(?m)^%run +(?:-\w +)*["']?([^\s"']+)""", cell.source):
            statements += _statements(_cells_in(name, files), OwnFiles())
        try:
            statements += parse_cell(cell.source, "")[0].body if cell.kind == "code" else []
        except (SyntaxError, ValueError):
            continue
    return [statement for statement in statements if not _is_stub(statement)]


def _cells_in(name: str, files: OwnFiles) -> Sequence[Cell]:
    path = posixpath.normpath(posixpath.join(files.folder, name))
    path = path if path in files.contents else f"{path}.py"
    try:
        return cells_in(files.contents.get(path, b""), path)
    except Unreadable:
        return ()


def _is_stub(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return not holds_answer(ast.unparse(statement), statement.name)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _binds(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    return set()


def _uses(statement: ast.stmt) -> set[str]:
    """The global names in a statement, leaving out its parameters and local variables."""
    tables, used = [symtable.symtable(ast.unparse(statement), "", "exec")], set()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return used
