"""Runs a submission's cells top to bottom, as Run All would, without a kernel."""

import ast
import binascii
import builtins
import inspect
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import grader
from grader.kit.shared import SHARED_CLASSES, SHARED_ERRORS
from grader.stage import frames
from grader.worker.definitions import is_stub, problem_with
from grader.worker.magics import parse_cell

_KIT = {name: getattr(grader, name) for name in grader.__all__}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_compile, _eval = compile, eval

Announce = Callable[[int, int, bool], None]


class Unusable(BaseException):
    """A scenario asked for a name that is missing, unwritten or of the wrong form."""


class Code:
    """The student's definitions, as a scenario sees them: `code.run_agent`."""

    def __init__(self, namespace: dict[str, Any], problems: dict[str, Any]) -> None:
        self.namespace = namespace
        self._problems = problems

    def __getattr__(self, name: str) -> Any:
        if name in self._problems or name not in self.namespace:
            raise Unusable(name)
        return self.namespace[name]


class Notebook:
    def __init__(self) -> None:
        self._module = ModuleType("__main__")
        self._namespace = vars(self._module)
        self._problems: dict[str, Any] = {}
        self._wanted: dict[str, Any] = {}
        self._written: dict[str, Any] = {}
        self._remarks: list[dict[str, Any]] = []
        self._other_names: list[str] = []
        self._future_flags = 0
        self._event_loop: Any = None
        self.code = Code(self._namespace, self._problems)

    def load(
        self,
        announce: Announce,
        wanted: dict[str, Any],
        cells: list[dict[str, Any]],
        modules: dict[str, str],
        objects: str,
    ) -> list[dict[str, Any]]:
        """Run the cells, and return the failure of each one that failed."""
        self._wanted = wanted
        sys.modules["__main__"] = self._module
        self._namespace.update(_KIT, __builtins__=builtins)
        for name, source in modules.items():
            Path(name).write_text(source, encoding="utf-8", errors="replace")
            frames.register(str(Path(name).absolute()), name, source)
        if objects and self._adopt(objects):
            return []
        failures = []
        for index, cell in enumerate(cells):
            try:
                self._run_cell(index, announce, **cell)
            except BaseException as error:
                failures.append({"cell": index, "error": frames.of_error(error)})
        self._namespace.update(SHARED_CLASSES)
        return failures

    def survey(self) -> dict[str, Any]:
        """What stands in the way of grading each wanted name."""
        for name, form in self._wanted.items():
            if problem := problem_with(self._namespace, name, **form):
                self._problems[name] = problem
        own = [
            name
            for name, value in self._namespace.items()
            if isinstance(value, FunctionType | type)
            and value.__module__ == "__main__"
            and not is_stub(value)
        ]
        return {
            "problems": self._problems,
            "stubs": [name for name in self._wanted if is_stub(self._namespace.get(name))],
            "others": [name for name in own + self._other_names if name not in self._wanted],
            "remarks": self._remarks,
        }

    def _adopt(self, objects: str) -> bool:
        """Take over the objects of a running notebook. If that fails, its cells are run."""
        try:
            definitions, sources, self._other_names = pickle.loads(binascii.a2b_base64(objects))
        except BaseException:
            return False
        for source in sources:
            frames.register(*source)
        self._namespace.update(definitions)
        for value in definitions.values():
            for member in vars(value).values() if isinstance(value, type) else [value]:
                if isinstance(member, FunctionType) and member.__module__ == "__main__":
                    member.__globals__.update(SHARED_CLASSES)
        return True

    def _run_cell(
        self, index: int, announce: Announce, label: str, source: str, stop_at: int | None
    ) -> None:
        """`stop_at` is the statement at which this cell cost an earlier worker its life."""
        if stop_at == 0:
            return
        announce(index, 0, True)
        filename = f"<{label} #{index}>"
        frames.register(filename, label, source)
        tree, skipped = parse_cell(source, filename)
        self._remarks += [{"cell": index, "skipped": line[:60]} for line in skipped[:1]]
        compiled = [self._compile(statement, filename) for statement in tree.body]
        for number, (statement, code) in enumerate(zip(tree.body, compiled, strict=True), 1):
            if number == stop_at:
                return
            announce(index, number, isinstance(statement, _DEFINITIONS))
            outcome = _eval(code, self._namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                self._await(outcome)
            if isinstance(statement, ast.ClassDef) and statement.name in SHARED_ERRORS:
                self._namespace[statement.name] = SHARED_ERRORS[statement.name]
            self._keep_written(index)

    def _compile(self, statement: ast.stmt, filename: str) -> CodeType:
        flags = self._future_flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code: CodeType = _compile(ast.Module([statement], []), filename, "exec", flags, True)
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            self._future_flags |= code.co_flags & ~inspect.CO_NOFREE
        return code

    def _await(self, coroutine: Any) -> None:
        from grader.stage.fake_time import FakeTimeLoop

        self._event_loop = self._event_loop or FakeTimeLoop()
        self._event_loop.run_until_complete(coroutine)

    def _keep_written(self, index: int) -> None:
        """A leftover copy of the stub, or a stray variable, does not undo an answer above it."""
        for name in self._wanted:
            value = self._namespace.get(name)
            if value is self._written.get(name):
                continue
            if callable(value) and not is_stub(value):
                if name in self._written:
                    self._remarks.append({"cell": index, "redefined": name})
                self._written[name] = value
            elif name in self._written:
                self._namespace[name] = self._written[name]
                self._remarks.append({"cell": index, "kept": name})
