"""Remembers where gates are, so that agents and candidates can be kept from them."""

import json
from pathlib import Path

from platformdirs import user_data_path


def _data_folder() -> Path:
    return user_data_path("redactloop")


def _registry() -> Path:
    return _data_folder() / "known-gates.jsonl"


def known_gates() -> list[Path]:
    """The tool's data folder, and every gate that this user has ever named."""
    try:
        lines = _registry().read_text().split("\n")
    except (FileNotFoundError, PermissionError):  # the latter inside an agent's confinement
        lines = []
    # A line that a full disk cut short names nothing.
    return [_data_folder(), *(Path(json.loads(line)) for line in lines if line.endswith('"'))]


def remember_gate(path: Path) -> None:
    if path.resolve() not in known_gates():
        _data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with _registry().open("a") as registry:
            registry.write("\n" + json.dumps(str(path.resolve())))
