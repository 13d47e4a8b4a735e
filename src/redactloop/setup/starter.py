"""The bundled starter cases, and how a target does on them."""

from collections.abc import Collection, Sequence
from pathlib import Path

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.kinds import CREDENTIAL_SCOPES, PII
from redactloop.cases.model import Case, Entry
from redactloop.cases.sets import hides_personal_data
from redactloop.errors import InputError
from redactloop.gaps.trial import CALL_LIMIT
from redactloop.judge.evaluator import Evaluator
from redactloop.matching.pairs import Pair
from redactloop.text import listing, quoted

ORIGIN = "From redactloop's starter cases, which are model-written and model-labelled."
_LABEL = "the starter cases"


def starter_entries(scopes: Collection[str] | None = None) -> list[Entry]:
    """Those in the scopes, or with none named, all but those of personal data."""
    names = ["starter-cases.json", *["starter-pii-cases.json"] * hides_personal_data(scopes)]
    documents = (read_document(Path(__file__).with_name(name), _LABEL) for name in names)
    entries = (entry for document in documents for entry in document["cases"])
    return [entry for entry in entries if not scopes or entry["scope"] in scopes]


def starter_cases(scopes: Collection[str] | None = None) -> list[Case]:
    return cases_in(starter_entries(scopes), _LABEL)


def require_known(scopes: Collection[str], own: Collection[str] = ()) -> None:
    """`own` are those of a project's cases and shapes."""
    known = sorted({*CREDENTIAL_SCOPES, PII, *own})
    if unknown := [scope for scope in scopes if scope not in known]:
        raise InputError(f"there is no scope {quoted(unknown[0])}; there are {listing(known)}")


def try_cases(evaluator: Evaluator, cases: Sequence[Case]) -> list[list[Pair]]:
    """The pairs of each case. A call may raise or stall, but not nearly every one."""
    source = evaluator.project.target.read_bytes()
    results = evaluator.try_cases(source, cases, CALL_LIMIT)
    troubled = [pairs[0].case for pairs in results if any(pair.trouble for pair in pairs)]
    if len(troubled) > 0.9 * len(cases):
        evaluator.score(source, troubled[:1])  # raises, with the line and the message
    return results
