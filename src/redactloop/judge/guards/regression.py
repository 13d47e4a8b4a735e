"""Regression: what worked still works, in any order."""

from redactloop.cases.model import as_text, replace_in
from redactloop.judge.guards.change import Change
from redactloop.matching.pairs import Pair
from redactloop.refusals import Refusal
from redactloop.text import counted, listing


def broken_pairs(change: Change) -> Refusal | None:
    broken = [after for before, after in change.pairs if before.passed and not after.passed]
    if not broken:
        return None
    message = (
        f"breaks {counted(len(broken), 'pair')} that passed: "
        f"{listing([pair.name for pair in broken], 3)}; "
        f"the first {broken[0].problems()[0]}"
    )
    return Refusal("regression", message, change.of_pairs(broken))


def unsteady_answers(change: Change) -> Refusal | None:
    """Asks again in a fresh process, in another order and with another hash seed."""
    pairs = change.sample(change.pairs, 5000)
    asked = change.chance.sample(pairs, len(pairs)) + pairs[::-1]
    calls = [(after.function, after.case.input) for _, after in asked]
    # Other secrets go first, so that even a single answer has different calls before it.
    decoys = [
        (after.function, replace_in(after.case.input, {s: s.swapcase() for s in secrets}))
        for _, after in pairs[:50]
        if (secrets := after.case.must_not_contain)
    ]
    hash_seed = {"PYTHONHASHSEED": str(change.chance.randrange(1, 2**32))}

    def differing(source: bytes, side: int) -> list[Pair]:
        again = change.evaluator.outputs(source, decoys + calls, hash_seed)
        return [
            both[side]
            for both, output in zip(asked, again[len(decoys) :], strict=True)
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
    message = (
        f"the answer for {unsteady[0].name} depends on call order or chance; "
        "the same input must always give the same output"
    )
    return Refusal("regression", message, change.of_pairs(dict.fromkeys(unsteady)))
