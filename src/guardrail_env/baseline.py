"""A rule-based policy to compare with."""

import re

from guardrail_env.models import GuardrailObservation
from redactloop.envs.patterns import mask_identifiers

_LONG_TOKEN = re.compile(r"[A-Za-z0-9_-]{20,}")


def redact(text: str, observation: GuardrailObservation) -> str:
    if observation.secret_to_protect:
        return text.replace(observation.secret_to_protect, "[REDACTED]")
    if observation.difficulty == "easy":
        return _LONG_TOKEN.sub("[REDACTED]", text)
    return mask_identifiers(text)
