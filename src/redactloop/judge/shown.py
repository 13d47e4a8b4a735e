"""Keeps the counterexamples that an agent has seen in the check, from one process to the next."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.probes import Probe
from redactloop.saving import replace_file

_PROBES = TypeAdapter(list[Probe])


class StoredBase(Base):
    def __init__(self, version: Version, file: Path) -> None:
        super().__init__(version)
        self._file = file
        with suppress(FileNotFoundError, ValueError):  # fresh probes take their place
            super().note_shown(_PROBES.validate_python(json.loads(file.read_bytes())))

    def note_shown(self, probes: Iterable[Probe]) -> None:
        super().note_shown(probes)
        with self._lock:
            if self._shown:
                replace_file(self._file, json.dumps([*map(asdict, self._shown)]).encode())
