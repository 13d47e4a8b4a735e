"""The default agent: it induces rules from the cases, with no model and no network."""

from redactloop.agents.builtin.agent import BuiltinAgent

__all__ = ["BuiltinAgent"]
