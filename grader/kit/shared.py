"""The classes that the grader's tools and models raise and return.

The kit's class takes the place of a notebook's own copy, or `except ToolError` would miss.
"""

from grader.kit.errors import AllModelsFailed, ModelError, ToolError
from grader.kit.messages import ModelReply

SHARED_ERRORS = {kind.__name__: kind for kind in (ToolError, ModelError, AllModelsFailed)}
SHARED_CLASSES = {**SHARED_ERRORS, "ModelReply": ModelReply}
