"""Works out what new rules would do. They run after the target's own, so on today's outputs."""

from collections.abc import Iterator, Sequence

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import Effect, Sample, map_strings
from redactloop.agents.builtin.offers import Situation
from redactloop.agents.builtin.rules import AnyRule, matches
from redactloop.cases.model import Value, as_text, own_text


class Simulation:
    """It remembers every step, since plans differ by one rule at a time."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self.texts = {sample: own_text(sample.pair.output) for sample in situation.evidence.samples}
        self._lowered = {sample: text.lower() for sample, text in self.texts.items()}
        self._touched: dict[str, list[Sample]] = {}
        self._masked: dict[tuple[str, str], str] = {}
        self._gains: dict[tuple[Sample, str], float | None] = {}
        self._outcomes: dict[tuple[Sample, tuple[str, ...]], float | None] = {}
        self._effects: dict[tuple[str, ...], Effect] = {}

    def forget(self) -> None:
        """After a draft has shown that some samples behave otherwise."""
        for known in (self._gains, self._outcomes, self._effects):
            known.clear()

    def effect(self, rules: Sequence[AnyRule]) -> Effect:
        self._situation.check_deadline()
        if (key := tuple(rule.key for rule in rules)) not in self._effects:
            relevant = self._relevant(rules).items()
            self._effects[key] = Effect.of((s, self.gain(s, own)) for s, own in relevant)
        return self._effects[key]

    def gain(self, sample: Sample, rules: Sequence[AnyRule]) -> float | None:
        if (key := (sample, tuple(rule.key for rule in rules))) not in self._outcomes:
            output = self._output(sample, rules)
            if (result := (sample, as_text(output))) not in self._gains:
                self._gains[result] = sample.gain(output)
            self._outcomes[key] = self._gains[result]
        return self._outcomes[key]

    def unexplained(self, rules: Sequence[AnyRule]) -> Iterator[learning.Secret]:
        """The secrets that would still leak."""
        relevant = self._relevant(rules)
        reachable = (
            sample
            for sample in self._situation.evidence.leaking
            if sample.is_reachable and not sample.is_variant
        )
        for sample in {sample.case: sample for sample in reachable}.values():
            if self.gain(sample, relevant.get(sample, ())) != sample.weight:
                leaks = sample.scored(self._output(sample, relevant.get(sample, ()))).leaks
                yield from learning.leaking_secrets(sample, (leak.secret for leak in leaks))

    def _relevant(self, rules: Sequence[AnyRule]) -> dict[Sample, list[AnyRule]]:
        """For each sample, the rules that may find anything in it."""
        relevant: dict[Sample, list[AnyRule]] = {}
        for rule in rules:
            for sample in self._matching(rule.expression, rule.keyword):
                if sample.is_reachable:
                    relevant.setdefault(sample, []).append(rule)
        return relevant

    def _matching(self, expression: str, keyword: str = "") -> list[Sample]:
        if expression not in self._touched:
            likely = (sample for sample, text in self._lowered.items() if keyword in text)
            self._touched[expression] = [s for s in likely if matches(expression, self.texts[s])]
        return self._touched[expression]

    def _output(self, sample: Sample, rules: Sequence[AnyRule]) -> Value:
        masks = self._situation.target.masks

        def change(text: str) -> str:
            for rule in rules:
                if (key := (rule.key, text)) not in self._masked:
                    self._masked[key] = rule.masked(text, masks[rule.kind])
                text = self._masked[key]
            return text

        return map_strings(sample.pair.output, change)
