"""Has a page read."""

from typing import Any

from grader.checks.ex16_research.scenarios import printing


def read(code: Any, html: str, twice: bool) -> dict[str, Any]:
    """With `twice`, the result of a first reading is emptied, as its caller is free to do."""
    with printing() as printed:
        if twice:
            code.read_page(html).clear()
        page = code.read_page(html)
    return {"page": page, "printed": printed.getvalue()}
