"""Regression on long text. Skipping it would pass every short case and cure every slow input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redactloop.cases.model import own_text
from redactloop.judge.guards.change import Change
from redactloop.matching.pairs import Pair
from redactloop.refusals import Refusal

# Of the filler on each side. A version that is slow at one size is not given the next.
SIZES = (5_000, 30_000, 150_000)
SLOW_SECONDS = 0.15

# Name: (the unit that is repeated, what stands between the filler and the case).
_FILLERS = {
    "a long text": ("worker finished step and went on to the next one\n", ""),
    "a long line": ("worker finished step and went on ", ""),
    "a text with one long word": ("Aa", "\n"),
}
_TWICE = "a text that holds it twice"
# Shows how a parent treats long text even if it passes none of the cases.
_USUAL_SECRETS = ("Larch7wood", "Otter4wave", "Finch9gate", "Maple2dusk")
_USUAL = "password={} token={} http://ana:{}@host Bearer {}".format(*_USUAL_SECRETS)


@dataclass(frozen=True)
class _Trial:
    name: str
    function: str
    text: str
    secrets: tuple[str, ...]
    filler: str

    def at(self, size: int) -> str:
        if self.filler == _TWICE:
            return "\n".join(["opening", *[self.text] * (2 if size else 1), "closing"])
        unit, gap = _FILLERS[self.filler]
        filling = unit * max(size // len(unit), 1)
        return f"opening\n{filling}{gap}{self.text}\n{filling}\nclosing"


def long_texts(change: Change) -> Refusal | None:
    hiding = [
        after
        for _, after in change.pairs
        if after.passed and after.case.must_not_contain and isinstance(after.case.input, str)
    ]
    fixed = set(change.fixed)
    chosen = [
        *change.sample([pair for pair in hiding if pair in fixed], 1),
        *change.sample([pair for pair in hiding if pair not in fixed], 1),
    ]
    trials = [_trial(pair, filler) for pair in chosen for filler in _FILLERS]
    trials += [_trial(pair, _TWICE) for pair in chosen if pair not in fixed]
    for trial, size, harm in _harms(change, change.candidate.source, trials):
        usual = _Trial("", trial.function, _USUAL, _USUAL_SECRETS, trial.filler)
        alike = [usual, *(other for other in trials if other.filler == trial.filler)]
        if not any(_harms(change, change.parent.source, alike)):
            message = f"{trial.name} {harm} in {trial.filler}; handle any length"
            examples = change.of_calls([(trial.function, trial.at(size))])
            return Refusal("regression", message, examples)
    return None


def _trial(pair: Pair, filler: str) -> _Trial:
    return _Trial(pair.name, pair.function, pair.case.input, pair.case.must_not_contain, filler)


def _harms(
    change: Change, source: bytes, trials: Sequence[_Trial]
) -> Iterator[tuple[_Trial, int, str]]:
    """What goes wrong in the long form of a trial and not in its short form."""
    for size in SIZES:
        calls = [(trial.function, trial.at(length)) for trial in trials for length in (0, size)]
        results = iter(change.evaluator.probe(source, calls))
        quick = []
        for trial, short, long in zip(trials, results, results, strict=True):
            if short.output is None or (long.output is None and not long.raised):
                continue  # a stall is the growth guard's business
            few, many = own_text(short.output), own_text(long.output)
            if long.raised:
                yield trial, size, f"raises {long.raised}"
            elif any(secret in many and secret not in few for secret in trial.secrets):
                yield trial, size, "leaks"
            elif any(word in few and word not in many for word in ("opening", "closing")):
                yield trial, size, "loses harmless text"
            elif long.seconds < SLOW_SECONDS:
                quick.append(trial)
        trials = quick
