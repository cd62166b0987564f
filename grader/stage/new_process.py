"""Imitates what changes when the student's program is started again."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def another_hash() -> Iterator[None]:
    """A new Python process salts `hash()` afresh. A forked worker does not, so do it here."""
    real_hash = hash
    vars(builtins)["hash"] = lambda value: real_hash(("salt", value))
    try:
        yield
    finally:
        vars(builtins)["hash"] = real_hash
