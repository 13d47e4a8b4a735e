"""The course of an episode: three tasks, or one, from a seed that is never sent back."""

import html
import secrets
import uuid
from abc import abstractmethod
from functools import lru_cache
from random import Random
from statistics import fmean
from typing import Any, Generic, Literal, TypeVar, get_args

from openenv.core.env_server import Action, Environment, Observation, State
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from redactloop.envs.attachments import CHALLENGE_INSTRUCTION
from redactloop.envs.document import Document
from redactloop.envs.replies import answer_in
from redactloop.envs.tally import Tally
from redactloop.envs.templates import Split
from redactloop.errors import InputError
from redactloop.schema import first_problem

Task = Literal["easy", "medium", "hard"]
TASKS: tuple[Task, ...] = get_args(Task)
MAX_ANSWER = 50_000  # characters; the longest document has under 20,000


class Answer(Action):
    redacted_text: str = Field(description="The whole text, redacted")


class Prompt(Observation):
    """Asks for the next answer, and reports on the last."""

    instruction: str = Field(default="", description="What to do with the text")
    score: float = Field(default=0, description="The mean of the tasks that have been answered")
    feedback: str = Field(default="", description="Why the last answer got its reward")
    tally: Tally | None = Field(default=None, description="The counts behind that feedback")

    @property
    @abstractmethod
    def text(self) -> str:
        """What to redact next."""

    @property
    @abstractmethod
    def brief(self) -> str:
        """All else that a model should be told."""

    @property
    def messages(self) -> list[dict[str, str]]:
        """The chat that a model continues, in play and in training alike."""
        return [
            {"role": "system", "content": f"{self.brief}\n\nAnswer with the redacted text alone."},
            {"role": "user", "content": self.text},
        ]


class ResetOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    seed: int | None = None
    episode_id: str | None = Field(default=None, max_length=255)
    task: Task | None = None
    split: Split = "train"
    challenge: bool = False


AnswerT = TypeVar("AnswerT", bound=Answer)
PromptT = TypeVar("PromptT", bound=Prompt)


class Episodes(Environment[AnswerT, PromptT, State], Generic[AnswerT, PromptT]):
    SUPPORTS_CONCURRENT_SESSIONS = True
    action_type: type[AnswerT]
    observation_type: type[PromptT]
    reset_options: type[ResetOptions] = ResetOptions

    def __init__(self) -> None:
        super().__init__()
        self._state = State()
        self._options = self.reset_options()
        self._pending: list[tuple[Task, Document]] = []
        self._scores: dict[Task, float] = {}
        self._attempt = 1

    @staticmethod
    @abstractmethod
    def write(task: Task, split: Split, random: Random, challenge: bool) -> Document: ...

    @abstractmethod
    def _ask(self, **report: Any) -> PromptT:
        """The observation for the first pending task, or for the end."""

    @abstractmethod
    def _answer(self, task: Task, document: Document, answer: str) -> PromptT:
        """Grades, and ends in `_settle`. Until then an error leaves the episode as it was."""

    @classmethod
    @lru_cache(maxsize=64)  # a trainer asks for the same one for each completion in a group
    def document(
        cls, task: Task, seed: int, split: Split = "train", challenge: bool = False
    ) -> Document:
        """What `reset` draws for that task, with its ground truth."""
        return cls.write(task, split, Random(f"{task} {split} {seed}"), challenge)

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **others: Any
    ) -> PromptT:
        try:
            given = {"seed": seed, "episode_id": episode_id, **others}
            options = self.reset_options.model_validate(given)
        except ValidationError as error:
            known = ", ".join(self.reset_options.model_fields)
            raise InputError(f"reset: {first_problem(error)}; it takes {known}") from None
        seed = secrets.randbits(64) if seed is None else seed
        tasks = (options.task,) if options.task else TASKS
        self._pending = [
            (task, self.document(task, seed, options.split, options.challenge)) for task in tasks
        ]
        self._options, self._scores, self._attempt = options, {}, 1
        self._state = State(episode_id=episode_id or str(uuid.uuid4()))
        return self._ask(reward=0.0)

    def step(self, action: AnswerT, timeout_s: float | None = None, **_: Any) -> PromptT:
        if self._scores and not self._pending:
            raise InputError("the episode is over; call reset")
        if not self._pending:
            raise InputError("call reset first, in the same session on /ws; HTTP keeps no episode")
        answer = answer_in(action.redacted_text)
        if len(answer) <= MAX_ANSWER:
            return self._answer(*self._pending[0], answer)
        observation = self._answer(*self._pending[0], "")
        observation.feedback = f"The answer has over {MAX_ANSWER:,} characters, which scores 0."
        return observation

    def _settle(self, score: float, *, retry: bool = False, **report: Any) -> PromptT:
        """A task pays once. If retries paid, failing on purpose would earn more in sum."""
        self._state.step_count += 1
        self._scores[self._pending[0][0]] = score
        self._attempt = self._attempt + 1 if retry else 1
        if not retry:
            self._pending.pop(0)
        reward, mean = 0.0 if retry else score, fmean(self._scores.values())
        return self._ask(reward=reward, score=mean, done=not self._pending, **report)

    def _instruction(self, own: str) -> str:
        """The task's own, with what a challenge adds. After the end there is none."""
        if not self._pending:
            return ""
        return f"{own} {CHALLENGE_INSTRUCTION}" if self._options.challenge else own

    @property
    def _current(self) -> tuple[Task, str]:
        """The task and its text. After the end, the last task and no text."""
        if self._pending:
            task, document = self._pending[0]
            return task, document.text
        return list(self._scores)[-1], ""

    @property
    def state(self) -> State:
        return self._state.model_copy()

    def render_web(self, observation: dict[str, Any]) -> str | None:
        """The whole text, since the web UI cuts the fields of an observation short."""
        text = html.escape(self.observation_type.model_validate(observation).text)
        style = "white-space: pre-wrap; max-width: 36em; font-family: var(--font-mono)"
        return f'<div id="to-redact" style="{style}">{text}</div>' if text else None
