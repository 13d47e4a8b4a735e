"""What `find` leaves for `triage`, and the gaps that a person has rejected, under .redactloop/."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import TypeAdapter

from redactloop.errors import InputError
from redactloop.gaps.model import Gap
from redactloop.repo.runs import STATE_FOLDER, make_state_folder
from redactloop.saving import replace_file

Source = Literal["generated", "proposed"]  # apart, so that a free search erases no paid one

T = TypeVar("T")


@dataclass(frozen=True)
class GapStore:
    project: Path

    def gaps(self) -> list[Gap] | None:
        """None before the first `find`."""
        stored = [self._read(source, list[Gap]) for source in ("proposed", "generated")]
        if all(gaps is None for gaps in stored):
            return None
        return [gap for gaps in stored for gap in gaps or ()]

    def save_gaps(self, source: Source, gaps: Sequence[Gap]) -> None:
        self._write(source, [asdict(gap) for gap in gaps])

    def rejected(self) -> set[str]:
        return set(self._read("rejected", list[str]) or ())

    def save_rejected(self, ids: Iterable[str]) -> None:
        self._write("rejected", sorted(ids))

    def _path(self, name: str) -> Path:
        return self.project / STATE_FOLDER / "gaps" / f"{name}.json"

    def _read(self, name: str, shape: type[T]) -> T | None:
        try:
            return TypeAdapter(shape).validate_python(json.loads(self._path(name).read_bytes()))
        except FileNotFoundError:
            return None
        except ValueError:
            raise InputError(
                f"{self._path(name)} is damaged, or from a newer redactloop; mend or delete it"
            ) from None

    def _write(self, name: str, content: object) -> None:
        make_state_folder(self.project)
        replace_file(self._path(name), json.dumps(content).encode())
