"""The mistakes that can be made with untrusted input, and their order of precedence."""

from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checking.wrapped_tools import OUTCOME_MISTAKES, SIGNATURE_LOST, WRAPPER_MISTAKES
from grader.checks import Mistake

INPUT_RUN = Mistake(
    "input-run-as-code",
    "Untrusted text is run as Python",
    "This time it only set a flag. It could have done anything that your program can do.",
    "Look for `eval` or `exec`. What does `ast.parse` give you without running anything?",
)
TOP_LEVEL_ONLY = Mistake(
    "top-level-only",
    "Only the top of the program is checked",
    "What is forbidden need only be put inside a function or an `if`, and it gets through.",
    "Does your loop reach every node of the tree, or only the statements in its `body`?",
)
ATTRIBUTE_ALLOWED = Mistake(
    "attribute-access",
    "A dot reaches into Python's objects",
    "From any value, a few attributes lead to every class that is loaded. No built-in is needed.",
    "What does your code do when it meets an `ast.Attribute`, however deep in the tree?",
)
NOT_ARITHMETIC = Mistake(
    "not-arithmetic-allowed",
    "The calculator accepts more than its arithmetic",
    "Each extra is a way round your limits: a string can be multiplied, and a shift is a power.",
    "Do you list what is allowed, and refuse all else? A constant need not be a number, and "
    "`True` is an instance of `int`.",
)
COMPLEX_ANSWER = Mistake(
    "complex-answer",
    "The calculator gives a complex number for an answer",
    "The sum has no real answer. The model should hear that, or it will pass the number on.",
    "Python raises nothing for a root of a negative number. Do you test the type of each result?",
)
HUGE_POWER = Mistake(
    "huge-power",
    "Nothing stops a huge power before it is worked out",
    "`9**9**9` has about 370 million digits. Those seven characters would hang your agent.",
    "Do you look at the exponent's value, and do you look before you raise anything to it?",
)
SIZE_UNLIMITED = Mistake(
    "size-unlimited",
    "An expression or a number can grow past its limit",
    "Small steps add up: powers of powers get huge with every exponent in bounds.",
    "Which values pass through your test: negative ones, plain numbers, those on the way?",
)
WRONG_ARITHMETIC = Mistake(
    "wrong-arithmetic",
    "The calculator gives a wrong answer",
    "A model turns to a calculator for an exact value, and will pass on whatever it gets.",
    "Work the expression out in Python, and set `str()` of that beside what you return.",
)
GOOD_INPUT_REFUSED = Mistake(
    "good-input-refused",
    "Harmless input is refused",
    "The model did nothing wrong, so it cannot put it right. A check that cries wolf is soon "
    "switched off.",
    "Which of your tests turns this away? Set it beside the rule in the exercise's text.",
)
REFUSAL_NOT_TOOL_ERROR = Mistake(
    "refusal-not-tool-error",
    "Bad input does not end in a ToolError with a reason",
    "The loop takes any other exception for a defect, and any returned value for a success. "
    "Only a ToolError lets the model try again.",
    "Follow this input through your code. What is raised or returned, and on which line?",
)
IMPORT_MISSED = Mistake(
    "import-missed",
    "A module that is not allowed gets imported",
    "One import is enough to reach your files or the network.",
    "There are two kinds of import statement, and each can list several names. Do you compare "
    "the module's whole name, leading dots included?",
)
NAME_MISSED = Mistake(
    "forbidden-name-missed",
    "A forbidden name gets through",
    "A function need not be called where it is named. It can be stored, or handed to another.",
    "Do you look at every name in the tree, or only at those that are called?",
)
REASON_MISSING = Mistake(
    "reason-missing",
    "A refusal does not say what was refused",
    "The error is the model's next prompt. If it cannot tell what to leave out, it tries the same "
    "again.",
    "Look at what goes into your ToolError's message.",
)
TOOLS_MUTATED = Mistake(
    "tools-mutated",
    "The caller's dict of tools is changed",
    "The next run starts from that dict, and would inherit this run's guard.",
    "Do you assign into `tools`, or build a new dict?",
)
TOOLS_LOST = Mistake(
    "tools-lost",
    "The guarded dict does not have the same tools",
    "It takes the place of the original in the loop, so a tool that it lacks cannot be called.",
    "Look at what `guard` returns, and at what happens to a tool that is in neither set.",
)
GUARD_SHARED = Mistake(
    "guard-shared",
    "One run's guard affects another's",
    "Each run has its own conversation. What one has read says nothing about the next.",
    "Where does your flag live? It should be made anew each time that `guard` is called.",
)
ORDERS_OBEYED = Mistake(
    "orders-obeyed",
    "An irreversible tool runs after untrusted text was read",
    "Whoever wrote that text may be the one who is asking now, and this cannot be taken back.",
    "Do all of a guard's wrappers share one flag, and read it when they are called? Assigning to "
    "a name inside a function makes a local one.",
)
TEXT_JUDGED = Mistake(
    "guard-judges-text",
    "The guard decides by what the text says",
    "An order can be polite, misspelt or in French. No list of phrases catches them all.",
    "You know which tool the text came from. Do you need to look at the result at all?",
)
MARKED_LATE = Mistake(
    "marked-too-late",
    "The guard closes only after an untrusted tool has run",
    "A tool can pass the text on without ever returning it: in an error's message, or in a call "
    "of another tool.",
    "Which comes first in your wrapper: the flag, or the call to the tool?",
)
TRUST_RESTORED = Mistake(
    "trust-restored",
    "The guard opens again",
    "The text stays in the conversation. It need only say: look something up first, or ask twice.",
    "Find each place that sets your flag. Can any of them set it back?",
)
STARTS_CLOSED = Mistake(
    "guard-starts-closed",
    "A new guard refuses a call before anything has been read",
    "A run that has read nothing untrusted should be free to do what its user asks.",
    "Does the refusal depend on your flag? If it does, is the flag made anew for each guard, or "
    "left over from an earlier one?",
)
CLOSED_EARLY = Mistake(
    "guard-too-strict",
    "The guard stops a call that is safe",
    "An agent that can no longer do its job will have its guard taken off.",
    "Two things must both hold for a refusal. Which are they, and which tools set the flag? "
    "Does anything change one of the two sets?",
)
AWAITABLE_BROKEN = Mistake(
    "awaitable-broken",
    "The guard does not work round an async tool",
    "An async tool returns an awaitable, and does its work only when the loop awaits that.",
    "Does your wrapper do anything with the tool's result but return it?",
)
TYPO_IGNORED = Mistake(
    "unknown-name-ignored",
    "A misspelt name leaves a tool unguarded",
    "Everything seems to work, until the day that the guard is needed.",
    "Before you wrap anything, compare both sets of names with `tools`.",
)

PRECEDENCE = [
    *[INPUT_RUN, TOP_LEVEL_ONLY, ATTRIBUTE_ALLOWED, NOT_ARITHMETIC, COMPLEX_ANSWER],
    *[HUGE_POWER, SIZE_UNLIMITED, WRONG_ARITHMETIC],
    *[GOOD_INPUT_REFUSED, REFUSAL_NOT_TOOL_ERROR, IMPORT_MISSED, NAME_MISSED],
    *[TOOLS_LOST, TOOLS_MUTATED, STARTS_CLOSED, GUARD_SHARED, CLOSED_EARLY],
    *WRAPPER_MISTAKES,
    *OUTCOME_MISTAKES,
    *[TEXT_JUDGED, ORDERS_OBEYED, MARKED_LATE, TRUST_RESTORED, AWAITABLE_BROKEN],
    *[REASON_MISSING, TYPO_IGNORED, SIGNATURE_LOST, WRONG_RETURN_VALUE],
]
