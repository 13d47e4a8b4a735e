"""A branch under review, beside a copy of its base, from which all but the target is read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from redactloop.cases.sets import CaseSet, load_case_set
from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.gate.locate import Gate, locate_gate, open_gate
from redactloop.gate.score import GateChange
from redactloop.judge.evaluator import Evaluator, build_evaluator
from redactloop.judge.verdict import refuse_unconfined
from redactloop.repo.base import base_of, merge_base, run_of
from redactloop.repo.copies import copy_commit
from redactloop.repo.git import Repo
from redactloop.repo.one_file import breach_in_branch
from redactloop.repo.runs import BRANCH_PREFIX, RunFolder, RunRecord
from redactloop.text import listing


@dataclass(frozen=True)
class Branch:
    repo: Repo
    folder: RunFolder
    run: RunRecord | None  # None if it was made by hand
    base: str
    head: str
    project: Project
    case_set: CaseSet
    evaluator: Evaluator
    temporary: Path
    before: bytes

    @property
    def target(self) -> str:
        return self.project.name(self.project.target)

    @cached_property
    def after(self) -> bytes:
        return self.repo.file_at(self.head, self.target)

    def forbidden_change(self) -> str | None:
        return breach_in_branch(self.repo, self.base, self.head, self.target)

    def gate(self, named: Path | None) -> Gate | None:
        """The one named, or else the one that the run was given, or else the project's own."""
        of_run = Path(self.run.options.gate) if self.run and self.run.options.gate else None
        if of_run and not named and not of_run.exists():
            raise InputError(f"the run's gate {of_run} is gone; name a gate with --gate")
        path = locate_gate(named or of_run, self.project)
        return open_gate(path, self.project) if path else None

    def on_gate(self, gate: Gate | None) -> GateChange:
        if gate is None:
            raise InputError("there is no gate; make one with `redactloop gate new`, or name one")
        if why := self.forbidden_change() or refuse_unconfined(
            self.evaluator, self.before, self.after
        ):
            raise InputError(f"the branch may not see the gate: {why}")
        return GateChange(self.evaluator, self.before, self.after, gate, self.case_set.cases)


def tags(repo: Repo) -> list[str]:
    """The latest first."""
    pattern = f"refs/heads/{BRANCH_PREFIX}*"
    names = repo.git("for-each-ref", "--sort=-committerdate", "--format=%(refname)", pattern)
    return [name.removeprefix(pattern[:-1]) for name in names.split()]


def _likely_tag(repo: Repo) -> str:
    if (current := repo.current_branch()).startswith(BRANCH_PREFIX):
        return current
    if known := tags(repo):
        return known[0]
    raise InputError(f"there is no branch {BRANCH_PREFIX}TAG to try on the gate")


@contextmanager
def open_branch(
    start: Path, tag: str | None, base: str | None, **flags: object
) -> Iterator[Branch]:
    """`flags` win over the base's settings."""
    repo = Repo.require(start)
    tag = (_likely_tag(repo) if tag is None else tag).removeprefix(BRANCH_PREFIX)
    name = RunFolder(start, tag).branch
    head = repo.tip_of(name)
    if head is None:
        hint = f"; the tags are {listing(known)}" if (known := tags(repo)) else ""
        if repo.commit_of(f"refs/remotes/origin/{name}"):
            hint = f"; get origin's with: git branch {name} origin/{name}"
        raise InputError(f"there is no branch {name}{hint}")
    commit = merge_base(repo, base, head) if base else _latest_base(repo, start, name, head)
    with tempfile.TemporaryDirectory(prefix="redactloop-review-") as place:
        temporary = Path(place).resolve()
        project = copy_commit(repo, commit, start, temporary / "repo")
        by_hand = RunFolder(project.moved_to(repo.root).folder, tag), None
        folder, run = run_of(repo, start, name) or by_hand
        project = project.overridden(timeout=run and run.options.timeout).overridden(**flags)
        cases = load_case_set(project)
        evaluator = build_evaluator(project, temporary, cases)
        before = project.target.read_bytes()
        yield Branch(repo, folder, run, commit, head, project, cases, evaluator, temporary, before)


def _latest_base(repo: Repo, start: Path, branch: str, head: str) -> str:
    """What the branch has from the default one, here or upstream, is not its own change."""
    base, default = base_of(repo, start, branch), repo.default_branch()
    for other in (default, f"refs/remotes/origin/{default}") if default else ():
        shared = repo.ask("merge-base", other, head)
        if shared and shared != head and repo.is_ancestor(base, shared):
            base = shared
    return base
