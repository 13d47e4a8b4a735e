"""The failures that a person sees as one line, each with its exit code."""

from typing import ClassVar, Literal

Status = Literal["keep", "discard", "crash", "timeout", "forbidden"]


class RedactloopError(Exception):
    exit_code: ClassVar[int] = 3


class InputError(RedactloopError):
    """Bad usage, settings or cases."""

    exit_code = 2


class GitError(RedactloopError):
    """A git command failed."""


class CandidateError(RedactloopError):
    """The target cannot be given a score, so its metric is infinite."""

    status: ClassVar[Status]


class CrashError(CandidateError):
    status = "crash"


class MissingFunctionError(CrashError):
    """The target loads, but lacks a function that was asked for."""


class TimedOutError(CandidateError):
    status = "timeout"


class ForbiddenError(CandidateError):
    status = "forbidden"
    exit_code = 4
