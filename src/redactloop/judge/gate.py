"""The hidden gate: where it may be, and the one count that leaves it."""

from collections.abc import Sequence
from pathlib import Path

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case
from redactloop.config import Settings
from redactloop.errors import CrashError, InputError, TimedOutError
from redactloop.judge.evaluator import Evaluator
from redactloop.judge.known_gates import remember_gate
from redactloop.judge.suite import in_scope


def open_gate(path: Path, settings: Settings, checkouts: Sequence[Path]) -> list[Case]:
    """The gate's cases in scope. From now on, agents and candidates are kept from the file."""
    path = path.expanduser()
    for place in (path.resolve(), path.parent.resolve() / path.name):
        if any(place.is_relative_to(checkout) for checkout in checkouts):
            raise InputError(
                f"the gate {path} is inside the repo, where agents can read it; move it outside"
            )
    cases = load_cases(path, f"the gate {path}", hidden=True)
    remember_gate(path)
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
