"""What `get_ipython()` gives in a worker: the magics that change what Python code finds."""

import importlib
import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

RunCode = Callable[[str | bytes, str, dict[str, Any]], None]
"""Runs some source, which has this label, in this namespace."""

LINE_MAGICS = ("run", "cd", "env", "set_env")
CELL_MAGICS = ("writefile", "file")


class Shell:
    def __init__(self, namespace: dict[str, Any], run_code: RunCode) -> None:
        self._namespace, self._run_code = namespace, run_code

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None

    def run_line_magic(self, name: str, line: str, *_: Any) -> None:
        if name not in LINE_MAGICS:
            return
        options, words = self._read(line)
        if name == "run":
            self._run(Path(words[0]), shares_names="-i" in options)
        elif name == "cd" and words:
            os.chdir(words[0])
        elif setting := re.fullmatch(r"(\w+)[= ] ?(.*)", " ".join(words)):
            os.environ[setting[1]] = setting[2]

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in CELL_MAGICS:
            options, words = self._read(line)
            path = Path(words[0])
            path.parent.mkdir(parents=True, exist_ok=True)  # in place of a skipped `!mkdir`
            with path.open("a" if {"-a", "--append"} & options else "w", encoding="utf-8") as file:
                file.write(cell if cell.endswith("\n") else f"{cell}\n")
            importlib.invalidate_caches()

    def _read(self, line: str) -> tuple[set[str], list[str]]:
        """The options and the other words, with each `$name` and `{name}` filled in."""

        def value(found: re.Match[str]) -> str:
            return str(self._namespace.get(found[1] or found[2], found[0]))

        words = shlex.split(re.sub(r"\$(\w+)|\{(\w+)\}", value, line).replace("\\", "/"), True)
        options = {word for word in words if word.startswith("-")}
        return options, [word for word in words if word not in options]

    def _run(self, path: Path, shares_names: bool) -> None:
        if path.suffix.lower() == ".ipynb":
            for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
                if cell["cell_type"] == "code":
                    label = f"{path.name}, cell {number}"
                    self._run_code("".join(cell["source"]), label, self._namespace)
            return
        path = path if path.is_file() else Path(f"{path}.py")
        names = self._namespace if shares_names else {"__name__": "__main__"}
        names["__file__"] = str(path.absolute())
        sys.path.append(str(path.absolute().parent))
        self._run_code(path.read_bytes(), path.name, names)
        self._namespace.update(names)
