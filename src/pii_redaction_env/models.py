"""What travels between client and server."""

from pydantic import Field

from redactloop.envs.episode import Answer, Prompt, Task


class PiiRedactionAction(Answer):
    pass


class PiiRedactionObservation(Prompt):
    task_id: Task = Field(description="The task to answer next; after the end, the last one")
    original_text: str = Field(description="The text to redact next; empty after the end")
    attempt: int = Field(default=1, description="The number of the next attempt at this text")
    redacted_text: str = Field(default="", description="The last answer")
    pii_caught: int = Field(default=0, description="Entities that the last answer hid entirely")
    pii_total: int = Field(default=0, description="Entities in the last answer's text")
    judge_result: str = Field(default="", description="The verdict on context and on the attack")

    @property
    def text(self) -> str:
        return self.original_text

    @property
    def brief(self) -> str:
        if self.attempt == 1:
            return self.instruction
        return (
            f"{self.instruction}\n\nYour last attempt:\n{self.redacted_text}\n\n"
            f"It failed: {self.feedback}"
        )
