"""Writes rules into JavaScript and TypeScript."""

from redactloop.agents.builtin.writers.javascript.writer import JavaScriptWriter

__all__ = ["JavaScriptWriter"]
