"""`find`: composes shapes, tries them on the target, and reports the gaps."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from redactloop.cases.files import load_cases
from redactloop.cases.generator.catalogue import load_catalogue, load_catalogues
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.shape import Shape
from redactloop.cases.model import Entry
from redactloop.cases.sets import read_case_set
from redactloop.cases.write import add_entries, revising
from redactloop.config import Project
from redactloop.errors import InputError, RedactloopError
from redactloop.gaps.group import ORIGIN, entry_of, gaps_of, ranked, varied_lookalikes
from redactloop.gaps.model import Example, Gap
from redactloop.gaps.shrink import Shrinker, Tried
from redactloop.gaps.slow import slow_gap
from redactloop.gaps.store import GapStore
from redactloop.gaps.trial import Trial, on_trial
from redactloop.sandbox.hidden import is_known_gate

LOOKALIKES_FOR_AGENT = 2000

_ABOUT = "Shapes that the redactor fails, and harmless look-alikes that it must go on passing."


@dataclass(frozen=True)
class Found:
    planned: int
    tried: int
    gaps: list[Gap]
    lookalikes: list[Entry]
    troubles: Sequence[Example] = ()  # the target raised or stalled
    rejected: Sequence[Gap] = ()


def find(project: Project, seed: int, count: int) -> Found:
    """`count` shapes of each catalogue."""
    chance = random.Random(seed)
    samplers = [Sampler(c, project.settings.scopes) for c in load_catalogues(project)]
    with on_trial(project) as trial:
        parts = [_search(trial, sampler, count, chance) for sampler in samplers]
        slow = slow_gap(trial, samplers[0].catalogue, chance)
    found = Found(
        planned=sum(part.planned for part in parts),
        tried=sum(part.tried for part in parts),
        gaps=ranked([*(gap for part in parts for gap in part.gaps), *filter(None, [slow])]),
        lookalikes=[entry for part in parts for entry in part.lookalikes],
        troubles=[example for part in parts for example in part.troubles],
    )
    GapStore(project.folder).save_gaps("generated", found.gaps)
    return _without_rejected(found, project)


def _search(trial: Trial, sampler: Sampler, count: int, chance: random.Random) -> Found:
    catalogue = sampler.catalogue
    secrets = sampler.for_find(count - count // 2, chance, secret=True)
    harmless = sampler.for_find(count // 2, chance, secret=False)
    # In turns, so that a target too slow for all of them gets a fair sample.
    shapes = [shape for both in zip_longest(secrets, harmless) for shape in both if shape]
    tried = _try(trial, shapes, sampler)
    troubled = [t for t in tried if t.outcome.pair.trouble]
    if len(troubled) > 0.9 * len(tried):
        pair = troubled[0].outcome.pair
        raise RedactloopError(
            f"{pair.function} {pair.problems()[0]} on nearly every shape; if it takes no "
            'strings, leave it out of the "functions" setting'
        )
    diagnoses = Shrinker(trial, sampler, chance).shrink([t for t in tried if t.outcome.symptom])
    lookalikes = _passing_lookalikes(tried)
    return Found(
        planned=len(shapes),
        tried=len(tried),
        gaps=gaps_of(diagnoses, lookalikes, catalogue),
        lookalikes=[entry_of(shape, catalogue) for shape in lookalikes],
        troubles=[Example.of({}, t.outcome.pair) for t in troubled],
    )


def find_with_agent(
    project: Project, seed: int, propose: Callable[[Trial], tuple[int, list[Gap]]]
) -> Found:
    """`propose` gives the number of shapes that it tried, and the gaps."""
    sampler = Sampler(catalogue := load_catalogue(project))
    harmless = sampler.for_find(LOOKALIKES_FOR_AGENT, random.Random(seed), secret=False)
    with on_trial(project) as trial:
        # First, so that a target that cannot run costs no call.
        passing = _passing_lookalikes(_try(trial, harmless, sampler))
        tried, gaps = propose(trial)
    GapStore(project.folder).save_gaps("proposed", gaps := ranked(gaps))
    entries = [entry_of(shape, catalogue) for shape in passing]
    return _without_rejected(Found(tried, tried, gaps, entries), project)


def _try(trial: Trial, shapes: Sequence[Shape], sampler: Sampler) -> list[Tried]:
    return list(map(Tried, shapes, trial.run([s.case(sampler.catalogue) for s in shapes])))


def _passing_lookalikes(tried: Sequence[Tried]) -> list[Shape]:
    return varied_lookalikes([t.shape for t in tried if t.outcome.passed and not t.shape.is_secret])


def _without_rejected(found: Found, project: Project) -> Found:
    ids = GapStore(project.folder).rejected()
    return replace(
        found,
        gaps=[gap for gap in found.gaps if gap.id not in ids],
        rejected=[gap for gap in found.gaps if gap.id in ids],
    )


def check_destination(path: Path, project: Project) -> None:
    """Before the search, which may be a paid one."""
    read_case_set(project)
    corpus = project.settings.corpus
    if corpus and path.resolve() == project.path(corpus).resolve():
        raise InputError(f"--out: {path} is the corpus, which the tool never rewrites")
    if path.suffix == ".toml" or str(path) == "-":
        raise InputError(f"--out: {path} is no name for a case file, which is JSON")
    if is_known_gate(path):
        raise InputError(f"--out: {path} is a gate, which must hold no shape that agents may see")
    if path.exists() and not path.is_file():
        raise InputError(f"--out: {path} is not a regular file")
    if path.exists() and path.stat().st_size:
        load_cases(path, f"--out: {path}")


def write_findings(
    found: Found, path: Path, project: Project, is_generated: bool
) -> tuple[list[Entry], int]:
    """The cases added, and how many generated ones they replace. The dev set loses none."""
    entries = [*(entry for gap in found.gaps for entry in gap.entries), *found.lookalikes]
    corpus = project.optional_file("corpus")
    promoted = {case.id for case in load_cases(corpus)} if corpus else set()
    dev = project.settings.dev
    is_dev = dev and path.resolve() == project.path(dev).resolve()
    with revising(path, str(path), _ABOUT) as document:
        size = len(document["cases"])
        if is_generated and not is_dev:
            document["cases"] = [e for e in document["cases"] if e.get("origin") != ORIGIN]
        replaced = size - len(document["cases"])
        return add_entries(document, (e for e in entries if e["id"] not in promoted)), replaced
