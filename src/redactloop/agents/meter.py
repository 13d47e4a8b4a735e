"""Counts what is spent on a model, by any number of turns at once."""

import threading
from collections.abc import Sequence
from pathlib import Path

from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder, save_spend, spend_in
from redactloop.repo.spend import Spend


class Meter:
    """For a command that cannot be resumed, and so stores nothing."""

    def __init__(self) -> None:
        self.total = Spend()  # of the calls that have ended
        self.lock = threading.RLock()  # to hold from checking a cap until reserving
        self._reserved: dict[int, Spend] = {}  # by thread

    @property
    def reserved(self) -> Spend:
        """The worst case of the calls that are under way."""
        with self.lock:
            return sum(self._reserved.values(), Spend())

    def reserve(self, worst_case: Spend) -> None:
        with self.lock:
            self._reserved[threading.get_ident()] = worst_case

    def settle(self, actual: Spend) -> None:
        with self.lock:
            self.total += actual
            del self._reserved[threading.get_ident()]


class RunMeter(Meter):
    """Its count outlives any interruption."""

    def __init__(self, folder: RunFolder, attempts: Sequence[Attempt]) -> None:
        super().__init__()
        self.total = folder.total_spend(attempts)
        self._turn = threading.local()

    def begin(self, folder: Path) -> None:
        """This thread's turn. One that was interrupted goes on from what it had spent."""
        self._turn.folder, self._turn.spent = folder, spend_in(folder) or Spend()

    def reserve(self, worst_case: Spend) -> None:
        """Stored before the call, so that a run that dies in it has still paid for it."""
        save_spend(self._turn.folder, self._turn.spent + worst_case)
        super().reserve(worst_case)

    def settle(self, actual: Spend) -> None:
        super().settle(actual)
        self._turn.spent += actual
        save_spend(self._turn.folder, self._turn.spent)
