"""All that the commands need to know of an environment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from redactloop.envs.client import Client
from redactloop.envs.episode import Answer, Episodes, Prompt
from redactloop.envs.training import TrlFace
from redactloop.errors import InputError


@dataclass(frozen=True)
class Kit:
    package: str
    summary: str
    environment: Callable[..., Episodes[Any, Any]]
    client: type[Client[Any, Any]]
    action: type[Answer]
    observation: type[Prompt]
    trl_environment: type[TrlFace]
    baseline: Callable[..., str]
    model_judge: Callable[[], object] | None = None

    def sessions(self, judge: str) -> Callable[[], Episodes[Any, Any]]:
        """A function that makes one session's environment."""
        if judge == "rules":
            return self.environment
        if judge == "llm" and self.model_judge:
            return partial(self.environment, self.model_judge())
        judges = "rules or llm" if self.model_judge else "rules"
        raise InputError(f"the judge of {self.package} is {judges}, not {judge}")
