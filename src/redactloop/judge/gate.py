"""The hidden gate: where it may be, who is kept from it, and the one count that leaves it."""

import json
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case
from redactloop.config import Settings
from redactloop.errors import CrashError, InputError, TimedOutError
from redactloop.judge.evaluator import Evaluator
from redactloop.judge.suite import in_scope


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


def open_gate(path: Path, settings: Settings, checkouts: Sequence[Path]) -> list[Case]:
    """The gate's cases in scope. From now on, agents and candidates are kept from the file."""
    path = path.expanduser()
    for place in (path.resolve(), path.parent.resolve() / path.name):
        if any(place.is_relative_to(checkout) for checkout in checkouts):
            raise InputError(
                f"the gate {path} is inside the repo, where agents can read it; move it outside"
            )
    cases = load_cases(path, f"the gate {path}", hidden=True)
    if path.resolve() not in known_gates():
        _data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with _registry().open("a") as registry:
            registry.write("\n" + json.dumps(str(path.resolve())))
    cases = [case for case in cases if in_scope(case, settings)]
    if not cases:
        raise InputError(f"the gate {path} has no case to score")
    return cases


def gate_metric(evaluator: Evaluator, source: bytes, cases: Sequence[Case]) -> int:
    """Errors are replaced whole: their text is the candidate's, and may quote its input."""
    try:
        return evaluator.score(source, cases).metric
    except TimedOutError:
        raise TimedOutError("the target did not finish on the gate's inputs") from None
    except CrashError:
        raise CrashError("the target failed on the gate's inputs") from None
