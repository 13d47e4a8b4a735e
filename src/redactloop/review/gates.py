"""Makes a gate, and retires cases from one."""

import random
import secrets
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.variants import ORIGINS, can_vary, variants_of
from redactloop.cases.model import Entry
from redactloop.cases.write import add_entries, as_json, new_document, revising
from redactloop.config import Project, find_project
from redactloop.errors import InputError
from redactloop.judge.gate import Wear, overlap, require_outside, revising_gate
from redactloop.judge.known_gates import (
    adopt_gate,
    default_gate,
    gate_of,
    remember_gate,
    retired_from,
)
from redactloop.judge.scoring import Pair
from redactloop.judge.suite import read_suite, revising_dev
from redactloop.judge.verdict import refuse_unconfined
from redactloop.repo.git import Repo
from redactloop.repo.runs import BRANCH_PREFIX
from redactloop.review.branch import open_branch, tags
from redactloop.review.gate_change import GateChange
from redactloop.saving import replace_file

CASES = 1200  # half of them harmless

_ABOUT = "A hidden gate. Keep it from every agent and out of every repo."


@dataclass(frozen=True)
class NewGate:
    path: Path
    variants: int
    wear: Wear


def new_gate(project: Project, named: Path | None, replace: bool) -> NewGate:
    """It has every scope, so that it stays of use when a person widens `scopes`."""
    path = named.expanduser() if named else gate_of(project) or default_gate(project)
    require_outside(path, project)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; name the gate's file")
    if path.exists() and not replace:
        raise InputError(f"{path} exists already; --replace overwrites it")
    seen = read_suite(project).cases
    catalogue, chance = load_catalogue(project), random.Random(secrets.randbits(256))
    sampler = Sampler(catalogue)
    entries = sampler.for_gate(CASES // 2, chance, secret=True)
    entries += sampler.for_gate(CASES // 2, chance, secret=False)
    variants = [v for entry in _written(project) for v in variants_of(entry, catalogue, chance)]
    cases = cases_in(entries := entries + variants, "the new gate", hidden=True)
    remember_gate(path)  # before it exists, so that it is never open to an agent
    replace_file(path, as_json(new_document(_ABOUT, entries)).encode(), mode=0o600)
    adopt_gate(project, path)
    return NewGate(path, len(variants), Wear(len(cases), overlap(cases, seen), looks=0))


def _written(project: Project) -> list[Entry]:
    """The cases that came from `cases add` or a model, of which the generator knows nothing."""
    paths = filter(None, map(project.optional_file, ("corpus", "dev")))
    entries = (entry for path in paths for entry in read_document(path, str(path))["cases"])
    return [entry for entry in entries if entry.get("origin") in ORIGINS and can_vary(entry)]


@dataclass(frozen=True)
class Revealed:
    branch: str
    pairs: list[Pair]
    moved: int
    dev: str


def reveal(start: Path, tag: str | None, named: Path | None, base: str | None) -> Revealed:
    """The cases are moved before anyone sees them, so none that was seen stays in the gate."""
    repo = Repo.require(start)
    with open_branch(start, tag or _likely_tag(repo), base) as branch:
        gate = branch.gate(named)
        if gate is None:
            raise InputError("there is no gate; make one with `redactloop gate new`, or name one")
        reason = branch.forbidden_change()
        if reason := reason or refuse_unconfined(branch.evaluator, branch.before, branch.after):
            raise InputError(f"the branch may not see the gate: {reason}")
        pairs = GateChange(branch, gate).harmed_pairs()
    checkout = find_project(start, repo.root)
    ids = {pair.case.id for pair in pairs}
    if ids:
        _move(ids, gate.path, checkout)
    return Revealed(branch.folder.branch, pairs, len(ids), checkout.settings.dev)


def _likely_tag(repo: Repo) -> str:
    if (current := repo.current_branch()).startswith(BRANCH_PREFIX):
        return current
    if known := tags(repo):
        return known[0]
    raise InputError(f"there is no branch {BRANCH_PREFIX}TAG to try on the gate")


def _move(ids: set[str], gate: Path, project: Project) -> None:
    """Into the dev set first: after a crash, a case is in both files, never in neither."""
    taken = {case.id for case in read_suite(project).cases}
    entries = [entry for entry in read_document(gate, "the gate")["cases"] if entry["id"] in ids]
    with revising_dev(project) as dev:
        add_entries(dev, (_with_free_id(entry, taken) for entry in entries))
    with revising(retired_from(gate), "the retired cases", "Revealed cases.") as retired:
        add_entries(retired, entries)
    with revising_gate(gate, project) as hidden:
        hidden["cases"] = [entry for entry in hidden["cases"] if entry["id"] not in ids]


def _with_free_id(entry: Entry, taken: set[str]) -> Entry:
    while entry["id"] in taken:
        entry = entry | {"id": f"{entry['id']}-revealed"}
    taken.add(entry["id"])
    return entry
