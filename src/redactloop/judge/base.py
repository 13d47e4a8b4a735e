"""The version that a run began with, which specifies whatever no case covers."""

import json
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter

from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.draw import Draw, Samplers
from redactloop.judge.fresh.probes import Probe
from redactloop.judge.speed import Speed, measure_speed
from redactloop.languages.base import Switch
from redactloop.saving import replace_file

MOST_KEPT = 300  # of the inputs that refusals have shown
VARIABLE = "REDACTLOOP_SHOWN"  # names the file in which a run and an agent's `eval` share those

_LARGEST_FILE = 32 * 2**20


class Base:
    """`file` keeps the counterexamples that an agent has seen, from one process to the next."""

    def __init__(self, version: Version, file: Path | None = None) -> None:
        self.version = version
        self.idle_switches: set[Switch] = set()  # guesses that change none of its answers
        self._file = file
        self._lock = threading.Lock()
        self._samplers: Samplers | None = None
        self._unasked: list[Probe] = []
        self._draw: Draw | None = None
        self._shown = _read(file)[:MOST_KEPT] if file else []
        self._speeds: WeakKeyDictionary[Version, Speed] = WeakKeyDictionary()

    @staticmethod
    def for_eval(version: Version) -> "Base":
        file = os.environ.get(VARIABLE)
        return Base(version, Path(file) if file else None)

    def draw(self) -> Draw:
        with self._lock:
            if not self._draw:
                self._samplers = self._samplers or Samplers.of(self.version)
                # Kept until the base has answered them, since that may be cancelled.
                self._unasked = self._unasked or self._samplers.plain_probes(self.version)
                self._draw = Draw(self.version, [*self._shown, *self._unasked])
                self._unasked = []
            return self._draw

    def speed_of(self, version: Version, *, anew: bool = False) -> Speed:
        if anew or version not in self._speeds:
            self._speeds[version] = measure_speed(self.version, version)
        return self._speeds[version]

    def note_shown(self, probes: Iterable[Probe]) -> None:
        """What an agent has seen stays in the check, and all else is drawn anew.

        So neither ignoring a counterexample nor special-casing it gets a change kept.
        """
        with self._lock:
            self._draw, self._shown = None, list(dict.fromkeys([*probes, *self._shown]))[:MOST_KEPT]
        if self._file:
            self._write(self._file)

    @contextmanager
    def shared(self, file: Path) -> Iterator[dict[str, str]]:
        """Gives the variable for an agent, and afterwards takes in what its `eval` showed it."""
        self._write(file)
        yield {VARIABLE: str(file)}
        known = self._shown
        texts = {repr(probe) for probe in known}
        # The agent can write the file, so it may displace no probe, nor dilute the look-alikes.
        if new := [p for p in _read(file) if repr(p) not in texts and not p.harmless]:
            self.note_shown([*known, *new])

    def _write(self, file: Path) -> None:
        with self._lock:
            if self._shown:
                replace_file(file, json.dumps([*map(asdict, self._shown)]).encode())


def _read(file: Path) -> list[Probe]:
    with suppress(OSError, ValueError, RecursionError):  # fresh probes take their place
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
            return TypeAdapter(list[Probe]).validate_python(json.loads(file.read_bytes()))
    return []
