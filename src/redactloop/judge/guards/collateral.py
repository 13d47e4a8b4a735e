"""Collateral: no harmless text is newly lost, in the cases or in text that no brief holds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from redactloop.cases.model import Value, own_text
from redactloop.judge.guards.change import Change
from redactloop.judge.speed import ORDINARY
from redactloop.matching.collateral import newly_lost, protected_words, words
from redactloop.matching.pairs import output_text
from redactloop.refusals import Counterexample, Refusal
from redactloop.text import listing, quoted

_BEFORE = "nightly internationalization export of catalog_snapshot_2026 began\nstage three reports"
_AFTER = "remaining batches were queued for ReconciliationServiceWorker2 uncharacteristically late"


class _Trial(NamedTuple):
    function: str
    given: Value
    harmless: str  # the part of it that must survive
    place: str


def in_cases(change: Change) -> Refusal | None:
    harmed = {}
    for before, after in change.pairs:
        if before.output != after.output:
            case = after.case
            outputs = output_text(case, before.output), output_text(case, after.output)
            if lost := newly_lost(protected_words(case), *outputs):
                harmed[after] = _message(lost, after.name)
    first = next(iter(harmed.values()), None)
    return Refusal("collateral", first, change.of_pairs(harmed)) if first else None


def in_unseen_text(change: Change) -> Refusal | None:
    """Against the base too, as the review does: two changes may do harm only together."""
    versions = dict.fromkeys([change.parent, change.base.version])
    return next(filter(None, (_in_unseen_text(replace(change, parent=v)) for v in versions)), None)


def _in_unseen_text(change: Change) -> Refusal | None:
    trials = [*_bundled_trials(change), *_trials_around_fixed_cases(change)]
    new = change.evaluator.probe(change.candidate.source, [(t.function, t.given) for t in trials])
    # Only where the candidate loses a word does it matter what the parent did.
    lossy = [
        (trial, after)
        for trial, after in zip(trials, new, strict=True)
        if after.output is None or words(trial.harmless) - words(own_text(after.output))
    ]
    old = change.evaluator.probe(change.parent.source, [(t.function, t.given) for t, _ in lossy])
    messages, examples = [], []
    for (trial, after), before in zip(lossy, old, strict=True):
        if before.output is None or before.output == after.output:
            continue
        outputs = own_text(before.output), own_text(after.output)
        if after.output is None:
            messages.append(f"{after.raised or 'no result'} on {trial.place}; handle any input")
        elif lost := newly_lost(words(trial.harmless), *outputs):
            messages.append(_message(lost, trial.place))
        else:
            continue
        examples.append(Counterexample(trial.function, trial.given, before.output, after.output))
    return Refusal("collateral", messages[0], tuple(examples)) if messages else None


def _bundled_trials(change: Change) -> Iterator[_Trial]:
    settings = change.evaluator.settings
    for function in settings.functions:
        for line in ORDINARY:
            place = "a harmless line"
            yield _Trial(function, line, line, place)
            if settings.takes_values(function):
                yield _Trial(function, {"message": line}, line, place)
        # A rule that wipes the text at a keyword shows only where the keyword is.
        for word in change.new_keywords:
            place = f"harmless text before the word {quoted(word)}"
            yield _Trial(function, f"{_BEFORE}\n{word}", _BEFORE, place)


def _trials_around_fixed_cases(change: Change) -> Iterator[_Trial]:
    for pair in change.sample(change.fixed, 500):
        given, place = pair.case.input, f"harmless text around the input of {pair.name}"
        if isinstance(given, str):
            # A key that is cut short has no end, so nobody can tell where harmless text resumes.
            after = "" if given.count("-----BEGIN") > given.count("-----END") else _AFTER
            yield _Trial(pair.function, f"{_BEFORE} {given}\n{after}", f"{_BEFORE} {after}", place)
            yield _Trial(pair.function, f"{given}\n{after}", after, place)
        else:
            beside = {"remark": _AFTER, **given} if isinstance(given, dict) else [_AFTER, *given]
            yield _Trial(pair.function, beside, _AFTER, place)


def _message(lost: list[str], place: str) -> str:
    return (
        f"masks {listing([quoted(word, 50) for word in lost], 3)} in {place}; "
        "narrow the rule to the secret's value"
    )
