"""The client of either environment. `async with` and `.sync()` come from OpenEnv."""

from typing import Any, Generic

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from openenv.core.env_server import State

from redactloop.envs.episode import AnswerT, PromptT


class Client(EnvClient[AnswerT, PromptT, State], Generic[AnswerT, PromptT]):
    observation_type: type[PromptT]

    def _step_payload(self, action: AnswerT) -> dict[str, Any]:
        return action.model_dump()

    def _parse_result(self, payload: dict[str, Any]) -> StepResult[PromptT]:
        outcome = {"reward": payload["reward"], "done": payload["done"]}
        observation = self.observation_type.model_validate(payload["observation"] | outcome)
        return StepResult(observation, **outcome)

    def _parse_state(self, payload: dict[str, Any]) -> State:
        return State.model_validate(payload)
