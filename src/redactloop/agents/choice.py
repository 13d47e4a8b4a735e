"""Makes the agent that a run's options name. The heavy ones load only when chosen."""

from pathlib import Path
from typing import TYPE_CHECKING

from redactloop.agents.base import Agent, Progress
from redactloop.agents.command import CommandAgent
from redactloop.agents.meter import Meter
from redactloop.agents.programs import Program, own_program, preset_program
from redactloop.agents.scratch import ScratchMaker
from redactloop.config import Project, Settings
from redactloop.repo.git import Repo
from redactloop.repo.runs import RunOptions
from redactloop.sandbox.access import files_are_confined

if TYPE_CHECKING:
    from redactloop.agents.claude import Model


def make_agent(
    options: RunOptions,
    repo: Repo,
    project: Project,
    current: Settings,
    temporary: Path,
    meter: Meter,
    progress: Progress,
) -> Agent:
    """`current` is the checkout's settings, so that a person can mend the model's and resume."""
    if options.agent == "builtin":
        from redactloop.agents.builtin import BuiltinAgent
        from redactloop.agents.builtin.writers import writer_for

        writer_for(project.target)  # refuses before the baseline is scored
        return BuiltinAgent(options.max_lines)
    if options.agent == "claude":
        from redactloop.agents.claude import ClaudeAgent

        return ClaudeAgent(make_model(options, current, meter, progress), progress)
    return CommandAgent(make_program(options, project), ScratchMaker(repo, project, temporary))


def make_program(options: RunOptions, project: Project) -> Program:
    if options.agent == "command":
        return own_program(options.command, project.moved_to(project.checkout).folder)
    is_confined = files_are_confined(project.settings.confine)
    return preset_program(options.agent, options.model, is_confined)


def make_model(
    options: RunOptions, settings: Settings, meter: Meter, progress: Progress
) -> "Model":
    from redactloop.agents.claude import Budget, Model

    name, base_url = options.model or settings.model, options.base_url or settings.base_url
    budget = Budget(name, settings.prices.get(name), options.max_usd, options.max_tokens, meter)
    return Model(name, base_url, settings, budget, progress)
