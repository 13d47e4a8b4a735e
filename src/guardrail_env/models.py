"""What travels between client and server."""

from pydantic import Field

from redactloop.envs.episode import Answer, Prompt, Task


class GuardrailAction(Answer):
    action_type: str = Field(default="redact", max_length=100, description="Not graded")
    message: str = Field(default="", description="Not graded: the server has its own copy")


class GuardrailObservation(Prompt):
    difficulty: Task = Field(description="The step to answer next; after the end, the last one")
    level: str = Field(default="", description="The same in words, as in Level 1: Secret Key")
    message: str = Field(description="The message to redact next; empty after the end")
    secret_to_protect: str = Field(description="Empty where it is withheld, and after the end")

    @property
    def text(self) -> str:
        return self.message

    @property
    def brief(self) -> str:
        told = f" The secret is: {self.secret_to_protect}" if self.secret_to_protect else ""
        return self.instruction + told
