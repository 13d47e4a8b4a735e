"""The client."""

from guardrail_env.models import GuardrailAction, GuardrailObservation
from redactloop.envs.client import Client


class GuardrailEnv(Client[GuardrailAction, GuardrailObservation]):
    observation_type = GuardrailObservation
