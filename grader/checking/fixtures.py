"""The fixtures that every check can use."""

from collections.abc import Callable

import pytest

from grader.checking.play import Play
from grader.checking.scene import Scene
from grader.engine.student import Student


class Fixtures:
    """A pytest plugin. What has the scope "module" lasts for one submission."""

    def begin(self, student: Student, seed: int) -> None:
        self._student, self._seed = student, seed
        self._numbers: set[int] = set()

    @pytest.fixture(scope="module")
    def student(self) -> Student:
        return self._student

    @pytest.fixture(scope="module")
    def new_scene(self) -> Callable[[str], Scene]:
        """Makes the scene for a name. A fixture that several checks share needs its own."""
        return self._scene

    @pytest.fixture
    def scene(self, request: pytest.FixtureRequest) -> Scene:
        return self._scene(request.node.name)

    @pytest.fixture
    def play(self, student: Student, scene: Scene) -> Play:
        return Play(student, scene)

    def _scene(self, name: str) -> Scene:
        return Scene(f"{self._seed} {name}", self._numbers)
