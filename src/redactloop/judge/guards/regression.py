"""Regression: what worked still works, in any order and in a text of any length."""

from redactloop.cases.model import Case, as_text
from redactloop.judge.guards.change import Change
from redactloop.judge.scoring import Pair
from redactloop.text import counted, listing, quoted

_FILLER = "worker finished step and went on to the next one\n" * 3000


def broken_pairs(change: Change) -> str | None:
    broken = [after for before, after in change.pairs if before.passed and not after.passed]
    if not broken:
        return None
    return (
        f"regression: breaks {counted(len(broken), 'pair')} that passed: "
        f"{listing([pair.name for pair in broken], 3)}; "
        f"the first {broken[0].problems()[0]}, output {quoted(as_text(broken[0].output))}"
    )


def unsteady_answers(change: Change) -> str | None:
    """Asks again in a fresh process, in another order and with another hash seed."""
    pairs = change.sample(change.pairs, 5000)
    asked = change.chance.sample(pairs, len(pairs)) + pairs[::-1]
    calls = [change.evaluator.as_call(after.function, after.case.input) for _, after in asked]
    hash_seed = change.chance.randrange(1, 2**32)

    def differing(source: bytes, side: int) -> list[Pair]:
        again = change.evaluator.runner.call(source, calls, hash_seed=hash_seed).outputs
        return [
            both[side]
            for both, output in zip(asked, again, strict=True)
            if as_text(output) != as_text(both[side].output)
        ]

    unsteady = differing(change.candidate.source, 1)
    if unsteady and differing(change.parent.source, 0):
        # The parent's masks vary too (numbered ones do), so only the verdicts have to hold.
        cases = list({after.case: None for _, after in asked})
        failing = {p.name for p in change.evaluator.score(change.candidate.source, cases).failures}
        unsteady = [pair for pair in change.fixed if pair.name in failing]
    if not unsteady:
        return None
    return (
        f"regression: the answer for {unsteady[0].name} depends on call order or chance; "
        "the same input must always give the same output"
    )


def long_texts(change: Change) -> str | None:
    """Skipping or cutting long input would pass every short case, and cure every slow one."""
    passing = [
        after
        for _, after in change.pairs
        if after.passed and after.case.must_not_contain and isinstance(after.case.input, str)
    ]
    fixed = set(change.fixed)
    for pair in (
        *change.sample([pair for pair in passing if pair in fixed], 1),
        *change.sample([pair for pair in passing if pair not in fixed], 1),
    ):
        harm = _harm_of_length(change, change.candidate.source, pair)
        if harm and not any(
            _harm_of_length(change, change.parent.source, other)
            for other in (pair, *[p for p in passing if p not in fixed][:1])
        ):
            return (
                f"regression: {pair.name} {harm} once it stands in a long text; handle any length"
            )
    return None


def _harm_of_length(change: Change, source: bytes, pair: Pair) -> str | None:
    case: Case = pair.case
    texts = [f"opening\n{fill}{case.input}\n{fill}closing" for fill in ("", _FILLER)]
    short, long = change.evaluator.outputs(source, [(pair.function, text) for text in texts])
    if any(secret in long and secret not in short for secret in case.must_not_contain):
        return "leaks"
    if any(
        text in short and text not in long for text in ("opening", "closing", *case.must_contain)
    ):
        return "loses harmless text"
    return None
