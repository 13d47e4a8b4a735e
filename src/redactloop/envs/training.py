"""An environment in the forms that TRL's GRPO trainer takes: rows, a reward, and a tool."""

import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from redactloop.envs.episode import TASKS, Episodes
from redactloop.envs.templates import Split
from redactloop.errors import InputError

if TYPE_CHECKING:
    from datasets import Dataset

Messages = str | Sequence[Mapping[str, Any]]


def rows(
    environment: Episodes[Any, Any], split: Split, count: int, options: Mapping[str, Any]
) -> "Dataset":
    from datasets import Dataset  # it takes a second to load, which only training should pay

    if count < 1:
        raise InputError(f"dataset: count must be at least 1, not {count}")

    def row(number: int) -> dict[str, Any]:
        own = {**options, "split": split}
        own["task"] = options.get("task") or TASKS[number % len(TASKS)]
        own["seed"] = options.get("seed", 0) + number
        return {"prompt": environment.reset(**own).messages, **own}

    return Dataset.from_list([row(number) for number in range(count)])


def rewards(
    environment: Episodes[Any, Any],
    prompts: Sequence[Messages],
    completions: Sequence[Messages],
    columns: Mapping[str, Any],
) -> list[float]:
    """Each completion's score as a first attempt, which is partial for a near miss."""
    given = _reset_options(environment, columns)
    for name in sorted({"task", "seed", *given}):
        if len(given.get(name, ())) != len(completions):
            raise InputError(f"reward: the column {name} needs a value for each completion")
    scores = []
    for row, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
        options = _reset_options(environment, {name: given[name][row] for name in given})
        # Without that column, the split is `train` unless the prompt holds the text of `test`.
        for split in [options.pop("split")] if "split" in options else ["test", "train"]:
            if environment.reset(**options, split=split).text in _text(prompt):
                break
        answer = _text(completion if isinstance(completion, str) else completion[-1:])
        scores.append(environment.step(environment.action_type(redacted_text=answer)).score)
    return scores


class TrlFace:
    """For `environment_factory`. TRL offers each other public method to the model as a tool."""

    def __init__(self, environment: Episodes[Any, Any]) -> None:
        self._environment = environment
        self._score = 0.0

    def reset(self, prompt: Messages = "", **columns: Any) -> str | None:
        """Starts the row's task, and returns what TRL has to add to the row's prompt."""
        options = _reset_options(self._environment, columns)
        options.setdefault("task", random.choice(TASKS))
        observation = self._environment.reset(**options)
        self._score = 0.0
        return None if observation.text in _text(prompt) else _text(observation.messages)

    def answer(self, redacted_text: str) -> str:
        """Gives your answer. Only an answer that is given here counts.

        Args:
            redacted_text: The whole text, redacted.

        Returns:
            The verdict, and whether you may try again.
        """
        action = self._environment.action_type(redacted_text=redacted_text)
        observation = self._environment.step(action)
        self._score = observation.score
        return f"{observation.feedback} {'You are done.' if observation.done else 'Try again.'}"

    def get_reward(self) -> float:
        """The score of the last answer, or 0 if there was none."""
        return self._score


def _reset_options(environment: Episodes[Any, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """A trainer passes every column, and one that a row lacks as None."""
    known = environment.reset_options.model_fields
    return {name: value for name, value in columns.items() if name in known and value is not None}


def _text(messages: Messages) -> str:
    if isinstance(messages, str):
        return messages
    # A message's content may be a list of parts, and a part has its words under "text".
    return "\n\n".join(_text(m.get("content") or m.get("text") or "") for m in messages)
