"""Records each iteration so that, whatever happens next, ledger and branch can be made to agree.

The order is: the proposal, then the commit (on no branch yet), then the attempt, then the
branch, then results.tsv. So the branch never holds a commit that was not judged and recorded.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

from redactloop.agents.base import Proposal
from redactloop.errors import InputError
from redactloop.interrupts import uninterrupted
from redactloop.judge.evaluator import Version
from redactloop.judge.verdict import Verdict
from redactloop.loop.turns import TurnFolder
from redactloop.repo.git import Repo
from redactloop.repo.ledger import Attempt, Turn, digest_of, last_kept
from redactloop.repo.runs import RunFolder, spend_in
from redactloop.repo.worktree import Worktree
from redactloop.text import clip, counted, listing, one_line, printable

MOST_PAIRS_IN_MESSAGE = 100
LONGEST_DESCRIPTION = 4000


@dataclass(frozen=True)
class Outcome:
    """What became of a proposal. `Attempt` explains the fields that it shares."""

    verdict: Verdict
    source: bytes  # as it was judged, after any merge
    was_judged: bool = True
    is_promising: bool = False
    code_digest: str = ""
    known_metric: int | None = None  # from the ledger

    @staticmethod
    def repeating(earlier: Attempt, source: bytes, code_digest: str) -> "Outcome":
        """Judging it again would cost time, and give a cheat another roll of the guards' dice."""
        kept = earlier.status == "keep"
        why = "later changes have improved on it" if kept else earlier.reason
        but = "" if earlier.digest == digest_of(source) else ", but for comments or layout"
        reason = f"same as iteration {earlier.iteration}{but}: {why}"
        verdict = Verdict("discard" if kept else earlier.status, reason, refusal=earlier.refusal)
        return Outcome(verdict, source, code_digest=code_digest, known_metric=earlier.metric)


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


class Journal:
    def __init__(
        self, repo: Repo, folder: RunFolder, worktree: Worktree, target: str, earlier: list[Attempt]
    ) -> None:
        self.attempts = list(earlier)
        self._repo = repo
        self._folder = folder
        self._worktree = worktree
        self._target = target
        self._sources: dict[str, bytes] = {}

    def record_baseline(self, commit: str, version: Version) -> None:
        metric, digest = version.score.metric, digest_of(version.source)
        self._append(Attempt(0, commit, metric, "keep", "baseline", "baseline", digest))

    def source_at(self, commit: str) -> bytes:
        if commit not in self._sources:
            self._sources[commit] = Repo(self._worktree.root).file_at(commit, self._target)
        return self._sources[commit]

    def begin_turn(
        self, repairs: int | None, under_way: Collection[int], *, is_alone: bool
    ) -> tuple[Turn, TurnFolder]:
        """A turn that was interrupted begins again, in the folder that holds what it spent."""
        used = {*under_way, *(a.turn.number if a.turn else a.iteration for a in self.attempts)}
        number = next(number for number in count(1) if number not in used)
        turn = Turn(number, str(last_kept(self.attempts).commit), repairs)
        folder = TurnFolder(self._folder.turn_folder(number))
        folder.save_turn(turn)
        return turn, self.make_next(folder) if is_alone else folder

    def make_next(self, folder: TurnFolder) -> TurnFolder:
        """Gives a turn the next place in the ledger."""
        return folder.moved_to(self._folder.iteration_folder(len(self.attempts)))

    def save(self, folder: TurnFolder, proposal: Proposal, parent: bytes) -> None:
        folder.save_proposal(proposal, self._target, parent)

    def offer(self, parent: str, proposal: Proposal) -> None:
        """A first proposal that no agent has to make."""
        folder = TurnFolder(self._folder.iteration_folder(1))
        if not self._folder.turn_folder(1).exists():
            folder.save_turn(Turn(1, parent))
            self.save(folder, proposal, self.source_at(parent))

    def unjudged(self) -> list[tuple[Turn, TurnFolder, Proposal]]:
        """What an interrupted run left. It frees the next place in the ledger, too."""
        plain = Turn(len(self.attempts), str(last_kept(self.attempts).commit))
        following = TurnFolder(self._folder.iteration_folder(plain.number))
        if following.path.exists():
            following.moved_to(self._folder.turn_folder((following.turn() or plain).number))
        folders = map(TurnFolder, self._folder.turn_folders())
        return [(f.turn() or plain, f, proposal) for f in folders if (proposal := f.proposal())]

    def draft_of(self, attempt: Attempt) -> tuple[bytes, bytes]:
        """The version that it was made from, and the source that the agent made of that."""
        proposal = TurnFolder(self._folder.iteration_folder(attempt.iteration)).proposal()
        assert attempt.turn
        parent = self.source_at(attempt.turn.parent)
        return parent, proposal.source if proposal else parent

    def judged_before(self, source: bytes, code_digest: str) -> Attempt | None:
        """The same source, or the same code as one that was refused."""
        digest = digest_of(source)
        for attempt in self.attempts:
            is_alike = code_digest == attempt.code_digest != "" and attempt.status != "keep"
            was_judged = attempt.was_judged and attempt.status != "forbidden"
            if was_judged and (is_alike or attempt.digest == digest):
                return attempt
        return None

    def record(self, turn: Turn, proposal: Proposal, outcome: Outcome) -> None:
        verdict, commit, iteration = outcome.verdict, None, len(self.attempts)
        description = one_line(proposal.description, LONGEST_DESCRIPTION)
        if verdict.status == "keep" and verdict.version:
            parent = last_kept(self.attempts)
            message = _message(description, verdict, parent.metric, verdict.version.score.metric)
            commit = self._worktree.commit(
                self._target, verdict.version.source, str(parent.commit), message
            )
        attempt = Attempt(
            iteration=iteration,
            commit=commit,
            metric=verdict.version.score.metric if verdict.version else outcome.known_metric,
            status=verdict.status,
            reason=one_line(verdict.reason, 700),
            description=description,
            digest=digest_of(outcome.source),
            spend=spend_in(self._folder.iteration_folder(iteration)),
            refusal=verdict.refusal,
            rules=proposal.rules,
            turn=turn,
            code_digest=outcome.code_digest,
            was_judged=outcome.was_judged,
            is_promising=outcome.is_promising,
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


def _message(description: str, verdict: Verdict, before: int | None, after: int) -> str:
    cases = list(dict.fromkeys(pair.case.id for pair in verdict.fixed))
    subject = "Make the redactor linear on slow input"
    if cases:
        subject = clip(f"Fix redaction of {counted(len(cases), 'case')}: {listing(cases, 3)}", 72)
    gains = [*(pair.name for pair in verdict.fixed), *verdict.cured]
    lines = [subject, ""]
    if description:
        lines += [f"The agent says: {description}", ""]
    lines += [f"Metric: {before} -> {after}", "Fixed:"]
    lines += [f"- {gain}" for gain in gains[:MOST_PAIRS_IN_MESSAGE]]
    if len(gains) > MOST_PAIRS_IN_MESSAGE:
        lines.append(f"- and {len(gains) - MOST_PAIRS_IN_MESSAGE} more")
    # Forges act on "[skip ci]", "fixes #12" and "@name" in a commit message.
    return (
        re.sub(r"\[(?=.{0,12}(?i:ci|actions))|[#@](?=\w)", "", "\n".join(map(printable, lines)))
        + "\n"
    )
