"""Plays many generated cases behind a check's examples, and shrinks the first that fails.

A feature is a list of values, the plainest first. A shape takes one value of each feature. The
shapes are the same under every seed, so that a verdict is too.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from grader.checking.cases import Case, first_failure
from grader.checking.scene import Scene
from grader.engine.exercise import Failed
from grader.engine.general_mistakes import ENDLESS, TOO_BIG
from grader.engine.student import Student

Shape = tuple[int, ...]
"""For each feature, the place of its value."""

Build = Callable[..., Case | None]
"""Called with a fresh scene and a value for each feature. None leaves that shape out."""


class Sweep:
    """A check that takes this fixture runs only if the checks before it in its class have passed.

    Outside a class, that means all the checks before it in its module.
    """

    def __init__(self, student: Student, scene: Scene) -> None:
        self._student = student
        self._scene = scene

    def each(self, build: Build, /, **features: Sequence[Any]) -> None:
        """Play each value at least once. All the features move on together."""
        sizes = [len(values) for values in features.values()]
        self._play(build, features, (tuple(n % size for size in sizes) for n in range(max(sizes))))

    def pairs(self, build: Build, /, **features: Sequence[Any]) -> None:
        """Play enough shapes for any two values of two features to meet in one."""
        self._play(build, features, covering_pairs(tuple(map(len, features.values()))))

    def all(self, build: Build, /, **features: Sequence[Any]) -> None:
        """Play every shape."""
        places = [range(len(values)) for values in features.values()]
        self._play(build, features, itertools.product(*places))

    def _play(
        self, build: Build, features: dict[str, Sequence[Any]], shapes: Iterable[Shape]
    ) -> None:
        def first_to_fail(shapes: Iterable[Shape]) -> tuple[Shape, Failed] | None:
            cases = {}
            for shape in shapes:
                values = {
                    name: features[name][at] for name, at in zip(features, shape, strict=True)
                }
                if case := build(self._scene.fresh(), **values):
                    cases[shape] = case
            failure = first_failure(self._student, list(cases.values()))
            return failure and (list(cases)[failure[0]], failure[1])

        found = first_to_fail(shapes)
        if found is None:
            return
        printed = self._student.printed
        # A case that had to be stopped is left as it is, since each try would cost seconds.
        while found[1].mistake not in (ENDLESS, TOO_BIG):
            if not (smaller := first_to_fail(_plainer(found[0]))):
                break
            found, printed = smaller, self._student.printed
        self._student.printed = printed
        raise found[1]


def _plainer(shape: Shape) -> list[Shape]:
    """The shapes that have an earlier value of one feature, the plainest values first."""
    steps = sorted((value, at) for at, now in enumerate(shape) for value in range(now))
    return [(*shape[:at], value, *shape[at + 1 :]) for value, at in steps]


@cache
def covering_pairs(sizes: tuple[int, ...]) -> list[Shape]:
    """Few shapes in which each two values meet, for features with these numbers of values."""
    order = sorted(range(len(sizes)), key=lambda at: -sizes[at])
    rows = [dict(zip(order, row, strict=False)) for row in _first_two(sizes, order)]
    for done, new in enumerate(order[2:], 2):
        unmet = {(old, a, b) for old in order[:done] for a, b in _first_two(sizes, [old, new])}
        for number, row in enumerate(rows):
            turns = [(number + b) % sizes[new] for b in range(sizes[new])]
            best = max(turns, key=lambda b: sum((*pair, b) in unmet for pair in row.items()))
            unmet -= {(*pair, best) for pair in row.items()}
            row[new] = best
        for old, a, b in sorted(unmet):
            room = next((row for row in rows if row[new] == b and row.get(old, a) == a), None)
            if room is None:
                rows.append(room := {new: b})
            room[old] = a
    return sorted({tuple(row.get(at, 0) for at in range(len(sizes))) for row in rows})


def _first_two(sizes: tuple[int, ...], order: list[int]) -> Iterable[Shape]:
    return itertools.product(*(range(sizes[at]) for at in order[:2]))
