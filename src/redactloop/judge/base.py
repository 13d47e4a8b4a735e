"""The version that a run began with, which specifies whatever no case covers."""

import threading
from collections.abc import Iterable

from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.draw import Draw
from redactloop.judge.fresh.probes import Probe

MOST_KEPT = 300


class Base:
    def __init__(self, version: Version) -> None:
        self.version = version
        self._lock = threading.Lock()
        self._draw: Draw | None = None
        self._shown: list[Probe] = []

    def draw(self) -> Draw:
        with self._lock:
            self._draw = self._draw or Draw(self.version, self._shown)
            return self._draw

    def note_shown(self, probes: Iterable[Probe]) -> None:
        """What an agent has seen stays in the check, and all else is drawn anew.

        So neither ignoring a counterexample nor special-casing it gets a change kept.
        """
        with self._lock:
            self._draw, self._shown = None, list(dict.fromkeys([*probes, *self._shown]))[:MOST_KEPT]
