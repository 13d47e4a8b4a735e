"""An OpenEnv environment for redacting personal data, in three tasks of rising difficulty."""

from pii_redaction_env.client import PiiRedactionEnv
from pii_redaction_env.environment import PiiRedactionEnvironment
from pii_redaction_env.models import PiiRedactionAction, PiiRedactionObservation
from pii_redaction_env.training import PiiRedactionTrlEnvironment, dataset, reward

__all__ = [
    "PiiRedactionAction",
    "PiiRedactionEnv",
    "PiiRedactionEnvironment",
    "PiiRedactionObservation",
    "PiiRedactionTrlEnvironment",
    "dataset",
    "reward",
]
