"""What `init` and the report card ask a person, and what holds when there is nobody to ask."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from redactloop.cases.kinds import PII
from redactloop.cli.output import has_terminal, say
from redactloop.errors import InputError
from redactloop.setup.discovery import Redactor
from redactloop.text import listing, printable

_MEANINGS = {
    "credentials": " (passwords and keys under a name, in URLs, headers, flags and files)",
    "vendor-tokens": " (tokens known by their shape alone, such as GitHub's and AWS's)",
    PII: " (personal data: emails, phones, cards, ids, IP addresses, and names in fields)",
}


def choose_functions(redactors: Sequence[Redactor]) -> Sequence[Redactor]:
    if not has_terminal():
        refuse_to_choose(redactors)
    say("Several functions redact:")
    by_answer = {}
    for number, redactor in enumerate(redactors, start=1):
        say(f"  {number}. {redactor.describe()}")
        by_answer[str(number)] = by_answer[redactor.offer.name] = redactor
    while True:
        answer = typer.prompt("Which should hide every secret? Numbers or names", default="1")
        words = answer.replace(",", " ").split()
        if words and all(word in by_answer for word in words):
            return list(dict.fromkeys(by_answer[word] for word in words))


def refuse_to_choose(redactors: Sequence[Redactor]) -> NoReturn:
    described = ", ".join(redactor.describe() for redactor in redactors)
    raise InputError(f"several functions redact, so name yours with --function: {described}")


def choose_scopes(known: Sequence[str]) -> Sequence[str]:
    """`known` has personal data only if the project's own cases do. None chosen means unset."""
    if not has_terminal():
        say(
            f"no terminal to ask, so taking every scope: {listing(known)} "
            f"(--scope narrows them, and --scope {PII} adds cases of personal data)"
        )
        # To name it would be to choose it. Unset, the project's own cases of it are still scored.
        return () if PII in known else known
    offered = dict.fromkeys([*known, PII])
    while not (chosen := [scope for scope in offered if _is_wanted(scope, scope in known)]):
        say("Choose at least one.")
    return chosen


def _is_wanted(scope: str, default: bool) -> bool:
    return typer.confirm(f"Should it hide {printable(scope)}{_MEANINGS.get(scope, '')}?", default)
