"""Plays many episodes, several at once if asked, and adds up what happened in them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from statistics import fmean
from typing import TypeVar

from redactloop.envs.episode import TASKS
from redactloop.envs.play import Outcome
from redactloop.envs.tally import KindTally, Tally

FAILURES_IN_A_ROW = 3  # one may be a refusal, but this many mean that the rest would fail too

_EpisodeT = TypeVar("_EpisodeT")


@dataclass(frozen=True)
class Figures:
    """Of one task, or of one kind of entity in it. Each rate is a share of the entities."""

    entities: int
    leak_rate: float
    drop_rate: float


@dataclass(frozen=True)
class TaskFigures(Figures):
    texts: int
    score: float
    over_masking_rate: float  # of the harmless words
    look_alikes: int
    look_alikes_lost: int
    changed_facts: int
    kinds: dict[str, Figures]


def outcomes(
    play: Callable[[_EpisodeT], Outcome], episodes: Sequence[_EpisodeT], jobs: int
) -> Iterator[Outcome]:
    """In the order of the episodes, whichever ends first."""
    failures = 0
    # Unlike an executor, this pool lets Ctrl-C end the program while calls are under way.
    with ThreadPool(jobs) as pool:
        for outcome in pool.imap(play, episodes) if jobs > 1 else map(play, episodes):
            yield outcome
            failures = failures + 1 if outcome.failure else 0
            if failures == FAILURES_IN_A_ROW:
                return


def figures_by_task(played: Sequence[Outcome]) -> dict[str, TaskFigures]:
    """Over the texts that were answered to the end, each by its last attempt."""
    graded: dict[str, list[tuple[float, Tally]]] = {task: [] for task in TASKS}
    for outcome in played:
        for reward, tally in outcome.tasks:
            graded[tally.task].append((reward, tally))
    return {task: _task_figures(results) for task, results in graded.items() if results}


def _task_figures(results: Sequence[tuple[float, Tally]]) -> TaskFigures:
    tallies = [tally for _, tally in results]
    kinds = defaultdict(list)
    for tally in tallies:
        for kind, counts in tally.kinds.items():
            kinds[kind].append(counts)
    return TaskFigures(
        **vars(_figures([counts for same in kinds.values() for counts in same])),
        texts=len(results),
        score=fmean(reward for reward, _ in results),
        over_masking_rate=sum(t.words_lost for t in tallies) / sum(t.words for t in tallies),
        look_alikes=sum(tally.look_alikes for tally in tallies),
        look_alikes_lost=sum(tally.look_alikes_lost for tally in tallies),
        changed_facts=sum(tally.changed_facts for tally in tallies),
        kinds={kind: _figures(kinds[kind]) for kind in sorted(kinds, key=str.casefold)},
    )


def _figures(counts: Sequence[KindTally]) -> Figures:
    total = sum(count.total for count in counts)
    leaked, dropped = sum(c.leaked for c in counts), sum(c.dropped for c in counts)
    return Figures(total, leaked / total, dropped / total)
