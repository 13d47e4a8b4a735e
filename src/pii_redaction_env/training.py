"""For TRL's GRPO trainer. docs/environments.md has the recipe."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pii_redaction_env.environment import PiiRedactionEnvironment
from redactloop.envs.templates import Split
from redactloop.envs.training import Messages, TrlFace, rewards, rows

if TYPE_CHECKING:
    from datasets import Dataset


def dataset(split: Split = "train", count: int = 1000, **options: Any) -> "Dataset":
    """Rows with `prompt`, `task`, `seed` and `split`. The options are those of `reset`."""
    return rows(PiiRedactionEnvironment(), split, count, options)


def reward(
    prompts: Sequence[Messages], completions: Sequence[Messages], **columns: Any
) -> list[float]:
    """The score of each completion, given the other columns of its row."""
    return rewards(PiiRedactionEnvironment(), prompts, completions, columns)


class PiiRedactionTrlEnvironment(TrlFace):
    """For `environment_factory`: the model answers through a tool, and hears the verdict."""

    def __init__(self) -> None:
        super().__init__(PiiRedactionEnvironment())
