"""What a run stores under .redactloop/runs/<tag>/. docs/workflow.md gives the layout.

Every file is replaced in one step. An iteration counts once its attempt.json exists;
results.tsv and the branch follow from those files, so both can be rebuilt after any fault.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter

from redactloop.errors import InputError
from redactloop.repo.git import BRANCH_NAMESPACE
from redactloop.repo.ledger import Attempt, as_tsv
from redactloop.repo.spend import Spend
from redactloop.saving import replace_file

BRANCH_PREFIX = f"{BRANCH_NAMESPACE}redact-"
STATE_FOLDER = ".redactloop"
TEMPORARY_PREFIX = "redactloop-run-"

_TAG = re.compile(r"(?!.*\.\.)\w[\w.+-]{0,79}(?<!\.)(?<!\.lock)")

T = TypeVar("T")


class RunOptions(BaseModel):
    agent: str = "builtin"
    command: str | None = None
    model: str | None = None  # None leaves it, and the next, to the settings
    base_url: str | None = None
    max_iterations: int = 20
    max_minutes: float = 30
    max_lines: int = 100
    jobs: int = 1
    repairs: int = 3
    max_usd: float = 5
    max_tokens: int | None = None
    patience: int = 8
    timeout: float | None = None  # None leaves it to the settings
    gate: str | None = None

    @property
    def is_metered(self) -> bool:
        return self.agent in ("builtin", "claude")

    @property
    def most_jobs(self) -> int:
        """The builtin agent waits for nothing, and plans each change within one budget of lines."""
        return 1 if self.agent == "builtin" else self.jobs

    @property
    def most_repairs(self) -> int:
        """The builtin agent learns from the ledger, and writes each draft anew."""
        return 0 if self.agent == "builtin" else self.repairs


class RunRecord(BaseModel):
    format: Literal[1] = 1
    base: str
    started: str
    options: RunOptions
    # Recorded before it is made, so that a resumed run can clear it away.
    temporary: str = Field(pattern=rf"/{TEMPORARY_PREFIX}[0-9a-f]+$")
    stopped: str | None = None
    paused: bool = False  # it stopped short of a call to a model, and may be resumed
    reopened_at: int = 0  # the last iteration before that; patience counts from there
    continues: str | None = None  # the tag of the run whose branch it went on from

    @property
    def is_finished(self) -> bool:
        return bool(self.stopped) and not self.paused


_RECORD, _ATTEMPT, _SECONDS = TypeAdapter(RunRecord), TypeAdapter(Attempt), TypeAdapter(float)
_SPEND = TypeAdapter(Spend)


@dataclass(frozen=True)
class RunFolder:
    project: Path
    tag: str

    def __post_init__(self) -> None:
        if not _TAG.fullmatch(self.tag):
            raise InputError(
                f"the tag {self.tag!r} cannot name a branch: use up to 80 letters, digits, "
                "dashes, underscores and single inner dots"
            )

    @property
    def path(self) -> Path:
        return self.project / STATE_FOLDER / "runs" / self.tag

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.tag

    @property
    def ledger(self) -> Path:
        return self.path / "results.tsv"

    def iteration_folder(self, iteration: int) -> Path:
        return self.path / "iterations" / f"{iteration:04}"

    def iteration_file(self, iteration: int, name: str) -> Path:
        return self.iteration_folder(iteration) / name

    def turn_folder(self, number: int) -> Path:
        """Where a turn's files wait until its place in the ledger is certain."""
        return self.path / "turns" / f"{number:04}"

    def turn_folders(self) -> list[Path]:
        return sorted(self.path.glob("turns/[0-9]*"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        (make_state_folder(self.project) / "locks").mkdir(exist_ok=True)
        lock = self._lock()
        try:
            lock.acquire(timeout=0.1)  # `status` holds it for an instant
        except Timeout:
            raise InputError(f"the run {self.tag} is already running") from None
        try:
            yield
        finally:
            lock.release()

    def is_running(self) -> bool:
        try:
            with self._lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _lock(self) -> FileLock:
        return FileLock(self.project / STATE_FOLDER / "locks" / f"{self.tag}.lock")

    def record(self) -> RunRecord | None:
        return read_json(self.path / "run.json", _RECORD)

    def save_record(self, record: RunRecord) -> None:
        replace_file(self.path / "run.json", _RECORD.dump_json(record, indent=2))

    def seconds(self) -> float:
        return read_json(self.path / "seconds", _SECONDS) or 0.0

    def save_seconds(self, seconds: float) -> None:
        replace_file(self.path / "seconds", f"{seconds:.2f}\n".encode())

    def total_spend(self, attempts: Sequence[Attempt]) -> Spend:
        """A turn that was begun and never recorded has cost money too."""
        begun = [self.iteration_folder(len(attempts)), *self.turn_folders()]
        spends = [*(attempt.spend for attempt in attempts), *map(spend_in, begun)]
        return sum(filter(None, spends), Spend())

    def attempts(self) -> list[Attempt]:
        attempts: list[Attempt] = []
        while attempt := read_json(self.iteration_file(len(attempts), "attempt.json"), _ATTEMPT):
            attempts.append(attempt)
        return attempts

    def save_attempt(self, attempt: Attempt) -> None:
        path = self.iteration_file(attempt.iteration, "attempt.json")
        # Not pydantic's JSON, which cannot hold the lone surrogates of a counterexample.
        replace_file(path, json.dumps(asdict(attempt), indent=2).encode())

    def save_ledger(self, attempts: list[Attempt]) -> None:
        replace_file(self.ledger, as_tsv(attempts).encode())


def spend_in(folder: Path) -> Spend | None:
    return read_json(folder / "spend.json", _SPEND)


def save_spend(folder: Path, spend: Spend) -> None:
    replace_file(folder / "spend.json", _SPEND.dump_json(spend, indent=2))


def make_state_folder(project: Path) -> Path:
    state = project / STATE_FOLDER
    state.mkdir(exist_ok=True)
    ignore = state / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:
        ignore.write_text("*\n")
    return state


def recorded_runs(project: Path) -> list[tuple[RunFolder, RunRecord]]:
    """Oldest first."""
    files = (project / STATE_FOLDER / "runs").glob("*/run.json")
    folders = [RunFolder(project, path.parent.name) for path in files]
    runs = [(folder, record) for folder in folders if (record := folder.record())]
    return sorted(runs, key=lambda run: run[1].started)


def read_json(path: Path, model: TypeAdapter[T]) -> T | None:
    try:
        return model.validate_python(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except ValueError:
        raise InputError(f"{path} is damaged, or from a newer redactloop") from None
