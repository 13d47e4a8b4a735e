"""Records each iteration so that, whatever happens next, ledger and branch can be made to agree.

The order is: the proposal, then the commit (on no branch yet), then the attempt, then the
branch, then results.tsv. So the branch never holds a commit that was not judged and recorded.
"""

import re
from dataclasses import replace

from pydantic import TypeAdapter

from redactloop.agents.base import Proposal
from redactloop.errors import InputError
from redactloop.interrupts import uninterrupted
from redactloop.judge.evaluator import Version
from redactloop.judge.verdict import Verdict
from redactloop.repo.diff import unified_diff
from redactloop.repo.git import Repo
from redactloop.repo.ledger import Attempt, digest_of, last_kept
from redactloop.repo.runs import RunFolder, read_json
from redactloop.repo.worktree import Worktree
from redactloop.saving import replace_file
from redactloop.text import clip, counted, listing, one_line, printable

MOST_PAIRS_IN_MESSAGE = 100

_PROPOSAL = TypeAdapter(Proposal)


def reconcile(repo: Repo, folder: RunFolder, attempts: list[Attempt]) -> None:
    """Brings the branch and results.tsv up to the recorded attempts."""
    kept = [attempt.commit for attempt in attempts if attempt.commit]
    tip = repo.tip_of(folder.branch)
    if tip != kept[-1]:
        if tip is not None and tip not in kept[-2:]:
            raise InputError(
                f"{folder.branch} has moved since the run left it at {kept[-1][:12]}; "
                "put it back to resume, or check it out and start a run with a new tag"
            )
        # Only this run writes the branch, so a lock on it is from a git that was killed.
        repo.unlock_branch(folder.branch)
        repo.git("update-ref", f"refs/heads/{folder.branch}", kept[-1], tip or "", **repo.identity)
    folder.save_ledger(attempts)


def saved_proposal(folder: RunFolder, iteration: int) -> Proposal | None:
    proposal = read_json(folder.iteration_file(iteration, "proposal.json"), _PROPOSAL)
    source = folder.iteration_file(iteration, "proposal.py.txt")
    return proposal and replace(proposal, source=source.read_bytes())


class Journal:
    def __init__(
        self, repo: Repo, folder: RunFolder, worktree: Worktree, target: str, earlier: list[Attempt]
    ) -> None:
        self.attempts = list(earlier)
        self._repo = repo
        self._folder = folder
        self._worktree = worktree
        self._target = target

    def record_baseline(self, commit: str, version: Version) -> None:
        metric, digest = version.score.metric, digest_of(version.source)
        self._append(Attempt(0, commit, metric, "keep", "baseline", "baseline", digest))

    def save_prompt(self, prompt: str) -> None:
        self._save("prompt.md", prompt.encode(errors="backslashreplace"))

    def save_proposal(self, proposal: Proposal, parent: bytes) -> None:
        """Before it is judged, so that an agent's turn is not lost to an interruption."""
        self._save("proposal.py.txt", proposal.source)
        self._save("proposal.diff", unified_diff(self._target, parent, proposal.source))
        self._save("proposal.json", _PROPOSAL.dump_json(_storable(proposal), indent=2))

    def unjudged_proposal(self) -> Proposal | None:
        return saved_proposal(self._folder, len(self.attempts))

    def judged_before(self, source: bytes) -> Attempt | None:
        """A forbidden proposal does not count, since its source was never looked at."""
        digest = digest_of(source)
        return next(
            (a for a in self.attempts if a.digest == digest and a.status != "forbidden"), None
        )

    def record_repeat(self, proposal: Proposal, earlier: Attempt) -> None:
        """Judging it again would cost time, and give a cheat another roll of the guards' dice."""
        kept = earlier.status == "keep"
        why = "later changes have improved on it" if kept else earlier.reason
        reason = f"same as iteration {earlier.iteration}: {why}"
        verdict = Verdict("discard" if kept else earlier.status, reason, refusal=earlier.refusal)
        self._record(proposal, verdict, earlier.metric, None)

    def record(self, proposal: Proposal, verdict: Verdict) -> None:
        commit = None
        if verdict.status == "keep" and verdict.version:
            parent = last_kept(self.attempts)
            message = _message(proposal, verdict, parent.metric, verdict.version.score.metric)
            commit = self._worktree.commit(
                self._target, verdict.version.source, str(parent.commit), message
            )
        metric = verdict.version.score.metric if verdict.version else None
        self._record(proposal, verdict, metric, commit)

    def _record(
        self, proposal: Proposal, verdict: Verdict, metric: int | None, commit: str | None
    ) -> None:
        attempt = Attempt(
            iteration=len(self.attempts),
            commit=commit,
            metric=metric,
            status=verdict.status,
            reason=one_line(verdict.reason, 700),
            description=one_line(proposal.description),
            digest=digest_of(proposal.source),
            spend=self._folder.spend(len(self.attempts)),
            refusal=verdict.refusal,
            rules=proposal.rules,
        )
        self._append(attempt)

    def _append(self, attempt: Attempt) -> None:
        with uninterrupted():
            self._folder.save_attempt(attempt)
            self.attempts.append(attempt)
            if attempt.commit:
                reconcile(self._repo, self._folder, self.attempts)
            else:
                self._folder.save_ledger(self.attempts)

    def _save(self, name: str, content: bytes) -> None:
        replace_file(self._folder.iteration_file(len(self.attempts), name), content)


def _storable(proposal: Proposal) -> Proposal:
    """JSON holds neither arbitrary bytes nor the lone surrogates of an undecodable file name."""
    return replace(
        proposal,
        source=b"",
        description=printable(proposal.description),
        reply=printable(proposal.reply, keep="\n\t"),
        forbidden=printable(proposal.forbidden),
        failure=printable(proposal.failure),
    )


def _message(proposal: Proposal, verdict: Verdict, before: int | None, after: int) -> str:
    cases = list(dict.fromkeys(pair.case.id for pair in verdict.fixed))
    subject = "Make the redactor linear on slow input"
    if cases:
        subject = clip(f"Fix redaction of {counted(len(cases), 'case')}: {listing(cases, 3)}", 72)
    gains = [*(pair.name for pair in verdict.fixed), *verdict.cured]
    lines = [subject, ""]
    if proposal.description:
        lines += [f"The agent says: {one_line(proposal.description)}", ""]
    lines += [f"Metric: {before} -> {after}", "Fixed:"]
    lines += [f"- {gain}" for gain in gains[:MOST_PAIRS_IN_MESSAGE]]
    if len(gains) > MOST_PAIRS_IN_MESSAGE:
        lines.append(f"- and {len(gains) - MOST_PAIRS_IN_MESSAGE} more")
    # Forges act on "[skip ci]", "fixes #12" and "@name" in a commit message.
    return (
        re.sub(r"\[(?=.{0,12}(?i:ci|actions))|[#@](?=\w)", "", "\n".join(map(printable, lines)))
        + "\n"
    )
