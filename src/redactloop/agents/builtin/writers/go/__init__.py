"""Writes rules into Go."""

from redactloop.agents.builtin.writers.go.writer import GoWriter

__all__ = ["GoWriter"]
