"""`cases add`: turns a line from a bug report into a case that holds nothing of its secret."""

import hashlib
import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import cases_in
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.generator.variants import variants_of
from redactloop.cases.model import Entry, own_text
from redactloop.cases.sets import in_scope, read_case_set
from redactloop.config import Project
from redactloop.errors import InputError, RedactloopError
from redactloop.gaps.intake import Taken, take_in
from redactloop.gaps.placeholders import with_placeholders
from redactloop.gaps.trial import Outcome, Trial, on_trial
from redactloop.gate.locate import locate_gate
from redactloop.matching.disguises import skeleton, views
from redactloop.matching.leaks import WORD, Secrets, between, secret_spans
from redactloop.matching.prefixes import public_prefix

LONGEST_LINE = 20_000

_PLACEHOLDER = re.compile(r"<<V\d+>>")
_ORDINARY = re.compile(r"[A-Za-z][a-z]{0,11}|\w{1,6}")
_SECRET_LIKE = re.compile(r"(?<![^\W_])(?=[^\W\d_]*\d)(?=\d*[^\W\d_])[^\W_]{8,}")
_ONE_CREDENTIAL = re.compile(r"(?i)(?:cookie|authorization)\b.*|-----(?:BEGIN|END) .*")


@dataclass(frozen=True)
class Report:
    line: str
    secrets: Sequence[str]  # none for harmless text
    keep: Sequence[str] = ()
    prefix: str | None = None
    id: str | None = None
    family: str | None = None
    scope: str | None = None


@dataclass(frozen=True)
class Added:
    entry: Entry
    outcome: Outcome
    taken: Taken


def add_report(project: Project, report: Report, gate: Path | None) -> Added:
    gate = locate_gate(gate, project)
    entry = _entry(report)
    [case] = cases_in([entry], "the new case")
    if not in_scope(case, project.settings):
        raise InputError(f'the scope {case.scope} is not in "scopes", so it would not be scored')
    if any(known.id == case.id for known in read_case_set(project).cases):
        raise InputError(f"there is a case {case.id} already; to add another, give it an --id")
    catalogue = load_catalogue(project)
    with on_trial(project) as trial:
        if report.secrets:
            shown = own_text(_try(trial, entry).pair.output)
            _require_no_other_secret(entry, shown)
            entry["must_contain"] = list(report.keep) or _context(entry["input"], shown)
        outcome = _try(trial, entry)
    taken = take_in(project, [entry], gate, lambda: variants_of(entry, catalogue, random.Random()))
    return Added(entry, outcome, taken)


def _try(trial: Trial, entry: Entry) -> Outcome:
    [outcome] = trial.run(cases_in([entry], "the new case"))
    if outcome.pair.trouble:
        raise RedactloopError(
            f"{outcome.pair.function} {outcome.pair.problems()[0]} on this line; mend that first, "
            "since in the dev set it would leave nothing to score"
        )
    return outcome


def _entry(report: Report) -> Entry:
    """No message here may quote a secret."""
    line, secrets = report.line, report.secrets
    if not line.strip():
        raise InputError("the line is empty")
    if len(line) > LONGEST_LINE:
        raise InputError(f"the line is longer than the limit of {LONGEST_LINE:,} characters")
    for flag, texts in (("--secret", secrets), ("--keep", report.keep)):
        for position, text in enumerate(texts, start=1):
            if not text.strip() or text not in line:
                raise InputError(f"{flag} number {position} is not in the line")
    if report.prefix and not any(secret.startswith(report.prefix) for secret in secrets):
        raise InputError("no secret starts with that --prefix")

    if secrets:
        _require_gone(report)
        entry = with_placeholders(line, secrets, report.prefix) | {
            "must_contain": list(report.keep)
        }
    else:
        entry = {"input": line, "must_contain": list(report.keep) or [line]}
    digest = hashlib.sha256(json.dumps(entry).encode()).hexdigest()[:8]
    named = {"scope": report.scope, "family": report.family, "origin": "report"}
    case_id = report.id or f"{'' if secrets else 'keep-'}report-{digest}"
    return {"id": case_id, **entry, **{key: value for key, value in named.items() if value}}


def _require_gone(report: Report) -> None:
    """What stays of the line is committed, so it may not hold a secret in another form."""
    rest = between(report.line, secret_spans(report.line, report.secrets))
    for position, text in enumerate(report.keep, start=1):
        if not any(text in piece for piece in rest):
            raise InputError(f"--keep number {position} overlaps a secret")
    for position, secret in enumerate(report.secrets, start=1):
        if report.line.count(secret) > 1 and _ORDINARY.fullmatch(secret):
            raise InputError(
                f"secret {position} stands several times, and could be an ordinary word or number; "
                "put an invented value where it is the secret, and name that"
            )
        if any(_shows(piece, secret) for piece in rest):
            raise InputError(
                f"the line holds secret {position} a second time, encoded or in part; "
                "give that text as another --secret, or take it out"
            )


def _shows(text: str, secret: str) -> bool:
    letters = skeleton(secret)
    if len(secret) - len(public_prefix(secret)) >= 12:
        return bool(Secrets(secret, [secret]).leaks(text))
    # A short secret shares half its letters with many a word, so only all of it counts.
    return any(secret in v or (len(letters) >= 6 and letters in skeleton(v)) for v in views(text))


def _require_no_other_secret(entry: Entry, shown: str) -> None:
    rest = " ".join(
        between(entry["input"], secret_spans(entry["input"], entry["must_not_contain"]))
    )
    for word in _SECRET_LIKE.finditer(rest):
        if word[0] not in shown and not any(word[0] in kept for kept in entry["must_contain"]):
            raise InputError(
                f"the target also masks the value that starts with {word[0][:2]!r}, which would be "
                "stored as it is; give it as another --secret, or as --keep if it is harmless"
            )


def _context(text: str, shown: str) -> list[str]:
    """On each side, the nearest text that survives today, clear of a secret, its key and header."""
    pieces = re.split(r"[\s,;&]+", _ONE_CREDENTIAL.sub(_as_one, text))
    touched = [i for i, piece in enumerate(pieces) if _PLACEHOLDER.search(piece)]
    sides = (reversed(pieces[: max(touched[0] - 2, 0)]), pieces[touched[-1] + 1 :])
    nearest = (next((p for p in side if WORD.search(p) and p in shown), None) for side in sides)
    host = re.search(r">>:?@([\w.-]+)", text)
    return [piece for piece in (*nearest, host and host[1]) if piece and piece in shown]


def _as_one(line: re.Match[str]) -> str:
    return "<<V0>>" if line[0].startswith("-") or _PLACEHOLDER.search(line[0]) else line[0]
