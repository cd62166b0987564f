"""Judges a spec by what it says, whichever of pydantic's ways wrote it."""

import inspect
from typing import Any

from grader.checks import Failed, difference, expect, quote, same, show
from grader.checks.ex07_contracts import mistakes as m
from grader.checks.ex07_contracts.functions import Function

KEYS = ("name", "description", "input_schema", "output_schema")
_FROM_FIELD = {"description", "exclusiveMinimum", "maxLength"}


def expect_spec(spec: Any, function: Function, keys: tuple[str, ...] = KEYS) -> None:
    """These keys of the spec describe `function`. A schema may say more than is due."""
    if not (isinstance(spec, dict) and all(key in spec for key in KEYS)):
        raise Failed(m.WRONG_SPEC, f"The spec is {show(spec)}, and needs the keys {list(KEYS)}.")
    for key, due in _due(function).items():
        if key in keys and isinstance(due, dict):
            _expect_schema(spec[key], due, f"The spec's {key}", root=spec[key])
        elif key in keys and spec[key] != due:
            raise Failed(m.WRONG_SPEC, f"The spec's {key} is wrong: {difference(spec[key], due)}.")


def _due(function: Function) -> dict[str, Any]:
    properties = {name: dict(type.schema) for name, type in function.parameters.items()}
    for name, default in function.defaults.items():
        properties[name]["default"] = default
    required = [name for name in properties if name not in function.defaults]
    return {
        "name": function.name,
        "description": inspect.cleandoc(function.doc or ""),
        "input_schema": {"type": "object", "properties": properties, "required": required},
        "output_schema": function.returns.schema,
    }


def _expect_schema(schema: Any, due: dict[str, Any], where: str, root: Any) -> None:
    if isinstance(schema, dict) and "$ref" in schema:
        target = root.get("$defs", {}).get(str(schema["$ref"]).rpartition("/")[2])
        expect(target, m.WRONG_SCHEMA, f"{where} points to {schema['$ref']!r}, which is missing.")
        schema = target | schema
    if not isinstance(schema, dict):
        raise Failed(m.WRONG_SCHEMA, f"{where} is {quote(schema)}.")
    for key, wanted in due.items():
        place, found = f"{where}[{key!r}]", schema.get(key)
        if key in ("properties", "required"):
            names = sorted(map(str, found)) if isinstance(found, list | dict) else []
            happened = f"{place} has {names}, and should have {sorted(wanted)}."
            expect(names == sorted(wanted), m.WRONG_SCHEMA, happened)
            for name in wanted if key == "properties" else ():
                _expect_schema(schema[key][name], wanted[name], f"{place}[{name!r}]", root)
        elif key not in schema:
            mistake = m.CONSTRAINTS_LOST if key in _FROM_FIELD else m.WRONG_SCHEMA
            raise Failed(mistake, f"{place} is missing, and should be {quote(wanted)}.")
        elif key == "anyOf" and isinstance(found, list) and len(found) == len(wanted):
            # Python holds `int | None` and `None | int` to be equal, so either may come back.
            in_order = (sorted(options, key=_type_of) for options in (found, wanted))
            for option, due_option in zip(*in_order, strict=True):
                _expect_schema(option, due_option, f"{place}[...]", root)
        elif key in ("items", "additionalProperties"):
            _expect_schema(found, wanted, place, root)
        elif not same(found, wanted):
            raise Failed(m.WRONG_SCHEMA, f"{place} is wrong: {difference(found, wanted)}.")


def _type_of(schema: dict[str, Any]) -> str:
    return str(schema.get("type"))
