"""Judges a spec by what it says, whichever of pydantic's ways wrote it."""

from typing import Any

from grader.checks import expect, show
from grader.checks.ex07_contracts import mistakes

_KEYS = ("name", "description", "input_schema", "output_schema")
_FROM_FIELD = {"description", "exclusiveMinimum", "minimum", "maxLength"}
_DEEPEST = 8


def expect_spec(spec: Any, header: str, **wanted: Any) -> None:
    """`wanted` holds some of a spec's keys. A schema may say more than is wanted of it."""
    given = f"For `{header}`,"
    whole = isinstance(spec, dict) and all(key in spec for key in _KEYS)
    expect(whole, mistakes.WRONG_SPEC, f"{given} the spec is {show(spec)}.")
    for key, value in wanted.items():
        if isinstance(value, dict):
            _expect_part(value, _inlined(spec[key], spec[key]), f"{given} {key}")
        else:
            happened = f"{given} the {key} is {show(spec[key])}, and should be {show(value)}."
            expect(spec[key] == value, mistakes.WRONG_SPEC, happened)


def _expect_part(wanted: dict[str, Any], schema: Any, where: str) -> None:
    expect(isinstance(schema, dict), mistakes.WRONG_SCHEMA, f"{where} is {show(schema)}.")
    for key, value in wanted.items():
        place, found = f'{where}["{key}"]', schema.get(key)
        if key in ("required", "properties"):
            names = sorted(map(str, found)) if isinstance(found, list | dict) else []
            happened = f"{place} has {names}, and should have {sorted(value)}."
            expect(names == sorted(value), mistakes.WRONG_SCHEMA, happened)
        if isinstance(value, dict):
            _expect_part(value, found or {}, place)
        elif key != "required":
            lost = key in _FROM_FIELD and key not in schema
            state = show(found) if key in schema else "missing"
            expect(
                key in schema and found == value,
                mistakes.CONSTRAINTS_LOST if lost else mistakes.WRONG_SCHEMA,
                f"{place} is {state}, and should be {show(value)}.",
            )


def _inlined(part: Any, root: Any, depth: int = 0) -> Any:
    """A schema with each `$ref` replaced by the definition that it points to."""
    if not isinstance(part, dict) or depth > _DEEPEST:
        return part
    definitions = root.get("$defs")
    if isinstance(definitions, dict) and "$ref" in part:
        target = definitions.get(str(part["$ref"]).rpartition("/")[2])
        part = {**target, **part} if isinstance(target, dict) else part
    return {key: _inlined(value, root, depth + 1) for key, value in part.items()}
