"""Retires the cases that a change newly fails from the gate, so that a person may see them."""

from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import read_document
from redactloop.cases.model import Entry
from redactloop.cases.sets import read_case_set, revising_dev
from redactloop.cases.write import add_entries, revising
from redactloop.config import Project
from redactloop.gate.locate import revising_gate
from redactloop.gate.records import retired_from
from redactloop.gate.score import GateChange
from redactloop.matching.pairs import Pair


@dataclass(frozen=True)
class Revealed:
    pairs: list[Pair]
    moved: int
    dev: str


def reveal(change: GateChange, checkout: Project) -> Revealed:
    """The cases are moved before anyone sees them, so none that was seen stays in the gate."""
    pairs = change.harmed_pairs()
    if ids := {pair.case.id for pair in pairs}:
        _move(ids, change.gate.path, checkout)
    return Revealed(pairs, len(ids), checkout.settings.dev)


def _move(ids: set[str], gate: Path, project: Project) -> None:
    """Into the dev set first: after a crash, a case is in both files, never in neither."""
    taken = {case.id for case in read_case_set(project).cases}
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
