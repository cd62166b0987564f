"""The sweep covers what it says, shrinks a failure, and waits for the examples."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.checking import awkward
from grader.checking.evidence import difference, quote, same
from grader.checking.scene import Scene
from grader.checking.sweep import covering_pairs
from tests.support import grade, write_notebook

CHECKS = """
from grader.checks import Case, Exercise, Mistake, awkward, expect, quote

CUT = Mistake("cut", "Cut wrongly", "Why.", "Look.")
EXERCISE = Exercise("Clip", ["def clip(text, length)"], ["a", "b", "c"], [CUT])

def clipping(scene, text, length):
    def judge(result):
        expect(result == text[:length], CUT, f"It gave {quote(result)}.")
    return Case(lambda code, *args: code.clip(*args), [text, length], judge,
                lambda: f"clip({quote(text)}, {length})")

def test_example(student):
    expect(student.run(lambda code: code.clip("Gullwick", 4)) == "Gull", CUT, "The example.")

def test_sweep(sweep, scene):
    sweep.pairs(clipping, text=awkward.texts(scene), length=[50, 0, 3, 1000, 2000])
"""


@pytest.fixture
def graded(tmp_path):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks" / "clip.py").write_text(CHECKS)

    def report(body):
        write_notebook(tmp_path / "exercises" / "clip.ipynb", f"def clip(text, length):\n {body}")
        return json.loads(grade("clip", "--json", cwd=tmp_path).stdout)

    return report


def test_a_failure_is_shrunk_and_its_input_shown(graded):
    report = graded("print(length); return text[:min(length, 600)]")
    assert (report["score"], report["mistake"]) == (1, "cut")
    assert report["diagnosis"]["given"].endswith("(700 characters), 1000)")
    assert report["diagnosis"]["printed"] == "1000"


def test_a_sweep_is_not_run_behind_a_failed_example(graded):
    report = graded("return text")
    assert (report["score"], report["diagnosis"]["happened"]) == (0, "The example.")
    assert report["checks"][1]["message"].startswith("Not run")
    assert report["checks"][1]["mistake"] == "cut"


def test_each_case_of_a_batch_has_the_time_limit_to_itself(graded):
    assert graded("__import__('time').sleep(6); return text[:length]")["status"] == "passed"


def test_the_case_that_never_ends_is_the_one_shown(graded):
    report = graded("while not text: pass\n return text[:length]")
    assert (report["mistake"], report["diagnosis"]["given"]) == ("endless-loop", "clip('', 50)")


@given(st.lists(st.integers(1, 7), min_size=1, max_size=6))
def test_any_two_values_meet(sizes):
    shapes = covering_pairs(tuple(sizes))
    for one, other in itertools.combinations_with_replacement(range(len(sizes)), 2):
        wanted = sizes[one] * sizes[other] if one != other else sizes[one]
        assert len({(shape[one], shape[other]) for shape in shapes}) == wanted


def test_pairs_take_far_fewer_shapes_than_the_product():
    assert len(covering_pairs((16, 4, 3, 3, 2, 2))) <= 16 * 4 + 4


@pytest.mark.parametrize("stock", [awkward.near_texts, awkward.near_values, awkward.near_args])
def test_near_things_differ_in_python_and_in_json(stock):
    for seed in range(50):
        for one, other in stock(Scene(str(seed), set())):
            assert one != other
            assert json.dumps(one, sort_keys=True) != json.dumps(other, sort_keys=True)


def test_same_tells_types_apart_at_any_depth():
    for one, other in awkward.EQUAL_BUT_FOR_TYPE:
        assert same({"a": [one]}, {"a": [one]})
        assert not same({"a": [one]}, {"a": [other]})


def test_a_difference_is_found_where_a_quote_would_hide_it():
    one, other = ("x" * 500 + letter + "x" * 500 for letter in "ab")
    assert quote(one) == quote(other)
    assert difference({"t": [one]}, {"t": [other]}).startswith("at ['t'][0][500:520] it is 'ax")
    assert difference({}, {"size": None}) == "['size'] is missing"
