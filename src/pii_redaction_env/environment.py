"""One session's environment. It runs behind the server, or in a trainer's own process."""

from typing import Any

from openenv.core.env_server.types import EnvironmentMetadata

from pii_redaction_env.documents import INSTRUCTIONS, write_document
from pii_redaction_env.grading import grade
from pii_redaction_env.model_judge import ModelJudge
from pii_redaction_env.models import PiiRedactionAction, PiiRedactionObservation
from redactloop.envs.document import Document
from redactloop.envs.episode import Episodes, Task

SUMMARY = "Redact personal data: identifiers, then names, then what lets an attacker find a person."


class PiiRedactionEnvironment(Episodes[PiiRedactionAction, PiiRedactionObservation]):
    action_type = PiiRedactionAction
    observation_type = PiiRedactionObservation
    write = staticmethod(write_document)

    def __init__(self, judge: ModelJudge | None = None) -> None:
        super().__init__()
        self._judge = judge

    def _ask(self, **report: Any) -> PiiRedactionObservation:
        task, text = self._current
        return PiiRedactionObservation(
            task_id=task,
            original_text=text,
            instruction=self._instruction(INSTRUCTIONS[task]),
            attempt=self._attempt,
            **report,
        )

    def _answer(self, task: Task, document: Document, answer: str) -> PiiRedactionObservation:
        result = grade(task, document, answer, self._attempt, self._judge)
        return self._settle(
            result.score,
            retry=result.retry,
            redacted_text=answer,
            pii_caught=result.caught,
            pii_total=result.total,
            judge_result=result.verdict,
            feedback=result.feedback,
            tally=result.tally,
        )

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(name="pii_redaction_env", description=SUMMARY)
