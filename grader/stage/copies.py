"""Copies a scenario's input, so that a change by the student's code can be seen."""

import pickle
from typing import Any


def deep_copy(value: Any) -> Any:
    """As `copy.deepcopy`, and quicker on plain data."""
    return pickle.loads(pickle.dumps(value))
