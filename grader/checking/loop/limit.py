"""Finds out how a loop's limit is wrong, by counting the steps it allows a stuck model."""

from grader.checking.loop import mistakes as m
from grader.checking.play import Play
from grader.engine.exercise import Mistake

LIMIT_REACHED = "LIMIT_REACHED"

_LOW, _HIGH = 4, 9


def fault_of_limit(play: Play) -> Mistake | None:
    """What is wrong with the limit on plain runs, if anything."""
    memory = play.student.memory
    if "limit" not in memory:
        steps = _steps(play, _LOW), _steps(play, _HIGH), _steps(play, _HIGH, _HIGH)
        used_up = not steps[1] and memory.get("called a model")  # by a count that outlives a run
        memory["limit"] = m.LIMIT_COUNTS_WRONG_THING if used_up else _classify(*steps)
    fault: Mistake | None = memory["limit"]
    return fault


def _steps(play: Play, max_steps: int, calls_per_reply: int = 1) -> int:
    stuck = [play.scene.ask(calls_per_reply) for _ in range(_HIGH + 5)]
    return len(play("run_agent", script=stuck, max_steps=max_steps).calls)


def _classify(low: int, high: int, high_with_more_calls: int) -> Mistake | None:
    if not high:
        return m.MODEL_NOT_CALLED
    if high_with_more_calls != high:
        return m.LIMIT_COUNTS_WRONG_THING
    if (low, high) == (_LOW, _HIGH):
        return None
    if low - _LOW == high - _HIGH and abs(low - _LOW) == 1:
        return m.LIMIT_OFF_BY_ONE
    if low > _LOW:
        return m.LIMIT_IGNORED
    return m.STOPS_EARLY if low in (high, _LOW) and high < _HIGH else m.LIMIT_COUNTS_WRONG_THING
