"""A model behind Anthropic's Messages API as the agent: Claude, or any compatible server."""

from redactloop.agents.claude.agent import ClaudeAgent
from redactloop.agents.claude.budget import Budget
from redactloop.agents.claude.model import Model

__all__ = ["Budget", "ClaudeAgent", "Model"]
