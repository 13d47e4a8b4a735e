"""The default agent: it picks plain rules that the cases call for, with no model and no network."""

from redactloop.agents.builtin.agent import BuiltinAgent

__all__ = ["BuiltinAgent"]
