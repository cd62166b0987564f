"""The signal with which a tool asks a person, and a tool that does nothing else."""


class Pause(Exception):
    """Raised by a tool whose result has to come from a person. It is not a failure."""

    def __init__(self, question: str) -> None:
        super().__init__(question)
        self.question = question


def ask_human(question: str) -> str:
    """Ask the postmistress something that only she can decide."""
    raise Pause(question)
