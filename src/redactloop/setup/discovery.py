"""Finds the functions of a file that redact, by trying each on the starter cases."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import eq

from redactloop.config import Settings
from redactloop.errors import CandidateError, InputError, MissingFunctionError
from redactloop.functions import FILTER
from redactloop.gaps.trial import CALL_LIMIT
from redactloop.judge.evaluator import PROBE_LIMIT, Evaluator
from redactloop.languages.offers import Offer
from redactloop.languages.runner import Answer, Call
from redactloop.sandbox.access import files_are_confined
from redactloop.schema import near_miss
from redactloop.setup.starter import starter_cases
from redactloop.text import listing

MOST_TRIED = 40
_SECONDS_EACH = 5
_USUAL = Settings.model_fields["functions"].default
_GENERAL_ADVICE = 'name one with --function, if need be in a call such as "scrub(text, 2).clean"'
_PERSONAL = "ana@example.com, +1 202-555-0143, 192.0.2.7, 4111 1111 1111 1111, password=Larch7wood"


@dataclass(frozen=True)
class Redactor:
    offer: Offer
    hides: frozenset[str]  # the ids of the cases whose secret it hides, and whose context it keeps

    def describe(self) -> str:
        return f"{self.offer.name} (hides {len(self.hides)} of the starter secrets)"


# Takes those that it could be, the strongest first.
Chooser = Callable[[Sequence[Redactor]], Sequence[Redactor]]


class Discovery:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._project = evaluator, evaluator.project
        self._source = self._project.target.read_bytes()
        self._cases = starter_cases()
        self._taken: dict[str, str] = {}
        self._call([])  # so that a failing import is reported as that
        self._offers = sorted(evaluator.language.offers(self._source), key=lambda o: o.rank)

    def _call(self, calls: list[Call]) -> list[Answer]:
        with self._evaluator.runner.worker(self._source) as worker:
            return worker.call(calls, PROBE_LIMIT)

    def settled(self, named: Sequence[str], choose: Chooser) -> Evaluator:
        """The evaluator, with the functions that a person named, or else with those found."""
        if self._project.settings.filter:
            return self._of_filter()
        functions = tuple(dict.fromkeys(named)) or self._found(choose)
        for function in named:
            self._check(function)
        return self._evaluator_for(functions)

    def _of_filter(self) -> Evaluator:
        [answer] = self._call([(FILTER, "the build finished")])
        if not answer.output:
            cause = answer.detail or "the filter printed no text"
            raise InputError(f"{cause}, when it was given a plain line on standard input")
        return self._evaluator.overridden(functions=(FILTER,))

    def _evaluator_for(self, functions: Sequence[str]) -> Evaluator:
        takes = {function: self._takes(function) for function in functions}
        return self._evaluator.overridden(
            functions=tuple(functions),
            value_functions=tuple(name for name in takes if takes[name] == "value"),
            object_functions=tuple(name for name in takes if takes[name] == "object"),
        )

    def _check(self, function: str) -> None:
        try:
            self._project.settings.check_entry(function)
        except ValueError as error:
            raise InputError(f"--function {function}: {error}") from None
        if offer := next((o for o in self._offers if o.name == function and o.needs), None):
            raise InputError(f"{function} needs more than the text; {_advice(offer)}")
        try:
            self._call([(function, "x")])
        except MissingFunctionError:
            names = [offer.name for offer in self._offers]
            meant = near_miss(function, names) or next(
                (offer.name for offer in self._offers if offer.short_name == function), None
            )
            hint = f"did you mean {meant}?" if meant else f"it has {listing(names) or 'none'}"
            cause = f"{self._project.settings.target} has no such function; {hint}"
            raise InputError(f"--function {function}: {cause}") from None
        except CandidateError as error:
            raise InputError(f"--function {function}: {error}") from None

    def _found(self, choose: Chooser) -> tuple[str, ...]:
        # Unconfined, a function that does something else could do it for real.
        is_safe = files_are_confined(self._project.settings.confine)
        offers = [o for o in self._offers if not o.needs and (is_safe or o.looks_the_part)]
        tried = list(filter(None, map(self._tried, offers[:MOST_TRIED])))
        redactors = [r for r in tried if r.hides] or [r for r in tried if self._is_plausible(r)]
        if not redactors:
            wanting = next((o for o in self._offers if o.needs and o.looks_the_part), None)
            advice = _advice(wanting) if wanting else _GENERAL_ADVICE
            raise InputError(
                f"found no function in {self._project.settings.target} that hides something in a "
                f"string or an object; {advice}"
            )
        redactors = [r for r in redactors if not r.offer.is_private] or redactors
        redactors.sort(key=lambda redactor: -len(redactor.hides))
        usual = [r for name in _USUAL for r in redactors if r.offer.name == name]
        is_pair = len(usual) == len(_USUAL)
        chosen = usual if is_pair else self._evident(redactors) or choose(redactors)
        return tuple(redactor.offer.name for redactor in chosen)

    def _tried(self, offer: Offer) -> Redactor | None:
        """None unless it leaves a fair share of harmless text as it is."""
        evaluator = self._evaluator_for([offer.name])
        try:
            results = evaluator.try_cases(self._source, self._cases, CALL_LIMIT, _SECONDS_EACH)
        except CandidateError:
            return None
        pairs = [pair for [pair] in results]
        harmless = [pair for pair in pairs if not pair.case.must_not_contain]
        given = (evaluator.as_call(offer.name, pair.case.input)[1] for pair in harmless)
        if sum(map(eq, given, (pair.output for pair in harmless))) <= len(harmless) / 4:
            return None
        hiding = (p for p in pairs if not (p.leaks or p.destroyed or p.trouble))
        return Redactor(offer, frozenset(p.case.id for p in hiding if p.case.must_not_contain))

    def _is_plausible(self, redactor: Redactor) -> bool:
        """For one that hides no starter secret: it may be a stub, or for personal data only."""
        offer = redactor.offer
        if offer.looks_the_part and len(self._offers) > 1:
            [result] = self._call([(offer.name, _PERSONAL)])
            return isinstance(result.output, str) and result.output != _PERSONAL
        return len(self._offers) == 1

    def _evident(self, redactors: list[Redactor]) -> list[Redactor]:
        """Those that do the whole job, if each other one is a step or a small part of it."""
        most = redactors[0].hides
        objects = {case.id for case in self._cases if not isinstance(case.input, str)}
        in_text = most - objects  # one for text and one for values differ only on objects
        whole = [
            r for r in redactors if r.hides == most or (in_text and r.hides - objects == in_text)
        ]
        reached = self._reached_from([redactor.offer for redactor in whole])
        for other in (redactor for redactor in redactors if redactor not in whole):
            is_small_part = other.hides < most and len(other.hides) < len(most) / 4
            if other.offer.short_name not in reached and not is_small_part:
                return []
        if not most:  # then nothing but the calls tells a step from the whole
            whole = [
                r
                for r in whole
                if r.offer.short_name not in self._reached_from([o.offer for o in whole if o != r])
            ]
            return whole if len(whole) == 1 else []
        return [r for r in whole if "." not in r.offer.name] or whole

    def _reached_from(self, offers: list[Offer]) -> set[str]:
        reached = {name for offer in offers for name in offer.uses}
        while True:
            more = {n for o in self._offers if o.short_name in reached for n in o.uses} - reached
            if not more:
                return reached
            reached |= more

    def _takes(self, function: str) -> str:
        """Text, any value, or only an object. One that hands an object back does not look in it."""
        if function not in self._taken:
            self._taken[function] = "text"
            objects = [case.input for case in self._cases if isinstance(case.input, dict)]
            objects.append({"password": "Larch7wood", "lines": [c.input for c in self._cases]})
            objects.append({"message": _PERSONAL})
            with suppress(CandidateError):
                of_text, *answers = self._call([(function, given) for given in ("x", *objects)])
                outputs = zip((answer.output for answer in answers), objects, strict=True)
                if any(isinstance(output, dict) and output != given for output, given in outputs):
                    self._taken[function] = "object" if of_text.raised else "value"
        return self._taken[function]


def _advice(offer: Offer) -> str:
    return f'name it with the values that it needs, as in --function "{offer.needs}"'
