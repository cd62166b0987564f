"""Turns a notebook cell into Python, line for line.

A magic can stand only where a statement can. So a `%` or `!` that starts a line inside a string
or an expression stays what it is.
"""

import ast
import re
import textwrap
import tokenize

from grader.worker.shell import CELL_MAGICS, LINE_MAGICS

_RUNS_ITS_BODY = ("time", "timeit", "capture", "prun")
_CELL_MAGIC = re.compile(r"\A((?:[ \t]*(?:#.*)?\n)*)[ \t]*%%(\w+)(.*)")
_TIMED = re.compile(r"(\s*(?:[\w., ]+=\s*)?)%time\s+(\S.*)")
_LINE_MAGIC = re.compile(rf"(\s*)%({'|'.join(LINE_MAGICS)})\b(.*)")
_MAGIC = re.compile(r"(\s*)(?:[\w., ]+=\s*)?(?:!(?!=)|%{1,2}[A-Za-z])")
_HELP = re.compile(r"(\s*)(?:\?{1,2}[\w.*]+|[\w.*]+\?{1,2})\s*$")
_BARE_SHELL = re.compile(r"(\s*)(?:pip|conda|uv|cd|ls) +[-\w./~]")
_PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: |$)", re.MULTILINE)


def parse_cell(source: str, filename: str) -> tuple[ast.Module, list[str]]:
    """The cell's syntax tree, and the lines that were skipped. Raises `SyntaxError`."""
    skipped: list[str] = []
    while magic := _CELL_MAGIC.match(source):
        if magic[2] in CELL_MAGICS:
            line, body = magic[3], source[magic.end() + 1 :]
            call = f"get_ipython().run_cell_magic({magic[2]!r}, {line!r}, {body!r})"
            return ast.parse(magic[1] + call, filename), skipped
        if magic[2] not in _RUNS_ITS_BODY:
            return ast.Module([], []), [f"%%{magic[2]}"]
        skipped.append(f"%%{magic[2]}")
        source = magic[1] + source[magic.end() :]
    lines = _as_ipython_would_paste(source).split("\n")
    try:
        return ast.parse("\n".join(lines), filename), skipped
    except SyntaxError:
        skipped += _replace_magics(lines)
    return ast.parse("\n".join(lines), filename), skipped


def _replace_magics(lines: list[str]) -> list[str]:
    replaced = []
    statement_start = 0
    for at, line in enumerate(lines):
        python = _without_magic(line)
        if python is None or not _is_finished(lines[statement_start:at]):
            continue
        replaced += [] if _LINE_MAGIC.match(line) else [line.strip()]
        statement_start = at
        while python.endswith("pass") and lines[at].endswith("\\") and at + 1 < len(lines):
            lines[at], at = "", at + 1
        lines[at] = python
    return replaced


def _is_finished(lines: list[str]) -> bool:
    """Whether these lines leave no string, bracket or backslash open."""
    try:
        list(tokenize.generate_tokens((f"{line.lstrip()}\n" for line in lines).__next__))
    except (tokenize.TokenError, SyntaxError):
        return False
    return True


def _as_ipython_would_paste(source: str) -> str:
    if source.lstrip().startswith(">>> "):
        source = _PROMPT.sub("", source)
    first = next((line for line in source.split("\n") if line.strip()), "")
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    if first.lstrip().startswith("#"):
        return textwrap.dedent(source) if indent else source
    return re.sub(f"(?m)^{indent}", "", source) if indent else source


def _without_magic(line: str) -> str | None:
    if timed := _TIMED.match(line):
        return timed[1] + timed[2]
    if known := _LINE_MAGIC.match(line):
        return f"{known[1]}get_ipython().run_line_magic({known[2]!r}, {known[3]!r})"
    magic = _MAGIC.match(line) or _HELP.match(line) or _BARE_SHELL.match(line)
    return f"{magic[1]}pass" if magic else None
