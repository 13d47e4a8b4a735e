"""Puts one question to a model or a program, and returns what it says."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from redactloop.agents.base import Progress
from redactloop.agents.choice import make_model, make_program
from redactloop.agents.launch import run_program
from redactloop.agents.meter import Meter
from redactloop.config import Project
from redactloop.errors import RedactloopError
from redactloop.keys import without_keys
from redactloop.repo.copies import copy_checkout
from redactloop.repo.runs import RunOptions
from redactloop.text import last_line, one_line

Ask = Callable[[str, int, float], str]  # the prompt, the round and the deadline

_SYSTEM = "You help a maintainer test the code that keeps secrets out of their own logs."


def make_ask(options: RunOptions, project: Project, meter: Meter, progress: Progress) -> Ask:
    if options.agent == "claude":
        return _ask_model(options, project, meter, progress)
    return _ask_program(options, project)


def _ask_model(options: RunOptions, project: Project, meter: Meter, progress: Progress) -> Ask:
    from redactloop.agents.claude.model import Conversation

    model = make_model(options, project.settings, meter, progress)

    def ask(prompt: str, _: int, deadline: float) -> str:
        message = {"role": "user", "content": [{"type": "text", "text": prompt}]}
        reply = model.ask(Conversation(_SYSTEM, (), [message]), deadline)
        return without_keys(reply.words or f"no text; stop reason {reply.stop_reason}")

    return ask


def _ask_program(options: RunOptions, project: Project) -> Ask:
    program = make_program(options, project)

    def ask(prompt: str, number: int, deadline: float) -> str:
        with tempfile.TemporaryDirectory(prefix="redactloop-ask-") as name:
            private = Path(name).resolve() / "tmp"
            private.mkdir()
            copy = copy_checkout(project, private.with_name("repo"))
            outcome = run_program(program, copy, private, prompt, number, deadline)
        said, complained = (
            without_keys(stream.decode(errors="replace"))
            for stream in (outcome.stdout, outcome.stderr)
        )
        if outcome.cut_off:
            raise RedactloopError("the time cap cut the agent off")
        if outcome.code:
            cause = one_line(last_line(complained or said))
            raise RedactloopError(f"the agent exited with status {outcome.code}: {cause}")
        return said

    return ask
