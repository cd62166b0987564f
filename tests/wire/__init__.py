"""Real SDKs and real models: `OpenAIModel`, and the conversions of exercise 14."""

from tests.answers import solution


def solved(exercise):
    """The names that the course's own solution defines."""
    names = {}
    exec(solution(exercise), names)
    return names
