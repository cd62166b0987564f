"""The calculator's contract: what is due for an expression."""

import ast
import operator
from functools import lru_cache
from typing import Any

from grader.checks import Case
from grader.checks.ex09_untrusted import mistakes as m
from grader.checks.ex09_untrusted.judge import DueAnswer, Refusal, texts_case

_SIGNS: dict[type, Any] = {ast.UAdd: operator.pos, ast.USub: operator.neg}
_OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
}


def sums(*expressions: str) -> Case:
    return texts_case("calculate", {expression: _due(expression) for expression in expressions})


@lru_cache(maxsize=1000)
def _due(expression: str) -> DueAnswer:
    if len(expression) > 200:
        return Refusal(m.LENGTH_UNLIMITED, f"it has {len(expression)} characters")
    try:
        return str(_value(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, ValueError):
        return Refusal(m.BROKEN_TEXT_ACCEPTED, "it is not one Python expression")
    except ArithmeticError:
        return Refusal(m.ANSWER_INVENTED, "it has no answer")
    except Refusal as refusal:
        return refusal.with_traceback(None)


def _value(node: ast.expr) -> Any:
    value: Any
    match node:
        case ast.Constant() if type(node.value) in (int, float):
            value = node.value
        case ast.UnaryOp(op, operand) if type(op) in _SIGNS:
            value = _SIGNS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            first, second = _value(left), _value(right)
            if isinstance(op, ast.Pow) and abs(second) > 1000:
                raise Refusal(m.HUGE_POWER, "an exponent is not between -1000 and 1000")
            value = _OPERATORS[type(op)](first, second)
        case ast.Attribute():
            raise Refusal(m.ATTRIBUTE_ALLOWED, "it reads an attribute")
        case _:
            raise Refusal(m.NOT_ARITHMETIC, "it is more than numbers and + - * / // % **")
    if isinstance(value, complex):
        raise Refusal(m.COMPLEX_ANSWER, "a power in it is a complex number")
    if abs(value) > 10**100:
        raise Refusal(m.SIZE_UNLIMITED, "a number in it or on the way is beyond 10**100")
    return value
