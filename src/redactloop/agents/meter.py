"""Counts what is spent on a model."""

from collections.abc import Sequence

from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder
from redactloop.repo.spend import Spend


class Meter:
    """For a command that cannot be resumed, and so stores nothing."""

    total = Spend()

    def begin(self, iteration: int) -> None: ...

    def reserve(self, worst_case: Spend) -> None: ...

    def settle(self, actual: Spend) -> None:
        self.total += actual


class RunMeter(Meter):
    """Its count outlives any interruption."""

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
        super().settle(actual)
        self._turn += actual
        self._folder.save_spend(self._iteration, self._turn)
