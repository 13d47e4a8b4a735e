"""Carries a finished run's work over to a new run, since a run's cases are those of its base."""

from redactloop.agents.base import Proposal
from redactloop.config import Project
from redactloop.repo.git import Repo
from redactloop.repo.runs import RunFolder, RunRecord


def has_other_cases(repo: Repo, checkout: Project, record: RunRecord) -> bool:
    """Whether the corpus or the dev set differs from the run's, in a commit or not."""
    names = filter(None, (checkout.settings.corpus, checkout.settings.dev))
    paths = [f":(literal){checkout.name(checkout.path(name))}" for name in names]
    changes = (("ls-files", "--others"), ("diff", "--name-only", record.base))
    return any(repo.ask(*command, "--", *paths) for command in changes if paths)


def work_of(repo: Repo, folder: RunFolder, target: str) -> tuple[str, Proposal] | None:
    """The run's base, and all that its branch changes as one proposal. None if that is nothing."""
    record, tip = folder.record(), repo.tip_of(folder.branch)
    if not record or not tip or tip == record.base or repo.is_ancestor(tip, "HEAD"):
        return None
    kept = [attempt for attempt in folder.attempts()[1:] if attempt.status == "keep"]
    said = "; ".join(filter(None, (attempt.description for attempt in kept)))
    return record.base, Proposal(
        repo.file_at(tip, target),
        f"From the run {folder.tag}" + (said and f": {said}"),
        rules=tuple(rule for attempt in kept for rule in attempt.rules),
    )
