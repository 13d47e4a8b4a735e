"""`cases add`: turns a line from a bug report into a case that holds none of its secrets."""

import hashlib
import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from redactloop.cases.files import cases_in
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.generator.variants import variants_of
from redactloop.cases.kinds import PII, kind_of
from redactloop.cases.model import Entry, own_text, replace_in
from redactloop.cases.sets import hides_personal_data, in_scope, read_case_set
from redactloop.config import Project
from redactloop.errors import InputError, RedactloopError
from redactloop.gaps.intake import Taken, take_in
from redactloop.gaps.placeholders import redrawn, with_placeholders
from redactloop.gaps.suspects import ORDINARY, Suspect, not_vouched_for, suspects_in
from redactloop.gaps.trial import Outcome, Trial, on_trial
from redactloop.gate.locate import locate_gate
from redactloop.matching.disguises import skeleton, views
from redactloop.matching.leaks import WORD, Secrets, between, secret_spans
from redactloop.matching.prefixes import public_prefix

LONGEST_LINE = 20_000

_FIRST_MARK = 0x100000  # of a private use area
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
    others: list[str]  # the placeholders that stand for what else looked like a secret


def add_report(project: Project, report: Report, gate: Path | None) -> Added:
    gate = locate_gate(gate, project)
    _require_valid(report)
    if not report.scope and _is_personal(report, project.settings.scopes):
        report = replace(report, scope=PII)
    with on_trial(project) as trial:
        # Twice, so that neither the target nor its errors see what is suspect without it.
        shown = own_text(_try(trial, _entry(report)[0]).pair.output)
        entry, others = _entry(report, shown)
        outcome = _try(trial, entry)
    [case] = cases_in([entry], "the new case")
    if not in_scope(case, project.settings):
        raise InputError(f'the scope {case.scope} is not in "scopes", so it would not be scored')
    if any(known.id == case.id for known in read_case_set(project).cases):
        raise InputError(f"there is a case {case.id} already; to add another, give it an --id")
    catalogue = load_catalogue(project)
    taken = take_in(project, [entry], gate, lambda: variants_of(entry, catalogue, random.Random()))
    return Added(entry, outcome, taken, others)


def _is_personal(report: Report, scopes: Sequence[str] | None) -> bool:
    """Its secrets plainly are, or the project hides nothing else."""
    if not (report.secrets and hides_personal_data(scopes)):
        return False
    return len(scopes or ()) == 1 or all(kind_of(s, report.line, None) for s in report.secrets)


def _try(trial: Trial, entry: Entry) -> Outcome:
    [outcome] = trial.run(cases_in([entry], "the new case"))
    if outcome.pair.trouble:
        raise RedactloopError(
            f"{outcome.pair.function} {outcome.pair.problems()[0]} on this line; mend that first, "
            "since in the dev set it would leave nothing to score"
        )
    return outcome


def _require_valid(report: Report) -> None:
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
    for flag, name in (("--id", report.id), ("--family", report.family), ("--scope", report.scope)):
        if any(secret in (name or "") and not ORDINARY.fullmatch(secret) for secret in secrets):
            raise InputError(f"{flag} holds a secret")
    _require_gone(report)


def _entry(report: Report, shown: str | None = None) -> tuple[Entry, list[str]]:
    """The case, and its placeholders for suspects. `shown` is what the target makes of the line."""
    line, secrets = report.line, report.secrets
    kept = list(report.keep) or ([] if secrets else [line])
    suspects = not_vouched_for(suspects_in(line, secrets, kept, shown), line, report.keep)
    _require_replaceable(report, suspects, kept)
    # By way of marks, so that a suspect is neither listed as a secret nor taken for context.
    texts = dict.fromkeys(line[suspect.start : suspect.end] for suspect in suspects)
    marks = {text: chr(_FIRST_MARK + number) for number, text in enumerate(texts)}

    def marked(text: str) -> str:
        offset = line.index(text)
        for suspect in reversed(suspects):
            start, end = suspect.start - offset, suspect.end - offset
            if start >= 0 and end <= len(text):
                text = text[:start] + marks[line[suspect.start : suspect.end]] + text[end:]
        return text

    entry: Entry = {"input": marked(line)}
    if secrets:
        entry = with_placeholders(entry["input"], secrets, report.prefix, report.scope)
    entry["must_contain"] = list(map(marked, kept))
    values = entry.get("values", {})
    drawn = {mark: redrawn(text, values) for text, mark in marks.items()}
    numbers = {s: "<<V0>>" for s in entry.get("must_not_contain", ()) if "<<" not in s}
    context = [] if kept else _context(replace_in(entry["input"], numbers), shown or "")
    entry = replace_in(entry, drawn) | ({"values": values} if values else {})
    digest = hashlib.sha256(json.dumps(entry).encode()).hexdigest()[:8]
    named = {"scope": report.scope, "family": report.family, "origin": "report"}
    case_id = report.id or f"{'' if secrets else 'keep-'}report-{digest}"
    entry["must_contain"] += context
    labels = {key: value for key, value in named.items() if value}
    return {"id": case_id, **entry, **labels}, list(drawn.values())


def _require_gone(report: Report) -> None:
    """What stays of the line is committed, so it may not hold a secret in another form."""
    rest = between(report.line, secret_spans(report.line, report.secrets))
    for position, text in enumerate(report.keep, start=1):
        if not any(text in piece for piece in rest):
            raise InputError(f"--keep number {position} overlaps a secret")
    for position, secret in enumerate(report.secrets, start=1):
        if report.line.count(secret) > 1 and ORDINARY.fullmatch(secret):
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


def _require_replaceable(report: Report, suspects: Sequence[Suspect], kept: Sequence[str]) -> None:
    """A drawn value is no way out where the case would then demand that a secret survive."""
    line = report.line
    surviving = [(line.index(text), line.index(text) + len(text)) for text in kept]
    rest = " ".join(between(line, [(suspect.start, suspect.end) for suspect in suspects]))
    for suspect in suspects:
        text = line[suspect.start : suspect.end]
        value = f"the value at characters {suspect.start + 1} to {suspect.end}"
        for start, end in surviving:
            is_whole = start <= suspect.start and suspect.end <= end
            if start < suspect.end and suspect.start < end and (suspect.is_known or not is_whole):
                raise InputError(
                    f"{value} looks like a secret, but would have to survive; name it with "
                    "--secret, or if it is harmless give exactly that value as a --keep"
                )
        is_distinct = len(text) >= 6 and not ORDINARY.fullmatch(text)
        if suspect.is_known and is_distinct and _shows(rest, text):
            raise InputError(
                f"{value} looks like a secret, and the line holds it a second time, encoded or in "
                "part; give both as a --secret, or take them out"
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
