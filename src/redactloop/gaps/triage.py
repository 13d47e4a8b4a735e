"""Carries out a person's decisions on gaps: accept, reject, or mark the scope out."""

import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import tomlkit

from redactloop.cases.generator.catalogue import load_catalogues
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.shape import Shape
from redactloop.cases.generator.variants import VARIANTS, can_vary, variants_of
from redactloop.cases.model import Entry
from redactloop.cases.sets import read_case_set, revising_dev
from redactloop.cases.slow_inputs import KNOWN_SLOW_INPUTS, add_slow_inputs
from redactloop.config import Project, find_project
from redactloop.errors import InputError
from redactloop.gaps.intake import Taken, take_in
from redactloop.gaps.model import Gap
from redactloop.gaps.shrink import level_of
from redactloop.gaps.store import GapStore
from redactloop.gate.locate import locate_gate
from redactloop.saving import replace_file
from redactloop.schema import near_miss
from redactloop.text import listing, quoted

State = Literal["open", "accepted", "rejected", "out of scope"]


class Triage:
    def __init__(self, project: Project, gate: Path | None) -> None:
        self.project = project
        self.gate = locate_gate(gate, project)
        self._store = GapStore(project.folder)
        gaps = self._store.gaps()
        if gaps is None:
            raise InputError("there are no findings to triage yet; run `redactloop find` first")
        self.gaps = gaps
        self._rejected = self._store.rejected()
        case_set = read_case_set(project)
        self._ids = {case.id for case in case_set.cases}
        self._scopes = {case.scope for case in case_set.cases if case.scope}
        self._timed = {*KNOWN_SLOW_INPUTS, *case_set.slow_inputs}
        self._chance = random.Random()  # seeded by the system, so no agent can repeat a variant

    def state(self, gap: Gap) -> State:
        if gap.id in self._rejected:
            return "rejected"
        if not gap.is_within(self.project.settings.scopes):
            return "out of scope"
        is_in = self._timed.issuperset(gap.slow_inputs)
        return "accepted" if is_in and self._ids.issuperset(_ids(gap.entries)) else "open"

    def named(self, name: str) -> Gap:
        ids = [gap.id for gap in self.gaps]
        if name in ids:
            return self.gaps[ids.index(name)]
        meant = near_miss(name, ids)
        hint = f"did you mean {meant}?" if meant else "`redactloop triage --list` shows them"
        raise InputError(f"there is no gap {quoted(name)}; {hint}")

    def accept(self, gap: Gap) -> Taken:
        if gap.slow_inputs:
            new = [slow_input for slow_input in gap.slow_inputs if slow_input not in self._timed]
            with revising_dev(self.project) as document:
                add_slow_inputs(document, new)
            self._timed.update(new)
            taken = Taken(0, None, len(new))
        else:
            entries = [e for e in (*gap.entries, *gap.lookalikes) if e["id"] not in self._ids]
            taken = take_in(self.project, entries, self.gate, lambda: self._variants(gap))
            self._ids.update(_ids(entries))
        if gap.id in self._rejected:
            self._rejected.remove(gap.id)
            self._store.save_rejected(self._rejected)
        return taken

    def reject(self, gap: Gap) -> None:
        self._rejected.add(gap.id)
        self._store.save_rejected(self._rejected)

    def scopes_without(self, scopes: Sequence[str]) -> list[str]:
        """What the setting becomes. Where it is absent, it has to name all the others."""
        known = sorted({*self._samplers[0].catalogue.scopes, *self._scopes})
        current = self.project.settings.scopes or known
        for scope in scopes:
            if scope not in (*known, *current):
                raise InputError(f"there is no scope {quoted(scope)}; there are {listing(known)}")
        if remaining := [scope for scope in current if scope not in scopes]:
            return remaining
        raise InputError(f"without {listing(scopes)}, no scope would be left")

    def mark_out(self, scopes: Sequence[str]) -> list[str]:
        remaining, project = self.scopes_without(scopes), self.project
        with project.settings_file.open(encoding="utf-8-sig") as stream:
            document = tomlkit.parse(stream.read())
            line_end = "\r\n" if stream.newlines == "\r\n" else "\n"
        table = document.get("tool", {}).get("redactloop", document)
        table["scopes"] = remaining
        replace_file(
            project.settings_file, tomlkit.dumps(document).replace("\n", line_end).encode()
        )
        self.project = find_project(project.folder, project.tree)
        return remaining

    @cached_property
    def _samplers(self) -> list[Sampler]:
        return list(map(Sampler, load_catalogues(self.project)))

    def _variants(self, gap: Gap) -> list[Entry]:
        catalogue, cause = self._samplers[0].catalogue, gap.cause
        if cause is None:
            written = filter(can_vary, gap.entries)
            return [v for entry in written for v in variants_of(entry, catalogue, self._chance)]

        def shows_cause(shape: Shape) -> bool:
            is_plain = cause.needs_wrapper or not shape.wrapper
            same = level_of(shape, cause.factor) == cause.level and shape.scope == gap.scope
            return is_plain and same

        is_secret = gap.symptom != "overmask"
        return [
            entry
            for sampler in self._samplers
            for entry in sampler.for_gate(
                VARIANTS, self._chance, secret=is_secret, wanted=shows_cause
            )
        ]


def _ids(entries: Sequence[Entry]) -> list[str]:
    return [entry["id"] for entry in entries]
