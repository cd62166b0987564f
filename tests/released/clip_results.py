"""The checks of clip-results. Demand only what solutions/clip-results.ipynb states."""

import pytest

from grader.checks import Exercise, Mistake, expect, show

NOT_CUT = Mistake(
    "not-cut",
    "A long text is not cut to its first characters",
    "One long result can fill a model's context.",
    "Which characters does your code keep, and how many?",
)
SHORT_CHANGED = Mistake(
    "short-text-changed",
    "A text that fits is changed",
    "The model should see a result whole wherever it can.",
    "What does your code do when there is nothing to cut?",
)

EXERCISE = Exercise(
    title="Clip results",
    defines=["def clip(text, length)"],
    hints=[
        "Which part of the text should the model see?",
        "A slice takes part of a string, and may ask for more than there is.",
        "Slice the text from its start up to `length`.",
    ],
    mistakes=[NOT_CUT, SHORT_CHANGED],  # the first one found leads the report
)


@pytest.mark.points(2)
def test_long_text(student, scene):
    """A long text is cut to the length."""
    text = " ".join(scene.phrase() for _ in range(10))
    for length in (0, scene.random.randrange(5, 20), len(text) - 1):
        result = student.run(lambda code, n: code.clip(text, n), length)
        expect(result == text[:length], NOT_CUT, f"For length={length}, it gave {show(result)}.")


def test_short_text(student, scene):
    """A text that fits is left as it is."""
    text = scene.phrase()
    for length in (len(text), len(text) + 10):
        result = student.run(lambda code, n: code.clip(text, n), length)
        expect(result == text, SHORT_CHANGED, f"{show(text)} came back as {show(result)}.")
