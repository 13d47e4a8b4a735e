"""An OpenEnv environment for a guardrail that takes one secret out of a message."""

from guardrail_env.client import GuardrailEnv
from guardrail_env.environment import GuardrailEnvironment
from guardrail_env.models import GuardrailAction, GuardrailObservation
from guardrail_env.training import GuardrailTrlEnvironment, dataset, reward

__all__ = [
    "GuardrailAction",
    "GuardrailEnv",
    "GuardrailEnvironment",
    "GuardrailObservation",
    "GuardrailTrlEnvironment",
    "dataset",
    "reward",
]
