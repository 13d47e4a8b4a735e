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
from redactloop.cases.model import Entry
from redactloop.cases.stand_ins import with_stand_ins
from redactloop.config import Project
from redactloop.errors import CrashError, InputError
from redactloop.gaps.intake import Taken, take_in
from redactloop.gaps.trial import Outcome, on_trial
from redactloop.judge.gate import locate_gate
from redactloop.judge.leaks import Secrets, between, public_head, secret_spans
from redactloop.judge.suite import in_scope, read_suite

LONGEST_LINE = 20_000

_PLACEHOLDER = re.compile(r"<<V\d+>>")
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
    if any(known.id == case.id for known in read_suite(project).cases):
        raise InputError(f"there is a case {case.id} already; to add another, give it an --id")
    catalogue = load_catalogue(project)
    with on_trial(project) as trial:
        [outcome] = trial.run([case])
    if outcome.pair.trouble:
        raise CrashError(
            f"the target {outcome.pair.problems()[0]} on this line; mend that first, since in "
            "the dev set it would leave nothing to score"
        )
    taken = take_in(project, [entry], gate, lambda: variants_of(entry, catalogue, random.Random()))
    return Added(entry, outcome, taken)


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
        entry = with_stand_ins(line, secrets, report.prefix)
        entry["must_contain"] = list(report.keep) or _context(entry["input"])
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
        # A short secret shares half its letters with many a word.
        is_long = len(secret) - len(public_head(secret)) >= 12
        if is_long and Secrets(secret, [secret]).leaks("\0".join(rest)):
            raise InputError(
                f"the line holds secret {position} a second time, encoded or in part; "
                "give that text as another --secret"
            )


def _context(text: str) -> list[str]:
    """The nearest words on each side that are clear of a secret, its key and its header."""
    marked = _ONE_CREDENTIAL.sub("<<V0>>", text)
    chunks = marked.split()
    touched = [i for i, chunk in enumerate(chunks) if _PLACEHOLDER.search(chunk)]
    sides = (reversed(chunks[: max(touched[0] - 2, 0)]), chunks[touched[-1] + 1 :])
    nearest = (next((c for c in side if re.search(r"\w{3}", c)), None) for side in sides)
    host = re.search(r">>:?@([\w.-]+)", text)
    return [word for word in (*nearest, host and host[1]) if word]
