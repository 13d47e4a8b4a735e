"""Counts what a run spends on a model. The count outlives any interruption."""

from collections.abc import Sequence

from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder
from redactloop.repo.spend import Spend


class Meter:
    def __init__(self, folder: RunFolder, attempts: Sequence[Attempt]) -> None:
        self._folder = folder
        self.total = folder.total_spend(attempts)
        self.begin(len(attempts))

    def begin(self, iteration: int) -> None:
        """An iteration that was interrupted goes on from what it had spent."""
        self._iteration = iteration
        self._turn = self._folder.spend(iteration) or Spend()

    def reserve(self, worst_case: Spend) -> None:
        """Stored before the call, so that a run that dies in it has still paid for it."""
        self._folder.save_spend(self._iteration, self._turn + worst_case)

    def settle(self, actual: Spend) -> None:
        self._turn += actual
        self.total += actual
        self._folder.save_spend(self._iteration, self._turn)
