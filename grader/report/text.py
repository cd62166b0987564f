"""Keeps a student's text as text: in a terminal, a file's name, a spreadsheet and a log."""

import re

# Control characters, text-direction overrides, and halves of surrogate pairs.
_UNSAFE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_DEVICE = re.compile(r"(?i)(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
# In some countries a spreadsheet also starts a new cell after a semicolon.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])""")
_LINE_BREAK = re.compile("[\t\n\u2028\u2029]")


def printable(text: str) -> str:
    """Student text with anything that could steer a terminal or break a file spelt out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def safe_file_name(text: str) -> str:
    """A name, without a suffix, that every system can store."""
    name = re.sub(r'[<>:"/\\|?*]|^[. ]|[. ]$', "_", one_line(text))
    name = name.encode()[:120].decode(errors="ignore") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def one_line(text: str) -> str:
    return _LINE_BREAK.sub(" ", printable(text))


def no_formula(text: str) -> str:
    """A spreadsheet takes what follows an apostrophe for text."""
    return _FORMULA.sub(r"\1'", text)


def for_log(text: str) -> str:
    """One line, without the `::command::` and `##[command]` that a CI runner would obey."""
    return re.sub(r"(:(?=:)|#(?=#\w*\[))", r"\1 ", one_line(text))
