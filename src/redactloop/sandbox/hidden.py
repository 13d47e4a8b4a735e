"""The list of gates that every child process is kept from, in the user's data folder."""

import json
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from redactloop.saving import writing

WAY_OUT = "records of gates are kept there, so set XDG_DATA_HOME to a folder that you can write"


def data_folder() -> Path:
    return user_data_path("redactloop")


def with_folder(path: Path) -> Path:
    """The path of a file in the data folder, with its own folder made and writable."""
    with writing(path.parent, WAY_OUT):
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    return path


def _registry() -> Path:
    return data_folder() / "known-gates.jsonl"


def known_gates() -> list[Path]:
    """The tool's data folder, and every gate that this user has ever named."""
    try:
        lines = _registry().read_text().split("\n")
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # the last in confinement
        lines = []
    # A line that a full disk cut short names nothing.
    return [data_folder(), *(Path(json.loads(line)) for line in lines if line.endswith('"'))]


def is_known_gate(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, known_gates()))


def remember_gate(path: Path) -> None:
    if path.resolve() not in known_gates():
        with writing(_registry(), WAY_OUT), with_folder(_registry()).open("a") as registry:
            registry.write("\n" + json.dumps(str(path.resolve())))
