"""What `redactloop env` and an exported folder run."""

from pii_redaction_env.baseline import redact
from pii_redaction_env.client import PiiRedactionEnv
from pii_redaction_env.environment import SUMMARY, PiiRedactionEnvironment
from pii_redaction_env.model_judge import ModelJudge
from pii_redaction_env.models import PiiRedactionAction, PiiRedactionObservation
from pii_redaction_env.training import PiiRedactionTrlEnvironment
from redactloop.envs.kit import Kit

KIT = Kit(
    package="pii_redaction_env",
    summary=SUMMARY,
    environment=PiiRedactionEnvironment,
    client=PiiRedactionEnv,
    action=PiiRedactionAction,
    observation=PiiRedactionObservation,
    trl_environment=PiiRedactionTrlEnvironment,
    baseline=redact,
    model_judge=ModelJudge,
)
