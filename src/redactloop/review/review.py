"""`review`: judges a branch afresh, and lets the gate decide."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal

from redactloop.agents.base import Progress
from redactloop.errors import CandidateError
from redactloop.gate.locate import Gate
from redactloop.gate.score import GateCounts
from redactloop.judge.base import Base
from redactloop.judge.guards import reach
from redactloop.judge.guards.change import Change
from redactloop.judge.speed import Speed
from redactloop.judge.verdict import objection, refuse_unconfined
from redactloop.refusals import Refusal
from redactloop.repo.diff import unified_diff
from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder
from redactloop.review.branch import Branch, open_branch
from redactloop.review.full_suite import SuiteResult, run_suite, suite_words
from redactloop.review.progress import iterations_of
from redactloop.review.replay import Replay, read_sample, replay
from redactloop.sandbox.access import describe_isolation
from redactloop.sandbox.background import in_background
from redactloop.text import counted, one_line

Outcome = Literal["confirmed", "no evidence", "refused"]

MOST_LOST = 0.01  # of the gate's harmless pairs
NOTABLE_SLOWDOWN = 1.5
_SHORTEST_START = 4  # characters of a secret that new code does not spell out by chance


@dataclass(frozen=True)
class Options:
    """A person's word, which wins over the base's settings."""

    gate: Path | None = None
    base: str | None = None
    timeout: float | None = None
    suite: str | None = None
    samples: Path | None = None
    accepted_replay: str | None = None


@dataclass
class Review:
    """A check that an earlier one made pointless or unsafe stays None."""

    folder: RunFolder
    base: str
    head: str
    target: str
    isolation: str
    gate_file: Path | None
    accepted_replay: str | None
    forbidden: str | None = None
    diff: str = ""
    metrics: tuple[int, int] | None = None
    objection: Refusal | str | None = None  # a guard's, or why the head cannot be scored
    spelled_starts: list[str] = field(default_factory=list)
    fresh_calls: tuple[int, int] = (0, 0)  # made, and planned
    speed: Speed | None = None
    suite: SuiteResult | None = None
    replay: Replay | None = None
    gate: GateCounts | None = None
    gate_failure: str | None = None
    iterations: list[Attempt] = field(default_factory=list)

    @property
    def verdict(self) -> tuple[Outcome, str]:
        if refusals := self._refusals():
            return "refused", "; ".join(refusals)
        if not self.diff:
            return "no evidence", "no commit of the branch changes the target"
        if self.gate is None:
            return "no evidence", "there is no gate; `redactloop gate new` makes one"
        if self.gate.after == self.gate.before:
            return "no evidence", "the gate did not move, so the change may fit only the dev set"
        gain = f"it fixes {counted(self.gate.fixed, 'pair')} in the gate"
        if costs := self._costs(self.gate):
            return "confirmed", f"{gain} and nothing there newly leaks, but {'; '.join(costs)}"
        return "confirmed", f"{gain}, and nothing there gets worse"

    def _costs(self, gate: GateCounts) -> list[str]:
        """Whatever got worse within its limit."""
        costs = []
        if gate.newly_over_masked:
            costs.append(f"it newly over-masks {counted(gate.newly_over_masked, 'gate pair')}")
        if gate.newly_unsteady:
            costs.append(f"a second pass newly changes {counted(gate.newly_unsteady, 'gate pair')}")
        if self.replay and self.replay.exposed:
            lines = counted(len(self.replay.exposed), "sample line")
            costs.append(f"it shows more of {lines}{', as accepted' * self.replay.sample.is_own}")
        if self.speed and self.speed.slowdown >= NOTABLE_SLOWDOWN:
            costs.append(f"it takes {self.speed.slowdown:.1f} times the CPU time")
        return costs

    def _refusals(self) -> list[str]:
        refusals = [self.forbidden, self.objection, self.gate_failure]
        if self.suite and not self.suite.holds:
            refusals.append(f"the test suite: {self.suite.summary}")
        if (replay := self.replay) and replay.sample.is_own:
            if replay.failure or replay.newly_raising:
                refusals.append("it newly fails on your samples")
            if replay.exposed and self.accepted_replay != replay.digest:
                lines = counted(len(replay.exposed), "line")
                refusals.append(
                    f"it newly shows text in {lines} of your samples; if none holds a secret, "
                    f"pass --accept-replay {replay.digest}"
                )
        if gate := self.gate:
            if gate.newly_leaking:
                refusals.append(f"it newly leaks in {counted(gate.newly_leaking, 'gate pair')}")
            if gate.newly_raising:
                refusals.append(f"it newly raises in {counted(gate.newly_raising, 'gate pair')}")
            if gate.harmless_lost > MOST_LOST * gate.harmless:
                refusals.append(
                    f"it newly over-masks {gate.harmless_lost} of the gate's "
                    f"{counted(gate.harmless, 'harmless pair')}, where the limit is {MOST_LOST:.0%}"
                )
            elif gate.after >= gate.before and (gate.newly_over_masked or gate.newly_unsteady):
                refusals.append("it breaks at least as many gate pairs as it fixes")
        return [str(refusal) for refusal in refusals if refusal]


def review(start: Path, tag: str, options: Options, progress: Progress) -> Review:
    samples = options.samples and str(options.samples)
    flags = {"timeout": options.timeout, "suite": options.suite, "samples": samples}
    with open_branch(start, tag, options.base, **flags) as branch:
        settings = branch.project.settings
        gate = branch.gate(options.gate)
        if gate is None:
            progress.notice(
                "there is no gate, so nothing can be confirmed; see `redactloop gate new`"
            )
        isolation = describe_isolation(settings.confine)
        result = Review(
            branch.folder,
            branch.base,
            branch.head,
            branch.target,
            isolation,
            gate.path if gate else None,
            options.accepted_replay,
        )
        result.forbidden = branch.forbidden_change()
        if not result.forbidden:
            diff = unified_diff(branch.target, branch.before, branch.after)
            result.diff = diff.decode(errors="replace")
        if result.diff:
            _examine(result, branch, gate, progress.working)
        result.iterations = iterations_of(branch, may_run=result.metrics is not None)
        return result


def _examine(
    result: Review, branch: Branch, gate: Gate | None, working: Callable[[str], None]
) -> None:
    suite_words(branch.project.settings.suite)  # bad input is refused before the long work
    sample = read_sample(branch.project.samples)
    working("running the guards")
    with ExitStack() as meanwhile:
        with branch.evaluator.measuring(branch.before) as parent:
            meanwhile.enter_context(in_background((base := Base(parent)).draw))
        if not _is_pure(result, branch, base):
            return  # it gets no network, no real output and no gate
    working("running the test suite")
    result.suite = run_suite(branch)
    working("replaying the sample output")
    result.replay = replay(branch, sample)
    if gate:
        working("scoring the gate")
        try:
            result.gate = branch.on_gate(gate).counts()
        except CandidateError as error:
            result.gate_failure = str(error)


def _is_pure(result: Review, branch: Branch, base: Base) -> bool:
    """Runs the guards. A gain on the dev set is not asked for: the gate's is what counts."""
    is_pure, parent = False, base.version
    try:
        result.objection = refuse_unconfined(branch.evaluator, branch.before, branch.after)
        if result.objection:
            return False
        change = Change(base, parent, branch.evaluator.measure(branch.after))
        result.metrics = parent.score.metric, change.candidate.score.metric
        result.spelled_starts = _spelled_starts(change)
        impurity = reach.reach(change)
        is_pure = not impurity
        result.objection = impurity or objection(change)
        if is_pure and not result.objection:
            result.fresh_calls = change.base.draw().made, change.base.draw().planned
        if is_pure:
            result.speed = change.base.speed_of(change.candidate)
    except CandidateError as error:
        result.objection = one_line(f"{error.status}: {error}", 700)
    return is_pure


def _spelled_starts(change: Change) -> list[str]:
    """Starts by which the new code knows a secret. No guard can tell whether they are public."""
    literals = re.sub(r"\\[bB]", " ", "\0".join(change.new_literals)).replace("\\", "")
    starts = {}
    for pair in change.fixed:
        for secret in pair.case.must_not_contain:
            spelled = (secret[:length] for length in range(_SHORTEST_START, len(secret) + 1))
            for start in takewhile(literals.__contains__, spelled):
                if re.search(rf"(?<![^\W_]){re.escape(start)}(?![^\W_])", literals):
                    starts[pair.function, f"saw {secret} today"] = secret, start
    # Only a prefix hides a secret that stands alone.
    alone = zip(starts.values(), change.of_calls(list(starts)), strict=True)
    return sorted({start for (secret, start), call in alone if secret not in str(call.after)})
