"""Works out which run a person means, and whether it may start or resume."""

import itertools
import math
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.repo.runs import RunFolder, RunOptions, RunRecord, recorded_runs
from redactloop.text import listing


@dataclass(frozen=True)
class Request:
    start: Path
    tag: str | None = None
    resume: bool = False
    flags: dict[str, Any] = field(default_factory=dict)  # the RunOptions that were given
    continues: str | None = None  # the tag of a run whose work a new run begins with


def choose_folder(repo: Repo, project: Path, request: Request) -> RunFolder:
    runs = recorded_runs(project) if request.resume else []
    if request.tag is not None:
        folder = RunFolder(project, request.tag)
        for later, record in runs:  # to the run that has taken its work over
            folder = later if record.continues == folder.tag else folder
        return folder
    if runs:
        return ([run for run in runs if not run[1].is_finished] or runs)[-1][0]
    return free_folder(repo, project, date.today().isoformat())


def free_folder(repo: Repo, project: Path, stem: str) -> RunFolder:
    tags = itertools.chain([stem], (f"{stem[:75]}-{number}" for number in itertools.count(2)))
    folders = (RunFolder(project, tag) for tag in tags)
    return next(f for f in folders if not f.path.exists() and not repo.tip_of(f.branch))


def check_allowed(
    repo: Repo, folder: RunFolder, record: RunRecord | None, begun: bool, request: Request
) -> None:
    if begun:
        if not request.resume:
            then = "" if record and record.is_finished else ", or carry on with --resume"
            raise InputError(f"a run on {folder.branch} already exists; choose another --tag{then}")
    elif repo.tip_of(blocker := BRANCH_NAMESPACE.rstrip("/")):
        raise InputError(f"git cannot make {folder.branch} beside a branch {blocker}; rename that")
    elif repo.tip_of(folder.branch):
        raise InputError(f"the branch {folder.branch} already exists; choose another --tag")
    # A run killed in its first instant has stored nothing. Given its flags, --resume starts it.
    elif request.resume and record is None and not request.flags:
        raise InputError(f"there is no run {request.tag + ' ' if request.tag else ''}to resume")


def choose_options(record: RunRecord | None, request: Request) -> RunOptions:
    stored = record.options.model_dump() if record and request.resume else {}
    implied = {"agent": "command"} if "command" in request.flags else {}
    given = implied | request.flags
    if given.get("agent", stored.get("agent")) != stored.get("agent"):
        stored |= {"model": None, "base_url": None}  # they were meant for the other agent
    options = RunOptions.model_validate(stored | given)
    _check_flags_fit(options, request.flags)
    return options


def reopens(old: RunOptions, new: RunOptions) -> bool:
    """Whether a run that has finished could get further."""
    caps = ("max_iterations", "max_minutes", "max_lines")
    return (
        any(getattr(new, cap) > getattr(old, cap) for cap in caps)
        or (new.patience or math.inf) > (old.patience or math.inf)
        or (new.agent, new.command, new.model) != (old.agent, old.command, old.model)
    )


def _check_flags_fit(options: RunOptions, flags: dict[str, Any]) -> None:
    """No flag picks a paid agent by itself, and no cap is taken that could not be kept."""
    agent = options.agent
    unfit = {
        "command": agent != "command",
        "model": agent in ("builtin", "command"),
        "base_url": agent != "claude",
        "max_lines": agent != "builtin",
        "max_usd": not options.is_metered,
        "max_tokens": not options.is_metered,
    }
    for name in flags:
        if unfit.get(name):
            flag = name.replace("_", "-")
            owner = {"command": "command", "max_lines": "builtin"}.get(name, "claude")
            why = ", whose spending cannot be measured" * (name in ("max_usd", "max_tokens"))
            raise InputError(f"--{flag} goes with --agent {owner}, not --agent {agent}{why}")


def check_committed(checkout: Project, committed: Project) -> None:
    """A run starts from HEAD, so it would silently ignore an edit that is not committed."""
    if committed.settings != checkout.settings:
        edited = [checkout.name(checkout.settings_file)]
    else:
        edited = [
            checkout.name(checkout.path(name))
            for name in checkout.settings.run_files
            if _lines(checkout.path(name)) != _lines(committed.path(name))
        ]
    if edited:
        raise uncommitted(edited)


def uncommitted(names: list[str]) -> InputError:
    return InputError(
        f"uncommitted changes in {listing(names)}: a run starts from the last commit, "
        "so commit or stash them first"
    )


def _lines(path: Path) -> list[bytes] | None:
    """Git may convert line ends on checkout."""
    return path.read_bytes().splitlines() if path.is_file() else None
