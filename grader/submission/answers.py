"""Spots an answer in a cell's text, without running it."""

import re


def holds_answer(source: str, name: str) -> bool:
    """Whether `source` defines `name` with a body that is more than a placeholder."""
    found = re.search(rf"(?:def|class)[ \t]+{name}\b.*\n((?:[ \t].*\n?|\n)*)", source)
    if not found:
        return False
    body = re.sub(r'(?s:""".*?""")|#.*', "", found[1][:5000])
    lines = {line.strip() for line in body.split("\n")} - {"", "...", "pass"}
    return any(not line.startswith("raise NotImplementedError") for line in lines)


def parameter_count(source: str, name: str) -> int | None:
    """How many parameters the last `def name` in `source` has."""
    headers = re.findall(rf"def[ \t]+{name}[ \t]*\(([^)]{{0,500}})\)", source)
    if not headers:
        return None
    flat = re.sub(r"\[.*?\]+", "", headers[-1])
    return len([part for part in flat.split(",") if part.strip() not in ("", "*", "/")])
