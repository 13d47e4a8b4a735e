"""Who answers in `env play`: a function, the bundled baseline among them, or a model."""

import inspect
import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redactloop.envs.chat import Chat
from redactloop.envs.episode import Prompt
from redactloop.errors import InputError, RedactloopError


class PolicyError(RedactloopError):
    """A function gave no answer."""


@dataclass(frozen=True)
class Policy:
    name: str
    answer: Callable[[Prompt], str]


def function_policy(name: str, function: Callable[..., object]) -> Policy:
    """It gets the text, and the observation too if it has a parameter of that name."""
    parameters = list(inspect.signature(function).parameters)

    def answer(observation: Prompt) -> str:
        text = () if parameters[:1] == ["observation"] else (observation.text,)
        more = {"observation": observation} if "observation" in parameters else {}
        try:
            with redirect_stdout(sys.stderr):  # standard output is for the log's lines alone
                result = function(*text, **more)
        except (Exception, SystemExit) as error:
            raise PolicyError(f"the policy raised {type(error).__name__}: {error}") from None
        if not isinstance(result, str):
            raise PolicyError(f"the policy returned {type(result).__name__}, not a string")
        return result

    return Policy(name, answer)


def file_policy(spec: str) -> Policy:
    file, _, name = spec.rpartition(":")
    path = Path(file)
    if not file or not name:
        raise InputError(f"--policy: {spec} is not baseline, model or FILE:FUNCTION")
    if not path.is_file():
        raise InputError(f"--policy: {file} is not a file")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that its imports work
    try:
        with redirect_stdout(sys.stderr):
            function: Any = runpy.run_path(str(path), run_name=path.stem).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"--policy: {file} raised {type(error).__name__}: {error}") from None
    try:
        return function_policy(f"{path.name}:{name}", function)
    except (TypeError, ValueError):  # it has no signature
        raise InputError(f"--policy: {file} has no function {name}") from None


def model_policy(model: str | None = None) -> Policy:
    chat = Chat(model)
    return Policy(chat.model, lambda observation: chat.ask(observation.messages))
