"""Adds names of secrets to the lists of them that the target already has."""

import re
from collections.abc import Iterator, Sequence

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import Sample, is_worth_a_rule, keys_of
from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.writers.base import WordList

MOST_LISTS = 6  # that are tried
_HARMLESS = ("{}=%.8s", "{}=None", "{}=${{VALUE}}", "{} = load()", '"{}": null', "{}: expired")


def offer_words(situation: Situation) -> Offer | None:
    writer = situation.target.writer
    keys = {sample: _keys(sample) for sample in situation.evidence.leaking}
    places: dict[Item, tuple[WordList, str]] = {}

    def write(items: Sequence[Item]) -> bytes:
        words: dict[WordList, list[str]] = {}
        for home, word in map(places.__getitem__, items):
            words.setdefault(home, []).append(word)
        return writer.with_words(words)

    # Text is better served by the rule for named values, unless words fix most of it.
    in_text = [sample for sample, names in keys.items() if names and _is_text(sample)]
    for home in writer.word_lists()[:MOST_LISTS]:
        if any(home.node == other.node for other, _ in places.values()):
            continue
        useful = _useful_words(situation, home, keys)
        fixed = {sample for _, own in useful for sample in own}.intersection(in_text)
        if len(fixed) <= 0.75 * len(in_text):
            useful = [(word, own) for word, own in useful if not set(own) <= set(in_text)]
        for word, samples in useful:
            is_key = not _is_text(samples[0])
            example = {word: filled("SECRET")} if is_key else filled(f"{word}=SECRET")
            item = Item(
                word, f"The name {word}, on line {home.node.range().start.line + 1}", example
            )
            places[item] = home, word
            # Each word fixes little, so most of the lines are left for patterns.
            if situation.lines(write(list(places))) > situation.max_lines // 3 + 1:
                del places[item]
                break
            for sample in samples:
                keys.pop(sample, None)
    return Offer("Add to the names of secrets:", list(places), write) if places else None


def _is_text(sample: Sample) -> bool:
    """A function that takes only text gets an object as JSON."""
    return isinstance(sample.case.input, str) or isinstance(sample.pair.output, str)


def _keys(sample: Sample) -> list[str]:
    """The names that its leaking secrets stand under."""
    leaked = [leak.secret for leak in sample.pair.leaks]
    if isinstance(sample.case.input, str):
        return [secret.key for secret in learning.leaking_secrets(sample, leaked) if secret.key]
    return [key for secret in leaked for key in keys_of(sample.case.input, secret)]


def _useful_words(
    situation: Situation, home: WordList, keys: dict[Sample, list[str]]
) -> list[tuple[str, list[Sample]]]:
    """With the samples that each fixes. A list may match the end of a key, or only all of it."""
    useful: dict[str, list[Sample]] = {}
    for is_whole in (False, True):
        wanted: dict[str, list[Sample]] = {}
        fixed = {sample for samples in useful.values() for sample in samples}
        for sample, names in keys.items():
            for word in () if sample in fixed else _spellings(names, home, is_whole):
                wanted.setdefault(word, []).append(sample)
        wanted = {word: samples for word, samples in wanted.items() if is_worth_a_rule(samples)}
        wanted = _careful(situation, home, wanted)
        draft = situation.target.writer.with_words({home: [*useful, *wanted]})
        if not wanted or not (effect := situation.evidence.effect_of(draft)):
            continue
        harmed = _plain(" ".join(sample.text for sample in effect.harmed))
        for word in sorted(wanted, key=lambda word: (-len(wanted[word]), len(word), word)):
            gained = [s for s in wanted[word] if s in effect.gains and s not in fixed]
            # All of a generated key is a name with a filler before it.
            is_attested = (
                any(not s.is_generated for s in gained) if is_whole else is_worth_a_rule(gained)
            )
            if _plain(word) not in harmed and is_attested:
                useful[word] = gained
                fixed.update(gained)
    return sorted(useful.items(), key=lambda pair: -sum(sample.weight for sample in pair[1]))


def _careful(
    situation: Situation, home: WordList, wanted: dict[str, list[Sample]]
) -> dict[str, list[Sample]]:
    """Text is left to a rule of its own, if this list would mask code and format strings in it."""
    target = situation.target
    if not wanted:
        return wanted
    word = next(iter(wanted))
    texts = [form.format(word) for form in _HARMLESS]
    drafts = target.source, target.writer.with_words({home: [word]})
    if target.outputs(drafts[0], texts) == target.outputs(drafts[1], texts):
        return wanted
    in_keys = {w: [s for s in own if not _is_text(s)] for w, own in wanted.items()}
    return {word: samples for word, samples in in_keys.items() if samples}


def _spellings(keys: Sequence[str], home: WordList, is_whole: bool) -> Iterator[str]:
    known = [word.replace(" ", "[_.-]?") for name in library().names for word in name.words]
    for key in keys:
        house = "[_.-]?".join(learning.name_in(key))
        ending = re.search(f"(?i)(?:{'|'.join(filter(None, [*known, house]))})$", key)
        # A short ending would turn up inside other words, as "pass" does in "bypass".
        if ending and re.fullmatch(r"[\w-]+", key) and (is_whole or len(ending[0]) > 4):
            word = (key if is_whole else ending[0]).lower()
            word = word.upper() if all(map(str.isupper, home.words)) else word
            if word not in home.words:
                yield word


def _plain(text: str) -> str:
    return re.sub(r"[_.-]", "", text.lower())
