"""Finds and opens a gate, which must lie outside the repo."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import load_cases
from redactloop.cases.kinds import PII
from redactloop.cases.model import Case, as_text, replace_in
from redactloop.cases.sets import hides_personal_data, in_scope
from redactloop.cases.write import Document, revising
from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.gate.records import gate_of, note_look
from redactloop.repo.git import Repo
from redactloop.sandbox.hidden import remember_gate
from redactloop.text import counted

WORN = 10  # looks, after which a fresh gate is due


@dataclass(frozen=True)
class Wear:
    cases: int
    overlap: int
    looks: int
    lacks_personal_data: bool = False  # it was made before the project chose that

    def describe(self) -> str:
        advice = "; each look wears it out, so replace it soon" if self.looks >= WORN else ""
        if self.lacks_personal_data:
            advice = "; it has no personal data, which `redactloop gate new --replace` would add"
        return (
            f"{counted(self.cases, 'case')}, {self.overlap} overlap with the dev set or corpus, "
            f"consulted {counted(self.looks, 'time')}{advice}"
        )


@dataclass(frozen=True)
class Gate:
    path: Path
    cases: list[Case]  # those in scope
    lacks_personal_data: bool = False

    def consult(self, seen: Iterable[Case]) -> Wear:
        """Counts a look. `seen` are the cases that agents may read."""
        looks = note_look(self.path)
        return Wear(len(self.cases), overlap(self.cases, seen), looks, self.lacks_personal_data)


def overlap(hidden: Iterable[Case], seen: Iterable[Case]) -> int:
    """How many hidden cases have the text of a seen one, whatever their secrets are."""
    texts = set(map(_without_secrets, seen))
    return sum(_without_secrets(case) in texts for case in hidden)


def _without_secrets(case: Case) -> str:
    longest_first = sorted(case.must_not_contain, key=len, reverse=True)
    return as_text(replace_in(case.input, dict.fromkeys(longest_first, "\0")))


def require_outside(path: Path, project: Project) -> None:
    repo = Repo.around(project.checkout)
    checkouts = [project.checkout, *(repo.checkouts() if repo else ())]
    places = (path.resolve(), path.parent.resolve() / path.name)
    if any(place.is_relative_to(top) for top in checkouts for place in places):
        raise InputError(
            f"the gate {path} is inside the repo, where agents can read it; move it outside"
        )


def open_gate(path: Path, project: Project) -> Gate:
    """From now on, agents and candidates are kept from the file."""
    path = path.expanduser()
    require_outside(path, project)
    cases = load_cases(path, f"the gate {path}", hidden=True)
    remember_gate(path)
    if scored := [case for case in cases if in_scope(case, project.settings)]:
        is_wanted = hides_personal_data(project.settings.scopes)
        return Gate(path, scored, is_wanted and not any(case.scope == PII for case in scored))
    raise InputError(f"the gate {path} has no case to score")


def locate_gate(named: Path | None, project: Project) -> Path | None:
    """The one named, or else the project's own, if it has one and has not deleted it."""
    if named is None:
        own = gate_of(project)
        return own if own and own.exists() else None
    if not named.expanduser().is_file():
        raise InputError(f"the gate {named} does not exist; `redactloop gate new` makes one")
    return named.expanduser()


def revising_gate(path: Path, project: Project) -> AbstractContextManager[Document]:
    require_outside(path, project)
    remember_gate(path)
    return revising(path, f"the gate {path}", "A hidden gate.", hidden=True)
