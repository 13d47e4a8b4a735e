"""Keeps the counterexamples that an agent has seen in the check, from one process to the next."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.probes import Probe
from redactloop.saving import replace_file

VARIABLE = "REDACTLOOP_SHOWN"  # names the file through which a run and an agent's `eval` share them

_PROBES = TypeAdapter(list[Probe])
_LARGEST = 32 * 2**20


class StoredBase(Base):
    def __init__(self, version: Version, file: Path) -> None:
        super().__init__(version)
        self._file = file
        super().note_shown(_read(file))

    def note_shown(self, probes: Iterable[Probe]) -> None:
        super().note_shown(probes)
        _write(self, self._file)


def base_for_eval(version: Version) -> Base:
    file = os.environ.get(VARIABLE)
    return StoredBase(version, Path(file)) if file else Base(version)


@contextmanager
def shared(base: Base, file: Path) -> Iterator[dict[str, str]]:
    """Gives the variable for an agent, and afterwards takes in what its `eval` showed it."""
    _write(base, file)
    yield {VARIABLE: str(file)}
    known = list(base._shown)
    texts = {repr(probe) for probe in known}
    # The agent can write the file, so it may displace no probe, nor dilute the look-alikes.
    if new := [p for p in _read(file) if repr(p) not in texts and not p.harmless]:
        base.note_shown([*known, *new])


def _read(file: Path) -> list[Probe]:
    with suppress(OSError, ValueError, RecursionError):  # fresh probes take their place
        if file.is_file() and file.stat().st_size <= _LARGEST:
            return _PROBES.validate_python(json.loads(file.read_bytes()))
    return []


def _write(base: Base, file: Path) -> None:
    with base._lock:
        if base._shown:
            replace_file(file, json.dumps([*map(asdict, base._shown)]).encode())
