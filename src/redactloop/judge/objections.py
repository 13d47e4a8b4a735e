"""All that the guards have against a refused draft, so that one turn can repair all of it."""

from redactloop.errors import CandidateError
from redactloop.judge import verdict
from redactloop.judge.guards import growth
from redactloop.judge.guards.change import Change
from redactloop.refusals import Refusal


def objections(
    change: Change, known: Refusal | None, *, quick: bool = False
) -> list[Refusal | str]:
    """`known` is the judge's own, which stopped at that. A string is a crash or a failing test."""
    found: list[Refusal | str] = [known] if known else []
    guards = list(verdict.QUICK_GUARDS)
    if not quick:
        guards += [growth.time] * (not known or known.guard != "growth")
        guards.append(verdict.check_tests)
    for guard in guards:
        if any(isinstance(other, Refusal) and other.guard == "reach" for other in found):
            break  # impure code is run no further
        try:
            if refusal := guard(change):
                _add(refusal, found)
        except CandidateError as error:
            found.append(f"{error.status}: {error}")
    return found


def _add(refusal: Refusal, found: list[Refusal | str]) -> None:
    """With only those counterexamples that are new."""
    earlier = [other for other in found if isinstance(other, Refusal)]
    seen = {(c.function, repr(c.input)) for other in earlier for c in other.counterexamples}
    new = tuple(c for c in refusal.counterexamples if (c.function, repr(c.input)) not in seen)
    if new or refusal.guard not in {other.guard for other in earlier}:
        found.append(Refusal(refusal.guard, refusal.message, new))
