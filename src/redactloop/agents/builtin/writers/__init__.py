"""One writer for each language puts chosen rules into a target, as its author would."""

from collections.abc import Callable
from pathlib import Path

from redactloop.agents.builtin.writers.base import Writer
from redactloop.agents.builtin.writers.go import GoWriter
from redactloop.agents.builtin.writers.javascript import JavaScriptWriter
from redactloop.agents.builtin.writers.python import PythonWriter

# By `Language.NAME`. Each takes the source, and its path in a copy of the project.
WRITERS: dict[str, Callable[[bytes, Path], Writer]] = {
    "python": PythonWriter,
    "javascript": JavaScriptWriter,
    "typescript": JavaScriptWriter,
    "go": GoWriter,
}
