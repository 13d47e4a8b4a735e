"""Makes a gate, from a seed that is never stored."""

import random
import secrets
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.generator.catalogue import load_catalogues
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.variants import ORIGINS, can_vary, variants_of
from redactloop.cases.model import Entry
from redactloop.cases.sets import read_case_set
from redactloop.cases.write import as_json, new_document
from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.gate.locate import Wear, overlap, require_outside
from redactloop.gate.records import adopt_gate, default_gate, gate_of, require_recordable
from redactloop.sandbox.hidden import remember_gate
from redactloop.saving import replace_file

CASES = 1200  # of each catalogue, half of them harmless

_ABOUT = "A hidden gate. Keep it from every agent and out of every repo."


@dataclass(frozen=True)
class NewGate:
    path: Path
    variants: int
    wear: Wear


def new_gate(project: Project, named: Path | None, replace: bool) -> NewGate:
    """It has every scope, so that it stays of use when a person widens `scopes`.

    But personal data is in it only once chosen: with no `scopes` set, all of a gate is scored.
    """
    path = named.expanduser() if named else gate_of(project) or default_gate(project)
    require_outside(path, project)
    require_recordable(project)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; name the gate's file")
    if path.exists() and not replace:
        raise InputError(f"{path} exists already; --replace overwrites it")
    seen = read_case_set(project).cases
    catalogues, chance = load_catalogues(project), random.Random(secrets.randbits(256))
    entries: list[Entry] = []
    for sampler in map(Sampler, catalogues):
        entries += sampler.for_gate(CASES // 2, chance, secret=True)
        entries += sampler.for_gate(CASES // 2, chance, secret=False)
    variants = [v for entry in _written(project) for v in variants_of(entry, catalogues[0], chance)]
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
