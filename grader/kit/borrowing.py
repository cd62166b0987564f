"""The kit holds working parts for lessons to use. None may stand in for the work that is graded."""

being_graded: set[str] = set()
"""The exercise's id, while a worker plays its scenarios."""


class Borrowed(BaseException):
    """An answer called the kit to do what its exercise asks the student to write."""


def refuse_in(exercise: int, name: str) -> None:
    """The first line of a function, called `name`, that does some of this exercise's work."""
    if f"exercise-{exercise}" in being_graded:
        raise Borrowed(name)
