"""A review's checks in words and counts, for the terminal and the pull request alike."""

from collections.abc import Iterator
from typing import NamedTuple

from redactloop.gate.score import GateCounts
from redactloop.review.replay import Replay
from redactloop.review.review import Review
from redactloop.text import listing

_NOT_RUN = "not run"


class Check(NamedTuple):
    name: str
    words: str  # the tool's own
    quote: str = ""  # may hold text from cases, candidates or agents


def checks_of(review: Review) -> Iterator[Check]:
    if review.forbidden:
        yield Check("diff", "forbidden:", review.forbidden)
    elif review.diff:
        signs = [line[:1] for line in review.diff.split("\n")[2:]]
        lines = f"+{signs.count('+')} -{signs.count('-')} lines"
        yield Check("diff", f"only the target changed, by {lines}:", review.target)
    else:
        yield Check("diff", "nothing changed")
    if review.metrics:
        before, after = review.metrics
        yield Check("dev", f"{before} -> {after} failing pairs in the corpus and the dev set")
    if review.objection:
        yield Check("guards", "object:", str(review.objection))
    else:
        yield Check("guards", "all hold" if review.metrics else _NOT_RUN)
    made, planned = review.fresh_calls
    if made < planned:
        fit = f"{made:,} of the guards' {planned:,} fresh inputs"
        yield Check("sample", f'the target is slow, so its "timeout" fit {fit}')
    yield Check("speed", review.speed.describe() if review.speed else _NOT_RUN)
    if review.spelled_starts:
        words = "the new code spells out how these secrets start; check that each is public:"
        yield Check("prefixes", words, listing(review.spelled_starts, 60))
    suite = review.suite
    yield Check("suite", suite.summary if suite else _NOT_RUN)
    yield Check("replay", _replayed(review.replay) if review.replay else _NOT_RUN)
    if review.replay and review.replay.digests:
        yield Check("replay digest", "SHA-256 {} -> {}".format(*review.replay.digests))
    if review.gate:
        yield Check("gate", _moved(review.gate))
        yield Check("gate use", review.gate.wear.describe())
    else:
        yield Check("gate", review.gate_failure or (_NOT_RUN if review.gate_file else "none"))


def _replayed(replay: Replay) -> str:
    if replay.failure:
        return f"failed on {replay.sample.description}: {replay.failure}"
    counts = [f"{len(replay.masked)} newly masked", f"{len(replay.exposed)} newly exposed"]
    if replay.otherwise_changed:
        counts.append(f"{len(replay.otherwise_changed)} changed otherwise")
    counts += [f"{replay.newly_raising} newly raising"] * bool(replay.newly_raising)
    return f"{', '.join(counts)}, of {replay.sample.description}"


def _moved(gate: GateCounts) -> str:
    counts = [
        f"{gate.fixed} fixed",
        f"{gate.newly_leaking} newly leaking",
        f"{gate.newly_over_masked} newly over-masked",
    ]
    counts += [f"{gate.newly_unsteady} newly changed by a second pass"] * bool(gate.newly_unsteady)
    counts += [f"{gate.newly_raising} newly raising"] * bool(gate.newly_raising)
    return f"{gate.before} -> {gate.after} failing pairs; {', '.join(counts)}"
