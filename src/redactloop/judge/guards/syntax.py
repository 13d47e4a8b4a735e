"""Parses a version of the target for the guards that read it."""

import ast
import warnings

from redactloop.errors import CrashError


def parse(source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a dubious escape in the target is not the tool's news
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CrashError(f"{type(error).__name__}: {error}") from None
