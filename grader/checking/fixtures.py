"""The fixtures that every check can use. One with the scope "module" lasts for one submission."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from grader.checking.play import EarlierRuns, Play
from grader.checking.scene import Scene
from grader.checking.sweep import Sweep
from grader.engine.student import Student


@dataclass
class Grading:
    """What the checks of one submission share."""

    student: Student
    seed: int
    numbers: set[int] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    earlier: EarlierRuns = field(default_factory=EarlierRuns)

    def scene(self, name: str) -> Scene:
        return Scene(f"{self.seed} {name}", self.numbers, self.names)


GRADING = pytest.StashKey[Grading]()


@pytest.fixture(scope="module")
def student(request: pytest.FixtureRequest) -> Student:
    return request.config.stash[GRADING].student


@pytest.fixture(scope="module")
def new_scene(request: pytest.FixtureRequest) -> Callable[[str], Scene]:
    """Makes the scene for a name. A fixture that several checks share needs one of its own."""
    return request.config.stash[GRADING].scene


@pytest.fixture
def scene(request: pytest.FixtureRequest) -> Scene:
    return request.config.stash[GRADING].scene(request.node.name)


@pytest.fixture
def play(request: pytest.FixtureRequest, student: Student, scene: Scene) -> Play:
    return Play(student, scene, request.config.stash[GRADING].earlier)


@pytest.fixture
def sweep(student: Student, scene: Scene) -> Sweep:
    return Sweep(student, scene)
