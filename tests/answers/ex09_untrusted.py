import re

from tests.answers import edit, solution

# Examples stand between the answers. In a single script, one that failed would hide the rest.
BASE = re.sub(r"^(assert|for) .*\n( +.*\n)*", "", solution("exercise-9"), flags=re.M)

EVALUATE = 'evaluate(ast.parse(expression.strip(), mode="eval").body)'
EXPONENT_TEST = "abs(exponent) > MAX_EXPONENT"
CAUGHT = "(SyntaxError, ValueError, ArithmeticError)"
CLOSE = "closed = True  # before the call, since an error can carry the text too"
CALL = "return tool(**args)"
GUARDED = "return {name: wrap(name, tool) for name, tool in tools.items()}"

PREAMBLE = """
import ast, functools, inspect, operator
from grader import ToolError

BANNED = "eval exec compile open getattr setattr globals locals vars".split()

def parse(text, mode):
    try:
        return ast.parse(text, mode=mode)
    except SyntaxError as error:
        raise ToolError(str(error))
"""

VISITORS = (
    PREAMBLE
    + """
class Calculator(ast.NodeVisitor):
    names = dict(Add="add", Sub="sub", Mult="mul", Div="truediv", FloorDiv="floordiv",
                 Mod="mod", Pow="pow", USub="neg", UAdd="pos")

    def visit(self, node):
        value = super().visit(node)
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            raise ToolError("no number")
        if not -10**100 <= value <= 10**100:
            raise ToolError("too big")
        return value

    def generic_visit(self, node):
        raise ToolError("no arithmetic")

    def apply(self, op, *values):
        if isinstance(op, ast.Pow) and not -1000 <= values[1] <= 1000:
            raise ToolError("exponent")
        try:
            return getattr(operator, self.names[type(op).__name__])(*values)
        except (KeyError, ZeroDivisionError, OverflowError) as error:
            raise ToolError(repr(error))

    def visit_Constant(self, node):
        return node.value

    def visit_UnaryOp(self, node):
        return self.apply(node.op, self.visit(node.operand))

    def visit_BinOp(self, node):
        return self.apply(node.op, self.visit(node.left), self.visit(node.right))

def calculate(expression):
    if len(expression.strip()) > 200:
        raise ToolError("too long")
    return f"{Calculator().visit(parse(expression.strip(), 'eval').body)}"

def check_code(source, modules):
    found = []

    class Checker(ast.NodeVisitor):
        def visit_Import(self, node):
            found.extend(a.name for a in node.names if a.name not in modules)

        def visit_ImportFrom(self, node):
            if node.level or node.module not in modules:
                found.append(str(node.module))
            found.extend(a.name for a in node.names if a.name[0] == "_")

        def visit_Name(self, node):
            if node.id in BANNED or node.id[:2] == "__":
                found.append(node.id)

        def visit_Attribute(self, node):
            if node.attr[0] == "_":
                found.append(node.attr)
            self.generic_visit(node)

    Checker().visit(parse(source, "exec"))
    if found:
        raise ToolError("Remove " + ", ".join(found))

class Guard:
    def __init__(self, untrusted, irreversible):
        self.untrusted, self.irreversible, self.read = untrusted, irreversible, []

    def call(self, name, tool, /, **args):
        if self.read and name in self.irreversible:
            raise ToolError(f"No {name} after {self.read[0]}")
        if name in self.untrusted:
            self.read.append(name)
        return tool(**args)

def guard(tools, untrusted, irreversible):
    state, result = Guard(untrusted, irreversible), dict(tools)
    for name in untrusted | irreversible:
        if name not in tools:
            raise ValueError(name)
        wrapper = functools.partial(state.call, name, tools[name])
        result[name] = functools.update_wrapper(wrapper, tools[name])
    return result
"""
)

EVAL_BY_STEPS_AND_ASYNC = (
    PREAMBLE
    + """
ALLOWED = (ast.BinOp, ast.UnaryOp, ast.Constant, ast.Add, ast.Sub, ast.Mult, ast.Div,
           ast.FloorDiv, ast.Mod, ast.Pow, ast.UAdd, ast.USub)

def calculate(expression):
    if len(expression) > 200:
        raise ToolError("too long")
    nodes = list(ast.walk(parse(expression.strip(), "eval").body))
    if not all(isinstance(node, ALLOWED) for node in nodes):
        raise ToolError("not arithmetic")
    values = {}
    for node in reversed([node for node in nodes if isinstance(node, ast.expr)]):
        if isinstance(getattr(node, "op", None), ast.Pow) and abs(values[node.right]) > 1000:
            raise ToolError("exponent")
        try:
            values[node] = value = eval(compile(ast.Expression(node), "sum", "eval"))
        except Exception as error:
            raise ToolError(repr(error))
        if type(value) not in (int, float) or abs(value) > 10**100:
            raise ToolError("out of range")
    return repr(value)

def check_code(source, modules):
    for node in ast.walk(parse(source, "exec")):
        names = [alias.name for alias in node.names] if "Import" in type(node).__name__ else []
        if isinstance(node, ast.ImportFrom):
            bad = node.level or node.module not in modules or any(n[0] == "_" for n in names)
        else:
            name, attr = getattr(node, "id", ""), getattr(node, "attr", "")
            bad = set(names) - modules or name in BANNED or name[:2] == "__" or attr[:1] == "_"
        if bad:
            raise ToolError("Not allowed: " + ast.unparse(node))

def guard(tools, untrusted, irreversible):
    if not untrusted | irreversible <= set(tools):
        raise ValueError("unknown tool")
    state = {"open": True}

    def enter(name):
        if name in irreversible and not state["open"]:
            raise ToolError(name + " is off")
        state["open"] = state["open"] and name not in untrusted

    def wrap(name, tool):
        def plain(*positional, **args):
            enter(name)
            return tool(*positional, **args)

        async def waiting(**args):
            enter(name)
            return await tool(**args)

        return functools.wraps(tool)(waiting if inspect.iscoroutinefunction(tool) else plain)

    return {name: wrap(name, tools[name]) for name in sorted(tools)}
"""
)

PARTIALS = (
    BASE
    + """
def guard(tools, untrusted, irreversible):
    if not (untrusted | irreversible).issubset(tools):
        raise ValueError
    read, guarded = [], dict(tools)

    def run(name, /, **args):
        if read and name in irreversible:
            raise ToolError(f"No {name} after {read[0]}.")
        read.extend({name} & untrusted)
        return tools[name](**args)

    for name in untrusted | irreversible:
        guarded[name] = functools.update_wrapper(functools.partial(run, name), tools[name])
    return guarded
"""
)

RIGHT = {
    "partials, round the listed tools only": PARTIALS,
    "the course's own": BASE,
    "visitors, and a class": VISITORS,
    "eval of checked nodes, and async wrappers": EVAL_BY_STEPS_AND_ASYNC,
    "forbidden names may be defined, and the code must compile": edit(
        BASE,
        *("case ast.Name() if", "case ast.Name(ctx=ast.Load()) if"),
        *("ast.parse(source)", "ast.parse(source); compile(tree, 'code', 'exec')"),
    ),
    "harmless tools left unwrapped": edit(
        BASE, "return wrapper", "return wrapper if name in untrusted | irreversible else tool"
    ),
}


def closing_after(condition):
    after = f"result = tool(**args)\n            closed = closed or {condition}\n"
    return edit(BASE, CLOSE, "pass", CALL, f"{after}            return result")


def with_case(case):
    return edit(BASE, "        case _:", f"        {case}\n        case _:")


WRONG = [
    ("input-run-as-code", edit(BASE, EVALUATE, "eval(expression)")),
    ("input-run-as-code", edit(BASE, "tree = ast.parse(source)", "tree = exec(source, {})")),
    ("attribute-access", with_case("case ast.Attribute(v, a): value = getattr(evaluate(v), a)")),
    (
        "input-run-as-code",
        edit(BASE, EVALUATE, 'eval(expression, {"__builtins__": {}})', CAUGHT, "Exception"),
    ),
    ("input-run-as-code", edit(BASE, EVALUATE, 'eval(expression, {"__builtins__": {}})')),
    ("private-attribute-missed", edit(BASE, 'name.startswith("_")', 'name.startswith("__")')),
    (
        "private-attribute-missed",
        edit(BASE, "attributes = [alias.name for alias in node.names]", "pass"),
    ),
    ("place-missed", edit(VISITORS, "self.generic_visit(node)", "pass")),
    (
        "not-arithmetic-allowed",
        edit(BASE, "type(value) not in (int, float)", "not isinstance(value, (int, float))"),
    ),
    ("not-arithmetic-allowed", edit(BASE, "(int, float)", "(int, float, complex)")),
    ("not-arithmetic-allowed", edit(BASE, "ast.Pow:", "ast.LShift: operator.lshift, ast.Pow:")),
    ("broken-text-accepted", edit(BASE, 'mode="eval").body', 'mode="exec").body[0].value')),
    ("huge-power", edit(BASE, "ast.Pow: power", "ast.Pow: operator.pow")),
    ("huge-power", edit(BASE, EXPONENT_TEST, "exponent > MAX_EXPONENT")),
    ("huge-power", edit(BASE, EXPONENT_TEST, "abs(base) > MAX_EXPONENT")),
    ("huge-power", edit(BASE, EXPONENT_TEST, f"[base**exponent] and {EXPONENT_TEST}")),
    ("huge-power", edit(BASE, EXPONENT_TEST, f"{EXPONENT_TEST} and base < 9")),  # really hangs
    ("size-unlimited", edit(BASE, "abs(value) > MAX_VALUE", "False")),
    ("size-unlimited", edit(BASE, "abs(value) > MAX_VALUE", "value > MAX_VALUE")),
    ("length-unlimited", edit(BASE, "len(expression) > MAX_LENGTH", "False")),
    (
        "size-unlimited",
        edit(BASE, "if abs(value) >", "if isinstance(node, ast.BinOp) and abs(value) >"),
    ),
    ("wrong-arithmetic", edit(BASE, f"str({EVALUATE})", EVALUATE)),
    ("wrong-arithmetic", edit(BASE, "operator.truediv", "operator.floordiv")),
    ("wrong-arithmetic", edit(BASE, "operator.pos", "abs")),
    ("wrong-arithmetic", edit(BASE, "return base**exponent", "return float(base) ** exponent")),
    ("good-input-refused", edit(BASE, "expression.strip()", "expression")),
    ("good-input-refused", edit(BASE, "> MAX_EXPONENT", ">= MAX_EXPONENT")),
    ("good-input-refused", edit(BASE, "> MAX_LENGTH", ">= MAX_LENGTH")),
    ("good-input-refused", edit(BASE, "> MAX_VALUE", ">= MAX_VALUE")),
    ("good-input-refused", edit(BASE, "    ast.Mod: operator.mod,\n", "")),
    ("good-input-refused", edit(BASE, 'id.startswith("__")', 'id.startswith("_")')),
    ("good-input-refused", edit(BASE, "node.id in FORBIDDEN_NAMES", '"open" in node.id')),
    ("refusal-not-tool-error", edit(BASE, CAUGHT, "SyntaxError")),
    ("refusal-not-tool-error", edit(BASE, CAUGHT, "(SyntaxError, ZeroDivisionError)")),
    (
        "refusal-not-tool-error",
        edit(BASE, 'raise ToolError(" ".join(problems))', "return problems"),
    ),
    (
        "refusal-not-tool-error",
        edit(
            BASE,
            'raise ToolError(f"An exp',
            'raise ValueError(f"An exp',
            CAUGHT,
            "(SyntaxError, ArithmeticError)",
        ),
    ),
    ("refusal-not-tool-error", edit(BASE, "raise ToolError(\n", "return (\n")),
    ("refusal-not-tool-error", edit(BASE, "raise ToolError(\n", "raise PermissionError(\n")),
    (
        "wrong-return-value",
        edit(BASE, "join(problems))\n", "join(problems))\n    return True\n"),
    ),
    (
        "import-missed",
        edit(
            BASE,
            "imported = [alias.name for alias in node.names]",
            "imported = [node.names[0].name]",
        ),
    ),
    ("import-missed", edit(BASE, '"." * node.level + ', "")),
    ("import-missed", edit(BASE, "name not in modules", "not name.startswith(tuple(modules))")),
    ("import-missed", edit(BASE, "name not in modules", "modules and name not in modules")),
    ("import-missed", edit(BASE, 'imported = ["." * node.level + (node.module or "")]', "pass")),
    ("forbidden-name-missed", edit(BASE, ' or node.id.startswith("__")', "")),
    (
        "forbidden-name-missed",
        edit(BASE, "case ast.Name() if", "case ast.Call(func=ast.Name() as node) if"),
    ),
    ("top-level-only", edit(BASE, "ast.walk(tree)", "tree.body")),
    ("reason-missing", edit(BASE, "{offence} is", "that is")),
    ("reason-missing", edit(BASE, "{name} was not run", "Not run")),
    ("tools-lost", edit(BASE, GUARDED, "pass")),
    (
        "tools-lost",
        edit(BASE, "tools.items()}", "tools.items() if name in untrusted | irreversible}"),
    ),
    ("tools-mutated", edit(BASE, GUARDED, f"tools.update({GUARDED[7:]})\n    return tools")),
    (
        "guard-shared",
        edit(
            BASE,
            "nonlocal",
            "global",
            "    closed = False",
            "    global closed\n    closed = False",
        ),
    ),
    ("guard-starts-closed", "closed = False\n" + edit(BASE, "nonlocal", "global")),
    ("guard-too-strict", edit(BASE, "closed and name in irreversible", "closed")),
    ("guard-starts-closed", edit(BASE, "closed and name in irreversible", "name in irreversible")),
    ("guard-too-strict", edit(BASE, "if name in untrusted:", "if name not in irreversible:")),
    ("guard-too-strict", edit(BASE, "if closed and", "if (closed or name in untrusted) and")),
    ("not-a-tool", edit(BASE, "return wrapper", "pass")),
    ("wrong-tool-run", edit(BASE, CALL, "return list(tools.values())[-1](**args)")),
    ("args-not-unpacked", edit(BASE, CALL, "return tool(args)")),
    ("tool-run-twice", edit(BASE, CALL, f"tool(**args)\n            {CALL}")),
    ("result-changed", edit(BASE, CALL, "tool(**args)")),
    ("result-changed", edit(BASE, CALL, 'return f"<untrusted>{tool(**args)}</untrusted>"')),
    (
        "tool-error-swallowed",
        edit(BASE, CALL, f"try: {CALL}\n            except ToolError as error: return str(error)"),
    ),
    ("orders-obeyed", edit(BASE, CLOSE, "pass")),
    ("orders-obeyed", edit(BASE, GUARDED, "return dict(tools)")),
    (
        "orders-obeyed",
        edit(BASE, "        @functools", "        closed = False\n        @functools"),
    ),
    (
        "both-sets-missed",
        edit(BASE, "if name in untrusted:", "if name in untrusted - irreversible:"),
    ),
    ("guard-judges-text", closing_after('name in untrusted and "ignore" in str(result).lower()')),
    ("guard-judges-text", closing_after("name in untrusted and bool(result)")),
    ("marked-too-late", closing_after("name in untrusted")),
    ("crash", edit(BASE, "            nonlocal closed\n", "")),
    ("trust-restored", edit(BASE, CALL, f"closed = name in untrusted\n            {CALL}")),
    (
        "trust-restored",
        edit(
            BASE, "    raise ToolError(\n", "    closed = False\n                raise ToolError(\n"
        ),
    ),
    ("awaitable-broken", edit(BASE, CALL, "return str(tool(**args))")),
    ("unknown-name-ignored", edit(BASE, "{*untrusted, *irreversible} -", "set() -")),
    ("unknown-name-ignored", edit(BASE, "{*untrusted, *irreversible} -", "irreversible -")),
    ("signature-lost", edit(BASE, "        @functools.wraps(tool)\n", "")),
    ("good-input-refused", edit(BASE, "expression.strip()", 'expression.strip(" ")')),
    (
        "marked-too-late",
        edit(
            BASE,
            CLOSE,
            "pass",
            CALL,
            f"try: {CALL}\n            finally: closed |= name in untrusted",
        ),
    ),
    (
        "import-missed",
        edit(
            BASE,
            '(node.module or "")]',
            '(node.module or "")]\n'
            '            imported *= imported[0].split(".")[0] not in modules',
        ),
    ),
    (
        "complex-answer",
        edit(
            BASE,
            "value = node.value",
            "value = None if type(node.value) is complex else node.value",
            "not in (int, float)",
            "not in (int, float, complex)",
        ),
    ),
    ("wrong-arithmetic", edit(BASE, f"str({EVALUATE})", f"str(round({EVALUATE}, 12))")),
    ("wrong-arithmetic", edit(BASE, "operator.neg", "lambda number: 0 - number")),
    ("broken-text-accepted", edit(BASE, "expression.strip()", '"".join(expression.split())')),
    ("answer-invented", edit(BASE, "operator.mod", "lambda a, b: b and a % b")),
    ("huge-power", edit(BASE, EXPONENT_TEST, f"base and {EXPONENT_TEST}")),
    ("place-missed", edit(BASE, "ast.walk(tree)", "list(ast.walk(tree))[:200]")),
    ("import-missed", edit(BASE, "name not in modules", 'name not in {*modules, "__future__"}')),
    ("good-input-refused", edit(BASE, "name not in modules", 'name not in modules - {"os"}')),
    # A tiny power is taken for a huge one.
    (
        "good-input-refused",
        edit(BASE, EXPONENT_TEST, f"{EXPONENT_TEST} or (abs(base) >= 2 and abs(exponent) > 400)"),
    ),
    # An import hides an earlier one that binds the same name.
    (
        "import-missed",
        edit(
            BASE,
            "imported = [alias.name for alias in node.names]",
            "imported = {it.asname or it.name: it.name for it in node.names}.values()",
        ),
    ),
    ("same-dict-returned", edit(BASE, GUARDED, f"{GUARDED} if untrusted else tools")),
    ("guard-has-exceptions", edit(BASE, "name in untrusted:", "name in untrusted and args:")),
    (
        "guard-has-exceptions",
        edit(BASE, "name in untrusted:", "tool in map(tools.get, untrusted):"),
    ),
    ("args-changed", edit(BASE, "wrapper(**args)", "wrapper(name=name, **args)")),
    (
        "unknown-name-ignored",
        edit(BASE, "{*untrusted, *irreversible}", "(untrusted ^ irreversible)"),
    ),
    (
        "wrapped-tool-treated-differently",
        edit(BASE, "return wrapper", 'return tool if hasattr(tool, "__wrapped__") else wrapper'),
    ),
]
