"""What a model is told of its tools."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from grader.kit.borrowing import refuse_in
from grader.kit.messages import Tool

Spec = dict[str, Any]
"""{"name": str, "description": str, "input_schema": a JSON Schema}."""

Tools = Mapping[str, Tool] | Iterable[Spec]


def tool_specs(tools: Tools) -> list[Spec]:
    """The specs of a dict from name to function. A list of specs is checked and passed on."""
    if isinstance(tools, Mapping):
        refuse_in(7, "tool_specs")
        return [_derive(name, tool) for name, tool in tools.items()]
    return [_checked(spec) for spec in tools]


def _checked(spec: Any) -> Spec:
    if not isinstance(spec, Mapping) or not {"name", "input_schema"} <= spec.keys():
        raise TypeError(
            "`tools` must be a dict from name to function, or a list of specs with a "
            f'"name", a "description" and an "input_schema". It holds {spec!r}.'
        )
    description = spec.get("description") or ""
    return {"name": spec["name"], "description": description, "input_schema": spec["input_schema"]}


def _derive(name: str, tool: Tool) -> Spec:
    try:
        schema = _input_schema(tool)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise TypeError(
            f"No spec can be made from the tool {name!r}, so pass a list of specs: {reason}"
        ) from error
    return {"name": name, "description": inspect.getdoc(tool) or "", "input_schema": schema}


def _input_schema(tool: Tool) -> dict[str, Any]:
    from pydantic import Field, create_model

    fields: dict[str, Any] = {}
    for parameter in inspect.signature(tool, eval_str=True).parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        kind = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        # An alias, since pydantic keeps names such as `copy` and `_id` for itself.
        fields[f"field_{len(fields)}"] = kind, Field(default, alias=parameter.name)
    schema: dict[str, Any] = create_model("Arguments", **fields).model_json_schema()
    for described in (schema, *schema["properties"].values()):
        described.pop("title", None)
    return schema
