"""Collateral: no harmless text is newly lost, in the cases or in text that no agent is shown."""

import re
from collections import Counter
from importlib.resources import files

from redactloop.cases.model import Case, own_text
from redactloop.judge.guards.change import Change
from redactloop.judge.leaks import secret_spans
from redactloop.judge.masks import MASK
from redactloop.judge.scoring import WORD, output_text
from redactloop.text import listing, quoted

_CHUNK = re.compile(r"\S+")
_ALREADY_MASKED = re.compile(r"\*{3,}")
# Redactors differ, with good reason, on how much of these they take along with the secret.
_ONE_CREDENTIAL = re.compile(
    r"-----BEGIN (?s:.*?)(?:-----END [^-]*-----|\Z)|(?i:cookie|authorization)[\"']?[:=].*"
)
_BEFORE, _AFTER = "nightly export began\nstage three reports ", "\nremaining batches were queued"


def in_cases(change: Change) -> str | None:
    for before, after in change.pairs:
        if before.output != after.output:
            case = after.case
            outputs = output_text(case, before.output), output_text(case, after.output)
            if lost := _newly_lost(_protected_words(case), *outputs):
                return _reason(lost, f"{after.name}, whose output is {quoted(outputs[1])}")
    return None


def in_unseen_text(change: Change) -> str | None:
    lines = files(__package__).joinpath("harmless.txt").read_text(encoding="utf-8").splitlines()
    functions = change.evaluator.settings.functions
    trials = [
        (function, line, line, f"the harmless line {quoted(line)}")
        for line in lines
        for function in functions
    ]
    # A rule that wipes the text at a keyword shows only where the keyword is.
    for pair in change.sample(change.fixed, 500):
        given = pair.case.input
        if isinstance(given, str):
            # A key that is cut short has no end, so nobody can tell where harmless text resumes.
            after = "" if given.count("-----BEGIN") > given.count("-----END") else _AFTER
            place = f"harmless text around the input of {pair.name}"
            trials.append((pair.function, _BEFORE + given + after, _BEFORE + after, place))

    calls = [(function, text) for function, text, _, _ in trials]
    old = change.evaluator.outputs(change.parent.source, calls)
    new = change.evaluator.outputs(change.candidate.source, calls)
    for (_, _, harmless, place), before, after in zip(trials, old, new, strict=True):
        if lost := _newly_lost(Counter(WORD.findall(harmless)), before, after):
            return _reason(lost, place)
    return None


def _reason(lost: list[str], place: str) -> str:
    return (
        f"collateral: masks {listing([quoted(word, 50) for word in lost], 3)} in {place}; "
        "narrow the rule to the secret's value"
    )


def _newly_lost(harmless: Counter[str], before: str, after: str) -> list[str]:
    return list((harmless & Counter(WORD.findall(before))) - Counter(WORD.findall(after)))


def _protected_words(case: Case) -> Counter[str]:
    """All but those that belong with a secret: its URL's user name, its key, a `Bearer`."""
    text = own_text(case.input)
    secrets = secret_spans(text, case.must_not_contain)
    secrets += [m.span() for m in _ALREADY_MASKED.finditer(text)]
    secrets += [m.span() for m in MASK.finditer(text) if not m[0][0].isalpha()]
    hidden = bytearray(len(text))
    for start, end in secrets:
        hidden[start:end] = b"\1" * (end - start)
    for match in _ONE_CREDENTIAL.finditer(text):
        if 1 in hidden[match.start() : match.end()]:
            hidden[match.start() : match.end()] = b"\1" * len(match[0])

    chunks = list(_CHUNK.finditer(text))
    touched = [1 in hidden[chunk.start() : chunk.end()] for chunk in chunks]
    kept = (chunk[0] for i, chunk in enumerate(chunks) if not any(touched[i : i + 3]))
    return Counter(WORD.findall(" ".join(kept)))
