"""What `redactloop env` and an exported folder run."""

from guardrail_env.baseline import redact
from guardrail_env.client import GuardrailEnv
from guardrail_env.environment import SUMMARY, GuardrailEnvironment
from guardrail_env.models import GuardrailAction, GuardrailObservation
from guardrail_env.training import GuardrailTrlEnvironment
from redactloop.envs.kit import Kit

KIT = Kit(
    package="guardrail_env",
    summary=SUMMARY,
    environment=GuardrailEnvironment,
    client=GuardrailEnv,
    action=GuardrailAction,
    observation=GuardrailObservation,
    trl_environment=GuardrailTrlEnvironment,
    baseline=redact,
)
