"""Failures that the user is told about in one line: the cause, then the fix.

A model's mistake is none of these. It is feedback to the model, or a failed verdict.
"""


class Failure(Exception):
    """Ends the command with `status` as its exit status, and no traceback."""

    status = 3


class InputError(Failure):
    """The command line, or a file that it names, cannot be used."""

    status = 2


class WriteError(Failure):
    """A file of ours cannot be written, as on a full disk."""


class SandboxError(Failure):
    """The sandbox itself broke, so nothing is known about the candidate."""


class EndpointError(Failure):
    """The model's server gave no answer. A `lasting` fault, such as a bad key, will happen again."""

    def __init__(self, message: str, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting
