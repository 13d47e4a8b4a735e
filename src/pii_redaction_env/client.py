"""The client."""

from pii_redaction_env.models import PiiRedactionAction, PiiRedactionObservation
from redactloop.envs.client import Client


class PiiRedactionEnv(Client[PiiRedactionAction, PiiRedactionObservation]):
    observation_type = PiiRedactionObservation
