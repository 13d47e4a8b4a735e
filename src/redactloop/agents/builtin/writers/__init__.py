"""One writer for each language puts chosen rules into a target, as its author would."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from redactloop.agents.builtin.writers.base import Writer
from redactloop.agents.builtin.writers.go import GoWriter
from redactloop.agents.builtin.writers.javascript import JavaScriptWriter
from redactloop.agents.builtin.writers.python import PythonWriter
from redactloop.errors import InputError
from redactloop.languages import language_of

# It takes the source, and its path in a copy of the project.
WriterOf: TypeAlias = Callable[[bytes, Path], Writer]

# By `Language.NAME`.
WRITERS: dict[str, WriterOf] = {
    "python": PythonWriter,
    "javascript": JavaScriptWriter,
    "typescript": JavaScriptWriter,
    "go": GoWriter,
}


def writer_for(target: Path) -> WriterOf:
    if (name := language_of(target).NAME) not in WRITERS:
        raise InputError(
            "the builtin agent and `explain` read only Python, JavaScript, TypeScript and Go; "
            f"to harden {target.name}, give `run` --agent claude or --agent command"
        )
    return WRITERS[name]
