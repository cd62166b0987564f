"""What the scenarios of the three parts share."""

from typing import Any

Args = dict[str, Any]


def change_inside(value: Args | list[Any]) -> None:
    """Add to the innermost lists and dicts, which only a deep copy protects."""
    items = value.values() if isinstance(value, dict) else value
    if inner := [item for item in items if isinstance(item, dict | list)]:
        for item in inner:
            change_inside(item)
    elif isinstance(value, list):
        value.append("added")
    else:
        value[f"added_{len(value)}"] = True
