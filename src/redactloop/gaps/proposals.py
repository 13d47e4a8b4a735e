"""Has a model read the target and propose shapes. Only those that really leak count."""

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files

from redactloop.agents.asking import Ask
from redactloop.agents.base import CapReached, Progress
from redactloop.cases.files import cases_in
from redactloop.cases.model import Case, Entry, as_text
from redactloop.errors import InputError, RedactloopError
from redactloop.gaps.model import Example, Gap
from redactloop.gaps.placeholders import with_placeholders
from redactloop.gaps.trial import Outcome, Trial
from redactloop.text import counted, listing, one_line, quoted, slug

MOST_CASES = 200  # of one reply
LONGEST_INPUT = 10_000

_OBJECT = re.compile(r'\{\s*"')
_PROMPT = files(__package__).joinpath("proposals.md").read_text(encoding="utf-8")


@dataclass
class Proposer:
    ask: Ask
    rounds: int
    minutes: float
    progress: Progress
    _tried: dict[str, tuple[Entry, Outcome]] = field(default_factory=dict)

    def __call__(self, trial: Trial) -> tuple[int, list[Gap]]:
        deadline = time.monotonic() + self.minutes * 60
        for number in range(1, self.rounds + 1):
            try:
                self._round(trial, number, deadline)
            except (CapReached, RedactloopError) as error:
                if self._tried:  # what the earlier rounds found is paid for
                    self.progress.notice(f"stopped in round {number}: {error}")
                    break
                kind = InputError if isinstance(error, InputError | CapReached) else RedactloopError
                raise kind(str(error)) from None
        return len(self._tried), self._gaps()

    def _round(self, trial: Trial, number: int, deadline: float) -> None:
        reply = self.ask(self._prompt(trial), number, deadline)
        usable, refusals = {}, []
        for proposed in _objects(reply):
            try:
                entry, case = _as_case(proposed)
                usable[case.id] = entry, case
            except InputError as error:
                refusals.append(str(error))
        if not usable:
            why = refusals[0] if refusals else f"it ends {quoted(reply.strip()[-120:])}"
            raise RedactloopError(f"the agent's reply holds no usable case: {one_line(why)}")
        outcomes = trial.run([case for _, case in usable.values()])
        for (entry, case), outcome in zip(usable.values(), outcomes, strict=False):
            self._tried[case.id] = entry, outcome
        leaks = sum(outcome.symptom == "leak" for outcome in outcomes)
        unusable = f"; {len(refusals)} unusable, the first as {refusals[0]}" if refusals else ""
        self.progress.notice(
            f"round {number}: {leaks} of {counted(len(outcomes), 'shape')} got through{unusable}"
        )

    def _prompt(self, trial: Trial) -> str:
        settings = trial.evaluator.settings
        parts = [_PROMPT]
        if settings.scopes:
            parts.append(
                f"The project hides only these kinds of secret: {listing(settings.scopes)}."
            )
        if self._tried:
            lines = (
                f"- {'leaked' if outcome.symptom == 'leak' else 'hidden'}: "
                + quoted(as_text(entry["input"]), 200)
                for entry, outcome in list(self._tried.values())[-MOST_CASES:]
            )
            parts.append("## Tried so far; look for other causes\n\n" + "\n".join(lines))
        parts.append(f"## {settings.target} ({', '.join(settings.functions)})")
        return "\n\n".join([*parts, trial.source.decode(errors="replace")])

    def _gaps(self) -> list[Gap]:
        families: dict[str, list[Example]] = defaultdict(list)
        for entry, outcome in self._tried.values():
            if outcome.symptom == "leak":
                families[entry["family"]].append(outcome.example(entry))
        return [
            Gap(f"proposed-{name}", f"secrets leak in {name}", "leak", len(found), examples=found)
            for name, found in families.items()
        ]


def _objects(reply: str) -> Iterator[Entry]:
    """Every whole case, also from a reply that has prose around it or was cut off."""
    position = count = 0
    while count < MOST_CASES and (start := _OBJECT.search(reply, position)):
        position = start.end()
        with suppress(ValueError, RecursionError):
            found, end = json.JSONDecoder().raw_decode(reply, start.start())
            if "input" in found:
                position, count = end, count + 1
                if json.dumps(found) not in _PROMPT:  # a program may echo its prompt
                    yield found


def _as_case(proposed: Entry) -> tuple[Entry, Case]:
    """The id and the scope are not the model's to choose, and no secret stays as it wrote it."""
    keys = ("input", "must_not_contain", "must_contain", "values")
    entry = {key: proposed[key] for key in keys if key in proposed}
    text = json.dumps(entry)
    if len(text) > LONGEST_INPUT:
        raise InputError(f"a case is longer than {LONGEST_INPUT:,} characters")
    family = slug(str(proposed.get("family") or "other"))[:40]
    case_id = f"proposed-{family}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"
    entry = {"id": case_id, **entry, "family": family, "origin": "agent"}
    [case] = cases_in([entry], "the reply")
    if not case.must_not_contain:
        raise InputError("a case names no secret")
    if len(as_text(case.input)) > LONGEST_INPUT:
        raise InputError(f"a case is longer than {LONGEST_INPUT:,} characters")
    if any(json.dumps(secret)[1:-1] in text for secret in case.must_not_contain):
        drawn = with_placeholders(case.input, case.must_not_contain)
        entry |= drawn | {"must_contain": list(case.must_contain)}
        [case] = cases_in([entry], "the reply")
    return entry, case
