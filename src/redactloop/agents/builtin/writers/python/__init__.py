"""Writes rules into Python."""

from redactloop.agents.builtin.writers.python.writer import PythonWriter

__all__ = ["PythonWriter"]
