"""The iterations that led to a branch: its run's ledger, or else its commits, scored now."""

from redactloop.errors import CandidateError, GitError
from redactloop.judge.verdict import refuse_unconfined
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.review.branch import Branch
from redactloop.text import one_line

MOST_COMMITS = 30  # the last ones


def iterations_of(branch: Branch, *, may_run: bool) -> list[Attempt]:
    attempts = branch.folder.attempts() if branch.run else []
    if attempts and (attempts[0].commit, last_kept(attempts).commit) == (branch.base, branch.head):
        return attempts
    if not may_run:
        return []
    span = f"{branch.base}..{branch.head}"
    commits = branch.repo.git("rev-list", "--first-parent", f"-{MOST_COMMITS}", span).split()
    return [_scored(branch, *row) for row in enumerate([branch.base, *reversed(commits)])]


def _scored(branch: Branch, number: int, commit: str) -> Attempt:
    subject = branch.repo.git("log", "-1", "--no-show-signature", "--format=%s", commit)
    try:
        source = branch.repo.file_at(commit, branch.target)
        is_safe = not refuse_unconfined(branch.evaluator, branch.before, source)
        metric = branch.evaluator.score(source).metric if is_safe else None
    except (CandidateError, GitError):
        metric = None
    reason, description = ("committed", one_line(subject)) if number else ("baseline", "baseline")
    return Attempt(number, commit, metric, "keep", reason, description, digest="")
