"""An option that takes a list of words, keys or patterns still does with them what it did."""

from collections.abc import Sequence
from contextlib import suppress

from redactloop.errors import CrashError
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.draw import CALL_LIMIT, Answers, Listed, Trial
from redactloop.judge.fresh.words import OVERLAPPING, WordList, word_lists
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.fresh import Comparison, Harm
from redactloop.judge.guards.switches import Effect, lost_effect, refusal_with
from redactloop.languages.base import WORDS, Switch
from redactloop.refusals import Refusal

FEWEST_LOST = 3  # where fewer inputs show an option's effect, one new rule could match them all


def lists(change: Change) -> Refusal | None:
    base, evaluator = change.base, change.evaluator
    for function in evaluator.settings.functions:
        guessed = evaluator.language.list_options(base.version.source, function)
        if not (options := [option for option in guessed if option not in base.idle_switches]):
            continue
        listed = base.draw().listed
        if function not in listed:
            listed[function] = _ask_base(change, function, options)
        for old in listed[function]:
            if refusal := _refusal(change, function, old):
                del listed[function]  # so that special-casing the words gains nothing
                return refusal
    return None


def _ask_base(change: Change, function: str, options: Sequence[Switch]) -> list[Listed]:
    """With only the options that have an effect, since each is a guess."""
    base, seconds = change.base.version, change.evaluator.settings.timeout / 10
    found, idle = [], set(options)
    for words in word_lists(change.base.draw().hidden, base.literals, change.chance):
        with suppress(CrashError):
            listed = _ask(base, function, options, words, seconds)
            working = {o: a for o, a in listed.with_option.items() if _differing(listed.before, a)}
            found += [listed._replace(with_option=working)] * bool(working)
            idle -= working.keys()
    change.base.idle_switches |= idle
    return found


def _refusal(change: Change, function: str, old: Listed) -> Refusal | None:
    new = _ask(change.candidate, function, list(old.with_option), old.words)
    comparison = Comparison(change.base.version, change.candidate)
    for option, answers in old.with_option.items():
        answers = _without_luck(answers)
        was, now = Effect(old.before, answers), Effect(new.before, new.with_option[option])
        harms = list(comparison.harms(was.switched, now.switched))
        # Apart, since text and objects often take different paths.
        for is_text in (True, False):
            trials = [trial for trial in answers if isinstance(trial[0].input, str) == is_text]
            lost = lost_effect(trials, was, now)
            harms += lost * (len(lost) >= FEWEST_LOST)
        if harms:
            return refusal_with(option, harms)
    lasting = _differing(new.before, new.after)
    if lasting and not _differing(old.before, old.after):
        what = "its words stay in force for later calls"
        harms = [Harm("regression", what, t, old.after[t], new.after[t]) for t in lasting]
        return refusal_with(next(iter(old.with_option)), harms)
    return None


def _ask(
    version: Version,
    function: str,
    options: Sequence[Switch],
    words: WordList,
    seconds: float | None = None,
) -> Listed:
    """On as many of the probes as fit in `seconds`."""
    evaluator = version.evaluator
    takes_values = evaluator.settings.takes_values(function)
    probes = [probe for probe in words.probes if takes_values or isinstance(probe.input, str)]
    plain = [evaluator.as_call(function, probe.input) for probe in probes]
    calls = [(option.function, given) for _, given in plain for option in options]
    variables = {WORDS: "\n".join(words.words)}
    with evaluator.runner.worker(version.source, variables=variables) as worker:
        before = worker.call(plain, CALL_LIMIT, seconds, typed=True)
        answers = worker.call(calls[: len(before) * len(options)], CALL_LIMIT, seconds, typed=True)
        probes = probes[: len(answers) // len(options)]
        after = worker.call(plain[: len(probes)], CALL_LIMIT, typed=True)
    trials = [(probe, function) for probe in probes]
    with_option = {
        option: dict(zip(trials, answers[place :: len(options)], strict=False))
        for place, option in enumerate(options)
    }
    without = (dict(zip(trials, some, strict=False)) for some in (before, after))
    return Listed(words._replace(probes=probes), with_option, *without)


def _without_luck(answers: Answers) -> Answers:
    """A version that hides only some overlapping words whole owes that to their order."""
    return {
        (probe, function): answer
        for (probe, function), answer in answers.items()
        if probe.how != OVERLAPPING or not any(s in str(answer.output) for s in probe.secrets)
    }


def _differing(usual: Answers, others: Answers) -> list[Trial]:
    return [t for t, answer in others.items() if answer.output not in (None, usual[t].output)]
